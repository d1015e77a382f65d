// Moves and conversions.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

using isa::FloatFlags;
using isa::Rounding;

void lowerMove(Instruction &in) {
  const Operand &target = in.operands[0], &source = in.operands[1];
  if (unsigned count = in.mnemonic.components; count > 1)
    return in.writeVector(target, in.readVector(source, count, in.type()));
  Term value = in.readBits(source, in.type());
  if (target.kind != Operand::Vector)
    return in.write(value);
  size_t count = target.elements.size();
  if (!llvm::isPowerOf2_64(count) || value.width() / count < 8)
    return in.error(target, "the value cannot be split among these operands");
  in.writeVector(
      target, value.unpack(in.builder.getIntegerType(value.width() / count)));
}

Term readSource(Instruction &in) {
  return in.readLow(in.operands[1], in.type(1));
}

mlir::Type targetType(Instruction &in) { return in.builder.typeOf(in.type()); }

void writeTarget(Instruction &in, Term value) {
  in.writeExtended(in.operands[0], value, in.type());
}

/// `.ftz` acts on f32 alone.
FloatFlags flagsOf(Instruction &in, bool involvesF32) {
  return involvesF32 ? in.floatFlags() : in.floatFlags() & ~FloatFlags::Ftz;
}

void lowerIntegerToInteger(Instruction &in) {
  Term value = readSource(in);
  if (in.has(".sat"))
    value = value.clampTo(in.type(), in.sign(1));
  writeTarget(in, value.resize(in.type().bits, in.sign(1)));
}

void lowerFloatToInteger(Instruction &in) {
  // It saturates whether or not it says so.
  FloatFlags flags = flagsOf(in, in.type(1) == types::f32) & ~FloatFlags::Sat;
  writeTarget(in, in.builder.make<isa::FloatToIntOp>(targetType(in), in.sign(),
                                                     readSource(in),
                                                     *in.rounding(), flags));
}

void lowerIntegerToFloat(Instruction &in) {
  writeTarget(in, in.builder.make<isa::IntToFloatOp>(
                      targetType(in), in.sign(1), readSource(in),
                      *in.rounding(), flagsOf(in, false)));
}

void lowerFloatToFloat(Instruction &in) {
  if (!in.rounding() && in.type().bits < in.type(1).bits)
    in.function.error(in.at,
                      "a narrowing conversion needs a rounding modifier");
  // The hardware does not flush what it narrows to f16.
  bool involvesF32 = in.type() == types::f32 ||
                     (in.type(1) == types::f32 && in.type() != types::f16);
  writeTarget(in, in.builder.make<isa::FConvertOp>(
                      targetType(in), readSource(in),
                      in.rounding().value_or(Rounding::Even),
                      flagsOf(in, involvesF32)));
}

void lowerRoundToWhole(Instruction &in) {
  writeTarget(in,
              in.builder.make<isa::FRoundOp>(targetType(in), readSource(in),
                                             *in.rounding(), in.floatFlags()));
}

// In all packing conversions the first source goes to the upper part.
void lowerToHalves(Instruction &in) {
  auto convert = [&](unsigned index) {
    return in.builder.make<isa::FConvertOp>(in.builder.typeOf(in.type().lane()),
                                            in.read(index, types::f32),
                                            *in.rounding(), in.floatFlags());
  };
  writeTarget(in, in.builder.pack(targetType(in), {convert(2), convert(1)}));
}

void lowerToTf32(Instruction &in) {
  writeTarget(in,
              in.builder.make<isa::ToTf32Op>(targetType(in), readSource(in),
                                             *in.rounding(), in.floatFlags()));
}

isa::Element fp8Format(Instruction &in) {
  return in.has(".e4m3x2") ? isa::Element::E4M3 : isa::Element::E5M2;
}

void lowerToFp8(Instruction &in) {
  Terms lanes;
  if (in.type(1) == types::f32)
    lanes = {in.read(2, types::f32), in.read(1, types::f32)};
  else
    for (Term half : readSource(in).unpack(in.builder.getF16Type()))
      lanes.push_back(in.builder.make<isa::FConvertOp>(
          in.builder.getF32Type(), half, Rounding::Even, FloatFlags::None));
  writeTarget(in, in.builder.make<isa::ToFp8Op>(
                      targetType(in), fp8Format(in), lanes[0], lanes[1],
                      in.floatFlags() & FloatFlags::Relu));
}

void lowerFromFp8(Instruction &in) {
  writeTarget(in,
              in.builder.make<isa::FromFp8Op>(targetType(in), fp8Format(in),
                                              readSource(in), in.floatFlags()));
}

void lowerPack(Instruction &in) {
  unsigned bits = in.type().bits;
  auto field = [&](unsigned index) {
    return in.readWord(index).clampTo(in.type()) & llvm::maxUIntN(bits);
  };
  Term result = field(1) << bits | field(2);
  in.write(bits == 16 ? result : result | in.readWord(3) << 2 * bits);
}

constexpr Form forms[] = {
    {"mov .pred|BITS|.b128|INT|.f32|.f64", "d, a", lowerMove},
    {"mov VEC BITS|INT|.f32|.f64", "d, a", lowerMove},
    {"cvt .sat? ANYINT ANYINT", "d, a", lowerIntegerToInteger},
    {"cvt WHOLE .ftz? .sat? ANYINT FLOAT", "d, a", lowerFloatToInteger},
    {"cvt ROUND .ftz? .sat? FLOAT ANYINT", "d, a", lowerIntegerToFloat},
    {"cvt ROUND? .ftz? .sat? FLOAT FLOAT", "d, a", lowerFloatToFloat},
    {"cvt WHOLE .ftz? .sat? .f32 .f32", "d, a", lowerRoundToWhole},
    {"cvt WHOLE .sat? .f64 .f64", "d, a", lowerRoundToWhole},
    {"cvt WHOLE .sat? .f16 .f16", "d, a", lowerRoundToWhole},
    {"cvt WHOLE .bf16 .bf16", "d, a", lowerRoundToWhole},
    {"cvt .rn|.rz .relu? .satfinite? .f16|.bf16 .f32", "d, a",
     lowerFloatToFloat},
    {"cvt .rn|.rz .relu? .satfinite? .f16x2|.bf16x2 .f32", "d, a, b",
     lowerToHalves},
    {"cvt .rna .satfinite? .tf32 .f32", "d, a", lowerToTf32},
    {"cvt .rn|.rz .relu? .satfinite? .tf32 .f32", "d, a", lowerToTf32},
    {"cvt .rn .satfinite .relu? .e4m3x2|.e5m2x2 .f32", "d, a, b", lowerToFp8},
    {"cvt .rn .satfinite .relu? .e4m3x2|.e5m2x2 .f16x2", "d, a", lowerToFp8},
    {"cvt .rn .relu? .f16x2 .e4m3x2|.e5m2x2", "d, a", lowerFromFp8},
    {"cvt .pack .sat .u16|.s16 .s32", "d, a, b", lowerPack},
    {"cvt .pack .sat .u8|.s8|.u4|.s4|.u2|.s2 .s32 .b32", "d, a, b, c",
     lowerPack},
};

} // namespace

llvm::ArrayRef<Form> convertForms() { return forms; }

} // namespace wis::frontend
