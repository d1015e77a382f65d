// Reads constant variables 16 bytes at a time. They are ordinary memory here,
// and a load for each word would cost far more than an operand does natively.

#ifndef WIS_JIT_CONSTANTLOADS_H
#define WIS_JIT_CONSTANTLOADS_H

#include "mlir/IR/BuiltinOps.h"

namespace wis::jit {

/// Widens the loads at fixed places in the module's segment, after
/// `layOutMemory` and before the fence. LLVM then merges those of one line.
void widenConstantLoads(mlir::ModuleOp module);

} // namespace wis::jit

#endif // WIS_JIT_CONSTANTLOADS_H
