// A branch between two loads keeps the second from being issued while the first
// is in flight, so neighbouring accesses are checked together, before the first
// of them. Every pure op is total, which makes it safe to compute an address
// early. Accesses at constant offsets from one base share a check.

#include "wis/Transforms/FencePlan.h"

#include "wis/Transforms/Emitter.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using wis::isa::Space;

namespace wis::fence {

// An early address takes registers until its access, so groups are bounded.
constexpr unsigned maxSpansInGroup = 8;
constexpr unsigned maxOpsBetweenAccesses = 48;
constexpr unsigned maxHoistDepth = 16;
/// The longest block that is taken for a predicated instruction.
constexpr unsigned maxPredicatedOps = 24;
/// How many earlier checks of one base are searched for one that suffices.
constexpr unsigned maxRemembered = 16;

std::optional<int64_t> constantOf(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  auto integer =
      constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return integer ? integer.getValue().trySExtValue() : std::nullopt;
}

SplitAddress splitAddress(Value address) {
  SplitAddress split = {address};
  for (unsigned depth = 0; depth < maxHoistDepth; ++depth) {
    if (auto constant = constantOf(split.base))
      return {nullptr, split.offset + *constant};
    auto sum = split.base.getDefiningOp<arith::AddIOp>();
    if (!sum)
      break;
    if (auto constant = constantOf(sum.getRhs()))
      split = {sum.getLhs(), split.offset + *constant};
    else if (auto constant = constantOf(sum.getLhs()))
      split = {sum.getRhs(), split.offset + *constant};
    else
      break;
  }
  return split;
}

uint32_t staticBytes(isa::FuncOp kernel, Space space) {
  if (space == Space::Param)
    return kernel.getParamBytes();
  return (space == Space::Shared ? kernel.getSharedBytes()
                                 : kernel.getLocalBytes())
      .value_or(0);
}

static Span spanAt(Operation *op, Space space, Mode mode, Value address,
                   unsigned bytes, Value guard = nullptr) {
  return {space == Space::Const ? Space::Global : space,
          mode,
          splitAddress(address),
          bytes,
          bytes,
          0,
          guard,
          op->getLoc()};
}

static Span tileRows(Operation *op, Mode mode, unsigned tiles) {
  Value guard;
  if (tiles < 4) {
    isa::Emitter e(op);
    guard = e.special(isa::Special::LaneId) < 8 * tiles;
  }
  return spanAt(op, Space::Shared, mode, op->getOperand(0), 16, guard);
}

/// What `op` accesses. Any guard is built just ahead of it.
static SmallVector<Span, 2> spansOf(Operation *op) {
  if (auto access = dyn_cast<isa::AccessOp>(op)) {
    Mode mode = llvm::isa<isa::LoadOp>(op)    ? Read
                : llvm::isa<isa::StoreOp>(op) ? Write
                                              : Atomic;
    return {spanAt(op, access.getSpace(), mode, op->getOperand(0),
                   access.getAccessBytes())};
  }
  if (auto load = dyn_cast<isa::MatrixLoadOp>(op))
    return {tileRows(op, Read, load.getTiles().size())};
  if (auto store = dyn_cast<isa::MatrixStoreOp>(op))
    return {tileRows(op, Write, store.getTiles().size())};
  auto copy = dyn_cast<isa::AsyncCopyOp>(op);
  if (!copy)
    return {};
  Value guard;
  if (constantOf(copy.getSourceSize()).value_or(0) == 0) {
    isa::Emitter e(op);
    guard = ne(e(copy.getSourceSize()), 0);
  }
  return {
      spanAt(op, Space::Shared, Write, copy.getTarget(), copy.getSize()),
      spanAt(op, Space::Global, Read, copy.getSource(), copy.getSize(), guard)};
}

static bool needsNoCheck(const Span &span, isa::FuncOp kernel) {
  if (!llvm::is_contained(segmentSpaces, span.space))
    return span.space == Space::Raw;
  auto [base, offset] = span.start;
  auto segment = base ? base.getDefiningOp<isa::SegmentOp>() : nullptr;
  if (span.space == Space::Param ? base != nullptr
                                 : !segment || segment.getSpace() != span.space)
    return false;
  uint64_t size = staticBytes(kernel, span.space);
  return offset < size && span.bytes <= size - offset &&
         offset % span.alignment == 0;
}

/// The span that is `first` and `second` together, if one check can do for
/// both.
static std::optional<Span> unite(Span first, Span second) {
  if (first.space != second.space || first.start.base != second.start.base)
    return std::nullopt;
  if (static_cast<int64_t>(second.start.offset - first.start.offset) < 0)
    std::swap(first, second);
  uint64_t distance = second.start.offset - first.start.offset;
  uint64_t limit = uint64_t{1} << spanBits;
  uint64_t secondPhase = (second.phase - distance) % second.alignment;
  if (distance > limit - second.bytes ||
      (first.phase - secondPhase) % std::min(first.alignment, second.alignment))
    return std::nullopt;
  first.bytes = std::max(first.bytes, distance + second.bytes);
  if (second.alignment > first.alignment) {
    first.alignment = second.alignment;
    first.phase = secondPhase;
  }
  return first;
}

/// Whether passing the check of `checked` proves that of `span`.
static bool covers(const Span &checked, const Span &span) {
  std::optional<Span> both = unite(checked, span);
  return both && both->bytes == checked.bytes &&
         both->alignment == checked.alignment && span.mode <= checked.mode &&
         (!checked.guard || checked.guard == span.guard);
}

bool absorb(Span &span, const Span &other) {
  if (covers(span, other))
    return true;
  std::optional<Span> both = unite(span, other);
  if (!both || span.mode != other.mode || span.guard != other.guard)
    return false;
  span = *both;
  return true;
}

SpanMap findSpans(isa::FuncOp function, isa::FuncOp kernel) {
  SpanMap spans;
  for (Operation &op : function.getOps())
    for (const Span &span : spansOf(&op))
      if (!needsNoCheck(span, kernel))
        spans[&op].push_back(span);
  return spans;
}

bool canMove(Operation *op, const SpanMap &spans) {
  if (auto load = dyn_cast<isa::LoadOp>(op))
    return load.getSpace() == Space::Param && !spans.contains(op) &&
           !splitAddress(load.getAddress()).base;
  // A thread may be moved to another processor.
  if (auto special = dyn_cast<isa::SpecialOp>(op))
    return special.getWhich() != isa::Special::ProcessorId;
  return isPure(op);
}

bool talksToHost(Operation *op) {
  if (auto order = op->getAttrOfType<isa::OrderAttr>("order"))
    return order.getValue() >= isa::Order::Volatile &&
           !(llvm::isa<isa::AtomicOp>(op) && op->use_empty()) &&
           !(llvm::isa<isa::AccessOp>(op) &&
             cast<isa::AccessOp>(op).getSpace() == Space::Shared);
  return llvm::isa<isa::CallOp, isa::SleepOp, isa::ClockOp>(op);
}

static bool endsGroup(Operation *op) {
  return talksToHost(op) || llvm::isa<isa::BarrierOp, isa::BarrierReduceOp>(op);
}

namespace {

class Planner {
public:
  Planner(isa::FuncOp function, SpanMap spans)
      : function(function), spans(std::move(spans)) {}

