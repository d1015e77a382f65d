// Keeps a tenant's kernel inside its own memory, and able to be stopped. These
// passes need a module that `layOutMemory` has been through.

#ifndef WIS_TRANSFORMS_FENCE_H
#define WIS_TRANSFORMS_FENCE_H

#include "mlir/IR/BuiltinOps.h"

namespace wis {

/// Gives a generic access its own space where that is known, which makes both
/// the access and its check cheaper.
void specialiseGenericAccesses(mlir::ModuleOp module);

/// Checks every access that is not raw: a thread that fails records a fault and
/// ends. Makes each loop that might not end leave once its tenant is stopped.
void fenceModule(mlir::ModuleOp module);

void registerFencePasses();

} // namespace wis

#endif // WIS_TRANSFORMS_FENCE_H
