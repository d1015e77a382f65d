// Takes checks out of loops, so that the back end can unroll and schedule them
// as if there were no fence.
//
// An access that happens in every turn, at an address that moves by a fixed
// step, is inside a range if its first and last addresses are. Where that test
// fails, the loop is rehearsed: a small loop goes through the same turns and
// checks each address, but accesses nothing. So the loop itself is never
// duplicated, and may hold barriers.

#include "wis/Transforms/FenceDetour.h"
#include "wis/Transforms/FenceLoops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace wis::isa;

namespace wis::fence {

constexpr unsigned maxDepth = 12;
/// Turns and steps stay below these, so that their product cannot overflow.
constexpr int64_t mostTurns = int64_t{1} << 26;
constexpr int64_t longestStep = int64_t{1} << 36;

namespace {

/// A value that in turn T is `start + T * step`, wrapping at its width.
struct Progression {
  Expr start;
  Expr step;

  Expr at(Expr turn) const { return start + step * turn.resize(step.width()); }
};

class Hoister {
public:
  Hoister(CFGLoop &loop, const Bounds &bounds, SpanMap &spans)
      : loop(loop), bounds(bounds), spans(spans),
        e(loop.getHeader()->getTerminator()) {}

  /// Whether anything was hoisted.
  bool run(DominanceInfo &dominance);

private:
  bool findShape(DominanceInfo &dominance);
  Value passed(BlockOperand &edge, Value variable) {
    return operandsOf(edge)[cast<BlockArgument>(variable).getArgNumber()];
  }
  bool isFixed(Value value) { return isInvariant(loop, value, spans); }
  bool stepsFrom(Value value, Value variable, unsigned depth);
  bool progresses(Value value, unsigned depth = maxDepth);
  void take(const Span &span);

  Expr evaluate(Value value, IRMapping &known);
  Expr fixed(Value value) { return evaluate(value, invariants); }
  Progression variable(Value argument);
  Progression follow(Value value);
  Progression widen(Progression narrow, Sign sign);
  Expr goesOn(Expr lhs, Expr rhs);
  void findLastTurn();
  void testEnds(const Span &span);
  void rehearse(Block *rest);

  CFGLoop &loop;
  const Bounds &bounds;
  SpanMap &spans;
  Emitter e;
  BlockOperand *entry = nullptr;
  BlockOperand *backEdge = nullptr;
  cf::CondBranchOp exit;
  arith::CmpIOp test;
  DenseMap<Value, bool> progressing;
  SmallVector<Span> taken;

