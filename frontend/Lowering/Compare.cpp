// Comparison and selection.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

Term compareLane(Instruction &in, Term a, Term b, PtxType type) {
  if (type.isFloat()) {
    using enum isa::Relation;
    static constexpr Choice<isa::Relation> relations[] = {
        {".eq", Oeq},  {".ne", One},  {".lt", Olt},  {".le", Ole},
        {".gt", Ogt},  {".ge", Oge},  {".equ", Ueq}, {".neu", Une},
        {".ltu", Ult}, {".leu", Ule}, {".gtu", Ugt}, {".geu", Uge},
        {".num", Ord}, {".nan", Uno}};
    return in.builder.make<isa::FCmpOp>(
        in.builder.getI1Type(), *in.choose(relations), a, b,
        type.bits == 64 ? isa::FloatFlags::None : in.floatFlags());
  }
  using enum Term::Relation;
  static constexpr Choice<std::array<Term::Relation, 2>> relations[] = {
      {".eq", {eq, eq}},   {".ne", {ne, ne}},   {".lt", {ult, slt}},
      {".le", {ule, sle}}, {".gt", {ugt, sgt}}, {".ge", {uge, sge}},
      {".lo", {ult, ult}}, {".ls", {ule, ule}}, {".hi", {ugt, ugt}},
      {".hs", {uge, uge}}};
  return a.compare((*in.choose(relations))[type.isSigned()], b);
}

/// One predicate for each lane of the sources.
Terms compare(Instruction &in) {
  PtxType type = in.mnemonic.types.back();
  Term a = in.read(1, type), b = in.read(2, type);
  if (type.lanes == 1)
    return {compareLane(in, a, b, type)};
  mlir::Type lane = in.builder.typeOf(type.lane());
  Terms as = a.unpack(lane), bs = b.unpack(lane);
  return {compareLane(in, as[0], bs[0], type),
          compareLane(in, as[1], bs[1], type)};
}

/// Applies the optional `.and`, `.or` or `.xor` with the last operand.
Term combine(Instruction &in, Term result) {
  bool isAnd = in.has(".and"), isOr = in.has(".or");
  if (!in.expectOperands(isAnd || isOr || in.has(".xor") ? 4 : 3) ||
      in.operands.size() == 3)
    return result;
  Term other = in.read(3, types::pred);
  return isAnd ? result & other : isOr ? result | other : result ^ other;
}

void lowerSetPredicate(Instruction &in) {
  Terms lanes = compare(in);
  in.writePair(combine(in, lanes[0]), [&] {
    return combine(in, lanes.size() == 2 ? lanes[1] : ~lanes[0]);
  });
}

void lowerSet(Instruction &in) {
  Terms lanes = compare(in);
  PtxType type = in.type().withBits(in.type().bits / lanes.size());
  Term truth = in.builder.constant(in.builder.typeOf(type),
                                   type.isFloat() ? floatBits(1, type) : -1);
  for (Term &lane : lanes)
    lane = combine(in, lane).select(truth, 0);
  in.write(in.builder.pack(in.builder.typeOf(in.type()), lanes));
}

void select(Instruction &in, Term condition) {
  Term a = in.readBits(in.operands[1], in.type());
  Term b = in.readBits(in.operands[2], in.type());
  mlir::Type type = (isa::isFloatLike(a.getType()) ? a : b).getType();
  in.write(condition.select(a.bitcast(type), b.bitcast(type)));
}

void lowerSelectBySign(Instruction &in) {
  Term c = in.read(3, in.type(1));
  select(in, in.type(1).isFloat()
                 ? in.builder.make<isa::FCmpOp>(
                       in.builder.getI1Type(), isa::Relation::Oge, c,
                       in.builder.constant(c.getType(), 0), in.floatFlags())
                 : c.compare(Term::Relation::sge, 0));
}

constexpr Form forms[] = {
    {"setp ICMP BOOL? INT", "p, a, b[, c]", lowerSetPredicate},
    {"setp .eq|.ne BOOL? BITS", "p, a, b[, c]", lowerSetPredicate},
    {"setp FCMP BOOL? .ftz? .f32|HALF", "p, a, b[, c]", lowerSetPredicate},
    {"setp FCMP BOOL? .f64|BHALF", "p, a, b[, c]", lowerSetPredicate},
    {"set ICMP BOOL? INT32|.f32|.f16|.bf16 INT", "d, a, b[, c]", lowerSet},
    {"set .eq|.ne BOOL? INT32|.f32|.f16|.bf16 BITS", "d, a, b[, c]", lowerSet},
    {"set FCMP BOOL? .ftz? INT32|.f32|.f16|.bf16 .f32|.f64", "d, a, b[, c]",
     lowerSet},
    {"set FCMP BOOL? .ftz? .u16|.s16|INT32|.f16|.bf16 .f16", "d, a, b[, c]",
     lowerSet},
    {"set FCMP BOOL? .u16|.s16|INT32|.bf16 .bf16", "d, a, b[, c]", lowerSet},
    {"set FCMP BOOL? .ftz? INT32|.f16x2 .f16x2", "d, a, b[, c]", lowerSet},
    {"set FCMP BOOL? INT32|.bf16x2 .bf16x2", "d, a, b[, c]", lowerSet},
    {"selp BITS|INT|.f32|.f64", "d, a, b, p",
     [](Instruction &in) { select(in, in.read(3, types::pred)); }},
    {"slct BITS|INT|.f32|.f64 .s32", "d, a, b, c", lowerSelectBySign},
    {"slct .ftz? BITS|INT|.f32|.f64 .f32", "d, a, b, c", lowerSelectBySign},
};

} // namespace

llvm::ArrayRef<Form> compareForms() { return forms; }

} // namespace wis::frontend
