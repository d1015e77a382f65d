// An endless kernel would hold up every tenant of its device, so loops count
// their turns and now and then look whether their tenant has been stopped.
// Innermost counted loops, where the time goes, are left as they are.

#include "wis/Transforms/FenceLoops.h"

#include "wis/Transforms/FenceDetour.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using wis::isa::Emitter;
using wis::isa::Expr;

namespace wis::fence {

/// A turn adds its weight to the count. At multiples of these, the loop reads
/// the flag in device memory, and the much slower one in host memory.
constexpr uint32_t deviceInterval = 1 << 10;
constexpr uint32_t hostInterval = 1 << 16;
enum Weight : uint32_t { Innermost = 1, Outer = 16, Sleeping = 64 };

/// Bounds on the search for a proof that a loop ends.
constexpr unsigned maxDepth = 8;
constexpr unsigned maxUnknownBits = 10;

namespace {

/// Evaluates expressions in their low bits, which depend on no higher ones.
class LowBits {
public:
  explicit LowBits(unsigned bits) : bits(bits) {}

  /// Whether the two are equal whatever they are made from, if `variable` has
  /// the value `start`.
  bool alwaysEqual(Value lhs, Value rhs, Value variable, Value start) {
    replacement = {variable, start};
    for (choice = 0; choice >> (unknowns.size() * bits) == 0; ++choice) {
      uint64_t difference = evaluate(lhs, maxDepth);
      difference -= evaluate(rhs, maxDepth);
      if (difference % (uint64_t{1} << bits) != 0 ||
          unknowns.size() * bits > maxUnknownBits)
        return false;
    }
    return true;
  }

private:
  uint64_t evaluate(Value value, unsigned depth);

  unsigned bits;
  std::pair<Value, Value> replacement;
  DenseMap<Value, unsigned> unknowns;
  /// The values of all unknowns, side by side.
  uint64_t choice = 0;
};

} // namespace

uint64_t LowBits::evaluate(Value value, unsigned depth) {
  if (value == replacement.first)
    value = replacement.second;
  if (auto constant = constantOf(value))
    return *constant;
  if (Operation *op = value.getDefiningOp(); op && depth > 0) {
    auto operand = [&](unsigned index) {
      return evaluate(op->getOperand(index), depth - 1);
    };
    if (llvm::isa<arith::AddIOp>(op))
      return operand(0) + operand(1);
    if (llvm::isa<arith::SubIOp>(op))
      return operand(0) - operand(1);
    if (llvm::isa<arith::MulIOp>(op))
      return operand(0) * operand(1);
    if (llvm::isa<arith::AndIOp>(op))
      return operand(0) & operand(1);
    if (llvm::isa<arith::XOrIOp>(op))
      return operand(0) ^ operand(1);
    if (auto shift = dyn_cast<isa::ShlOp>(op))
      if (uint64_t amount = constantOf(shift.getAmount()).value_or(-1);
          amount < 64)
        return operand(0) << amount;
  }
  unsigned index = unknowns.try_emplace(value, unknowns.size()).first->second;
  return index * bits < 64 ? choice >> (index * bits) : 0;
}

static bool isInvariant(CFGLoop &loop, Value value, const SpanMap &spans,
                        unsigned depth) {
  if (!loop.contains(value.getParentBlock()))
    return true;
  Operation *op = value.getDefiningOp();
  return op && depth > 0 && canMove(op, spans) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isInvariant(loop, operand, spans, depth - 1);
         });
}

bool isInvariant(CFGLoop &loop, Value value, const SpanMap &spans) {
  return isInvariant(loop, value, spans, maxDepth);
}

/// The argument of the header that `value` is, but for an invariant summand.
static BlockArgument variableOf(CFGLoop &loop, Value value,
                                const SpanMap &spans) {
  for (unsigned depth = 0; depth < maxDepth; ++depth) {
    auto sum = value.getDefiningOp<arith::AddIOp>();
    if (sum && isInvariant(loop, sum.getRhs(), spans))
      value = sum.getLhs();
    else if (sum && isInvariant(loop, sum.getLhs(), spans))
      value = sum.getRhs();
  }
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == loop.getHeader() ? argument
                                                             : nullptr;
}

/// Whether a loop that goes on while `moving relation bound` must end.
static bool mustFail(CFGLoop &loop, arith::CmpIPredicate relation, Value moving,
                     Value bound, const SpanMap &spans) {
  using enum arith::CmpIPredicate;
  BlockArgument variable = variableOf(loop, moving, spans);
  if (!variable || !isInvariant(loop, bound, spans) ||
      isa::bitWidth(bound.getType()) > 32)
    return false;
  uint32_t step = 0;
  SmallVector<Value> starts;
  for (BlockOperand &edge : loop.getHeader()->getUses()) {
    Value passed = operandsOf(edge)[variable.getArgNumber()];
    if (!loop.contains(edge.getOwner()->getBlock()))
      starts.push_back(passed);
    else if (auto [base, offset] = splitAddress(passed); base == variable)
      step = offset & llvm::maxUIntN(isa::bitWidth(bound.getType()));
  }
  if (step == 0)
    return false;
  // A bound must not be stepped over.
  if (relation == ne)
    return llvm::all_of(starts, [&](Value start) {
      return LowBits(llvm::countr_zero(step))
          .alwaysEqual(moving, bound, variable, start);
    });
  // Every value is at most the largest, which a bound of `n - 1` may be.
  return !llvm::is_contained({sle, sge, ule, uge}, relation) ||
         constantOf(bound);
}

