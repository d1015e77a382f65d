// Barriers, and what the lanes of a warp do together.

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {
namespace {

bool isAligned(Instruction &in) { return in.is("bar") || in.has(".aligned"); }

void lowerBarrier(Instruction &in) {
  Term id = in.readWord(0);
  Term threads = in.operands.size() == 2 ? in.readWord(1) : Term();
  if (in.has(".arrive"))
    in.builder.emit<isa::BarrierArriveOp>(id, threads, isAligned(in));
  else
    in.builder.emit<isa::BarrierOp>(id, threads, isAligned(in));
}

void lowerBarrierReduce(Instruction &in) {
  static constexpr Choice<isa::Tally> tallies[] = {
      {".and", isa::Tally::All},
      {".or", isa::Tally::Any},
      {".popc", isa::Tally::Count}};
  Term id = in.readWord(1);
  Term threads = in.operands.size() == 4 ? in.readWord(2) : Term();
  Term result = in.builder.make<isa::BarrierReduceOp>(
      id.getType(), *in.choose(tallies),
      in.read(in.operands.back(), types::pred), id, threads, isAligned(in));
  in.write(in.has(".popc") ? result : result.ne(0));
}

Term activeMask(Instruction &in) {
  return in.builder.make<isa::ActiveMaskOp>(in.builder.getI32Type());
}

/// The forms without `.sync` are for the lanes that happen to be together.
Term memberMask(Instruction &in) {
  return in.has(".sync") ? in.read(in.operands.back(), types::b32)
                         : activeMask(in);
}

void lowerShuffle(Instruction &in) {
  using enum isa::Shuffle;
  static constexpr Choice<isa::Shuffle> modes[] = {
      {".idx", Index}, {".up", Up}, {".down", Down}, {".bfly", Xor}};
  Term mask = memberMask(in);
  auto op = in.builder.emit<isa::ShuffleOp>(
      mask.getType(), in.builder.getI1Type(), *in.choose(modes), mask,
      in.read(1), in.read(2), in.read(3));
  in.writePair(in.builder.wrap(op->getResult(0)),
               [&] { return in.builder.wrap(op.getValid()); });
}

void lowerVote(Instruction &in) {
  using enum isa::Vote;
  static constexpr Choice<isa::Vote> questions[] = {
      {".all", All}, {".any", Any}, {".uni", Uniform}};
  Term mask = memberMask(in), predicate = in.read(1, types::pred);
  if (std::optional<isa::Vote> question = in.choose(questions))
    in.write(in.builder.make<isa::VoteOp>(predicate.getType(), *question, mask,
                                          predicate));
  else
    in.write(in.builder.make<isa::BallotOp>(mask.getType(), mask, predicate));
}

void lowerMatch(Instruction &in) {
  Term mask = memberMask(in), value = in.read(1);
  if (in.has(".any"))
    return in.write(
        in.builder.make<isa::MatchAnyOp>(mask.getType(), mask, value));
  Term lanes = in.builder.make<isa::MatchAllOp>(mask.getType(), mask, value);
  in.writePair(lanes, [&] { return lanes.ne(0); });
}

void lowerReduce(Instruction &in) {
  Term mask = memberMask(in);
  in.write(in.builder.make<isa::ReduceOp>(mask.getType(), in.integerCombiner(),
                                          mask, in.read(1)));
}

void lowerElect(Instruction &in) {
  Term mask = memberMask(in);
  auto op = in.builder.emit<isa::ElectOp>(mask.getType(),
                                          in.builder.getI1Type(), mask);
  in.writePair(in.builder.wrap(op.getLane()),
               [&] { return in.builder.wrap(op.getElected()); });
}

constexpr auto acts = Form::Acts;

constexpr Form forms[] = {
    {"bar|barrier .cta? .sync .aligned?", "id[, threads]", lowerBarrier, acts},
    {"bar|barrier .cta? .arrive .aligned?", "id, threads", lowerBarrier, acts},
    {"bar|barrier .cta? .red .popc .aligned? .u32", "d, id[, threads], p",
     lowerBarrierReduce, acts},
    {"bar|barrier .cta? .red .and|.or .aligned? .pred", "d, id[, threads], p",
     lowerBarrierReduce, acts},
    {"bar .warp .sync", "mask",
     [](Instruction &in) {
       in.builder.emit<isa::SubgroupSyncOp>(memberMask(in));
     },
     acts},
    {"shfl .sync .up|.down|.bfly|.idx .b32", "d, a, lane, clamp, mask",
     lowerShuffle, acts},
    {"shfl .up|.down|.bfly|.idx .b32", "d, a, lane, clamp", lowerShuffle, acts},
    {"vote .sync .all|.any|.uni .pred", "d, p, mask", lowerVote, acts},
    {"vote .sync .ballot .b32", "d, p, mask", lowerVote, acts},
    {"vote .all|.any|.uni .pred", "d, p", lowerVote, acts},
    {"vote .ballot .b32", "d, p", lowerVote, acts},
    {"match .any|.all .sync .b32|.b64", "d, a, mask", lowerMatch, acts},
    {"redux .sync .add|.min|.max INT32", "d, a, mask", lowerReduce, acts},
    {"redux .sync BOOL .b32", "d, a, mask", lowerReduce, acts},
    {"elect .sync", "d, mask", lowerElect, acts},
    {"activemask .b32", "d", [](Instruction &in) { in.write(activeMask(in)); },
     acts},
    {"nanosleep .u32", "time",
     [](Instruction &in) { in.builder.emit<isa::SleepOp>(in.read(0)); }, acts},
    // A kernel never starts before those that it depends on have ended.
    {"griddepcontrol .launch_dependents|.wait", "", [](Instruction &) {}},
};

} // namespace

llvm::ArrayRef<Form> syncForms() { return forms; }

} // namespace wis::frontend
