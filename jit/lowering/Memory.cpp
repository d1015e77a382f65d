// Accesses, atomics and addresses. Whatever is read is frozen, so that a check
// and the access behind it see the same address.

#include "jit/lowering/Lowering.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using wis::isa::Order;
using wis::isa::Space;

namespace wis::jit {

constexpr size_t dynamicSharedOffset =
    offsetof(abi::LaunchHeader, dynamicSharedBytes);

namespace {

class Memory {
public:
  Memory(Target &target, Site &site, Operands operands)
      : target(target), site(site), b(site.builder), in(operands) {}

  Values lower(isa::LoadOp op);
  Values lower(isa::StoreOp op);
  Values lower(isa::AtomicOp op);
  Values lower(isa::CompareSwapOp op);
  Values lower(isa::FenceOp op);
  Values lower(isa::HeaderOp op);
  Values lower(isa::SegmentOp op) { return {b.getInt32(0)}; }
  Values lower(isa::ToGenericOp op);
  Values lower(isa::FromGenericOp op);
  Values lower(isa::InSpaceOp op);

private:
  Value *pointer(Space space, Value *address);
  Value *genericOffset(Space space);
  Value *isWithin(Space space);
  Value *load(isa::LoadOp op, Type *type, unsigned offset);
  void store(isa::StoreOp op, Value *value, unsigned offset);
  Value *segmentStart(Space space) {
    return b.CreatePtrToInt(
        b.CreateAddrSpaceCast(pointer(space, b.getInt32(0)), b.getPtrTy()),
        b.getInt64Ty());
  }
  Type *convert(mlir::Type type) { return convertType(type, b.getContext()); }