  IRMapping invariants;
  llvm::MapVector<Value, Progression> variables;
  DenseMap<Value, Progression> followed;
  SmallVector<std::pair<Progression, Sign>> widened;
  /// The loop ends in this turn or before. The first is number zero.
  Expr lastTurn;
  /// Whether all that was taken for granted is true.
  Expr proved;
};

} // namespace

/// Whether the loop has one way in, one way back, and one test that ends it.
bool Hoister::findShape(DominanceInfo &dominance) {
  if (!llvm::hasNItems(loop.getHeader()->getUses(), 2))
    return false;
  for (BlockOperand &edge : loop.getHeader()->getUses())
    (loop.contains(edge.getOwner()->getBlock()) ? backEdge : entry) = &edge;
  Block *last = loop.getExitingBlock();
  if (!entry || !last ||
      !dominance.dominates(last, backEdge->getOwner()->getBlock()))
    return false;
  exit = dyn_cast<cf::CondBranchOp>(last->getTerminator());
  test = exit ? exit.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  auto talks = [](Block *block) {
    return llvm::any_of(*block, [](Operation &op) { return talksToHost(&op); });
  };
  return test && bitWidth(test.getLhs().getType()) <= 64 &&
         progresses(test.getLhs()) && progresses(test.getRhs()) &&
         llvm::none_of(loop.getBlocks(), talks);
}

/// Whether `value` is `variable` plus something fixed.
bool Hoister::stepsFrom(Value value, Value variable, unsigned depth) {
  if (value == variable)
    return true;
  Operation *op = value.getDefiningOp();
  if (depth == 0 || !llvm::isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return false;
  if (isFixed(op->getOperand(1)))
    return stepsFrom(op->getOperand(0), variable, depth - 1);
  return llvm::isa<arith::AddIOp>(op) && isFixed(op->getOperand(0)) &&
         stepsFrom(op->getOperand(1), variable, depth - 1);
}

/// Whether `follow` can give a progression for `value`.
bool Hoister::progresses(Value value, unsigned depth) {
  if (!value || isFixed(value))
    return true;
  if (auto found = progressing.find(value); found != progressing.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  auto operands = [&] {
    return depth > 0 && llvm::all_of(op->getOperands(), [&](Value operand) {
             return progresses(operand, depth - 1);
           });
  };
  bool result = false;
  if (!op)
    result = value.getParentBlock() == loop.getHeader() &&
             stepsFrom(passed(*backEdge, value), value, maxDepth);
  else if (llvm::isa<arith::AddIOp, arith::SubIOp, arith::TruncIOp>(op))
    result = operands();
  else if (llvm::isa<arith::MulIOp>(op))
    result = (isFixed(op->getOperand(0)) || isFixed(op->getOperand(1))) &&
             operands();
  else if (llvm::isa<ShlOp>(op))
    result = isFixed(op->getOperand(1)) && operands();
  else if (llvm::isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    result = op->getOperand(0).getType().isInteger(32) &&
             value.getType().isInteger(64) && operands();
  return progressing[value] = result;
}

void Hoister::take(const Span &span) {
  for (Span &other : taken)
    if (absorb(other, span))
      return;
  taken.push_back(span);
}

/// Builds a copy of `value`, from what is outside the loop or `known`.
Expr Hoister::evaluate(Value value, IRMapping &known) {
  if (!known.contains(value) && loop.contains(value.getParentBlock())) {
    Operation *op = value.getDefiningOp();
    for (Value operand : op->getOperands())
      evaluate(operand, known);
    e.clone(*op, known);
  }
  return e(known.lookupOrDefault(value));
}

Progression Hoister::variable(Value argument) {
  Expr start = e(passed(*entry, argument));
  IRMapping firstTurn;
  firstTurn.map(argument, Value(start));
  Expr step = evaluate(passed(*backEdge, argument), firstTurn) - start;
  return variables[argument] = {start, step};
}

/// Extending gives a progression only if the narrow one does not wrap.
Progression Hoister::widen(Progression narrow, Sign sign) {
  Progression wide = {narrow.start.resize(64, sign),
                      narrow.step.resize(64, Sign::Signed)};
  widened.emplace_back(wide, sign);
  return wide;
}

Progression Hoister::follow(Value value) {
  if (auto found = followed.find(value); found != followed.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  Progression result;
  if (isFixed(value)) {
    result = {fixed(value), e.integer(bitWidth(value.getType()), 0)};
  } else if (!op) {
    result = variable(value);
  } else if (llvm::isa<arith::ExtSIOp, arith::ExtUIOp>(op)) {
    result =
        widen(follow(op->getOperand(0)),
              llvm::isa<arith::ExtSIOp>(op) ? Sign::Signed : Sign::Unsigned);
  } else {
    // The other ops are linear in all operands but a factor or an amount.
    Operation *start = op->clone();
    Operation *step = op->clone();
    for (OpOperand &operand : op->getOpOperands()) {
      unsigned index = operand.getOperandNumber();
      bool scales = llvm::isa<arith::MulIOp, ShlOp>(op) &&
                    index == (isFixed(op->getOperand(1)) ? 1 : 0);
      Progression its = follow(operand.get());
      start->setOperand(index, its.start);
      step->setOperand(index, scales ? its.start : its.step);
    }
    result.start = e(e.insert(start)->getResult(0));
    result.step = e(e.insert(step)->getResult(0));
  }
  return followed[value] = result;
}

Expr Hoister::goesOn(Expr lhs, Expr rhs) {
  Expr outcome = e.make<arith::CmpIOp>(test.getPredicate(), lhs, rhs);
  return loop.contains(exit.getTrueDest()) ? outcome : ~outcome;
}

/// Guesses the turn by a division, and proves it by the loop's own test.
void Hoister::findLastTurn() {
  Progression lhs = follow(test.getLhs());
  Progression rhs = follow(test.getRhs());
  Expr gap = (rhs.start - lhs.start).resize(32, Sign::Signed);
  Expr step = (lhs.step - rhs.step).resize(32, Sign::Signed);
  Expr falls = step.isNegative();
  gap = select(falls, -gap, gap);
  step = select(falls, -step, step);
  Expr zero = e.integer(lhs.start.width(), 0);
  gap = gap - (~goesOn(zero, zero)).resize(32);
  Expr turn = e.make<DivOp>(Sign::Unsigned, gap, step) + 1;
  lastTurn = turn.resize(64);
  Expr lhsAtEnd = lhs.at(lastTurn);
  Expr ends = ~goesOn(lhsAtEnd, rhs.at(lastTurn));
  proved = ends & (turn < mostTurns);
}

void Hoister::testEnds(const Span &span) {
  Progression base;
  if (span.start.base)
    base = follow(span.start.base);
  Check first(e, span, base.start);
  Expr good = bounds.fits(first);
  good = good & isAligned(span, first.address);
  if (span.start.base && !isFixed(span.start.base)) {
    if (span.isPaged())
      proved = proved & (base.step + longestStep < 2 * longestStep);
    else
      widen({first.address, base.step}, Sign::Unsigned);
    good = good & bounds.fits(Check(e, span, base.at(lastTurn)));
    good = good & eq(base.step.resize(32) & (span.alignment - 1), 0);
  }
  proved = proved & orIsSkipped(good, span);
}

void Hoister::rehearse(Block *rest) {
  Exprs starts;
  for (auto &[argument, progression] : variables)
    starts.push_back(progression.start);
  e.repeat(starts, [&](Exprs &values) {
    IRMapping turn = invariants;
    for (auto [entry, value] : llvm::zip(variables, values)) {
      turn.map(entry.first, Value(value));
      value = value + entry.second.step;
    }
    for (Span &span : taken)
      if (span.start.base)
        span.start.base = evaluate(span.start.base, turn);
    Expr lhs = evaluate(test.getLhs(), turn);
    Expr again = goesOn(lhs, evaluate(test.getRhs(), turn));
    spans[again.getDefiningOp()].assign(taken.begin(), taken.end());
    return again;
  });
  e.create<cf::BranchOp>(rest);
}

bool Hoister::run(DominanceInfo &dominance) {
  if (!findShape(dominance))
    return false;
  auto hoistable = [&](const Span &span) {
    return span.space != Space::Generic && span.space != Space::Param &&
           (!span.guard || isFixed(span.guard)) && progresses(span.start.base);
  };
  for (Block *block : loop.getBlocks()) {
    if (!dominance.dominates(block, exit->getBlock()))
      continue;
    for (Operation &op : *block) {
      auto found = spans.find(&op);
      if (found == spans.end())
        continue;
      for (const Span &span : llvm::make_filter_range(found->second, hoistable))
        take(span);
      llvm::erase_if(found->second, hoistable);
      if (found->second.empty())
        spans.erase(found);
    }
  }
  if (taken.empty())
    return false;

  Block *ahead = e.addBlock(loop.getHeader());
  e.setInsertionPointToEnd(ahead);
  for (Span &span : taken) {
    if (span.guard)
      span.guard = fixed(span.guard);
    if (span.start.base)
      follow(span.start.base);
  }
  Expr lhs = follow(test.getLhs()).start;
  Expr repeats = goesOn(lhs, follow(test.getRhs()).start);

  // A single turn is quicker to rehearse than to prove.
  Block *rest = e.addBlock(loop.getHeader());
  Block *rehearsal = e.addBlock(rest);
  Block *proof = e.addBlock(rehearsal);
  e.create<cf::CondBranchOp>(repeats, proof, rehearsal);
  e.setInsertionPointToEnd(proof);
  findLastTurn();
  for (const Span &span : taken)
    testEnds(span);
  for (auto [wide, sign] : widened) {
    Expr last = wide.at(lastTurn);
    proved = proved & eq(last.resize(32).resize(64, sign), last);
  }
  branchUsually(proved, rest, rehearsal);
  e.setInsertionPointToEnd(rehearsal);
  rehearse(rest);
  e.setInsertionPointToEnd(rest);
  SuccessorOperands initial = operandsOf(*entry);
  e.create<cf::BranchOp>(loop.getHeader(), initial.getForwardedOperands());
  initial.erase(0, initial.size());
  entry->set(ahead);
  return true;
}

Headers hoistChecks(FuncOp function, const Bounds &bounds, SpanMap &spans) {
  Headers ending;
  if (function.getBody().hasOneBlock())
    return ending;
  DominanceInfo dominance;
  CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
  // From the outside in, a loop gains no block before its own turn.
  for (CFGLoop *loop : loops.getLoopsInPreorder())
    if (Hoister(*loop, bounds, spans).run(dominance))
      ending.insert(loop->getHeader());
  return ending;
}

} // namespace wis::fence
