// Float arithmetic.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

using isa::FloatFlags;
using isa::Rounding;

/// Reads the sources, applies `compute` and writes the result. A pair of f32 is
/// no type of WIS, so it goes a lane at a time. In the mixed forms all sources
/// but the last are 16-bit floats.
void lowerLanes(Instruction &in,
                llvm::function_ref<Term(llvm::ArrayRef<Term>)> compute) {
  Builder &builder = in.builder;
  PtxType type = in.type();
  bool split = type.lanes == 2 && type.bits == 64;
  mlir::Type laneType = builder.typeOf(split ? types::f32 : type);
  Terms lanes[2];
  for (unsigned index = 1; index < in.operands.size(); ++index) {
    bool widens =
        in.mnemonic.types.size() == 2 && index + 1 < in.operands.size();
    Term source = in.read(index, in.type(widens));
    if (widens)
      source = builder.make<isa::FConvertOp>(laneType, source, Rounding::Even,
                                             FloatFlags::None);
    if (!split)
      lanes[0].push_back(source);
    else
      for (auto [lane, part] : llvm::zip(lanes, source.unpack(laneType)))
        lane.push_back(part);
  }
  Term result = compute(lanes[0]);
  if (split)
    result = builder.pack(builder.getI64Type(), {result, compute(lanes[1])});
  in.write(result);
}

template <typename Op>
void lowerBinary(Instruction &in) {
  std::optional<Rounding> rounding = in.rounding();
  FloatFlags flags = in.floatFlags();
  if (!rounding)
    flags = flags | FloatFlags::Contract;
  lowerLanes(in, [&](llvm::ArrayRef<Term> x) {
    return in.builder.make<Op>(x[0].getType(), x[0], x[1],
                               rounding.value_or(Rounding::Even), flags);
  });
}

void lowerFma(Instruction &in) {
  lowerLanes(in, [&](llvm::ArrayRef<Term> x) {
    return in.builder.make<isa::FmaOp>(x[0].getType(), x[0], x[1], x[2],
                                       *in.rounding(), in.floatFlags());
  });
}

template <typename Op>
void lowerSign(Instruction &in) {
  Term value = in.read(1);
  in.write(in.builder.make<Op>(value.getType(), value, in.floatFlags()));
}

template <typename Op>
void lowerExtremum(Instruction &in) {
  Term result;
  for (unsigned index = 1; index < in.operands.size(); ++index) {
    Term value = in.read(index);
    if (in.has(".abs") && !in.has(".xorsign"))
      value = in.builder.make<isa::FAbsOp>(value.getType(), value,
                                           FloatFlags::None);
    result = result ? in.builder.make<Op>(value.getType(), result, value,
                                          in.floatFlags())
                    : value;
  }
  in.write(result);
}

void lowerReciprocal(Instruction &in) {
  Term value = in.read(1);
  Term one = in.builder.constant(value.getType(), floatBits(1, in.type()));
  in.write(in.builder.make<isa::FDivOp>(value.getType(), one, value,
                                        *in.rounding(), in.floatFlags()));
}

void lowerSqrt(Instruction &in) {
  Term value = in.read(1);
  in.write(in.builder.make<isa::FSqrtOp>(value.getType(), value, *in.rounding(),
                                         in.floatFlags()));
}

void lowerApproximateDivision(Instruction &in) {
  Term a = in.read(1);
  in.write(in.builder.make<isa::ApproxDivOp>(a.getType(), a, in.read(2),
                                             in.has(".full"), in.floatFlags()));
}

template <isa::Approximation function>
void lowerApproximate(Instruction &in) {
  Term value = in.read(1);
  in.write(in.builder.make<isa::ApproxOp>(value.getType(), function, value,
                                          in.floatFlags()));
}

void lowerCopySign(Instruction &in) {
  int64_t sign = llvm::minIntN(in.type().bits);
  Term from = in.read(1), to = in.read(2);
  in.write(((from.asInteger() & sign) | (to.asInteger() & ~sign))
               .bitcast(to.getType()));
}

void lowerTest(Instruction &in) {
  using Relation = Term::Relation;
  bool single = in.type().bits == 32;
  int64_t leastNormal = int64_t{1} << (single ? 23 : 52);
  int64_t infinity = (single ? 0xff : 0x7ff) * leastNormal;
  Term magnitude = in.read(1).asInteger() & llvm::maxIntN(in.type().bits);
  static constexpr Choice<Relation> againstInfinity[] = {
      {".finite", Relation::ult},
      {".infinite", Relation::eq},
      {".number", Relation::ule},
      {".notanumber", Relation::ugt}};
  if (std::optional<Relation> relation = in.choose(againstInfinity))
    return in.write(magnitude.compare(*relation, infinity));
  // PTX counts zeros as normal.
  Term subnormal = (magnitude - 1).compare(Relation::ult, leastNormal - 1);
  in.write(in.has(".subnormal")
               ? subnormal
               : ~subnormal & magnitude.compare(Relation::ult, infinity));
}

