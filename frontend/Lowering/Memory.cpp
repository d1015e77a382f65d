// Loads, stores, atomics, addresses and the stack. Eviction priorities, cache
// policies and prefetches change no result, and are checked and dropped.

#include "frontend/Lowering/Instruction.h"

#include "frontend/Limits.h"

namespace wis::frontend {
namespace {

using isa::Order;
using isa::Space;

std::optional<Order> orderOf(Instruction &in) {
  // Volatile is relaxed at system scope, and never merged or removed.
  if (in.has(".mmio"))
    return Order::Volatile;
  static constexpr Choice<Order> orders[] = {
      {".volatile", Order::Volatile}, {".relaxed", Order::Relaxed},
      {".acquire", Order::Acquire},   {".release", Order::Release},
      {".acq_rel", Order::AcqRel},    {".sc", Order::SeqCst},
      {".nc", Order::Invariant}};
  return in.choose(orders);
}

isa::Scope scopeOf(Instruction &in) {
  using enum isa::Scope;
  static constexpr Choice<isa::Scope> scopes[] = {
      {".cta", Block}, {".cluster", Cluster}, {".sys", System}};
  return in.choose(scopes).value_or(Device);
}

isa::Cache cacheOf(Instruction &in) {
  using enum isa::Cache;
  static constexpr Choice<isa::Cache> hints[] = {
      {".ca", AllLevels}, {".cg", GlobalLevel}, {".cs", Streaming},
      {".lu", LastUse},   {".cv", Bypass},      {".wt", Bypass}};
  return in.choose(hints).value_or(Default);
}

bool checkAccess(Instruction &in) {
  if (in.type().bytes() * in.mnemonic.components > 32)
    in.function.error(in.at, "an access cannot be wider than 32 bytes");
  return in.expectPolicyAfter(2);
}

struct ArgumentAccess {
  unsigned variable;
  uint64_t offset;
};

/// Nothing unless `operand` is a place within an argument of a call.
std::optional<ArgumentAccess> argumentAt(Instruction &in,
                                         const Operand &operand) {
  const Operand &base =
      operand.kind == Operand::Address ? operand.elements.front() : operand;
  if (in.mnemonic.space != StateSpace::Param || base.kind != Operand::Local ||
      !in.function.isArgument(base.index))
    return std::nullopt;
  const Variable &variable = in.function.function.variables[base.index];
  Words words(variable);
  uint64_t size = words.count * words.bytes();
  uint64_t offset = static_cast<uint64_t>(base.value) *
                    (base.subscripted ? variable.elementSize() : 1);
  if (!base.elements.empty())
    in.error(base, "an argument must be accessed at a constant offset");
  if (offset <= size &&
      in.type().bytes() * in.mnemonic.components <= size - offset)
    return ArgumentAccess{base.index, offset};
  in.error(base, "the access is outside '" + base.text + "'");
  return std::nullopt;
}

void lowerLoad(Instruction &in) {
  if (!checkAccess(in))
    return;
  PtxType type = in.type();
  unsigned count = in.mnemonic.components;
  Terms values;
  if (auto argument = argumentAt(in, in.operands[1])) {
    for (unsigned index = 0; index < count; ++index)
      values.push_back(in.function.loadArgument(
          argument->variable, argument->offset + index * type.bytes(),
          type.bits));
  } else {
    Address from = in.address(in.operands[1], in.mnemonic.space);
    llvm::SmallVector<mlir::Type, 8> types(count, in.builder.typeOf(type));
    values = in.builder.wrap(
        in.builder
            .emit<isa::LoadOp>(mlir::TypeRange(types), from.space, from.value,
                               orderOf(in).value_or(Order::Weak), scopeOf(in),
                               cacheOf(in))
            .getValues());
  }
  for (auto [target, value] :
       llvm::zip(in.elements(in.operands[0], count), values))
    in.writeExtended(target, value, type);
}

Address writableAddress(Instruction &in, const Operand &operand) {
  Address address = in.address(operand, in.mnemonic.space);
  if (address.space == Space::Const || address.space == Space::Param)
    in.error(operand, "constants and a kernel's parameters cannot be written");
  return address;
}

void lowerStore(Instruction &in) {
  if (!checkAccess(in))
    return;
  Terms values;
  for (const Operand &source :
       in.elements(in.operands[1], in.mnemonic.components))
    values.push_back(in.readLow(source, in.type()));
  if (auto argument = argumentAt(in, in.operands[0])) {
    for (auto [index, value] : llvm::enumerate(values))
      in.function.storeArgument(argument->variable,
                                argument->offset + index * in.type().bytes(),
                                value);
    return;
  }
  for (Term &value : values)
    value = value.bitcast(values.front().getType());
  Address to = writableAddress(in, in.operands[0]);
  in.builder.emit<isa::StoreOp>(
      to.space, to.value, mlir::ValueRange(valuesOf(values)),
      orderOf(in).value_or(Order::Weak), scopeOf(in), cacheOf(in));
}

isa::Combiner atomicCombiner(Instruction &in) {
  using enum isa::Combiner;
  static constexpr Choice<isa::Combiner> floats[] = {
      {".add", FAdd}, {".min", FMin}, {".max", FMax}};
  return in.type().isFloat() ? *in.choose(floats) : in.integerCombiner();
}

Address atomicAddress(Instruction &in, const Operand &operand) {
  Address address = writableAddress(in, operand);
  if (address.space == Space::Local)
    in.error(operand, "an atomic cannot access local memory");
  return address;
}

// A vector is atomic an element at a time.
void lowerAtomic(Instruction &in) {
  unsigned first = in.is("atom");
  if (!in.expectPolicyAfter(first + 2))
    return;
  Address address = atomicAddress(in, in.operands[first]);
  Terms values =
      in.readVector(in.operands[first + 1], in.mnemonic.components, in.type());
  for (auto [index, value] : llvm::enumerate(values))
    value = in.builder.make<isa::AtomicOp>(
        value.getType(), atomicCombiner(in), address.space,
        address.value + index * in.type().bytes(), value,
        orderOf(in).value_or(Order::Relaxed), scopeOf(in));
  if (first && in.operands[0].kind != Operand::Sink)
    in.writeVector(in.operands[0], values);
}

void lowerCompareSwap(Instruction &in) {
  Address address = atomicAddress(in, in.operands[1]);
  Term expected = in.read(2);
  in.write(in.builder.make<isa::CompareSwapOp>(
      expected.getType(), address.space, address.value, expected, in.read(3),
      orderOf(in).value_or(Order::Relaxed), scopeOf(in)));
}

void lowerFence(Instruction &in) {
  in.builder.emit<isa::FenceOp>(
      orderOf(in).value_or(in.is("membar") ? Order::SeqCst : Order::AcqRel),
      scopeOf(in));
}

void lowerConvertAddress(Instruction &in) {
  Space space = spaceOf(in.mnemonic.space);
  bool toSpace = in.has(".to");
  std::optional<Address> variable = in.variableAddress(in.operands[1]);
  // An argument whose address is taken has been copied to local memory.
  if (variable && space == Space::Param && variable->space == Space::Local)
    space = Space::Local;
  if (variable && (toSpace || variable->space != space))
    in.error(in.operands[1], "the variable is in another state space");
  Term address = variable ? variable->value : in.read(1);
  if (isa::addressWidth(space) == 64)
    return in.write(address);
  in.write(toSpace ? in.builder
                         .make<isa::FromGenericOp>(in.builder.getI32Type(),
                                                   space, address)
                         .resize(64)
                   : in.builder.make<isa::ToGenericOp>(
                         in.builder.getI64Type(), space, address.resize(32)));
}

void lowerIsInSpace(Instruction &in) {
  in.write(in.builder.make<isa::InSpaceOp>(in.builder.getI1Type(),
                                           spaceOf(in.mnemonic.space),
                                           in.read(1, types::b64)));
}

void lowerAsyncCopy(Instruction &in) {
  bool limited = in.operands.size() > 3U + in.has(".L2::cache_hint");
  if (!in.expectPolicyAfter(3 + limited))
    return;
  Term target = in.address(in.operands[0], StateSpace::Shared).value;
  Term source = in.address(in.operands[1], StateSpace::Global).value;
  int64_t size = in.readConstant(2);
  if (size != 16 && (in.has(".cg") || (size != 4 && size != 8)))
    return in.error(in.operands[2],
                    "the size must be 16, or with '.ca' 4 or 8");
  Term sourceSize = in.builder.word(size);
  if (limited) {
    const Operand &limit = in.operands[3];
    bool ignores = limit.kind == Operand::Register &&
                   in.function.function.registers[limit.index] == types::pred;
    sourceSize = ignores ? in.read(3, types::pred).select(0, sourceSize)
                         : in.readWord(3);
  }
  in.builder.emit<isa::AsyncCopyOp>(target, source, sourceSize,
                                    static_cast<uint32_t>(size), cacheOf(in));
}

void lowerAsyncWait(Instruction &in) {
  if (in.operands.empty())
    in.builder.emit<isa::AsyncCommitOp>();
  int64_t pending = in.operands.empty() ? 0 : in.readConstant(0);
  if (!llvm::isUInt<31>(pending))
    in.error(in.operands[0], "the number of groups is out of range");
  in.builder.emit<isa::AsyncWaitOp>(static_cast<uint32_t>(pending));
}

void lowerAlloca(Instruction &in) {
  uint64_t alignment = in.operands.size() == 3 ? in.readConstant(2) : 8;
  if (!llvm::isPowerOf2_64(alignment) || alignment > limits::alignment)
    return in.error(in.operands[2],
                    "an alignment must be a power of two up to " +
                        llvm::Twine(limits::alignment));
  Term size = in.read(1).clampTo(types::u32, isa::Sign::Unsigned).resize(32);
  in.write(in.builder
               .make<isa::AllocaOp>(size.getType(), size,
                                    static_cast<uint32_t>(alignment))
               .resize(in.type().bits));
}

void lowerStackSave(Instruction &in) {
  in.write(in.builder.make<isa::StackSaveOp>(in.builder.getI32Type())
               .resize(in.type().bits));
}

void lowerStackRestore(Instruction &in) {
  in.builder.emit<isa::StackRestoreOp>(in.read(0).resize(32));
}

void lowerHint(Instruction &in) {
  in.address(in.operands[0], in.mnemonic.space);
}

void lowerCreatePolicy(Instruction &in) {
  in.write(in.builder.constant(in.builder.getI64Type(), 0));
}

constexpr auto acts = Form::Acts;

constexpr Form forms[] = {
    {"ld .weak? .global|.const|.local|SHARED|PARAM? .ca|.cg|.cs|.lu|.cv? L1? "
     "L2? POLICY? AHEAD? VEC? DATA",
     "d, address[, policy]", lowerLoad, acts},
    {"ld .global .nc .ca|.cg|.cs? L1? L2? POLICY? AHEAD? VEC? DATA",
     "d, address[, policy]", lowerLoad, acts},
    {"ld .volatile .global|.local|SHARED? AHEAD? VEC? DATA", "d, address",
     lowerLoad, acts},
    {"ld .relaxed|.acquire SCOPE .global|SHARED? L1? L2? POLICY? AHEAD? VEC? "
     "DATA",
     "d, address[, policy]", lowerLoad, acts},
    {"ld .mmio .relaxed .sys .global? DATA", "d, address", lowerLoad, acts},
    {"ldu .global? VEC? DATA", "d, address", lowerLoad, acts},
    {"st .weak? .global|.local|SHARED|PARAM? .wb|.cg|.cs|.wt? L1? L2? POLICY? "
     "VEC? DATA",
     "address, a[, policy]", lowerStore, acts},
    {"st .volatile .global|.local|SHARED? VEC? DATA", "address, a", lowerStore,
     acts},
    {"st .mmio .relaxed .sys .global? DATA", "address, a", lowerStore, acts},
    {"st .relaxed|.release SCOPE .global|SHARED? L1? L2? POLICY? VEC? DATA",
     "address, a[, policy]", lowerStore, acts},

    {"atom|red ORDER? SCOPE? .global|SHARED? BOOL POLICY? .b32|.b64",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global|SHARED? .add|.min|.max POLICY? WORD",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global|SHARED? .inc|.dec POLICY? .u32",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global|SHARED? .add POLICY? .f32|.f64",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global|SHARED? .add .noftz POLICY? HALF|BHALF",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global? .add POLICY? .v2|.v4 .f32",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom|red ORDER? SCOPE? .global? .add|.min|.max .noftz POLICY? VEC "
     "HALF|BHALF",
     "[d, ]address, a[, policy]", lowerAtomic, acts},
    {"atom ORDER? SCOPE? .global|SHARED? .exch POLICY? .b32|.b64|.b128",
     "d, address, a[, policy]", lowerAtomic, acts},
    {"atom ORDER? SCOPE? .global|SHARED? .cas BITS|.b128", "d, address, a, b",
     lowerCompareSwap, acts},
    {"fence .sc|.acq_rel|.acquire|.release? SCOPE", "", lowerFence, acts},
    {"fence .acquire .sync_restrict::shared::cluster .cluster", "", lowerFence,
     acts},
    {"fence .release .sync_restrict::shared::cta .cluster", "", lowerFence,
     acts},
    {"membar .cta|.gl|.sys", "", lowerFence, acts},

    {"cp .async .ca|.cg .shared|.shared::cta .global POLICY? AHEAD?",
     "target, source, size[, limit][, policy]", lowerAsyncCopy, acts},
    {"cp .async .commit_group", "",
     [](Instruction &in) { in.builder.emit<isa::AsyncCommitOp>(); }, acts},
    {"cp .async .wait_group", "groups", lowerAsyncWait, acts},
    {"cp .async .wait_all", "", lowerAsyncWait, acts},

    {"cvta .to? .global|.const|.local|SHARED|PARAM .u64", "d, a",
     lowerConvertAddress},
    {"isspacep .global|.local|SHARED|PARAM", "p, a", lowerIsInSpace},
    {"alloca .local? .u32|.u64", "d, size[, alignment]", lowerAlloca, acts},
    {"stacksave .u32|.u64", "d", lowerStackSave, acts},
    {"stackrestore .u32|.u64", "a", lowerStackRestore, acts},

    {"prefetch .global|.local? .L1|.L2|L2", "address", lowerHint},
    {"prefetchu .L1", "address", lowerHint},
    {"applypriority .global? .L2::evict_normal", "address, size", lowerHint},
    {"discard .global? .L2", "address, size", lowerHint},
    {"createpolicy .fractional L2 L2? .b64", "d[, fraction]",
     lowerCreatePolicy},
    {"createpolicy .range .global? L2 L2? .b64", "d, address, size, total",
     lowerCreatePolicy},
    {"createpolicy .cvt .L2 .b64", "d, a", lowerCreatePolicy},
};

} // namespace

llvm::ArrayRef<Form> memoryForms() { return forms; }

} // namespace wis::frontend
