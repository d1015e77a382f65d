// Conversions from those between f32, f64, i32 and i64.

#include "wis/Transforms/Expand.h"
#include "wis/Transforms/SoftFloat.h"

using namespace mlir;

namespace wis::isa {

constexpr FloatFormat tf32{8, 10}, e5m2{5, 2}, e4m3{4, 3, false};

/// The f32 that has the value of `bits`, in a format that is narrower.
static Expr widen(FloatFormat format, Expr bits) {
  Emitter &e = bits.emitter();
  Type f32 = e.getF32Type();
  FloatFormat wide = FloatFormat::of(f32);
  bits = bits.resize(32);
  unsigned shift = wide.fractionBits - format.fractionBits;
  if (format.exponentBits == wide.exponentBits)
    return (bits << shift).as(f32);
  // The product moves the exponent, and normalises what was subnormal.
  Expr magnitude = bits & format.nan();
  Expr moved = magnitude << shift;
  Expr scaled = moved.as(f32) * std::ldexp(1.0, wide.bias() - format.bias());
  Expr result = select(magnitude > format.largest(),
                       moved | wide.exponentMask(), scaled.bits());
  return (result | (bits ^ magnitude) << (32 - format.width())).as(f32);
}

static Expr f32ToBf16(Expr value) {
  Expr bits = value.bits();
  Expr rounded = ((bits + 0x7fff + bits.field(16, 1)) >> 16).resize(16);
  return select(value.isNan(), 0x7fff, rounded);
}

/// Rounds to even, then steps to the neighbour if that went the wrong way.
static Expr f64ToF32(Expr value, Rounding rounding) {
  Emitter &e = value.emitter();
  Expr nearest = value.to(e.getF32Type());
  Expr back = nearest.to(e.getF64Type());
  Expr bits = nearest.bits();
  if (rounding == Rounding::Zero) {
    Expr size = back.abs();
    return bits - (size > value.abs()).resize(32);
  }
  bool up = rounding == Rounding::Up;
  Expr step = select(value.isNegative(), up ? -1 : 1, up ? 1 : -1);
  return select(up ? back < value : back > value, bits + step, bits);
}

static Expansion expand(Emitter &e, FConvertOp op) {
  Expr value = e(op.getValue());
  Type from = value.getType(), to = op.getType();
  Rounding rounding = op.getRounding();
  bool even = rounding == Rounding::Even;
  if (from == to)
    return Exprs{value};
  if (value.width() < bitWidth(to) && !even)
    return Exprs{value.to(to)};
  if (value.width() == 16 && to.isF32())
    return Exprs{widen(FloatFormat::of(from), value.bits())};
  if (value.width() == 16)
    return Exprs{e.make<FConvertOp>(to, value.to(e.getF32Type()), rounding)};
  if (from.isF32() && to.isBF16() && even)
    return Exprs{f32ToBf16(value).as(to)};
  if (bitWidth(to) == 16)
    return Exprs{
        convertTo(FloatFormat::of(to), value, rounding).resize(16).as(to)};
  if (!even)
    return Exprs{f64ToF32(value, rounding).as(to)};
  return std::nullopt;
}

static Expansion expand(Emitter &e, FloatToIntOp op) {
  Expr value = e(op.getValue());
  Sign sign = op.getSign();
  unsigned width = bitWidth(op.getType());
  auto convert = [&](Type type, Expr from, Rounding rounding) {
    return e.make<FloatToIntOp>(type, sign, from, rounding);
  };
  if (value.width() == 16)
    return Exprs{
        convert(op.getType(), value.to(e.getF32Type()), op.getRounding())};
  if (width < 32) {
    Expr wide = convert(e.getI32Type(), value, op.getRounding());
    wide = sign == Sign::Signed ? max(min(wide, llvm::maxIntN(width), sign),
                                      llvm::minIntN(width), sign)
                                : min(wide, llvm::maxUIntN(width));
    int64_t ofNan = value.width() == 64 ? llvm::minIntN(width) : 0;
    return Exprs{select(value.isNan(), ofNan, wide.resize(width))};
  }
  if (op.getRounding() == Rounding::Zero)
    return std::nullopt;
  return Exprs{convert(op.getType(), e.make<FRoundOp>(value, op.getRounding()),
                       Rounding::Zero)};
}

static Expansion expand(Emitter &e, IntToFloatOp op) {
  Expr value = e(op.getValue());
  Sign sign = op.getSign();
  Type to = op.getType();
  if (value.width() >= 32 && bitWidth(to) >= 32 &&
      op.getRounding() == Rounding::Even)
    return std::nullopt;
  if (value.width() < 64) {
    Type holdsIt = value.width() < 32 ? Type(e.getF32Type()) : e.getF64Type();
    Expr exact = e.make<IntToFloatOp>(holdsIt, sign, value.resize(32, sign));
    return Exprs{e.make<FConvertOp>(to, exact, op.getRounding())};
  }
  Expr negative = sign == Sign::Signed ? value.isNegative() : e.integer(1, 0);
  Expr magnitude = select(negative, -value, value);
  Expr bits =
      roundTo(FloatFormat::of(to), normalise(negative, magnitude, e.i32(0)),
              op.getRounding());
  return Exprs{bits.resize(bitWidth(to)).as(to)};
}

/// The bits of `value` in a format that is no type of WIS.
static Expr narrow(FloatFormat format, Expr value, Rounding rounding,
                   FloatFlags flags) {
  if (bitEnumContainsAny(flags, FloatFlags::Relu))
    value = select(value <= 0, 0, value);
  Expr bits = convertTo(format, value, rounding).resize(32);
  if (rounding == Rounding::Away)
    bits = select(value.isNan(), value.bits() >> (32 - format.width()), bits);
  if (!format.hasInfinity || !bitEnumContainsAny(flags, FloatFlags::Finite))
    return bits;
  return bits - eq(bits & format.nan(), format.overflow()).resize(32);
}

static Expansion expand(Emitter &e, ToTf32Op op) {
  return Exprs{narrow(tf32, e(op.getValue()), op.getRounding(), op.getFlags())
               << (32 - tf32.width())};
}

static FloatFormat formatOf(Element element) {
  return element == Element::E4M3 ? e4m3 : e5m2;
}

static Expansion expand(Emitter &e, ToFp8Op op) {
  Exprs bytes = e(op.getOperands());
  for (Expr &byte : bytes)
    byte = narrow(formatOf(op.getFormat()), byte, Rounding::Even,
                  op.getFlags() | FloatFlags::Finite)
               .resize(8);
  return Exprs{e.pack(bytes, op.getType())};
}

static Expansion expand(Emitter &e, FromFp8Op op) {
  Exprs halves = e.unpack(e(op.getValue()), e.getI8Type());
  for (Expr &half : halves)
    half = widen(formatOf(op.getFormat()), half).to(e.getF16Type());
  return Exprs{e.pack(halves, op.getType())};
}

Expansion expandConversion(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<FConvertOp, FloatToIntOp, IntToFloatOp, ToTf32Op, ToFp8Op,
            FromFp8Op>([&](auto op) { return expand(e, op); })
      .Default(Expansion());
}

} // namespace wis::isa