using enum isa::Approximation;

void lowerArithmetic(Instruction &in) {
  (in.is("add")   ? lowerBinary<isa::FAddOp>
   : in.is("sub") ? lowerBinary<isa::FSubOp>
                  : lowerBinary<isa::FMulOp>)(in);
}

void lowerAbsNeg(Instruction &in) {
  (in.is("abs") ? lowerSign<isa::FAbsOp> : lowerSign<isa::FNegOp>)(in);
}

void lowerMinMax(Instruction &in) {
  (in.is("min") ? lowerExtremum<isa::FMinOp> : lowerExtremum<isa::FMaxOp>)(in);
}

constexpr Form forms[] = {
    {"add|sub|mul ROUND? .ftz? .sat? .f32", "d, a, b", lowerArithmetic},
    {"add|sub|mul ROUND? .ftz? .f32x2", "d, a, b", lowerArithmetic},
    {"add|sub|mul ROUND? .f64", "d, a, b", lowerArithmetic},
    {"add|sub|mul .rn? .ftz? .sat? HALF", "d, a, b", lowerArithmetic},
    {"add|sub|mul .rn? BHALF", "d, a, b", lowerArithmetic},
    {"add|sub ROUND? .sat? .f32 .f16|.bf16", "d, a, b", lowerArithmetic},
    {"fma|mad ROUND .ftz? .sat? .f32", "d, a, b, c", lowerFma},
    {"fma ROUND .ftz? .f32x2", "d, a, b, c", lowerFma},
    {"fma|mad ROUND .f64", "d, a, b, c", lowerFma},
    {"fma .rn .ftz? .sat|.relu? HALF", "d, a, b, c", lowerFma},
    {"fma .rn .relu? BHALF", "d, a, b, c", lowerFma},
    {"fma ROUND .sat? .f32 .f16|.bf16", "d, a, b, c", lowerFma},
    {"div ROUND .ftz? .f32", "d, a, b", lowerBinary<isa::FDivOp>},
    {"div ROUND .f64", "d, a, b", lowerBinary<isa::FDivOp>},
    {"div .approx|.full .ftz? .f32", "d, a, b", lowerApproximateDivision},
    {"abs|neg .ftz? .f32|HALF", "d, a", lowerAbsNeg},
    {"abs|neg .f64|BHALF", "d, a", lowerAbsNeg},
    {"min|max .ftz? .NaN? .f32", "d, a, b[, c]", lowerMinMax},
    {"min|max .ftz? .NaN? .abs .f32", "d, a, b, c", lowerMinMax},
    {"min|max .ftz? .NaN? HALF", "d, a, b", lowerMinMax},
    {"min|max .NaN? BHALF", "d, a, b", lowerMinMax},
    {"min|max .ftz? .NaN? .xorsign .abs .f32|HALF", "d, a, b", lowerMinMax},
    {"min|max .NaN? .xorsign .abs BHALF", "d, a, b", lowerMinMax},
    {"min|max .f64", "d, a, b", lowerMinMax},
    {"rcp ROUND .ftz? .f32", "d, a", lowerReciprocal},
    {"rcp ROUND .f64", "d, a", lowerReciprocal},
    {"rcp .approx .ftz? .f32", "d, a", lowerApproximate<Rcp>},
    {"rcp .approx .ftz .f64", "d, a", lowerApproximate<Rcp>},
    {"sqrt ROUND .ftz? .f32", "d, a", lowerSqrt},
    {"sqrt ROUND .f64", "d, a", lowerSqrt},
    {"sqrt .approx .ftz? .f32", "d, a", lowerApproximate<Sqrt>},
    {"rsqrt .approx .ftz? .f32|.f64", "d, a", lowerApproximate<Rsqrt>},
    {"sin .approx .ftz? .f32", "d, a", lowerApproximate<Sin>},
    {"cos .approx .ftz? .f32", "d, a", lowerApproximate<Cos>},
    {"lg2 .approx .ftz? .f32", "d, a", lowerApproximate<Log2>},
    {"ex2 .approx .f32|HALF", "d, a", lowerApproximate<Exp2>},
    {"ex2 .approx .ftz .f32|BHALF", "d, a", lowerApproximate<Exp2>},
    {"tanh .approx .f32|HALF|BHALF", "d, a", lowerApproximate<Tanh>},
    {"copysign .f32|.f64", "d, a, b", lowerCopySign},
    {"testp .finite|.infinite|.number|.notanumber|.normal|.subnormal .f32|.f64",
     "p, a", lowerTest},
};

} // namespace

llvm::ArrayRef<Form> floatForms() { return forms; }

} // namespace wis::frontend
