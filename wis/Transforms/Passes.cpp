// The functions of Passes.h as MLIR passes.

#include "wis/Transforms/Passes.h"

#include "wis/Transforms/Fence.h"

#include "mlir/Pass/Pass.h"

namespace wis {
namespace {

#define GEN_PASS_DECL
#define GEN_PASS_DEF_CONTRACT
#define GEN_PASS_DEF_SPECIALISE
#define GEN_PASS_DEF_LOWERCALLS
#define GEN_PASS_DEF_EXPANDSERVICES
#define GEN_PASS_DEF_LAYOUTMEMORY
#define GEN_PASS_DEF_EXPAND
#include "wis/Transforms/Passes.h.inc"

struct Contract : impl::ContractBase<Contract> {
  void runOnOperation() override { contractFloats(getOperation()); }
};

struct Specialise : impl::SpecialiseBase<Specialise> {
  using SpecialiseBase::SpecialiseBase;
  void runOnOperation() override {
    auto parsed = abi::Specialisation::unflatten(*launch);
    if (parsed && specialise(getOperation(), *parsed))
      return;
    getOperation().emitError(parsed ? "the kernel has approximate ops"
                                    : "expected a block and pairs of numbers");
    signalPassFailure();
  }
};

struct LowerCalls : impl::LowerCallsBase<LowerCalls> {
  void runOnOperation() override { lowerIndirectCalls(getOperation()); }
};

struct ExpandServices : impl::ExpandServicesBase<ExpandServices> {
  void runOnOperation() override { expandServices(getOperation()); }
};

struct LayoutMemory : impl::LayoutMemoryBase<LayoutMemory> {
  using LayoutMemoryBase::LayoutMemoryBase;
  void runOnOperation() override {
    if (failed(layOutMemory(getOperation(), dynamicStack)))
      signalPassFailure();
  }
};

struct Expand : impl::ExpandBase<Expand> {
  using ExpandBase::ExpandBase;
  void runOnOperation() override {
    expandOps(getOperation(), [&](mlir::Operation *op) {
      return llvm::is_contained(native, op->getName().getStringRef());
    });
  }
};

#define GEN_PASS_REGISTRATION
#include "wis/Transforms/Passes.h.inc"

} // namespace

void registerPasses() {
  registerWISPasses();
  registerFencePasses();
}

} // namespace wis
