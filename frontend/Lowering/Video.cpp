// The video instructions, which work on bytes and half-words of 32-bit
// registers. Each computes exactly in a wider type and then narrows.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

using isa::Sign;

/// What a selector such as `.b31` picks: fields of `bits`, the lowest first.
struct Selection {
  unsigned bits = 32;
  llvm::SmallVector<unsigned, 4> fields;
};

/// Fields are numbered within `rangeBits`. No selector gives `fallback`.
Selection selectionOf(Instruction &in, const Operand &operand,
                      unsigned rangeBits, Selection fallback) {
  llvm::StringRef text = operand.selector;
  if (text.empty())
    return fallback;
  Selection selection{text.consume_front(".b")   ? 8U
                      : text.consume_front(".h") ? 16U
                                                 : 0U};
  for (char digit : llvm::reverse(text))
    selection.fields.push_back(digit - '0');
  if (selection.bits != 0 && !text.empty() &&
      llvm::all_of(selection.fields, [&](unsigned field) {
        return field < rangeBits / selection.bits;
      }))
    return selection;
  in.error(operand, "'" + operand.selector + "' cannot be selected here");
  return fallback;
}

Selection singleField(Instruction &in, const Operand &operand) {
  Selection selection = selectionOf(in, operand, 32, {32, {0}});
  if (selection.fields.size() != 1)
    in.error(operand, "expected one byte or half-word");
  return selection;
}

Operand whole(Instruction &in, unsigned index) {
  Operand operand = in.operands[index];
  operand.selector = {};
  operand.negated &= !in.is("vmad");
  return operand;
}

Term readWhole(Instruction &in, unsigned index) {
  return in.read(whole(in, index), types::b32);
}

/// The sign of source 1 or 2. A comparison names no type for its result.
Sign sourceSign(Instruction &in, unsigned index) {
  return in.sign(in.mnemonic.types.size() - 3 + index);
}

PtxType resultType(Instruction &in) {
  return in.mnemonic.types.size() == 3 ? in.type() : types::u32;
}

Term readField(Instruction &in, unsigned index, unsigned width) {
  Selection selection = singleField(in, in.operands[index]);
  return (readWhole(in, index) >> selection.fields[0] * selection.bits)
      .resize(selection.bits)
      .resize(width, sourceSign(in, index));
}

/// The operation that the opcode names, saturated to `bits` if it says so.
Term compute(Instruction &in, Term a, Term b, unsigned bits) {
  llvm::StringRef name = in.mnemonic.opcode.rtrim("24");
  Term result;
  if (name == "vset") {
    using enum Term::Relation;
    static constexpr Choice<Term::Relation> relations[] = {
        {".eq", eq},  {".ne", ne},  {".lt", slt},
        {".le", sle}, {".gt", sgt}, {".ge", sge}};
    result = a.compare(*in.choose(relations), b).resize(a.width());
  } else if (name == "vshl" || name == "vshr") {
    Term amount = b.resize(32);
    amount = in.has(".wrap") ? amount & 31 : amount.min(32, Sign::Unsigned);
    result = name == "vshl" ? a << amount : a.shr(amount, Sign::Signed);
  } else if (name == "vavrg") {
    Term sum = a + b;
    result = sum.isNegative().select(sum, sum + 1).shr(1, Sign::Signed);
  } else {
    result = name == "vadd"   ? a + b
             : name == "vsub" ? a - b
             : name == "vmin" ? a.min(b, Sign::Signed)
             : name == "vmax" ? a.max(b, Sign::Signed)
                              : (a - b).abs();
  }
  return in.has(".sat") ? result.clampTo(resultType(in).withBits(bits))
                        : result;
}

Term merge(Term base, Term value, unsigned field, unsigned bits) {
  int64_t mask = llvm::maxUIntN(bits) << field * bits;
  return (base & ~mask) | (value.resize(32) << field * bits & mask);
}

