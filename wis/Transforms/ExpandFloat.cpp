// Float ops from plain f32 and f64 ones. An op loses its pairs and its flags
// first, and only then its type or its rounding.

#include "wis/Transforms/Expand.h"
#include "wis/Transforms/SoftFloat.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace wis::isa {

/// A copy of a float op with other operands, result type and flags.
static Expr redo(Emitter &e, Operation *op, ArrayRef<Expr> operands, Type type,
                 FloatFlags flags) {
  Operation *copy = e.clone(*op);
  copy->setOperands(values(operands));
  copy->getResult(0).setType(type);
  copy->setAttr("flags", FloatFlagsAttr::get(e.getContext(), flags));
  return e(copy->getResult(0));
}

/// Applies `function` to a float, or to each of a pair.
static Expr each(Expr value, function_ref<Expr(Expr)> function) {
  Emitter &e = value.emitter();
  Exprs elements = e.unpack(value, getElementTypeOrSelf(value.getType()));
  for (Expr &element : elements)
    element = function(element);
  return e.pack(elements, value.getType());
}

static Expr flush(Expr value) {
  FloatFormat format = FloatFormat::of(value.getType());
  Expr bits = value.bits();
  Expr tiny = eq(bits & format.exponentMask(), 0);
  return select(tiny, bits & format.signBit(), bits).as(value.getType());
}

/// Applies the flags that act on a result alone.
static Expr clamp(Expr value, FloatFlags flags) {
  if (bitEnumContainsAny(flags, FloatFlags::Finite)) {
    FloatFormat format = FloatFormat::of(value.getType());
    Expr infinite = eq(value.bits() & format.nan(), format.overflow());
    value = (value.bits() - infinite.resize(value.width())).as(value.getType());
  }
  if (bitEnumContainsAny(flags, FloatFlags::Relu))
    value = select(value <= 0, 0, value);
  if (bitEnumContainsAny(flags, FloatFlags::Sat))
    value = select(value > 0, select(value > 1, 1, value), 0);
  return value;
}

static Exprs splitPairs(Emitter &e, Operation *op, FloatFlags flags) {
  Type pair = op->getResult(0).getType();
  Type element = getElementTypeOrSelf(pair);
  Exprs low, high;
  for (Expr operand : e(op->getOperands())) {
    Exprs halves = e.unpack(operand, element);
    low.push_back(halves[0]);
    high.push_back(halves[1]);
  }
  return {e.pack(
      {redo(e, op, low, element, flags), redo(e, op, high, element, flags)},
      pair)};
}

static Expr withoutFtz(Emitter &e, Operation *op, FloatFlags rest) {
  bool converts = mlir::isa<FConvertOp, FloatToIntOp>(op);
  Type type = op->getResult(0).getType();
  auto flushed = [&](Expr value) {
    bool applies = converts ? value.getType().isF32() && !type.isF16()
                            : isFloat(value.getType());
    return applies ? flush(value) : value;
  };
  Exprs operands = llvm::map_to_vector<4>(e(op->getOperands()), flushed);
  Expr result = redo(e, op, operands, type, rest);
  bool narrows = converts && type.isF32() && operands[0].width() == 64;
  if (!narrows && !mlir::isa<FMulOp, FDivOp, FmaOp>(op))
    return flushed(result);
  // What rounds up to the least normal number only because subnormals have
  // fewer digits is flushed too. At twice the size it has them all.
  for (size_t i = 0; i < operands.size(); i += 2)
    operands[i] = operands[i] + operands[i];
  FloatFormat format = FloatFormat::of(type);
  Expr twice = redo(e, op, operands, type, rest).bits() & format.nan();
  Expr tiny = twice < uint64_t{2} << format.fractionBits;
  Expr bits = result.bits();
  return select(tiny, bits & format.signBit(), bits).as(type);
}

static Expr withoutXorSign(Emitter &e, Operation *op, FloatFlags rest) {
  Expr lhs = e(op->getOperand(0)), rhs = e(op->getOperand(1));
  Expr result = redo(e, op, {lhs.abs(), rhs.abs()}, lhs.getType(), rest);
  Expr opposite = (lhs.bits() ^ rhs.bits()).isNegative();
  Expr negates = opposite & ~result.isNan();
  return select(negates, -result, result);
}

Expansion expandFloatModifiers(Emitter &e, Operation *op) {
  using enum FloatFlags;
  auto attribute = op->getAttrOfType<FloatFlagsAttr>("flags");
  if (!attribute || mlir::isa<ToFp8Op, ToTf32Op>(op))
    return std::nullopt;
  FloatFlags flags = attribute.getValue();
  Type type = op->getResult(0).getType();
  if (mlir::isa<VectorType>(op->getOperand(0).getType()))
    return splitPairs(e, op, flags);
  if (FloatFlags last = flags & (Sat | Relu | Finite | Contract); last != None)
    return Exprs{each(redo(e, op, e(op->getOperands()), type, flags & ~last),
                      [&](Expr value) { return clamp(value, last); })};
  if (bitEnumContainsAny(flags, Ftz))
    return Exprs{withoutFtz(e, op, flags & ~Ftz)};
  if (bitEnumContainsAny(flags, XorSignAbs))
    return Exprs{withoutXorSign(e, op, flags & ~XorSignAbs)};
  return std::nullopt;
}

