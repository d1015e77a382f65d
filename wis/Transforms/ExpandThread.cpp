// Special registers and faults from the launch header, and subgroup ops from
// one shuffle and one ballot.

#include "wis/Transforms/Expand.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace wis::isa {

using abi::LaunchHeader;
constexpr unsigned lastLane = abi::warpSize - 1;

static Special along(Special x, unsigned axis) {
  return Special(static_cast<unsigned>(x) + axis);
}

static Expr linearThreadId(Emitter &e) {
  Expr id = e.special(Special::ThreadIdZ);
  for (unsigned axis : {1, 0}) {
    id = id * e.special(along(Special::BlockDimX, axis));
    id = id + e.special(along(Special::ThreadIdX, axis));
  }
  return id;
}

static Expansion expand(Emitter &e, SpecialOp op) {
  using enum Special;
  unsigned axis = static_cast<unsigned>(op.getWhich()) % 3;
  auto component = [&](size_t vector) {
    return e.header(32, vector + 4 * axis);
  };
  switch (op.getWhich()) {
  case BlockIdX:
  case BlockIdY:
  case BlockIdZ: {
    Expr id = e.make<DeviceBlockIdOp>(axis);
    return Exprs{id + component(offsetof(LaunchHeader, blockOffset))};
  }
  case GridDimX:
  case GridDimY:
  case GridDimZ:
    return Exprs{component(offsetof(LaunchHeader, gridDim))};
  case LaneId:
    return Exprs{linearThreadId(e) & lastLane};
  case SubgroupId:
    return Exprs{linearThreadId(e) >> llvm::Log2_32(abi::warpSize)};
  case DynamicSharedBytes:
    return Exprs{e.header(32, offsetof(LaunchHeader, dynamicSharedBytes))};
  case GridWorkspaceLow:
    return Exprs{e.header(32, offsetof(LaunchHeader, gridWorkspace))};
  case GridWorkspaceHigh:
    return Exprs{e.header(32, offsetof(LaunchHeader, gridWorkspace) + 4)};
  default:
    return std::nullopt;
  }
}

static Expansion expand(Emitter &e, TrapOp) {
  e.fault(abi::Fault::Trap, e.i64(0));
  return Exprs();
}

void Emitter::recordFault(Expr kind, Expr address, Expr line) {
  Emitter &e = *this;
  using abi::ErrorRecord;
  using abi::TenantBlock;
  Expr tenant = e.header(64, offsetof(LaunchHeader, tenant));
  Expr running = e.i32(0), stop = tenant + offsetof(TenantBlock, stop);
  Expr serial = max(e.header(32, offsetof(LaunchHeader, serial)), 1);
  Expr before = e.make<CompareSwapOp>(Space::Raw, stop, running, serial);
  e.when(eq(before, running), [&] {
    Expr record =
        e.load(Space::Raw, 64, tenant + offsetof(TenantBlock, errorRecord));
    auto set = [&](size_t offset, Expr value) {
      e.store(Space::Raw, record + offset, value);
    };
    set(offsetof(ErrorRecord, kernel),
        e.header(32, offsetof(LaunchHeader, kernel)));
    set(offsetof(ErrorRecord, address), address);
    set(offsetof(ErrorRecord, line), line);
    for (unsigned axis = 0; axis < 3; ++axis) {
      set(offsetof(ErrorRecord, block) + 4 * axis,
          e.special(along(Special::BlockIdX, axis)));
      set(offsetof(ErrorRecord, thread) + 4 * axis,
          e.special(along(Special::ThreadIdX, axis)));
    }
    e.store(Space::Raw, record + offsetof(ErrorRecord, fault), kind,
            Order::Release, Scope::System);
  });
}

static Expansion expand(Emitter &e, FaultOp op) {
  e.recordFault(e(op.getKind()), e(op.getAddress()), e(op.getLine()));
  e.create<ExitOp>();
  return Exprs();
}

static Expansion expand(Emitter &e, BarrierReduceOp op) {
  if (op.getTally() == Tally::Count)
    return std::nullopt;
  bool all = op.getTally() == Tally::All;
  Expr predicate = e(op.getPredicate());
  Expr count =
      e.make<BarrierReduceOp>(Tally::Count, all ? ~predicate : predicate,
                              op.getId(), op.getThreads(), op.getAligned());
  return Exprs{(all ? eq(count, 0) : ne(count, 0)).resize(32)};
}

