// The fence's passes by name, for wis-opt.

#include "wis/IR/Ops.h"
#include "wis/Transforms/Fence.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace wis {
namespace {

struct Description {
  const char *name;
  const char *summary;
  void (*run)(ModuleOp);
};

template <const Description &description>
struct FencePass
    : PassWrapper<FencePass<description>, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FencePass)

  StringRef getArgument() const override { return description.name; }
  StringRef getDescription() const override { return description.summary; }
  void runOnOperation() override { description.run(this->getOperation()); }
};

constexpr Description spaces = {"wis-specialise-generic",
                                "Give generic accesses their own space",
                                specialiseGenericAccesses};
constexpr Description fence = {
    "wis-fence", "Keep a kernel in its tenant's memory, and able to be stopped",
    fenceModule};

} // namespace

void registerFencePasses() {
  PassRegistration<FencePass<spaces>>();
  PassRegistration<FencePass<fence>>();
}

} // namespace wis
