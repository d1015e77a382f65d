// The closed set of ops, and the numbers under which blobs store them.

#ifndef WIS_IR_OPCODES_H
#define WIS_IR_OPCODES_H

#include "mlir/IR/OperationSupport.h"

namespace wis::isa {

/// The op's number; zero for a server op, and nothing if it is no part of WIS.
std::optional<unsigned> opcodeOf(mlir::OperationName name);

/// The op with a number that is not zero, if any. The dialect must be loaded.
std::optional<mlir::RegisteredOperationName>
opWithCode(uint64_t opcode, mlir::MLIRContext *context);

} // namespace wis::isa

#endif // WIS_IR_OPCODES_H
