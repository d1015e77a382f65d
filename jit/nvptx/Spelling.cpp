// Spells each op as PTX. Arrays of names are indexed by the ops' enumerations.

#include "jit/nvptx/Instruction.h"

#include "mlir/IR/Matchers.h"

using namespace wis::isa;
using llvm::to_underlying;
using mlir::Operation;
using std::string;

namespace wis::jit::nvptx {

using Spelling = std::optional<Instruction>;

template <typename Enum>
static string pick(Enum value, std::initializer_list<const char *> names) {
  return names.begin()[to_underlying(value)];
}

static string when(bool condition, const char *text) {
  return condition ? text : "";
}

static string operand(unsigned index) { return "$" + std::to_string(index); }

static string address(unsigned index) { return "[" + operand(index) + "]"; }

static string vector(unsigned first, unsigned count) {
  string text;
  for (unsigned index : llvm::seq(first, first + count))
    text += (text.empty() ? "{" : ", ") + operand(index);
  return text + "}";
}

static string width(mlir::Value value) {
  return std::to_string(bitWidth(value.getType()));
}

static string bits(mlir::Value value) { return ".b" + width(value); }

static string sign(Sign sign) { return pick(sign, {".u", ".s"}); }

static string real(mlir::Value value) {
  auto pair = llvm::dyn_cast<mlir::VectorType>(value.getType());
  mlir::Type type = pair ? pair.getElementType() : value.getType();
  return (type.isBF16() ? ".bf" : ".f") + std::to_string(bitWidth(type)) +
         when(pair != nullptr, "x2");
}

static string rounding(Rounding rounding) {
  return pick(rounding, {".rn", ".rz", ".rm", ".rp", ".rna"});
}

static string flags(FloatFlags set) {
  using enum FloatFlags;
  auto has = [&](FloatFlags flag) { return bitEnumContainsAll(set, flag); };
  return when(has(Ftz), ".ftz") + when(has(Sat), ".sat") +
         when(has(Relu), ".relu") + when(has(Finite), ".satfinite") +
         when(has(KeepNan), ".NaN") + when(has(XorSignAbs), ".xorsign.abs");
}

static string element(Element element) {
  return "." + stringifyEnum(element).str();
}

static string space(Space space) {
  return pick(space, {"", ".global", ".global", ".shared", ".local", ".param",
                      ".global"});
}

/// Nothing is launched in clusters, so the next wider scope stands in for one.
static string scope(Scope scope) {
  return pick(scope, {".gpu", ".cta", ".gpu", ".sys"});
}

static string ordered(Order order, Scope within) {
  return pick(order, {"", "", "", ".relaxed", ".acquire", ".release",
                      ".acq_rel", ".acq_rel"}) +
         scope(within);
}

#define WIS_SPELL(Op, ...)                                                     \
  if ([[maybe_unused]] auto self = llvm::dyn_cast<Op>(op))                     \
    return Instruction{__VA_ARGS__};

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Spelling spellInteger(Operation *op) {
  auto typed = [](auto self) {
    return sign(self.getSign()) + width(self.getResult());
  };
  auto signs = [](auto self) {
    return sign(self.getLhsSign()) + "32" + sign(self.getRhsSign()) + "32";
  };
  WIS_SPELL(ShlOp, "shl" + bits(self))
  WIS_SPELL(ShrOp, "shr" + typed(self))
  WIS_SPELL(DivOp, "div" + typed(self))
  WIS_SPELL(RemOp, "rem" + typed(self))
  WIS_SPELL(MulHighOp, "mul.hi" + typed(self))
  WIS_SPELL(BitExtractOp, "bfe" + typed(self))
  WIS_SPELL(BitInsertOp, "bfi" + bits(self))
  WIS_SPELL(PermuteOp, "prmt.b32")
  WIS_SPELL(FunnelLeftOp, "shf.l.wrap.b32")
  WIS_SPELL(FunnelRightOp, "shf.r.wrap.b32")
  WIS_SPELL(Dot4Op, "dp4a" + signs(self))
  WIS_SPELL(Dot2Op, "dp2a.lo" + signs(self))
  return std::nullopt;
}

static Spelling spellFloat(Operation *op) {
  auto flagged = [](auto self) { return flags(self.getFlags()) + real(self); };
  auto rounded = [&](auto self) {
    return rounding(self.getRounding()) + flagged(self);
  };
  if (auto self = llvm::dyn_cast<FDivOp>(op))
    if (mlir::matchPattern(self.getLhs(), mlir::m_OneFloat()))
      return Instruction{"rcp" + rounded(self), "$0, $2"};
  WIS_SPELL(FAddOp, "add" + rounded(self))
  WIS_SPELL(FSubOp, "sub" + rounded(self))
  WIS_SPELL(FMulOp, "mul" + rounded(self))
  WIS_SPELL(FDivOp, "div" + rounded(self))
  WIS_SPELL(FmaOp, "fma" + rounded(self))
  WIS_SPELL(FSqrtOp, "sqrt" + rounded(self))
  WIS_SPELL(FNegOp, "neg" + flagged(self))
  WIS_SPELL(FAbsOp, "abs" + flagged(self))
  WIS_SPELL(FMinOp, "min" + flagged(self))
  WIS_SPELL(FMaxOp, "max" + flagged(self))
  WIS_SPELL(FCmpOp, "setp." +
                        pick(self.getRelation(),
                             {"eq", "ne", "lt", "le", "gt", "ge", "num", "equ",
                              "neu", "ltu", "leu", "gtu", "geu", "nan"}) +
                        flags(self.getFlags()) + real(self.getLhs()))
  WIS_SPELL(ApproxOp, pick(self.getFunction(), {"rcp", "sqrt", "rsqrt", "sin",
                                                "cos", "lg2", "ex2", "tanh"}) +
                          ".approx" + flagged(self))
  WIS_SPELL(ApproxDivOp,
            (self.getFull() ? "div.full" : "div.approx") + flagged(self))
  return std::nullopt;
}

static Spelling spellConversion(Operation *op) {
  auto toFloat = [](auto self, bool rounds = true) {
    return "cvt" + (rounds ? rounding(self.getRounding()) : "") +
           flags(self.getFlags());
  };
  auto toWhole = [](auto self) {
    return "cvt" + rounding(self.getRounding()) + "i" + flags(self.getFlags());
  };
  WIS_SPELL(FRoundOp, toWhole(self) + real(self) + real(self))
  WIS_SPELL(FConvertOp, toFloat(self, bitWidth(self.getType()) <
                                          bitWidth(self.getValue().getType())) +
                            real(self) + real(self.getValue()))
  WIS_SPELL(FloatToIntOp, toWhole(self) + sign(self.getSign()) + width(self) +
                              real(self.getValue()))
  WIS_SPELL(IntToFloatOp, toFloat(self) + real(self) + sign(self.getSign()) +
                              width(self.getValue()))
  WIS_SPELL(ToTf32Op, toFloat(self) + ".tf32.f32")
  WIS_SPELL(ToFp8Op,
            "cvt.rn" + flags(self.getFlags()) + ".satfinite" +
                element(self.getFormat()) + "x2.f32",
            "$0, $2, $1")
  WIS_SPELL(FromFp8Op, "cvt.rn" + flags(self.getFlags()) + ".f16x2" +
                           element(self.getFormat()) + "x2")
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// The modifiers of a load or store that is ordered or has a hint. LLVM does
/// the others, and knows more about what it has done itself.
template <typename Op>
static std::optional<string> accessModifiers(Op op, const string &hint) {
  using enum Space;
  bool cached = llvm::is_contained({Generic, Global, Raw}, op.getSpace());
  string modifiers;
  if (op.getOrder() >= Order::Relaxed && (cached || op.getSpace() == Shared))
    modifiers = ordered(op.getOrder(), op.getScope()) + space(op.getSpace());
  else if (op.getOrder() <= Order::Invariant && cached && !hint.empty())
    modifiers = space(op.getSpace()) + hint;
  else
    return std::nullopt;
  size_t count = op.getValues().size();
  return modifiers + (count > 1 ? ".v" + std::to_string(count) : "") +
         bits(op.getValues()[0]);
}

static Spelling spellLoad(LoadOp op) {
  string hint = pick(op.getCache(), {"", ".ca", ".cg", ".cs", ".lu", ".cv"});
  if (op.getOrder() == Order::Invariant && op.getSpace() == Space::Global &&
      !hint.empty() && op.getCache() <= Cache::Streaming)
    hint += ".nc";
  unsigned count = op.getValues().size();
  if (auto modifiers = accessModifiers(op, hint))
    return Instruction{"ld" + *modifiers,
                       (count > 1 ? vector(0, count) : operand(0)) + ", " +
                           address(count),
                       Effect::Memory};
  return std::nullopt;
}

static Spelling spellStore(StoreOp op) {
  unsigned count = op.getValues().size();
  if (auto modifiers = accessModifiers(
          op, pick(op.getCache(), {"", "", ".cg", ".cs", "", ".wt"})))
    return Instruction{"st" + *modifiers,
                       "[$0], " + (count > 1 ? vector(1, count) : operand(1)),
                       Effect::Memory};
  return std::nullopt;
}

static string combiner(Combiner combiner, mlir::Value value) {
  string name = pick(combiner, {".add.u", ".and.b", ".or.b", ".xor.b", ".min.s",
                                ".max.s", ".min.u", ".max.u", ".exch.b",
                                ".inc.u", ".dec.u", ".add", ".min", ".max"});
  if (combiner < Combiner::FAdd)
    return name + width(value);
  return name +
         when(!value.getType().isF32() && !value.getType().isF64(), ".noftz") +
         real(value);
}

template <typename Op>
static Instruction atomic(Op op, const string &action, const char *operands) {
  return {"atom" + ordered(op.getOrder(), op.getScope()) +
              space(op.getSpace()) + action,
          operands, Effect::Memory,
          op.getOrder() == Order::SeqCst
              ? "fence.sc" + scope(op.getScope()) + "; "
              : ""};
}

static Spelling spellMemory(Operation *op) {
  if (auto self = llvm::dyn_cast<LoadOp>(op))
    return spellLoad(self);
  if (auto self = llvm::dyn_cast<StoreOp>(op))
    return spellStore(self);
  WIS_SPELL(AtomicOp,
            atomic(self, combiner(self.getCombiner(), self), "$0, [$1], $2"))
  WIS_SPELL(CompareSwapOp,
            atomic(self, ".cas" + bits(self), "$0, [$1], $2, $3"))
  WIS_SPELL(FenceOp,
            (self.getOrder() == Order::SeqCst ? "fence.sc" : "fence.acq_rel") +
                scope(self.getScope()),
            "", Effect::Memory)
  WIS_SPELL(AsyncCopyOp,
            self.getSize() == 16 &&
                    llvm::is_contained({Cache::GlobalLevel, Cache::Bypass},
                                       self.getCache())
                ? "cp.async.cg.shared.global"
                : "cp.async.ca.shared.global",
            "[$0], [$1], " + std::to_string(self.getSize()) + ", $2",
            Effect::Memory)
  WIS_SPELL(AsyncCommitOp, "cp.async.commit_group", "", Effect::Memory)
  WIS_SPELL(AsyncWaitOp, "cp.async.wait_group",
            std::to_string(self.getPending()), Effect::Memory)
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Threads and matrices
//===----------------------------------------------------------------------===//

static Spelling spellThread(Operation *op) {
  using enum Effect;
  auto aligned = [](auto self) { return when(self.getAligned(), ".aligned"); };
  WIS_SPELL(ClockOp, "mov.u64",
            pick(self.getWhich(), {"$0, %clock64", "$0, %globaltimer"}), Memory)
  WIS_SPELL(SleepOp, "nanosleep.u32", {}, Memory)
  WIS_SPELL(BarrierOp, "barrier.sync" + aligned(self), {}, Memory)
  WIS_SPELL(BarrierArriveOp, "barrier.arrive" + aligned(self), {}, Memory)
  if (auto self = llvm::dyn_cast<BarrierReduceOp>(op))
    if (self.getTally() == Tally::Count)
      return Instruction{"barrier.red.popc" + aligned(self) + ".u32",
                         self.getThreads() ? "$0, $2, $3, $1" : "$0, $2, $1",
                         Memory};
  WIS_SPELL(SubgroupSyncOp, "bar.warp.sync", {}, Memory)
  WIS_SPELL(ActiveMaskOp, "activemask.b32", {}, Lanes)
  WIS_SPELL(ShuffleOp,
            "shfl.sync" +
                pick(self.getMode(), {".idx", ".up", ".down", ".bfly"}) +
                ".b32",
            "$0|$1, $3, $4, $5, $2", Lanes)
  WIS_SPELL(BallotOp, "vote.sync.ballot.b32", "$0, $2, $1", Lanes)
  WIS_SPELL(VoteOp,
            "vote.sync" + pick(self.getQuestion(), {".all", ".any", ".uni"}) +
                ".pred",
            "$0, $2, $1", Lanes)
  WIS_SPELL(MatchAnyOp, "match.any.sync" + bits(self.getValue()), "$0, $2, $1",
            Lanes)
  WIS_SPELL(MatchAllOp, "match.all.sync" + bits(self.getValue()), "$0, $2, $1",
            Lanes)
  WIS_SPELL(ReduceOp, "redux.sync" + combiner(self.getCombiner(), self),
            "$0, $2, $1", Lanes)
  WIS_SPELL(ElectOp, "elect.sync", "$0|$1, $2", Lanes)
  return std::nullopt;
}

static Instruction multiply(MmaOp op) {
  string registers = vector(0, op.getD().size());
  for (mlir::OperandRange matrix : {op.getA(), op.getB(), op.getC()})
    registers += ", " + vector(op.getD().size() + matrix.getBeginOperandIndex(),
                               matrix.size());
  return {"mma.sync.aligned.m" + std::to_string(op.getM()) + "n8k" +
              std::to_string(op.getK()) + ".row.col" +
              when(op.getSaturate(), ".satfinite") + element(op.getCType()) +
              element(op.getAType()) + element(op.getBType()) +
              element(op.getCType()),
          registers, Effect::Lanes};
}

static Spelling spellMatrix(Operation *op) {
  auto tiles = [](auto self) {
    return ".sync.aligned.m8n8.x" + std::to_string(self.getTiles().size()) +
           when(self.getTransposed(), ".trans") + ".shared.b16";
  };
  unsigned results = op->getNumResults();
  WIS_SPELL(MatrixLoadOp, "ldmatrix" + tiles(self),
            vector(0, results) + ", " + address(results), Effect::Memory)
  WIS_SPELL(MatrixStoreOp, "stmatrix" + tiles(self),
            "[$0], " + vector(1, self.getTiles().size()), Effect::Memory)
  WIS_SPELL(MatrixTransposeOp, "movmatrix.sync.aligned.m8n8.trans.b16", {},
            Effect::Lanes)
  WIS_SPELL(MmaOp, multiply(self))
  return std::nullopt;
}

Spelling spell(Operation *op) {
  if (llvm::isa<WISDialect>(op->getDialect()))
    for (auto *subject : {spellMemory, spellInteger, spellFloat,
                          spellConversion, spellThread, spellMatrix})
      if (Spelling instruction = subject(op))
        return instruction;
  return std::nullopt;
}

} // namespace wis::jit::nvptx