  std::vector<Group> run();

private:
  Block *predicatedBlock(Block *from);
  void guardSpans(Block *predicated, cf::CondBranchOp fork);
  void walkTrace(Block *block);
  void visit(Block *block);
  void visit(Operation *op);
  void add(const Span &span, Operation *access);
  bool join(const Span &span);
  bool findHoistable(Value value, llvm::SetVector<Operation *> &ops,
                     unsigned depth);
  void closeGroup();

  isa::FuncOp function;
  SpanMap spans;
  DominanceInfo dominance;
  DenseSet<Block *> visited;
  std::vector<Group> groups;
  /// The spans of the closed groups by base, each with the block of its check.
  DenseMap<Value, SmallVector<std::pair<Span, Block *>, 1>> checked;

  Group open;
  unsigned opsSinceAccess = 0;
  /// What comes at or after the open group's anchor.
  DenseSet<Operation *> lateOps;
  DenseSet<Block *> lateBlocks;
};

} // namespace

/// The block with one access that `from` either runs or skips, if there is one.
Block *Planner::predicatedBlock(Block *from) {
  auto fork = dyn_cast<cf::CondBranchOp>(from->getTerminator());
  if (!fork)
    return nullptr;
  for (unsigned side : {0, 1}) {
    Block *block = fork->getSuccessor(side);
    Block *join = fork->getSuccessor(1 - side);
    if (block->getSinglePredecessor() && block->getNumSuccessors() == 1 &&
        block->getSuccessor(0) == join &&
        llvm::hasNItems(join->getPredecessors(), 2) &&
        llvm::hasNItemsOrLess(*block, maxPredicatedOps) &&
        llvm::count_if(*block,
                       [&](Operation &op) { return spans.contains(&op); }) == 1)
      return block;
  }
  return nullptr;
}

/// Makes the spans of `predicated` right for a check ahead of `fork`.
void Planner::guardSpans(Block *predicated, cf::CondBranchOp fork) {
  for (Operation &op : *predicated) {
    auto found = spans.find(&op);
    if (found == spans.end())
      continue;
    isa::Emitter e(&op);
    isa::Expr taken = e(fork.getCondition());
    if (predicated == fork.getFalseDest())
      taken = ~taken;
    for (Span &span : found->second)
      span.guard = span.guard ? taken & e(span.guard) : taken;
  }
}

/// Adds to `ops`, in order, what must move for `value` to precede the anchor.
bool Planner::findHoistable(Value value, llvm::SetVector<Operation *> &ops,
                            unsigned depth) {
  if (!value)
    return true;
  Operation *op = value.getDefiningOp();
  if (!op)
    return !lateBlocks.contains(value.getParentBlock());
  if (!lateOps.contains(op) || ops.contains(op))
    return true;
  if (depth == 0 || !canMove(op, spans) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return findHoistable(operand, ops, depth - 1);
      }))
    return false;
  ops.insert(op);
  return true;
}

