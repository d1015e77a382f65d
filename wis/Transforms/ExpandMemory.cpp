// Atomics from compare-and-swap, copies from loads and stores, and transaction
// barriers from atomics.

#include "wis/Transforms/Expand.h"

using namespace mlir;

namespace wis::isa {

/// Replaces the integer at `address` with `update` of it, and gives the old
/// one.
template <typename Op>
static Expr updateLoop(Op op, Expr address, unsigned width,
                       function_ref<Expr(Expr)> update) {
  Emitter &e = address.emitter();
  // No load of 128 bits is atomic, but any first guess will do.
  Expr guess = width == 128 ? e.integer(width, 0)
                            : e.load(op.getSpace(), width, address,
                                     Order::Relaxed, op.getScope());
  return e.repeat(guess, [&](Exprs &old) {
    Expr expected = old[0];
    old[0] =
        e.make<CompareSwapOp>(op.getSpace(), address, expected,
                              update(expected), op.getOrder(), op.getScope());
    return ne(old[0], expected);
  })[0];
}

/// The same for any width. An odd address stays misaligned.
template <typename Op>
static Expr update(Emitter &e, Op op, function_ref<Expr(Expr)> function) {
  Expr address = e(op.getAddress());
  unsigned width = bitWidth(op.getType());
  if (width > 16)
    return updateLoop(op, address, width, function);
  Expr shift = (address.resize(32) & 2) * 8;
  Expr word = updateLoop(op, address & ~2, 32, [&](Expr old) {
    Expr half = (old >> shift).resize(16);
    return old ^ (half ^ function(half)).resize(32) << shift;
  });
  return (word >> shift).resize(16);
}

static Expr combineFloats(Emitter &e, AtomicOp op, Expr old) {
  Value value = op.getValue();
  if (op.getCombiner() == Combiner::FMin)
    return e.make<FMinOp>(old, value);
  if (op.getCombiner() == Combiner::FMax)
    return e.make<FMaxOp>(old, value);
  auto add = [&](FloatFlags flags) {
    return e.make<FAddOp>(old, value, Rounding::Even, flags);
  };
  if (!op.getType().isF32() || op.getSpace() == Space::Shared)
    return add(FloatFlags::None);
  Expr flushed = add(FloatFlags::Ftz);
  if (op.getSpace() != Space::Generic)
    return flushed;
  Expr shared = e.make<InSpaceOp>(Space::Shared, op.getAddress());
  return select(shared, add(FloatFlags::None), flushed);
}

static Expansion expand(Emitter &e, AtomicOp op) {
  Type type = op.getType();
  if (op.getCombiner() <= Combiner::Exchange && bitWidth(type) <= 64)
    return std::nullopt;
  Expr old = update(e, op, [&](Expr old) {
    return isInteger(type) ? combine(op.getCombiner(), old, e(op.getValue()))
                           : combineFloats(e, op, old.as(type)).bits();
  });
  return Exprs{old.as(type)};
}

static Expansion expand(Emitter &e, CompareSwapOp op) {
  if (bitWidth(op.getType()) > 16)
    return std::nullopt;
  return Exprs{update(e, op, [&](Expr old) {
    return select(eq(old, e(op.getExpected())), e(op.getValue()), old);
  })};
}

static Expansion expand(Emitter &e, AsyncCopyOp op) {
  Expr target = e(op.getTarget()), source = e(op.getSource());
  Expr count = e(op.getSourceSize());
  SmallVector<Type> types(op.getSize() / 4, e.getI32Type());
  Expr whole = count >= op.getSize();
  Exprs words = e.when(whole, Exprs(types.size(), e.i32(0)), [&] {
    return e(e.create<LoadOp>(types, Space::Global, source, Order::Weak,
                              Scope::Device, op.getCache())
                 .getValues());
  });
  e.create<StoreOp>(Space::Shared, target, values(words));
  e.when(~whole & ne(count, 0), [&] {
    e.repeat(e.i32(0), [&](Exprs &done) {
      Expr byte = e.load(Space::Global, 8, source + done[0].resize(64));
      e.store(Space::Shared, target + done[0], byte);
      done[0] = done[0] + 1;
      return done[0] < count;
    });
  });
  return Exprs();
}

static Expansion expand(Emitter &e, BulkCopyOp op) {
  constexpr unsigned step = 16;
  Expr target = e(op.getTarget()), source = e(op.getSource());
  Expr size = e(op.getSize()) & ~(step - 1);
  e.when(ne(size, 0), [&] {
    e.repeat(e.i32(0), [&](Exprs &done) {
      auto words = e.create<LoadOp>(SmallVector<Type>(step / 4, e.getI32Type()),
                                    op.getSourceSpace(),
                                    source + done[0].resize(source.width()));
      e.create<StoreOp>(op.getTargetSpace(),
                        target + done[0].resize(target.width()),
                        words.getValues());
      done[0] = done[0] + step;
      return done[0] < size;
    });
  });
  return Exprs();
}

/// The fields of a transaction barrier, above its parity in bit 0. An arrival
/// is one addition. Only the top field goes below zero, so none borrows.
constexpr unsigned expectedShift = 1, pendingShift = 21, bytesShift = 43;
constexpr unsigned countBits = 20;

static Expansion expand(Emitter &e, TxBarrierInitOp op) {
  Expr arrivals = e(op.getArrivals()).resize(64).field(0, countBits);
  Expr word = arrivals << expectedShift;
  e.store(Space::Shared, e(op.getAddress()), word | arrivals << pendingShift,
          Order::Relaxed, Scope::Block);
  return Exprs();
}

static Expansion expand(Emitter &e, TxBarrierArriveOp op) {
  auto add = [&](Expr amount) {
    return e.make<AtomicOp>(Combiner::Add, Space::Shared, op.getAddress(),
                            amount, Order::AcqRel, Scope::Block);
  };
  Expr arrivals = e(op.getArrivals()).resize(64);
  Expr change = e(op.getBytes()).resize(64) << bytesShift;
  change = change - (arrivals << pendingShift);
  if (op.getDrop())
    change = change - (arrivals << expectedShift);
  Expr before = add(change);
  Expr after = before + change;
  Expr parity = before.resize(1);
  Expr ends = eq(after >> pendingShift, 0);
  e.when(ends & ne(change, 0), [&] {
    Expr expected = after >> expectedShift << pendingShift;
    add(select(parity, expected - 1, expected | 1));
  });
  return Exprs{parity, before.field(pendingShift, countBits).resize(32)};
}

static Expansion expand(Emitter &e, TxBarrierTestOp op) {
  constexpr unsigned pauseNanoseconds = 20;
  Expr word = e.load(Space::Shared, 64, e(op.getAddress()), Order::Acquire,
                     Scope::Block);
  Expr ended = word.resize(1) ^ e(op.getParity());
  e.when(~ended, [&] { e.create<SleepOp>(e.i32(pauseNanoseconds)); });
  return Exprs{ended};
}

Expansion expandMemory(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<AtomicOp, CompareSwapOp, AsyncCopyOp, BulkCopyOp, TxBarrierInitOp,
            TxBarrierArriveOp, TxBarrierTestOp>(
          [&](auto op) { return expand(e, op); })
      .Case<AsyncCommitOp, AsyncWaitOp>([](auto) { return Exprs(); })
      .Default(Expansion());
}

} // namespace wis::isa