  Target &target;
  Site &site;
  IRBuilder<> &b;
  Operands in;
};

} // namespace

static AtomicOrdering ordering(Order order) {
  using enum AtomicOrdering;
  static constexpr AtomicOrdering orderings[] = {
      NotAtomic, NotAtomic, NotAtomic,      Monotonic,
      Acquire,   Release,   AcquireRelease, SequentiallyConsistent};
  return orderings[to_underlying(order)];
}

/// Segments are only sure to be aligned to 16 bytes. With more, LLVM 21 also
/// writes invalid stores for sm_100.
static Align alignment(Type *type) {
  return Align(std::min<uint64_t>(type->getPrimitiveSizeInBits() / 8, 16));
}

/// The type that carries `count` values through one access.
static FixedVectorType *bundleType(Type *value, unsigned count) {
  return FixedVectorType::get(
      Type::getIntNTy(value->getContext(), value->getPrimitiveSizeInBits()),
      count);
}

/// Each value of an ordered access is atomic by itself.
static bool goesWhole(Order order, unsigned count) {
  return count > 1 && ordering(order) == AtomicOrdering::NotAtomic;
}

Value *Memory::pointer(Space space, Value *address) {
  if (space != Space::Param)
    return target.pointer(site, space, address);
  Value *params = b.CreatePtrAdd(target.arguments(site),
                                 b.getInt64(sizeof(abi::LaunchHeader)));
  return b.CreatePtrAdd(params, b.CreateZExt(address, b.getInt64Ty()));
}

Value *Memory::load(isa::LoadOp op, Type *type, unsigned offset) {
  Space space = op.getSpace();
  bool fixed = space == Space::Param || space == Space::Const ||
               op.getOrder() == Order::Invariant;
  bool skipsCache = op.getCache() == isa::Cache::GlobalLevel ||
                    op.getCache() == isa::Cache::Bypass;
  AtomicOrdering order =
      fixed ? AtomicOrdering::NotAtomic : ordering(op.getOrder());
  Type *read = order == AtomicOrdering::NotAtomic
                   ? type
                   : b.getIntNTy(type->getPrimitiveSizeInBits());
  LoadInst *load = b.CreateAlignedLoad(
      read, b.CreatePtrAdd(pointer(space, in[0]), b.getInt32(offset)),
      alignment(read),
      !fixed && (op.getOrder() == Order::Volatile || skipsCache));
  if (order != AtomicOrdering::NotAtomic)
    load->setAtomic(order, target.scope(b.getContext(), op.getScope()));
  MDNode *mark = MDNode::get(b.getContext(), {});
  if (fixed && space != Space::Shared && space != Space::Local &&
      space != Space::Generic)
    load->setMetadata(LLVMContext::MD_invariant_load, mark);
  if (space == Space::Param)
    load->setMetadata(LLVMContext::MD_noundef, mark);
  return b.CreateBitCast(b.CreateFreeze(load), type);
}

Values Memory::lower(isa::LoadOp op) {
  unsigned count = op->getNumResults();
  Type *type = convert(op->getResult(0).getType());
  Value *bundle = goesWhole(op.getOrder(), count)
                      ? load(op, bundleType(type, count), 0)
                      : nullptr;
  Values values;
  for (unsigned index : seq(count))
    values.push_back(
        bundle ? b.CreateBitCast(b.CreateExtractElement(bundle, index), type)
               : load(op, type, index * op.getAccessBytes() / count));
  return values;
}

void Memory::store(isa::StoreOp op, Value *value, unsigned offset) {
  AtomicOrdering order = ordering(op.getOrder());
  if (order != AtomicOrdering::NotAtomic)
    value = b.CreateBitCast(
        value, b.getIntNTy(value->getType()->getPrimitiveSizeInBits()));
  StoreInst *store = b.CreateAlignedStore(
      value, b.CreatePtrAdd(pointer(op.getSpace(), in[0]), b.getInt32(offset)),
      alignment(value->getType()), op.getOrder() == Order::Volatile);
  if (order != AtomicOrdering::NotAtomic)
    store->setAtomic(order, target.scope(b.getContext(), op.getScope()));
}

Values Memory::lower(isa::StoreOp op) {
  Operands values = in.drop_front();
  if (!goesWhole(op.getOrder(), values.size())) {
    for (auto [index, value] : enumerate(values))
      store(op, value, index * op.getAccessBytes() / values.size());
    return {};
  }
  FixedVectorType *type = bundleType(values[0]->getType(), values.size());
  Value *bundle = PoisonValue::get(type);
  for (auto [index, value] : enumerate(values))
    bundle = b.CreateInsertElement(
        bundle, b.CreateBitCast(value, type->getElementType()), index);
  store(op, bundle, 0);
  return {};
}

Values Memory::lower(isa::AtomicOp op) {
  using enum AtomicRMWInst::BinOp;
  static constexpr AtomicRMWInst::BinOp combiners[] = {
      Add,  And,  Or,       Xor,      Min,  Max,  UMin,
      UMax, Xchg, UIncWrap, UDecWrap, FAdd, FMin, FMax};
  return {b.CreateFreeze(b.CreateAtomicRMW(
      combiners[to_underlying(op.getCombiner())], pointer(op.getSpace(), in[0]),
      in[1], Align(op.getAccessBytes()), ordering(op.getOrder()),
      target.scope(b.getContext(), op.getScope())))};
}

Values Memory::lower(isa::CompareSwapOp op) {
  AtomicOrdering order = ordering(op.getOrder());
  Value *outcome = b.CreateAtomicCmpXchg(
      pointer(op.getSpace(), in[0]), in[1], in[2], Align(op.getAccessBytes()),
      order, AtomicCmpXchgInst::getStrongestFailureOrdering(order),
      target.scope(b.getContext(), op.getScope()));
  return {b.CreateFreeze(b.CreateExtractValue(outcome, 0))};
}

Values Memory::lower(isa::FenceOp op) {
  b.CreateFence(ordering(op.getOrder()),
                target.scope(b.getContext(), op.getScope()));
  return {};
}

static Value *readHeader(Target &target, Site &site, Type *type,
                         size_t offset) {
  IRBuilder<> &b = site.builder;
  LoadInst *load = b.CreateLoad(
      type, b.CreatePtrAdd(target.arguments(site), b.getInt64(offset)));
  MDNode *mark = MDNode::get(b.getContext(), {});
  load->setMetadata(LLVMContext::MD_invariant_load, mark);
  load->setMetadata(LLVMContext::MD_noundef, mark);
  // No device has 16 MiB. The bound lets LLVM drop checks of static variables.
  if (offset == dynamicSharedOffset && type->isIntegerTy(32))
    load->setMetadata(LLVMContext::MD_range,
                      MDBuilder(b.getContext())
                          .createRange(APInt(32, 0), APInt(32, 1 << 24)));
  return load;
}

Value *sharedBytes(Target &target, Site &site) {
  IRBuilder<> &b = site.builder;
  return b.CreateAdd(
      readHeader(target, site, b.getInt32Ty(), dynamicSharedOffset),
      b.getInt32(site.kernel.staticSharedBytes));
}

Values Memory::lower(isa::HeaderOp op) {
  return {readHeader(target, site, convert(op.getType()), op.getOffset())};
}

Values Memory::lower(isa::ToGenericOp op) {
  // With its sign, an address just below the segment stays just below it.
  return {b.CreateAdd(segmentStart(op.getSpace()),
                      b.CreateSExt(in[0], b.getInt64Ty()))};
}

Value *Memory::genericOffset(Space space) {
  return b.CreateSub(in[0], segmentStart(space));
}

Values Memory::lower(isa::FromGenericOp op) {
  return {b.CreateTrunc(genericOffset(op.getSpace()), b.getInt32Ty())};
}

Value *Memory::isWithin(Space space) {
  Value *size = space == Space::Shared  ? sharedBytes(target, site)
                : space == Space::Local ? b.getInt32(site.kernel.localBytes)
                                        : b.getInt32(site.kernel.paramBytes);
  return b.CreateICmpULT(genericOffset(space),
                         b.CreateZExt(size, b.getInt64Ty()));
}

Values Memory::lower(isa::InSpaceOp op) {
  if (op.getSpace() != Space::Global)
    return {isWithin(op.getSpace())};
  Value *shared = isWithin(Space::Shared);
  return {b.CreateNot(b.CreateOr(shared, isWithin(Space::Local)))};
}

std::optional<Values> lowerMemory(Target &target, Site &site,
                                  mlir::Operation *op, Operands operands) {
  using namespace isa;
  Memory memory(target, site, operands);
  return TypeSwitch<mlir::Operation *, std::optional<Values>>(op)
      .Case<LoadOp, StoreOp, AtomicOp, CompareSwapOp, FenceOp, HeaderOp,
            SegmentOp, ToGenericOp, FromGenericOp, InSpaceOp>(
          [&](auto known) { return memory.lower(known); })
      .Default([](mlir::Operation *) { return std::nullopt; });
}

} // namespace wis::jit