/// Puts `span` in the open group, if that can be done.
bool Planner::join(const Span &span) {
  for (Span &other : open.spans)
    if (absorb(other, span))
      return true;
  llvm::SetVector<Operation *> ops;
  if (open.spans.size() == maxSpansInGroup ||
      !findHoistable(span.start.base, ops, maxHoistDepth) ||
      !findHoistable(span.guard, ops, maxHoistDepth))
    return false;
  for (Operation *op : ops) {
    op->moveBefore(open.anchor);
    lateOps.erase(op);
  }
  open.spans.push_back(span);
  return true;
}

void Planner::closeGroup() {
  for (const Span &span : open.spans)
    checked[span.start.base].emplace_back(span, open.anchor->getBlock());
  if (!open.spans.empty())
    groups.push_back(std::move(open));
  open = {};
  lateOps.clear();
  lateBlocks.clear();
}

void Planner::add(const Span &span, Operation *access) {
  opsSinceAccess = 0;
  ArrayRef earlier = checked[span.start.base];
  for (auto &[other, block] : earlier.take_back(maxRemembered))
    if (covers(other, span) && dominance.dominates(block, access->getBlock()))
      return;
  if (open.anchor && join(span))
    return;
  closeGroup();
  open = {access, {span}};
}

void Planner::visit(Operation *op) {
  if (auto found = spans.find(op); found != spans.end())
    for (const Span &span : found->second)
      add(span, op);
  if (!open.anchor)
    return;
  lateOps.insert(op);
  opsSinceAccess += !llvm::isa<arith::ConstantOp>(op);
  if (opsSinceAccess > maxOpsBetweenAccesses || endsGroup(op))
    closeGroup();
}

void Planner::visit(Block *block) {
  visited.insert(block);
  if (open.anchor)
    lateBlocks.insert(block);
  for (Operation &op : *block)
    visit(&op);
}

/// Visits the blocks that always follow `block`, and the predicated between.
void Planner::walkTrace(Block *block) {
  while (block && !visited.contains(block)) {
    visit(block);
    Block *predicated = predicatedBlock(block);
    if (!predicated) {
      bool straight = block->getNumSuccessors() == 1 &&
                      block->getSuccessor(0)->getSinglePredecessor();
      block = straight ? block->getSuccessor(0) : nullptr;
      continue;
    }
    auto fork = cast<cf::CondBranchOp>(block->getTerminator());
    guardSpans(predicated, fork);
    // An empty group at the fork lets the access be checked from outside.
    if (!open.anchor || open.spans.size() == maxSpansInGroup) {
      closeGroup();
      open.anchor = fork;
      opsSinceAccess = 0;
    }
    visit(predicated);
    if (open.anchor && open.anchor->getBlock() == predicated)
      closeGroup();
    block = predicated->getSuccessor(0);
  }
  closeGroup();
}

std::vector<Group> Planner::run() {
  llvm::ReversePostOrderTraversal<Region *> order(&function.getBody());
  for (Block *block : order)
    walkTrace(block);
  return std::move(groups);
}

std::vector<Group> planChecks(isa::FuncOp function, SpanMap spans) {
  return Planner(function, std::move(spans)).run();
}

} // namespace wis::fence
