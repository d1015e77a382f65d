// Integer arithmetic.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

using isa::Sign;

/// Applies `combine` to operands 1 and 2, a lane at a time for packed types.
void lowerLanes(Instruction &in, llvm::function_ref<Term(Term, Term)> combine) {
  mlir::Type lane = in.builder.typeOf(in.type().lane());
  Terms a = in.read(1).unpack(lane), b = in.read(2).unpack(lane);
  for (auto [left, right] : llvm::zip(a, b))
    left = combine(left, right);
  in.write(in.builder.pack(in.builder.typeOf(in.type()), a));
}

Term widen(Term value) { return value.resize(64, Sign::Signed); }
Term saturate(Term wide) { return wide.clampTo(types::s32).resize(32); }

void lowerAddSub(Instruction &in) {
  bool adds = in.is("add"), saturates = in.has(".sat");
  lowerLanes(in, [&](Term a, Term b) {
    if (saturates)
      return saturate(adds ? widen(a) + widen(b) : widen(a) - widen(b));
    return adds ? a + b : a - b;
  });
}

void lowerMinMax(Instruction &in) {
  lowerLanes(in, [&](Term a, Term b) {
    Term result = in.is("min") ? a.min(b, in.sign()) : a.max(b, in.sign());
    return in.has(".relu") ? result.max(0, Sign::Signed) : result;
  });
}

Term product(Instruction &in) {
  Term a = in.read(1), b = in.read(2);
  if (in.is("mul24") || in.is("mad24")) {
    auto low24 = [&](Term value) {
      return (value << 8).shr(8, in.sign()).resize(64, in.sign());
    };
    return (low24(a) * low24(b) >> (in.has(".hi") ? 16 : 0)).resize(32);
  }
  if (in.has(".lo"))
    return a * b;
  if (in.has(".hi"))
    return in.builder.make<isa::MulHighOp>(a.getType(), in.sign(), a, b);
  return a.resize(2 * a.width(), in.sign()) *
         b.resize(2 * b.width(), in.sign());
}

void lowerMul(Instruction &in) { in.write(product(in)); }

void lowerMad(Instruction &in) {
  Term ab = product(in);
  Term c = in.read(3, in.type().withBits(ab.width()));
  in.write(in.has(".sat") ? saturate(widen(ab) + widen(c)) : ab + c);
}

// As in the hardware, there is one flag, and a subtraction adds the inverse: it
// leaves the flag set when there is no borrow.
void lowerCarry(Instruction &in) {
  bool multiplies = in.mnemonic.opcode.starts_with("mad");
  bool subtracts = in.mnemonic.opcode.starts_with("sub");
  Term a = multiplies ? product(in) : in.read(1);
  Term b = in.read(multiplies ? 3 : 2);
  mlir::Type flag = in.builder.getI1Type();
  Term carry = in.mnemonic.opcode.ends_with("c")
                   ? in.function.registers.read(in.function.carry, flag)
                   : in.builder.boolean(subtracts);
  auto sum = in.builder.emit<isa::AddCarryOp>(a.getType(), flag, a,
                                              subtracts ? ~b : b, carry);
  in.write(in.builder.wrap(sum.getSum()));
  if (in.has(".cc"))
    in.writeRegister(in.function.carry, in.builder.wrap(sum.getCarryOut()));
}

template <typename Op>
void lowerDivision(Instruction &in) {
  Term a = in.read(1);
  in.write(in.builder.make<Op>(a.getType(), in.sign(), a, in.read(2)));
}

void lowerSad(Instruction &in) {
  Term a = in.read(1), b = in.read(2);
  in.write(a.max(b, in.sign()) - a.min(b, in.sign()) + in.read(3));
}

template <typename Op>
void lowerDot(Instruction &in) {
  Term a = in.read(1), b = in.read(2) >> (in.has(".hi") ? 16 : 0);
  in.write(in.builder.make<Op>(a.getType(), in.sign(0), a, in.sign(1), b,
                               in.read(3)));
}

constexpr Form forms[] = {
    {"add|sub INT", "d, a, b", lowerAddSub},
    {"add|sub .sat .s32", "d, a, b", lowerAddSub},
    {"add .u16x2|.s16x2", "d, a, b", lowerAddSub},
    {"add|sub .cc WORD", "d, a, b", lowerCarry},
    {"addc|subc .cc? WORD", "d, a, b", lowerCarry},
    {"mul .hi|.lo INT", "d, a, b", lowerMul},
    {"mul .wide .u16|.s16|INT32", "d, a, b", lowerMul},
    {"mul24 .hi|.lo INT32", "d, a, b", lowerMul},
    {"mad .hi|.lo INT", "d, a, b, c", lowerMad},
    {"mad .wide .u16|.s16|INT32", "d, a, b, c", lowerMad},
    {"mad24 .hi|.lo INT32", "d, a, b, c", lowerMad},
    {"mad|mad24 .hi .sat .s32", "d, a, b, c", lowerMad},
    {"mad .hi|.lo .cc WORD", "d, a, b, c", lowerCarry},
    {"madc .hi|.lo .cc? WORD", "d, a, b, c", lowerCarry},
    {"div INT", "d, a, b", lowerDivision<isa::DivOp>},
    {"rem INT", "d, a, b", lowerDivision<isa::RemOp>},
    {"sad INT", "d, a, b, c", lowerSad},
    {"abs .s16|.s32|.s64", "d, a",
     [](Instruction &in) { in.write(in.read(1).abs()); }},
    {"neg .s16|.s32|.s64", "d, a",
     [](Instruction &in) { in.write(-in.read(1)); }},
    {"min|max INT|.u16x2|.s16x2", "d, a, b", lowerMinMax},
    {"min|max .relu .s32|.s16x2", "d, a, b", lowerMinMax},
    {"dp4a INT32 INT32", "d, a, b, c", lowerDot<isa::Dot4Op>},
    {"dp2a .hi|.lo INT32 INT32", "d, a, b, c", lowerDot<isa::Dot2Op>},
};

} // namespace

llvm::ArrayRef<Form> integerForms() { return forms; }

} // namespace wis::frontend
