// Logic, shifts and bit fields.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

using isa::Sign;
using Relation = Term::Relation;

template <typename Op>
Term unary(Instruction &in, Term value) {
  return in.builder.make<Op>(value.getType(), value);
}

template <typename Op>
void lowerCount(Instruction &in) {
  in.write(unary<Op>(in, in.read(1)).resize(32));
}

// Any function of three bits is an exclusive or of some of their products.
void lowerLop3(Instruction &in) {
  bool withPredicate = in.has(".or") || in.has(".and");
  if (!in.expectOperands(withPredicate ? 6 : 5))
    return;
  Term inputs[] = {in.read(3), in.read(2), in.read(1)};
  unsigned products = in.readConstant(4);
  products ^= (products & 0x55) << 1;
  products ^= (products & 0x33) << 2;
  products ^= (products & 0x0f) << 4;

  Term result;
  for (unsigned factors = 0; factors < 8; ++factors) {
    if (!(products >> factors & 1))
      continue;
    Term product = factors == 0 ? in.builder.word(-1) : Term();
    for (unsigned input = 0; input < 3; ++input)
      if (factors >> input & 1)
        product = product ? product & inputs[input] : inputs[input];
    result = result ? result ^ product : product;
  }
  if (!result)
    result = in.builder.word(0);
  if (!withPredicate)
    return in.write(result);
  Term other = in.read(5, types::pred);
  in.writePair(result, [&] {
    return in.has(".or") ? result.ne(0) | other : result.ne(0) & other;
  });
}

void lowerFunnel(Instruction &in) {
  Term low = in.read(1), high = in.read(2), amount = in.read(3);
  bool left = in.has(".l");
  mlir::Type type = low.getType();
  Term result =
      left ? in.builder.make<isa::FunnelLeftOp>(type, low, high, amount)
           : in.builder.make<isa::FunnelRightOp>(type, low, high, amount);
  if (in.has(".clamp"))
    result =
        amount.compare(Relation::uge, 32).select(left ? low : high, result);
  in.write(result);
}

void lowerPermute(Instruction &in) {
  // The four controls of each mode, the first one lowest.
  static constexpr Choice<uint64_t> modes[] = {
      {".f4e", 0x6543'5432'4321'3210}, {".b4e", 0x0123'7012'6701'5670},
      {".rc8", 0x3333'2222'1111'0000}, {".ecl", 0x3333'3222'3211'3210},
      {".ecr", 0x3210'2210'1110'0000}, {".rc16", 0x3232'1010'3232'1010}};
  Term a = in.read(1), b = in.read(2), control = in.read(3);
  if (std::optional<uint64_t> controls = in.choose(modes))
    control = (in.builder.constant(in.builder.getI64Type(), *controls) >>
               ((control & 3) << 4))
                  .resize(32);
  in.write(in.builder.make<isa::PermuteOp>(a.getType(), a, b, control));
}

void lowerFindHighest(Instruction &in) {
  Term value = in.read(1);
  unsigned top = value.width() - 1;
  if (in.type().isSigned())
    value = value ^ value.shr(top, Sign::Signed);
  Term zeros = unary<isa::ClzOp>(in, value).resize(32);
  in.write(in.has(".shiftamt") ? value.eq(0).select(-1, zeros)
                               : in.builder.word(top) - zeros);
}

// A binary search by population count. A search downwards is one upwards in
// the reversed mask.
void lowerFindNth(Instruction &in) {
  Term mask = in.read(1), base = in.read(2), offset = in.read(3);
  Term down = offset.isNegative();
  auto mirror = [&](Term bit) {
    return down.select(in.builder.word(31) - bit, bit);
  };
  mask = down.select(unary<isa::BitReverseOp>(in, mask), mask) &
         offset.eq(0).select(in.builder.word(1), -1) << mirror(base);
  Term wanted = offset.abs().max(1, Sign::Unsigned);
  Term found = unary<isa::PopcountOp>(in, mask).compare(Relation::uge, wanted);
  Term position = in.builder.word(0);
  for (unsigned step = 16; step != 0; step /= 2) {
    Term count =
        unary<isa::PopcountOp>(in, mask >> position & ((1 << step) - 1));
    Term beyond = count.compare(Relation::ult, wanted);
    wanted = beyond.select(wanted - count, wanted);
    position = beyond.select(position + step, position);
  }
  in.write(found.select(mirror(position), -1));
}

void lowerExtract(Instruction &in) {
  Term value = in.read(1);
  in.write(in.builder.make<isa::BitExtractOp>(value.getType(), in.sign(), value,
                                              in.readWord(2), in.readWord(3)));
}

void lowerInsert(Instruction &in) {
  Term field = in.read(1);
  in.write(in.builder.make<isa::BitInsertOp>(field.getType(), field, in.read(2),
                                             in.readWord(3), in.readWord(4)));
}

Term readBitCount(Instruction &in, unsigned index) {
  Term count = in.readWord(index);
  return in.has(".wrap") ? count & 31 : count.min(32, Sign::Unsigned);
}

void lowerExtend(Instruction &in) {
  Term value = in.read(1);
  in.write(in.builder.make<isa::BitExtractOp>(value.getType(), in.sign(), value,
                                              in.builder.word(0),
                                              readBitCount(in, 2)));
}

void lowerMask(Instruction &in) {
  in.write(~(in.builder.word(-1) << readBitCount(in, 2))
           << readBitCount(in, 1));
}

constexpr Form forms[] = {
    {"and .pred|BITS", "d, a, b",
     [](Instruction &in) { in.write(in.read(1) & in.read(2)); }},
    {"or .pred|BITS", "d, a, b",
     [](Instruction &in) { in.write(in.read(1) | in.read(2)); }},
    {"xor .pred|BITS", "d, a, b",
     [](Instruction &in) { in.write(in.read(1) ^ in.read(2)); }},
    {"not .pred|BITS", "d, a", [](Instruction &in) { in.write(~in.read(1)); }},
    {"cnot BITS", "d, a",
     [](Instruction &in) {
       in.write(in.read(1).eq(0).resize(in.type().bits));
     }},
    {"lop3 .or|.and? .b32", "d, a, b, c, table[, q]", lowerLop3},
    {"shl BITS", "d, a, b",
     [](Instruction &in) { in.write(in.read(1) << in.readWord(2)); }},
    {"shr BITS|INT", "d, a, b",
     [](Instruction &in) {
       in.write(in.read(1).shr(in.readWord(2), in.sign()));
     }},
    {"shf .l|.r .clamp|.wrap .b32", "d, a, b, c", lowerFunnel},
    {"prmt .b32 .f4e|.b4e|.rc8|.ecl|.ecr|.rc16?", "d, a, b, c", lowerPermute},
    {"popc .b32|.b64", "d, a", lowerCount<isa::PopcountOp>},
    {"clz .b32|.b64", "d, a", lowerCount<isa::ClzOp>},
    {"brev .b32|.b64", "d, a",
     [](Instruction &in) {
       in.write(unary<isa::BitReverseOp>(in, in.read(1)));
     }},
    {"bfind .shiftamt? WORD", "d, a", lowerFindHighest},
    {"fns .b32", "d, mask, base, offset", lowerFindNth},
    {"bfe WORD", "d, a, start, length", lowerExtract},
    {"bfi .b32|.b64", "d, a, b, start, length", lowerInsert},
    {"szext .clamp|.wrap INT32", "d, a, length", lowerExtend},
    {"bmsk .clamp|.wrap .b32", "d, start, length", lowerMask},
};

} // namespace

llvm::ArrayRef<Form> bitForms() { return forms; }

} // namespace wis::frontend