void lowerScalar(Instruction &in) {
  Selection target = singleField(in, in.operands[0]);
  bool combines = in.has(".add") || in.has(".min") || in.has(".max");
  if (combines && target.bits != 32)
    in.error(in.operands[0], "a second operation cannot merge its result");
  if (!in.expectOperands(combines || target.bits != 32 ? 4 : 3))
    return;
  unsigned width = in.is("vshl") ? 128 : 64;
  Term result = compute(in, readField(in, 1, width), readField(in, 2, width),
                        target.bits);
  if (combines) {
    Term c = in.readWord(3).resize(width, signOf(resultType(in)));
    result = in.has(".add")   ? result + c
             : in.has(".min") ? result.min(c, Sign::Signed)
                              : result.max(c, Sign::Signed);
  } else if (target.bits != 32) {
    result = merge(in.readWord(3), result, target.fields[0], target.bits);
  }
  in.write(whole(in, 0), result.resize(32));
}

void lowerMultiplyAdd(Instruction &in) {
  bool negatesProduct = in.operands[1].negated != in.operands[2].negated;
  bool negatesAddend = in.operands[3].negated;
  if (negatesProduct + negatesAddend + in.has(".po") > 1)
    in.function.error(in.at, "only one of a negated product, a negated addend "
                             "and '.po' is allowed");
  PtxType type = in.type(1).isSigned() || in.type(2).isSigned() ||
                         negatesProduct || negatesAddend
                     ? types::s32
                     : types::u32;
  Term product = readField(in, 1, 128) * readField(in, 2, 128);
  Term c = readWhole(in, 3).resize(128, signOf(type));
  Term sum = negatesProduct  ? c - product
             : negatesAddend ? product - c
                             : product + c + in.has(".po");
  sum = sum.shr(in.has(".shr7") ? 7 : in.has(".shr15") ? 15 : 0, Sign::Signed);
  in.write((in.has(".sat") ? sum.clampTo(type) : sum).resize(32));
}

void lowerLanes(Instruction &in) {
  unsigned count = in.mnemonic.opcode.back() - '0', bits = 32 / count;
  auto select = [&](unsigned index, unsigned rangeBits, unsigned first) {
    Selection all{bits, llvm::to_vector<4>(llvm::seq(first, first + count))};
    Selection selection = selectionOf(in, in.operands[index], rangeBits, all);
    if (selection.bits == bits &&
        (index == 0 || selection.fields.size() == count))
      return selection.fields;
    in.error(in.operands[index], "the selector does not fit the instruction");
    return all.fields;
  };
  auto mask = select(0, 32, 0), left = select(1, 64, 0),
       right = select(2, 64, count);
  Term sources[] = {readWhole(in, 1), readWhole(in, 2)};
  auto field = [&](unsigned index, Sign sign) {
    return (sources[index / count] >> index % count * bits)
        .resize(bits)
        .resize(32, sign);
  };
  Term result = in.readWord(3);
  for (unsigned lane = 0; lane < count; ++lane) {
    if (!llvm::is_contained(mask, lane))
      continue;
    Term value = compute(in, field(left[lane], sourceSign(in, 1)),
                         field(right[lane], sourceSign(in, 2)), bits);
    result = in.has(".add") ? result + value : merge(result, value, lane, bits);
  }
  in.write(whole(in, 0), result);
}

constexpr Form forms[] = {
    {"vadd|vsub|vabsdiff|vmin|vmax INT32 INT32 INT32 .sat? .add|.min|.max?",
     "d, a, b[, c]", lowerScalar},
    {"vshl|vshr INT32 INT32 .u32 .sat? .clamp|.wrap .add|.min|.max?",
     "d, a, b[, c]", lowerScalar},
    {"vset INT32 INT32 ORDERED .add|.min|.max?", "d, a, b[, c]", lowerScalar},
    {"vmad INT32 INT32 INT32 .po? .sat? .shr7|.shr15?", "d, a, b, c",
     lowerMultiplyAdd},
    {"vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 INT32 INT32 INT32 .sat|.add?",
     "d, a, b, c", lowerLanes},
    {"vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 INT32 INT32 INT32 .sat|.add?",
     "d, a, b, c", lowerLanes},
    {"vset2|vset4 INT32 INT32 ORDERED .add?", "d, a, b, c", lowerLanes},
};

} // namespace

llvm::ArrayRef<Form> videoForms() { return forms; }

} // namespace wis::frontend