/// Whether a loop must end that goes on only while `condition` is `wanted`.
static bool mustChange(CFGLoop &loop, Value condition, bool wanted,
                       const SpanMap &spans, unsigned depth = 2) {
  Operation *op = condition.getDefiningOp();
  if (auto test = dyn_cast_or_null<arith::CmpIOp>(op)) {
    arith::CmpIPredicate relation =
        wanted ? test.getPredicate()
               : arith::invertPredicate(test.getPredicate());
    return mustFail(loop, relation, test.getLhs(), test.getRhs(), spans) ||
           mustFail(loop, relation, test.getRhs(), test.getLhs(), spans);
  }
  bool eitherDecides = wanted ? llvm::isa_and_present<arith::AndIOp>(op)
                              : llvm::isa_and_present<arith::OrIOp>(op);
  return depth > 0 && eitherDecides &&
         llvm::any_of(op->getOperands(), [&](Value part) {
           return mustChange(loop, part, wanted, spans, depth - 1);
         });
}

/// Whether every turn of `loop` tests a 32-bit counter that will end it.
static bool isCounted(CFGLoop &loop, DominanceInfo &dominance,
                      const SpanMap &spans) {
  Block *latch = loop.getLoopLatch();
  return latch && llvm::any_of(loop.getBlocks(), [&](Block *block) {
           auto fork = dyn_cast<cf::CondBranchOp>(block->getTerminator());
           return fork && loop.isLoopExiting(block) &&
                  dominance.dominates(block, latch) &&
                  mustChange(loop, fork.getCondition(),
                             loop.contains(fork.getTrueDest()), spans);
         });
}

static Weight weightOf(CFGLoop &loop) {
  if (!loop.isInnermost())
    return Outer;
  Weight weight = Innermost;
  for (Block *block : loop.getBlocks())
    for (Operation &op : *block) {
      if (llvm::isa<isa::SleepOp>(op))
        return Sleeping;
      if (llvm::isa<isa::CallOp>(op))
        weight = Outer;
    }
  return weight;
}

/// Now and then, ends the thread if the tenant is stopped.
static void poll(Expr count) {
  using abi::TenantBlock;
  using isa::Order, isa::Space;
  Emitter &e = count.emitter();
  Block *running = detourUnless(ne(count & (deviceInterval - 1), 0));
  Expr tenant = e.header(64, offsetof(abi::LaunchHeader, tenant));
  Expr stop = tenant + offsetof(TenantBlock, stop);
  e.when(eq(count & (hostInterval - 1), 0), [&] {
    Expr record =
        e.load(Space::Raw, 64, tenant + offsetof(TenantBlock, errorRecord));
    Expr fault =
        e.load(Space::Raw, 32, record + offsetof(abi::ErrorRecord, fault),
               Order::Relaxed, isa::Scope::System);
    e.when(ne(fault, 0), [&] {
      Expr unset = e.i32(0);
      e.create<isa::CompareSwapOp>(Space::Raw, stop, unset, e.i32(1));
    });
  });
  exitIf(ne(e.load(Space::Raw, 32, stop, Order::Relaxed), 0));
  e.create<cf::BranchOp>(running);
}

/// Gives `loop` a count, at the start of its header.
static Expr addCount(Emitter &e, CFGLoop &loop, uint32_t weight) {
  Block *header = loop.getHeader();
  e.setInsertionPointToStart(header);
  Expr next = e(header->addArgument(e.getI32Type(), e.getLoc())) + weight;
  for (BlockOperand &edge : header->getUses()) {
    e.setInsertionPoint(edge.getOwner());
    Value passed = loop.contains(edge.getOwner()->getBlock()) ? next : e.i32(0);
    operandsOf(edge).append(passed);
  }
  return next;
}

/// What stands in for a count where none can be kept: a scrambled clock, which
/// is a multiple of each interval as often as the count of an outer loop.
static Expr randomCount(Emitter &e, Block *block) {
  e.setInsertionPointToStart(block);
  Expr now = e.make<isa::ClockOp>(isa::Clock::Cycles).resize(32);
  return ((now * 0x9e3779b1) >> 16) & -Outer;
}

void pollLoops(isa::FuncOp function, const Headers &ending,
               const SpanMap &spans) {
  Region &body = function.getBody();
  if (body.hasOneBlock())
    return;
  DominanceInfo dominance;
  CFGLoopInfo loops(dominance.getDomTree(&body));

  // An edge that goes back, but not to a header, closes a loop with several
  // entries. That has no place for a count.
  DenseSet<Block *> seen;
  llvm::SetVector<Block *> tangled;
  for (Block *block : llvm::ReversePostOrderTraversal<Region *>(&body)) {
    seen.insert(block);
    for (Block *next : block->getSuccessors())
      if (seen.contains(next) && !dominance.dominates(next, block))
        tangled.insert(next);
  }

  SmallVector<std::pair<CFGLoop *, Weight>> polled;
  for (CFGLoop *loop : loops.getLoopsInPreorder())
    if (Weight weight = weightOf(*loop);
        weight != Innermost || !(ending.contains(loop->getHeader()) ||
                                 isCounted(*loop, dominance, spans)))
      polled.emplace_back(loop, weight);

  // Blocks are split last, since that leaves the loops out of date.
  Emitter e(function);
  isa::Exprs counts;
  for (auto [loop, weight] : polled)
    counts.push_back(addCount(e, *loop, weight));
  for (Block *block : tangled)
    counts.push_back(randomCount(e, block));
  for (Expr count : counts) {
    e.setInsertionPointAfterValue(count);
    poll(count);
  }
}

} // namespace wis::fence