/// The same op on f32. For the ops that come here, rounding twice is harmless.
static Expr throughF32(Emitter &e, Operation *op) {
  Exprs operands = e(op->getOperands());
  for (Expr &operand : operands)
    operand = operand.to(e.getF32Type());
  Type type = op->getResult(0).getType();
  if (!isFloat(type))
    return redo(e, op, operands, type, FloatFlags::None);
  return redo(e, op, operands, e.getF32Type(), FloatFlags::None).to(type);
}

/// The sum of two f64, rounded to odd: an inexact result gets a last bit of
/// one, so that it then rounds to a narrower type as the exact sum would.
static Expr sumToOdd(Expr lhs, Expr rhs, Rounding rounding) {
  Expr sum = lhs + rhs;
  Expr fromRhs = sum - lhs;
  Expr fromLhs = sum - fromRhs;
  Expr error = lhs - fromLhs;
  error = error + (rhs - fromRhs);
  Expr inexact = error.abs() > 0;
  Expr overshot = (error.bits() ^ sum.bits()).isNegative();
  Expr odd = (sum.bits() - overshot.resize(64)) | 1;
  if (rounding == Rounding::Down) {
    // Terms that cancel give -0 in this direction.
    Expr negated = -lhs;
    sum = -(negated - rhs);
  }
  return select(inexact, odd.as(sum.getType()), sum);
}

/// In f64 a narrower product is exact, and a quotient or a root is too close to
/// the exact one to round differently.
static Expr throughF64(Emitter &e, Operation *op, Rounding rounding) {
  Exprs x = e(op->getOperands());
  for (Expr &operand : x)
    operand = operand.to(e.getF64Type());
  Expr wide =
      llvm::TypeSwitch<Operation *, Expr>(op)
          .Case([&](FAddOp) { return sumToOdd(x[0], x[1], rounding); })
          .Case([&](FSubOp) { return sumToOdd(x[0], -x[1], rounding); })
          .Case([&](FmaOp) { return sumToOdd(x[0] * x[1], x[2], rounding); })
          .Case([&](FMulOp) { return x[0] * x[1]; })
          .Case([&](FDivOp) { return x[0] / x[1]; })
          .Default([&](auto) { return e.make<FSqrtOp>(x[0], Rounding::Even); });
  return e.make<FConvertOp>(op->getResult(0).getType(), wide, rounding);
}

static Expr inSoftware(Emitter &e, Operation *op, Rounding rounding) {
  Exprs x = e(op->getOperands());
  Type f64 = e.getF64Type();
  return llvm::TypeSwitch<Operation *, Expr>(op)
      .Case(
          [&](FAddOp) { return softFma(x[0], e.real(f64, 1), x[1], rounding); })
      .Case([&](FSubOp) {
        return softFma(x[1], e.real(f64, -1), x[0], rounding);
      })
      .Case([&](FmaOp) { return softFma(x[0], x[1], x[2], rounding); })
      .Case([&](FMulOp) {
        // The zero whose sign gives way to that of the product.
        Expr zero = e.real(f64, rounding == Rounding::Down ? 0.0 : -0.0);
        return softFma(x[0], x[1], zero, rounding);
      })
      .Case([&](FDivOp) { return softDiv(x[0], x[1], rounding); })
      .Default([&](auto) { return softSqrt(x[0], rounding); });
}

static Expansion arithmetic(Emitter &e, Operation *op, Rounding rounding) {
  unsigned width = bitWidth(op->getResult(0).getType());
  if (rounding == Rounding::Even && width > 16)
    return std::nullopt;
  if (width == 64)
    return Exprs{inSoftware(e, op, rounding)};
  if (rounding == Rounding::Even && !mlir::isa<FmaOp>(op))
    return Exprs{throughF32(e, op)};
  return Exprs{throughF64(e, op, rounding)};
}

template <typename Op>
static Exprs extremum(Emitter &e, Op op) {
  constexpr bool least = std::is_same_v<Op, FMinOp>;
  Expr lhs = e(op.getLhs()), rhs = e(op.getRhs());
  Expr better = least ? lhs < rhs : lhs > rhs;
  better = select(eq(lhs, rhs), (least ? lhs : rhs).isNegative(), better);
  Expr nan = (op.getFlags() == FloatFlags::KeepNan ? lhs : rhs).isNan();
  Expr result = select(better | nan, lhs, rhs);
  Expr canonical =
      e.integer(result.width(), FloatFormat::of(op.getType()).nan())
          .as(op.getType());
  return {select(result.isNan(), canonical, result)};
}

Expansion expandFloat(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<FAddOp, FSubOp, FMulOp, FDivOp, FmaOp, FSqrtOp>(
          [&](auto op) { return arithmetic(e, op, op.getRounding()); })
      .Case<FRoundOp, FCmpOp>([&](Operation *op) -> Expansion {
        if (bitWidth(op->getOperand(0).getType()) > 16)
          return std::nullopt;
        return Exprs{throughF32(e, op)};
      })
      .Case<FMinOp, FMaxOp>([&](auto op) { return extremum(e, op); })
      .Case<FNegOp, FAbsOp>([&](Operation *op) {
        Expr value = e(op->getOperand(0));
        uint64_t sign = FloatFormat::of(value.getType()).signBit();
        Expr bits = value.bits();
        bits = mlir::isa<FNegOp>(op) ? bits ^ sign : bits & ~sign;
        return Exprs{bits.as(value.getType())};
      })
      .Default(Expansion());
}

} // namespace wis::isa
