// Integer ops from shifts and upstream's arithmetic.

#include "wis/Transforms/Expand.h"

using namespace mlir;

namespace wis::isa {

/// The low `count` bits, or all of them from the width on.
static Expr lowBits(Expr model, Expr count) {
  return ~(model.emitter().integer(model.width(), -1) << count);
}

static Expr join(Expr low, Expr high) {
  return high.resize(64) << 32 | low.resize(64);
}

static Exprs expand(Emitter &e, MulHighOp op) {
  unsigned width = bitWidth(op.getType());
  Expr lhs = e(op.getLhs()).resize(2 * width, op.getSign());
  Expr product = lhs * e(op.getRhs()).resize(2 * width, op.getSign());
  return {(product >> width).resize(width)};
}

static Exprs expand(Emitter &e, AddCarryOp op) {
  Expr lhs = e(op.getLhs());
  Expr partial = lhs + e(op.getRhs());
  Expr sum = partial + e(op.getCarryIn()).resize(lhs.width());
  return {sum, (partial < lhs) | (sum < partial)};
}

static Exprs expand(Emitter &e, BitExtractOp op) {
  Expr start = e(op.getStart()) & 0xff;
  Expr length = e(op.getLength()) & 0xff;
  Expr shifted = e.make<ShrOp>(op.getSign(), op.getValue(), start);
  if (op.getSign() == Sign::Unsigned)
    return {shifted & lowBits(shifted, length)};
  Expr spare = e.i32(shifted.width()) - min(length, shifted.width());
  return {e.make<ShrOp>(Sign::Signed, shifted << spare, spare)};
}

static Exprs expand(Emitter &e, BitInsertOp op) {
  Expr base = e(op.getBase());
  Expr start = e(op.getStart()) & 0xff;
  Expr mask = lowBits(base, e(op.getLength()) & 0xff) << start;
  return {base ^ ((base ^ e(op.getField()) << start) & mask)};
}

static Exprs expand(Emitter &e, PermuteOp op) {
  Expr source = join(e(op.getLow()), e(op.getHigh()));
  Exprs bytes;
  for (unsigned i = 0; i < 4; ++i) {
    Expr nibble = e(op.getControl()).field(4 * i, 4);
    Expr byte = (source >> (nibble & 7) * 8).resize(8);
    bytes.push_back(
        e.make<ShrOp>(Sign::Signed, byte, select(nibble > 7, 7, 0)));
  }
  return {e.pack(bytes, op.getType())};
}

static Exprs expand(Emitter &e, FunnelLeftOp op) {
  Expr both = join(e(op.getLow()), e(op.getHigh()));
  return {(both << (e(op.getControl()) & 31) >> 32).resize(32)};
}

static Exprs expand(Emitter &e, FunnelRightOp op) {
  Expr both = join(e(op.getLow()), e(op.getHigh()));
  return {(both >> (e(op.getControl()) & 31)).resize(32)};
}

template <typename Op>
static Exprs dot(Emitter &e, Op op, unsigned count) {
  unsigned width = 32 / count;
  Expr sum = e(op.getAddend());
  for (unsigned i = 0; i < count; ++i) {
    Expr lhs = e(op.getLhs()).field(i * width, width, op.getLhsSign());
    sum = sum + lhs * e(op.getRhs()).field(i * 8, 8, op.getRhsSign());
  }
  return {sum};
}

static Exprs expand(Emitter &e, Dot4Op op) { return dot(e, op, 4); }
static Exprs expand(Emitter &e, Dot2Op op) { return dot(e, op, 2); }

static Exprs expand(Emitter &e, PackOp op) {
  unsigned width = bitWidth(op.getType());
  Expr whole = e.integer(width, 0);
  for (auto [i, part] : llvm::enumerate(e(op.getParts())))
    whole = whole | part.bits().resize(width) << i * part.width();
  return {whole.as(op.getType())};
}

static Exprs expand(Emitter &e, UnpackOp op) {
  Expr whole = e(op.getValue()).bits();
  Exprs parts;
  for (auto [i, type] : llvm::enumerate(op.getResultTypes()))
    parts.push_back(
        (whole >> i * bitWidth(type)).resize(bitWidth(type)).as(type));
  return parts;
}

Expansion expandInteger(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<MulHighOp, AddCarryOp, BitExtractOp, BitInsertOp, PermuteOp,
            FunnelLeftOp, FunnelRightOp, Dot4Op, Dot2Op, PackOp, UnpackOp>(
          [&](auto op) { return expand(e, op); })
      .Default(Expansion());
}

Expr combine(Combiner combiner, Expr old, Expr value) {
  switch (combiner) {
  case Combiner::Add:
    return old + value;
  case Combiner::And:
    return old & value;
  case Combiner::Or:
    return old | value;
  case Combiner::Xor:
    return old ^ value;
  case Combiner::MinS:
    return min(old, value, Sign::Signed);
  case Combiner::MaxS:
    return max(old, value, Sign::Signed);
  case Combiner::MinU:
    return min(old, value);
  case Combiner::MaxU:
    return max(old, value);
  case Combiner::Inc:
    return select(old >= value, 0, old + 1);
  case Combiner::Dec:
    return select(eq(old, 0) | (old > value), value, old - 1);
  default:
    return value;
  }
}

} // namespace wis::isa
