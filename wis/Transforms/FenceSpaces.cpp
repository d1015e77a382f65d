// Finds the space of generic accesses.

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/Fence.h"
#include "wis/Transforms/FencePlan.h"

using namespace mlir;
using wis::isa::Space;

namespace wis {

SmallVector<Space, 3> fence::exposedSpaces(ModuleOp module) {
  SmallVector<Space, 3> spaces;
  module.walk([&](isa::ToGenericOp op) {
    if (!llvm::is_contained(spaces, op.getSpace()))
      spaces.push_back(op.getSpace());
  });
  return spaces;
}

void specialiseGenericAccesses(ModuleOp module) {
  bool allGlobal = fence::exposedSpaces(module).empty();
  module.walk([&](isa::AccessOp access) {
    if (access.getSpace() != Space::Generic)
      return;
    if (allGlobal)
      return access.setSpace(Space::Global);

    auto [base, offset] = fence::splitAddress(access->getOperand(0));
    auto origin = base ? base.getDefiningOp<isa::ToGenericOp>() : nullptr;
    if (!origin || !llvm::isInt<32>(offset))
      return;
    // An access that its space does not allow stays generic, and faults.
    Space space = origin.getSpace();
    if (space != Space::Shared && !llvm::isa<isa::LoadOp>(access) &&
        !(space == Space::Local && llvm::isa<isa::StoreOp>(access)))
      return;
    isa::Emitter e(access);
    access->setOperand(0, e(origin.getAddress()) + offset);
    access.setSpace(space);
  });
}

} // namespace wis
