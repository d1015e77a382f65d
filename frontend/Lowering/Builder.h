// Makes the ops of one function, and lets integer formulas be written with
// operators.

#ifndef WIS_FRONTEND_LOWERING_BUILDER_H
#define WIS_FRONTEND_LOWERING_BUILDER_H

#include "frontend/Syntax/Types.h"
#include "wis/IR/Ops.h"

namespace wis::frontend {

class Builder;

inline isa::Sign signOf(PtxType type) {
  return type.isSigned() ? isa::Sign::Signed : isa::Sign::Unsigned;
}

/// A value that knows its builder. Each operation makes an op.
class Term : public mlir::Value {
public:
  /// A value, or a number that takes the other operand's type.
  struct Other {
    Other(mlir::Value value) : value(value) {}
    Other(const Term &term) : value(term) {}
    Other(int64_t number) : number(number) {}
    mlir::Value value;
    int64_t number = 0;
  };
  using Relation = mlir::arith::CmpIPredicate;

  Term() = default;
  Term(Builder &builder, mlir::Value value) : Value(value), builder(&builder) {}

  unsigned width() const { return isa::bitWidth(getType()); }

  Term operator+(Other other) const;
  Term operator-(Other other) const;
  Term operator*(Other other) const;
  Term operator&(Other other) const;
  Term operator|(Other other) const;
  Term operator^(Other other) const;
  Term operator~() const { return *this ^ -1; }
  Term operator-() const;
  /// Amounts are i32, and may pass the width.
  Term operator<<(Other amount) const;
  Term operator>>(Other amount) const {
    return shr(amount, isa::Sign::Unsigned);
  }
  Term shr(Other amount, isa::Sign sign) const;
  Term min(Other other, isa::Sign sign) const;
  Term max(Other other, isa::Sign sign) const;
  Term abs() const { return max(-*this, isa::Sign::Signed); }

  Term compare(Relation relation, Other other) const;
  Term eq(Other other) const { return compare(Relation::eq, other); }
  Term ne(Other other) const { return compare(Relation::ne, other); }
  Term isNegative() const { return compare(Relation::slt, 0); }
  /// For a predicate. At least one of the two is a value.
  Term select(Other ifTrue, Other ifFalse) const;

  /// Extends or truncates an integer.
  Term resize(unsigned bits, isa::Sign sign = isa::Sign::Unsigned) const;
  /// Clamps an integer to the range of `type`, keeping its own width.
  Term clampTo(PtxType type, isa::Sign sign = isa::Sign::Signed) const;
  Term bitcast(mlir::Type type) const;
  Term asInteger() const;
  /// Splits it into values of type `part`, the lowest first.
  llvm::SmallVector<Term, 4> unpack(mlir::Type part) const;

private:
  mlir::Value resolve(Other other, mlir::Type type) const;
  template <typename Op>
  Term binary(Other other) const;

  Builder *builder = nullptr;
};

using Terms = llvm::SmallVector<Term, 4>;

llvm::SmallVector<mlir::Value, 8> valuesOf(llvm::ArrayRef<Term> terms);

class Builder : public mlir::OpBuilder {
public:
  explicit Builder(mlir::MLIRContext *context);

  /// Of the ops that are made next.
  mlir::Location location;

  template <typename Op, typename... Args>
  Op emit(Args &&...args) {
    return create<Op>(location, std::forward<Args>(args)...);
  }
  /// For an op with one result.
  template <typename Op, typename... Args>
  Term make(mlir::Type type, Args &&...args) {
    return {*this, emit<Op>(type, std::forward<Args>(args)...)->getResult(0)};
  }
  /// Makes an op that comes before all of the function's others.
  template <typename Op, typename... Args>
  Term makeInPrologue(mlir::Type type, Args &&...args) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(&prologue);
    return {
        *this,
        create<Op>(unknown, type, std::forward<Args>(args)...)->getResult(0)};
  }
  /// Moves those of the prologue's ops that are used to the start of `entry`.
  void placePrologue(mlir::Block &entry);

  /// Packed integers and the narrow formats are plain integers.
  mlir::Type typeOf(PtxType type);
  Term wrap(mlir::Value value) { return {*this, value}; }
  Terms wrap(mlir::ValueRange values);
  /// The value of `type` with these bits, which are sign-extended past 64.
  Term constant(mlir::Type type, int64_t bits);
  Term word(int64_t bits) { return constant(getI32Type(), bits); }
  Term boolean(bool value) { return constant(getI1Type(), value); }
  Term pack(mlir::Type type, llvm::ArrayRef<Term> parts);

private:
  mlir::Location unknown;
  mlir::Block prologue;
  llvm::DenseMap<std::pair<mlir::Type, int64_t>, mlir::Value> constants;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_BUILDER_H
