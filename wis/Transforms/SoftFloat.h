// Emits float arithmetic as integer ops, for the formats and roundings that a
// target lacks.

#ifndef WIS_TRANSFORMS_SOFTFLOAT_H
#define WIS_TRANSFORMS_SOFTFLOAT_H

#include "wis/Transforms/Emitter.h"

namespace wis::isa {

struct FloatFormat {
  unsigned exponentBits;
  unsigned fractionBits;
  /// e4m3 has none, and uses all but the last of their encodings for numbers.
  bool hasInfinity = true;

  static FloatFormat of(mlir::Type type);

  unsigned width() const { return 1 + exponentBits + fractionBits; }
  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t signBit() const { return uint64_t{1} << (width() - 1); }
  uint64_t nan() const { return signBit() - 1; }
  uint64_t exponentMask() const {
    return nan() >> fractionBits << fractionBits;
  }
  uint64_t largest() const {
    return (hasInfinity ? exponentMask() : nan()) - 1;
  }
  /// What is too large to be finite: infinity if there is one.
  uint64_t overflow() const { return largest() + hasInfinity; }
};

/// A finite number, `significand * 2^(exponent - 62)`. The significand is an
/// i64 that is zero or has bit 62 as its top bit. Bit 0 is also set for
/// anything nonzero that was cut off below it.
struct Unpacked {
  Expr negative;
  Expr exponent;
  Expr significand;
};

/// The number `magnitude * 2^exponent`, of an i64 or an i128.
Unpacked normalise(Expr negative, Expr magnitude, Expr exponent);
/// Of a finite float.
Unpacked unpackFloat(Expr value);
/// The bits of the rounded number, in an i64.
Expr roundTo(FloatFormat format, const Unpacked &number, Rounding rounding);
/// The same for any float.
Expr convertTo(FloatFormat format, Expr value, Rounding rounding);

/// Correctly rounded f64 arithmetic.
Expr softFma(Expr lhs, Expr rhs, Expr addend, Rounding rounding);
Expr softDiv(Expr lhs, Expr rhs, Rounding rounding);
Expr softSqrt(Expr value, Rounding rounding);

Expr isFinite(Expr value);

} // namespace wis::isa

#endif // WIS_TRANSFORMS_SOFTFLOAT_H
