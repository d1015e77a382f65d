// The WIS dialect: its ops, and the upstream ops that belong to it.

#ifndef WIS_IR_OPS_H
#define WIS_IR_OPS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include "wis/IR/Dialect.h.inc"
#include "wis/IR/Enums.h.inc"
#include "wis/IR/Interfaces.h.inc"

namespace wis::isa {

/// i8, i16, i32, i64 or i128.
bool isInteger(mlir::Type type);
/// f16, bf16, f32 or f64.
bool isFloat(mlir::Type type);
/// A float, vector<2xf16> or vector<2xbf16>.
bool isFloatLike(mlir::Type type);
/// What memory can hold: an integer or anything float-like.
bool isData(mlir::Type type);
/// Any type of WIS: data or i1.
bool isValue(mlir::Type type);

/// The width of a value, both elements of a pair together.
unsigned bitWidth(mlir::Type type);
unsigned bitWidth(Element element);
/// 64 or 32.
unsigned addressWidth(Space space);

/// Marks the ops at which threads meet.
template <typename Op>
class Collective : public mlir::OpTrait::TraitBase<Op, Collective> {};

} // namespace wis::isa

#define GET_OP_CLASSES
#include "wis/IR/Ops.h.inc"

#endif // WIS_IR_OPS_H
