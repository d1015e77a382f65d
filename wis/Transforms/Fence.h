// Keeps a tenant's kernel inside its own memory, and able to be stopped. These
// passes need a module that `layOutMemory` has been through.

#ifndef WIS_TRANSFORMS_FENCE_H
#define WIS_TRANSFORMS_FENCE_H

#include "mlir/IR/BuiltinOps.h"

namespace wis {

/// Gives a generic access its own space where that is known, which makes both
/// the access and its check cheaper.
void specialiseGenericAccesses(mlir::ModuleOp module);

/// Puts a check ahead of every access that is not raw. A thread that fails one
/// records a fault and ends.
void fenceAccesses(mlir::ModuleOp module);

/// Makes each loop that might not end leave once its tenant is stopped.
void fenceLoops(mlir::ModuleOp module);

void registerFencePasses();

} // namespace wis

#endif // WIS_TRANSFORMS_FENCE_H
