#include "jit/ConstantLoads.h"

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/FencePlan.h"

using namespace wis::isa;

namespace wis::jit {

/// The segment is at least as aligned, so a line is inside one page.
constexpr unsigned lineBytes = 16;

void widenConstantLoads(mlir::ModuleOp module) {
  module.walk([](LoadOp load) {
    auto [base, offset] = fence::splitAddress(load.getAddress());
    auto header = base ? base.getDefiningOp<HeaderOp>() : nullptr;
    unsigned bytes = load.getAccessBytes();
    if (load.getSpace() != Space::Const || !header ||
        header.getOffset() != offsetof(abi::LaunchHeader, globals) ||
        load->getNumResults() != 1 || bytes < 4 || bytes >= lineBytes ||
        offset % bytes != 0)
      return;
    Emitter e(load);
    llvm::SmallVector<mlir::Type> types(lineBytes / bytes,
                                        load->getResult(0).getType());
    auto line = e.create<LoadOp>(types, Space::Const,
                                 e(base) + llvm::alignDown(offset, lineBytes));
    load->getResult(0).replaceAllUsesWith(
        line->getResult(offset % lineBytes / bytes));
    load->erase();
  });
}

} // namespace wis::jit
