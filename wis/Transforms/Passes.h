// The target-independent passes. Each is a plain function on a verified module,
// and also a pass that wis-opt can run alone. Passes.td describes them. A
// pipeline runs them in the order in which they are declared here.

#ifndef WIS_TRANSFORMS_PASSES_H
#define WIS_TRANSFORMS_PASSES_H

#include "wis/ABI/Specialisation.h"

#include "mlir/IR/BuiltinOps.h"

namespace wis {

/// Fuses products and sums that allow it into `fma`, and clears the flag.
void contractFloats(mlir::ModuleOp module);

/// Makes a variant for such launches alone. If its results could differ from
/// the general code's, it changes nothing and returns false.
bool specialise(mlir::ModuleOp module, const abi::Specialisation &launch);

/// Turns each indirect call into a switch over direct ones.
void lowerIndirectCalls(mlir::ModuleOp module);

/// Replaces `print` and `assert_fail` with calls of functions that it adds.
void expandServices(mlir::ModuleOp module);

/// Replaces variables and the stack with offsets from `segment` and from the
/// header's `globals`. The module has one kernel. Failures are diagnostics.
/// `dynamicStack` is the bytes per thread for recursion and `alloca`.
mlir::LogicalResult layOutMemory(mlir::ModuleOp module,
                                 unsigned dynamicStack = 1024);

/// Rewrites every op that is not native into simpler WIS, again and again,
/// until it is native or one of the primitives that Passes.td lists.
/// `isNative` need not accept the primitives.
void expandOps(mlir::ModuleOp module,
               llvm::function_ref<bool(mlir::Operation *)> isNative);

/// Registers the passes above, and the fence's, by name.
void registerPasses();

} // namespace wis

#endif // WIS_TRANSFORMS_PASSES_H
