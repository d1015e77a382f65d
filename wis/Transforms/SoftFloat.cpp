#include "wis/Transforms/SoftFloat.h"

using namespace mlir;

namespace wis::isa {

/// The top bit of a significand.
constexpr unsigned point = 62;

FloatFormat FloatFormat::of(Type type) {
  unsigned fraction = cast<FloatType>(type).getFPMantissaWidth() - 1;
  return {bitWidth(type) - 1 - fraction, fraction};
}

Expr isFinite(Expr value) {
  uint64_t mask = FloatFormat::of(value.getType()).exponentMask();
  return ne(value.bits() & mask, mask);
}

static Expr leadingZeros(Expr value) {
  if (value.width() == 64)
    return value.emitter().make<ClzOp>(value).resize(32);
  Expr high = (value >> 64).resize(64);
  Expr inLow = leadingZeros(value.resize(64)) + 64;
  return select(eq(high, 0), inLow, leadingZeros(high));
}

/// Shifts right, and sets bit 0 if that loses a one.
static Expr shiftSticky(Expr value, const Term &amount) {
  Expr kept = value >> amount;
  return kept | ne(kept << amount, value).resize(value.width());
}

Unpacked normalise(Expr negative, Expr magnitude, Expr exponent) {
  unsigned top = magnitude.width() - 1;
  Expr zeros = leadingZeros(magnitude);
  return {negative, exponent + top - zeros,
          shiftSticky(magnitude << zeros, top - point).resize(64)};
}

Unpacked unpackFloat(Expr value) {
  FloatFormat format = FloatFormat::of(value.getType());
  Expr bits = value.bits().resize(64);
  Expr biased = bits.field(format.fractionBits, format.exponentBits);
  Expr magnitude = bits.field(0, format.fractionBits) |
                   min(biased, 1) << format.fractionBits;
  return normalise(value.isNegative(), magnitude,
                   max(biased, 1).resize(32) -
                       (format.bias() + format.fractionBits));
}

/// Whether the rounding moves an inexact number of this sign away from zero.
static Expr roundsOutward(Expr negative, Rounding rounding) {
  if (rounding == Rounding::Down)
    return negative;
  if (rounding == Rounding::Up)
    return ~negative;
  return negative.emitter().integer(1, rounding != Rounding::Zero);
}

static Expr withSign(FloatFormat format, Expr negative, Expr magnitude) {
  return magnitude | negative.resize(64) << (format.width() - 1);
}

Expr roundTo(FloatFormat format, const Unpacked &number, Rounding rounding) {
  Emitter &e = number.negative.emitter();
  // The leading one of `kept` adds the last step to the exponent.
  Expr biased = number.exponent + (format.bias() - 1);
  Expr normal = max(biased, 0, Sign::Signed);
  Expr shift = min(normal - biased + (point - format.fractionBits), 64);
  Expr kept = number.significand >> shift;
  Expr lost = number.significand - (kept << shift);
  Expr half = e.i64(1) << (shift - 1);
  Expr outward = roundsOutward(number.negative, rounding);
  Expr up = rounding == Rounding::Even   ? lost + (kept & 1) > half
            : rounding == Rounding::Away ? lost >= half
                                         : outward & ne(lost, 0);
  Expr magnitude =
      (normal.resize(64) << format.fractionBits) + kept + up.resize(64);
  Expr limit = select(outward, e.i64(format.overflow()), format.largest());
  return withSign(format, number.negative,
                  select(eq(number.significand, 0), 0, min(magnitude, limit)));
}

Expr convertTo(FloatFormat format, Expr value, Rounding rounding) {
  Emitter &e = value.emitter();
  Unpacked number = unpackFloat(value);
  Expr rounded = roundTo(format, number, rounding);
  Expr infinite = withSign(format, number.negative, e.i64(format.overflow()));
  Expr special = select(value.isNan(), format.nan(), infinite);
  return select(isFinite(value), rounded, special);
}

static Expr roundToF64(const Unpacked &number, Rounding rounding) {
  Type f64 = number.negative.emitter().getF64Type();
  return roundTo(FloatFormat::of(f64), number, rounding).as(f64);
}

static Expr isOrdinary(Expr value) { return isFinite(value) & ne(value, 0); }

Expr softFma(Expr lhs, Expr rhs, Expr addend, Rounding rounding) {
  Unpacked a = unpackFloat(lhs), b = unpackFloat(rhs), c = unpackFloat(addend);
  // Both terms are scaled by 2^124, and have at least 20 zeros at the bottom.
  Expr product = a.significand.resize(128) * b.significand.resize(128);
  Expr other = c.significand.resize(128) << point;
  Expr productNegative = a.negative ^ b.negative;
  constexpr int ofZero = -(1 << 16);
  Expr productExponent =
      select(eq(product, 0), ofZero, a.exponent + b.exponent);
  Expr otherExponent = select(eq(other, 0), ofZero, c.exponent);
  Expr exponent = max(productExponent, otherExponent, Sign::Signed);
  product = shiftSticky(product, exponent - productExponent);
  other = shiftSticky(other, exponent - otherExponent);
  product = select(productNegative, -product, product);
  Expr sum = product + select(c.negative, -other, other);

  Expr zeroNegative = rounding == Rounding::Down ? productNegative | c.negative
                                                 : productNegative & c.negative;
  Expr negative = select(eq(sum, 0), zeroNegative, sum.isNegative());
  Expr rounded = roundToF64(
      normalise(negative, select(negative, -sum, sum), exponent - 2 * point),
      rounding);
  Expr finite = isFinite(lhs) & isFinite(rhs) & isFinite(addend);
  return select(finite, rounded, fma(lhs, rhs, addend));
}

/// The significand as an f64 in [1, 2).
static Expr mantissa(const Unpacked &number) {
  Expr bits = number.significand.field(point - 52, 52) | int64_t{1023} << 52;
  return bits.as(bits.emitter().getF64Type());
}

/// `nearest * 2^exponent`, moved a little in the direction of `residual`.
static Unpacked nudge(Expr negative, Expr nearest, Expr residual,
                      Expr exponent) {
  Unpacked number = unpackFloat(nearest);
  Expr moved = number.significand + (residual > 0).resize(64);
  return normalise(negative, moved - (residual < 0).resize(64),
                   number.exponent + exponent - point);
}

Expr softDiv(Expr lhs, Expr rhs, Rounding rounding) {
  Unpacked a = unpackFloat(lhs), b = unpackFloat(rhs);
  Expr x = mantissa(a), y = mantissa(b);
  Expr quotient = x / y;
  Expr residual = fma(-quotient, y, x);
  Expr rounded = roundToF64(nudge(a.negative ^ b.negative, quotient, residual,
                                  a.exponent - b.exponent),
                            rounding);
  return select(isOrdinary(lhs) & isOrdinary(rhs), rounded, lhs / rhs);
}

Expr softSqrt(Expr value, Rounding rounding) {
  Emitter &e = value.emitter();
  Unpacked a = unpackFloat(value);
  Expr x = mantissa(a);
  x = select(eq(a.exponent & 1, 0), x, x + x);
  Expr root = e.make<FSqrtOp>(x, Rounding::Even);
  Expr residual = fma(-root, root, x);
  Expr halved = e.make<ShrOp>(Sign::Signed, a.exponent, e.i32(1));
  Expr rounded =
      roundToF64(nudge(a.negative, root, residual, halved), rounding);
  return select(isFinite(value) & (value > 0), rounded,
                e.make<FSqrtOp>(value, Rounding::Even));
}

} // namespace wis::isa
