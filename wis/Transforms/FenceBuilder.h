// The few kinds of expression and branch that checks are made of.

#ifndef WIS_TRANSFORMS_FENCEBUILDER_H
#define WIS_TRANSFORMS_FENCEBUILDER_H

#include "wis/ABI/KernelABI.h"
#include "wis/IR/Ops.h"

namespace wis::fence {

class Builder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Value = mlir::Value;

  Value constant(unsigned width, uint64_t value) {
    return create<mlir::arith::ConstantIntOp>(value, width);
  }
  Value like(Value model, uint64_t value) {
    return constant(isa::bitWidth(model.getType()), value);
  }
  Value add(Value lhs, Value rhs) {
    return create<mlir::arith::AddIOp>(lhs, rhs);
  }
  Value sub(Value lhs, Value rhs) {
    return create<mlir::arith::SubIOp>(lhs, rhs);
  }
  Value both(Value lhs, Value rhs) {
    return create<mlir::arith::AndIOp>(lhs, rhs);
  }
  Value either(Value lhs, Value rhs) {
    return create<mlir::arith::OrIOp>(lhs, rhs);
  }
  Value mask(Value value, uint64_t bits) {
    return both(value, like(value, bits));
  }
  Value shiftRight(Value value, unsigned amount) {
    return create<isa::ShrOp>(isa::Sign::Unsigned, value, constant(32, amount));
  }
  Value equal(Value lhs, Value rhs) {
    return create<mlir::arith::CmpIOp>(mlir::arith::CmpIPredicate::eq, lhs,
                                       rhs);
  }
  Value isZero(Value value) { return equal(value, like(value, 0)); }
  Value below(Value lhs, Value rhs) {
    return create<mlir::arith::CmpIOp>(mlir::arith::CmpIPredicate::ult, lhs,
                                       rhs);
  }
  /// Extends with zeros, or truncates.
  Value resize(Value value, unsigned width) {
    unsigned from = isa::bitWidth(value.getType());
    if (from < width)
      return create<mlir::arith::ExtUIOp>(getIntegerType(width), value);
    if (from > width)
      return create<mlir::arith::TruncIOp>(getIntegerType(width), value);
    return value;
  }

  Value header(unsigned width, size_t offset) {
    return create<isa::HeaderOp>(getIntegerType(width), offset);
  }
  /// Reads memory that is the server's.
  Value read(unsigned width, Value base, size_t offset,
             isa::Order order = isa::Order::Weak,
             isa::Scope scope = isa::Scope::Device) {
    return create<isa::LoadOp>(mlir::TypeRange(getIntegerType(width)),
                               isa::Space::Raw, add(base, like(base, offset)),
                               order, scope)
        .getResult(0);
  }
  Value tenant() { return header(64, offsetof(abi::LaunchHeader, tenant)); }

  /// A new last block of the present function.
  mlir::Block *addBlock() {
    return &getInsertionBlock()->getParent()->emplaceBlock();
  }
  /// Leaves for `target` if `condition` holds, and goes on in a new block.
  void leaveIf(Value condition, mlir::Block *target) {
    mlir::Block *next = addBlock();
    create<mlir::cf::CondBranchOp>(condition, target, next);
    setInsertionPointToEnd(next);
  }
  /// Leaves for `target` unless `condition` holds, and goes on in a new block.
  void leaveUnless(Value condition, mlir::Block *target) {
    leaveIf(isZero(condition), target);
  }

  /// Splits the block at the insertion point, with a detour that is taken in
  /// the rare case that `usual` is false. Goes on in the detour, and gives the
  /// rest of the block.
  mlir::Block *detourUnless(Value usual) {
    mlir::Block *head = getInsertionBlock();
    mlir::Block *rest = head->splitBlock(getInsertionPoint());
    mlir::Block *detour = addBlock();
    setInsertionPointToEnd(head);
    create<mlir::cf::CondBranchOp>(usual, rest, detour, mlir::ValueRange(),
                                   llvm::ArrayRef<int32_t>{1 << 20, 1});
    setInsertionPointToEnd(detour);
    return rest;
  }

  /// Adds a function that stays out of line, and goes on inside it. Its name is
  /// changed if the module has it already.
  isa::FuncOp beginFunction(mlir::ModuleOp module, const llvm::Twine &name,
                            mlir::TypeRange arguments) {
    clearInsertionPoint();
    auto function =
        create<isa::FuncOp>(name.str(), getFunctionType(arguments, {}));
    function.setNoInline(true);
    mlir::SymbolTable(module).insert(function);
    setInsertionPointToEnd(&function.getBody().front());
    return function;
  }
  void call(isa::FuncOp function, mlir::ValueRange arguments) {
    create<isa::CallOp>(mlir::TypeRange(), function.getSymName(), arguments);
  }
};

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCEBUILDER_H