Expr readLane(Expr mask, Expr value, Expr source) {
  Emitter &e = mask.emitter();
  if (value.width() == 32)
    return e
        .make<ShuffleOp>(Shuffle::Index, mask, value.bits(), source,
                         e.i32(lastLane))
        .as(value.getType());
  Exprs words = e.unpack(value, e.getI32Type());
  for (Expr &word : words)
    word = readLane(mask, word, source);
  return e.pack(words, value.getType());
}

static Expr ballot(Expr mask, Expr predicate) {
  return mask.emitter().make<BallotOp>(mask, predicate);
}

static Expr lanesPresent(Expr mask) {
  return ballot(mask, mask.emitter().integer(1, 1));
}

static Expr lowestLane(Expr lanes) {
  Expr below = lanes - 1;
  return lanes.emitter().make<PopcountOp>(below & ~lanes);
}

static Expansion expand(Emitter &e, ShuffleOp op) {
  APInt clamp;
  if (op.getMode() == Shuffle::Index &&
      matchPattern(op.getClamp(), m_ConstantInt(&clamp)) && clamp == lastLane)
    return std::nullopt;
  Expr self = e.special(Special::LaneId);
  Expr lane = e(op.getLane()) & lastLane;
  Expr segment = e(op.getClamp()).field(8, 5);
  Expr first = self & segment, within = segment ^ lastLane;
  Expr bound = first | (e(op.getClamp()) & within);
  Expr source = op.getMode() == Shuffle::Index  ? first | (lane & within)
                : op.getMode() == Shuffle::Up   ? self - lane
                : op.getMode() == Shuffle::Down ? self + lane
                                                : self ^ lane;
  Expr valid = op.getMode() == Shuffle::Up ? ~lessSigned(source, bound)
                                           : source <= bound;
  return Exprs{
      readLane(e(op.getMask()), e(op.getValue()), select(valid, source, self)),
      valid};
}

static Expansion expand(Emitter &e, VoteOp op) {
  Expr mask = e(op.getMask()), predicate = e(op.getPredicate());
  if (op.getQuestion() == Vote::Any)
    return Exprs{ne(ballot(mask, predicate), 0)};
  Expr all = eq(ballot(mask, ~predicate), 0);
  if (op.getQuestion() == Vote::All)
    return Exprs{all};
  return Exprs{all | eq(ballot(mask, predicate), 0)};
}

/// The lanes whose value is that of the lowest of `lanes`, and whether this
/// lane is one of them.
static std::pair<Expr, Expr> matchLowest(Expr mask, Expr value, Expr lanes) {
  Expr same = eq(value, readLane(mask, value, lowestLane(lanes)));
  return {ballot(mask, same), same};
}

static Expansion expand(Emitter &e, MatchAnyOp op) {
  Expr mask = e(op.getMask());
  return Exprs{e.repeat({e.i32(0), lanesPresent(mask)}, [&](Exprs &state) {
    Expr &result = state[0], &left = state[1];
    auto [group, mine] = matchLowest(mask, e(op.getValue()), left);
    result = select(mine, group, result);
    left = left & (left - 1);
    left = left & ~group;
    return ne(left, 0);
  })[0]};
}

static Expansion expand(Emitter &e, MatchAllOp op) {
  Expr mask = e(op.getMask());
  Expr present = lanesPresent(mask);
  Expr group = matchLowest(mask, e(op.getValue()), present).first;
  return Exprs{select(eq(group, present), present, 0)};
}

static Expansion expand(Emitter &e, ReduceOp op) {
  Expr mask = e(op.getMask()), value = e(op.getValue());
  Expr present = lanesPresent(mask);
  // Any lane may be missing, so each is visited in turn.
  return Exprs{e.repeat({value, present}, [&](Exprs &state) {
    Expr &result = state[0], &left = state[1];
    Expr next = readLane(mask, value, lowestLane(left));
    Expr combined = combine(op.getCombiner(), result, next);
    result = select(eq(left, present), next, combined);
    left = left & (left - 1);
    return ne(left, 0);
  })[0]};
}

static Expansion expand(Emitter &e, ElectOp op) {
  Expr lane = lowestLane(lanesPresent(e(op.getMask())));
  return Exprs{lane, eq(lane, e.special(Special::LaneId))};
}

Expansion expandThread(Emitter &e, Operation *op) {
  return llvm::TypeSwitch<Operation *, Expansion>(op)
      .Case<SpecialOp, TrapOp, FaultOp, BarrierReduceOp, ShuffleOp, VoteOp,
            MatchAnyOp, MatchAllOp, ReduceOp, ElectOp>(
          [&](auto op) { return expand(e, op); })
      .Default(Expansion());
}

} // namespace wis::isa
