// Checks that generated verifiers call.

#ifndef WIS_IR_VERIFIERS_H
#define WIS_IR_VERIFIERS_H

#include "wis/IR/Ops.h"

namespace wis::isa {

mlir::LogicalResult verifyFloatOp(mlir::Operation *op, FloatFlags allowed);

} // namespace wis::isa

#endif // WIS_IR_VERIFIERS_H
