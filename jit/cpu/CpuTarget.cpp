// The host's processor. The context is an abi::cpu::Thread, and wherever
// threads meet, the code calls the device, which switches between them.

#include "jit/Backend.h"
#include "jit/Target.h"
#include "jit/cpu/Context.h"
#include "jit/cpu/StackSize.h"
#include "jit/cpu/StorageTypes.h"
#include "jit/cpu/Threads.h"
#include "wis/IR/Ops.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;
using wis::isa::Space;

namespace wis::jit {
namespace cpu {

constexpr uint32_t maxSharedAlignment = 4096;
constexpr uint64_t maxStackBytes = 64 << 20;
/// Occupancy is calculated from it, and this many never limit a block.
constexpr uint32_t reportedRegisters = 16;

namespace {

class CpuTarget : public Target {
public:
  explicit CpuTarget(std::unique_ptr<TargetMachine> backEnd)
      : backEnd(std::move(backEnd)) {}

  TargetMachine &machine() override { return *backEnd; }
  bool isNative(mlir::Operation *op) const override;
  void prepare(mlir::Operation *module) override;
  SyncScope::ID scope(LLVMContext &context, isa::Scope scope) const override {
    return scope == isa::Scope::Block ? SyncScope::SingleThread
                                      : SyncScope::System;
  }
  Value *arguments(Site &site) override;
  Value *pointer(Site &site, Space space, Value *address) override;
  std::optional<Values> lower(Site &site, mlir::Operation *op,
                              ArrayRef<Value *> in) override;
  Error addEntry(Function &body, const KernelShape &kernel) override;
  Error emit(Module &module, const KernelShape &kernel,
             CompiledKernel &code) override;

private:
  std::optional<Values> lowerMeeting(Site &site, mlir::Operation *op,
                                     ArrayRef<Value *> in);
  Value *suspend(Site &site, size_t call, ArrayRef<Value *> words = {});
  Value *converge(Site &site, mlir::Operation *op);

  std::unique_ptr<TargetMachine> backEnd;
  /// The blocks that can see what another thread does meanwhile.
  BlockSet watchers;
  /// The blocks that step a loop by the size of the grid.
  BlockSet striders;
  /// Where lanes converge, numbered in program order.
  DenseMap<mlir::Operation *, uint32_t> places;
  SmallVector<Value *> sharedPointers;
  /// Whether a thread may be suspended, so that each needs its own stack.
  bool perThread = false;
};

} // namespace

static bool isRaw(mlir::Operation *op) {
  auto access = dyn_cast<isa::AccessOp>(op);
  return access && access.getSpace() == Space::Raw;
}

/// Whether a loop could use `op` to wait for another thread, or for time.
static bool isWatcher(mlir::Operation *op) {
  using namespace isa;
  if (isRaw(op))
    return false;
  if (auto load = dyn_cast<LoadOp>(op))
    return !is_contained({Order::Weak, Order::Invariant}, load.getOrder()) ||
           is_contained({Cache::GlobalLevel, Cache::Bypass}, load.getCache());
  if (llvm::isa<AtomicOp, CompareSwapOp>(op))
    return !op->use_empty();
  return llvm::isa<FenceOp, ClockOp>(op);
}

static bool isMultipleOfGrid(mlir::Value value, unsigned depth = 5) {
  using namespace mlir::arith;
  mlir::Operation *op = value.getDefiningOp();
  if (auto field = dyn_cast_or_null<isa::HeaderOp>(op))
    return field.getOffset() == offsetof(abi::LaunchHeader, gridDim);
  return depth > 0 &&
         isa_and_nonnull<MulIOp, ExtSIOp, ExtUIOp, TruncIOp, isa::ShlOp>(op) &&
         any_of(op->getOperands(), [&](mlir::Value factor) {
           return isMultipleOfGrid(factor, depth - 1);
         });
}

/// In such a loop a thread by itself would use one word of each cache line and
/// page. The words beside it are those of its neighbours.
static bool stepsByGrid(mlir::Operation *op) {
  return llvm::isa<mlir::arith::AddIOp>(op) &&
         any_of(op->getOperands(),
                [](mlir::Value step) { return isMultipleOfGrid(step); }) &&
         any_of(op->getUsers(), IsaPred<mlir::BranchOpInterface>);
}

/// Older code passes values within a warp this way, with no synchronisation.
/// That works on the hardware while the lanes keep in step.
static bool reliesOnLockstep(mlir::Operation *op) {
  auto test = [](auto access) {
    return access && access.getSpace() == Space::Shared &&
           access.getOrder() == isa::Order::Volatile;
  };
  return test(dyn_cast<isa::LoadOp>(op)) || test(dyn_cast<isa::StoreOp>(op));
}

/// Whether the lanes have met since the last access that `op` could race with.
static bool isInStep(mlir::Operation *op) {
  using namespace isa;
  constexpr unsigned reach = 100;
  mlir::Operation *earlier = op;
  for (unsigned steps = 0; steps < reach; ++steps) {
    mlir::Block *before = earlier->getBlock()->getSinglePredecessor();
    earlier = earlier->getPrevNode();
    if (!earlier && before)
      earlier = before->getTerminator();
    if (!earlier || llvm::isa<CallOp>(earlier))
      return false;
    if (llvm::isa<BarrierOp, SubgroupSyncOp>(earlier))
      return true;
    if (reliesOnLockstep(earlier))
      return llvm::isa<LoadOp>(earlier) && llvm::isa<LoadOp>(op);
  }
  return false;
}

/// A block keeps to one core, and its threads switch only in calls.
static void dropLock(Value *sharedPointer) {
  for (User *user : make_early_inc_range(sharedPointer->users()))
    if (auto *update = dyn_cast<AtomicRMWInst>(user))
      lowerAtomicRMWInst(update);
    else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(user))
      lowerAtomicCmpXchgInst(swap);
}

/// Null for a register that the expansions derive from others.
static Value *readSpecial(Site &site, isa::Special which) {
  using enum isa::Special;
  IRBuilder<> &b = site.builder;
  Context context(b, site.context);
  auto axisFrom = [&](isa::Special first) {
    return to_underlying(which) - to_underlying(first);
  };
  switch (which) {
  case ThreadIdX:
  case ThreadIdY:
  case ThreadIdZ:
    return context.threadWord(offsetof(Thread, id), axisFrom(ThreadIdX));
  case BlockDimX:
  case BlockDimY:
  case BlockDimZ:
    return context.blockWord(offsetof(Block, size), axisFrom(BlockDimX));
  case LaneId:
    return b.CreateURem(context.threadWord(offsetof(Thread, index)),
                        b.getInt32(abi::warpSize));
  case ProcessorId:
    return context.blockWord(offsetof(Block, processor));
  case ProcessorCount:
    return context.blockWord(offsetof(Block, processors));
  default:
    return nullptr;
  }
}

bool CpuTarget::isNative(mlir::Operation *op) const {
  using namespace isa;
  if (auto special = dyn_cast<SpecialOp>(op))
    return special.getWhich() == Special::LaneId;
  if (auto convert = dyn_cast<FConvertOp>(op)) {
    mlir::Type from = convert.getValue().getType();
    mlir::Type to = convert.getType();
    return convert.getRounding() == Rounding::Even &&
           convert.getFlags() == FloatFlags::None &&
           ((from.isF16() && to.isF32()) || (from.isF32() && to.isF16()));
  }
  return llvm::isa<MulHighOp>(op);
}

void CpuTarget::prepare(mlir::Operation *module) {
  storeAsIntegers(module);
  module->walk([&](mlir::Operation *op) {
    if (llvm::isa<isa::ActiveMaskOp>(op) ||
        (reliesOnLockstep(op) && !isInStep(op)))
      places.insert({op, places.size()});
  });
}

Value *CpuTarget::arguments(Site &site) {
  return Context(site.builder, site.context)
      .blockPointer(offsetof(Block, header));
}

/// Local memory is apart from the stack, which holds return addresses and what
/// other tenants left behind.
Value *CpuTarget::pointer(Site &site, Space space, Value *address) {
  IRBuilder<> &b = site.builder;
  if (space != Space::Shared && space != Space::Local)
    return b.CreateIntToPtr(address, b.getPtrTy());
  Context context(b, site.context);
  Value *base = space == Space::Shared
                    ? context.blockPointer(offsetof(Block, shared))
                    : context.threadPointer(offsetof(Thread, local));
  if (uint64_t alignment = site.kernel.localAlignment;
      space == Space::Local && alignment > abi::cpu::localAlignment) {
    Value *gap = b.CreateNeg(b.CreatePtrToInt(base, b.getInt64Ty()));
    base = b.CreatePtrAdd(base, b.CreateAnd(gap, alignment - 1));
  }
  Value *result = b.CreatePtrAdd(base, b.CreateZExt(address, b.getInt64Ty()));
  if (space == Space::Shared)
    sharedPointers.push_back(result);
  return result;
}

Value *CpuTarget::suspend(Site &site, size_t call, ArrayRef<Value *> words) {
  perThread = true;
  return Context(site.builder, site.context).call(call, words);
}

Value *CpuTarget::converge(Site &site, mlir::Operation *op) {
  return suspend(site, offsetof(Calls, converge),
                 site.builder.getInt32(places.at(op)));
}

std::optional<Values> CpuTarget::lowerMeeting(Site &site, mlir::Operation *op,
                                              ArrayRef<Value *> in) {
  using namespace isa;
  IRBuilder<> &b = site.builder;
  auto word = [&](Value *value) {
    return b.CreateZExtOrTrunc(value, b.getInt32Ty());
  };
  auto orZero = [&](size_t index) {
    return index < in.size() ? in[index] : b.getInt32(0);
  };
  Value *result = nullptr;
  if (llvm::isa<BarrierOp>(op))
    result = suspend(site, offsetof(Calls, sync), {in[0], orZero(1)});
  else if (llvm::isa<BarrierArriveOp>(op))
    result = suspend(site, offsetof(Calls, arrive), in);
  else if (llvm::isa<BarrierReduceOp>(op))
    result =
        suspend(site, offsetof(Calls, count), {in[1], orZero(2), word(in[0])});
  else if (llvm::isa<SubgroupSyncOp, BallotOp>(op))
    result = suspend(site, offsetof(Calls, ballot), {in[0], word(orZero(1))});
  else if (llvm::isa<ShuffleOp>(op))
    result = suspend(site, offsetof(Calls, shuffle), in.take_front(3));
  else if (llvm::isa<ActiveMaskOp>(op))
    result = converge(site, op);
  else if (llvm::isa<SleepOp>(op))
    result = suspend(site, offsetof(Calls, pause));
  else
    return std::nullopt;
  // With a clamp of 31, the source of a shuffle is always valid.
  Values results = {word(result), b.getTrue()};
  results.truncate(op->getNumResults());
  return results;
}

std::optional<Values> CpuTarget::lower(Site &site, mlir::Operation *op,
                                       ArrayRef<Value *> in) {
  using namespace isa;
  IRBuilder<> &b = site.builder;
  Context context(b, site.context);
  if (isWatcher(op))
    watchers.insert(b.GetInsertBlock());
  if (stepsByGrid(op))
    striders.insert(b.GetInsertBlock());
  if (reliesOnLockstep(op) && places.contains(op))
    converge(site, op);

  if (auto special = dyn_cast<SpecialOp>(op))
    if (Value *value = readSpecial(site, special.getWhich()))
      return Values{value};
  if (auto id = dyn_cast<DeviceBlockIdOp>(op))
    return Values{context.blockWord(offsetof(cpu::Block, id), id.getAxis())};
  if (llvm::isa<ClockOp>(op))
    return Values{suspend(site, offsetof(Calls, now))};
  if (llvm::isa<ExitOp>(op)) {
    if (op->getParentOfType<FuncOp>().getKernel())
      b.CreateRetVoid();
    else
      context.call(offsetof(Calls, exit));
    return Values{};
  }
  return lowerMeeting(site, op, in);
}

Error CpuTarget::addEntry(Function &body, const KernelShape &kernel) {
  if (kernel.sharedAlignment > maxSharedAlignment)
    return createStringError("shared memory can be aligned to at most " +
                             Twine(maxSharedAlignment) + " bytes");
  for_each(sharedPointers, dropLock);
  perThread |= interleaveLoops(striders);
  perThread |= pauseInLoops(std::move(watchers));
  addEntryPoint(body, perThread);
  // Stacks lie back to back, so every byte of a frame must be accounted for.
  for (Function &function : *body.getParent())
    if (!function.isDeclaration())
      function.addFnAttr(Attribute::NoRedZone);
  return Error::success();
}

Error CpuTarget::emit(Module &module, const KernelShape &kernel,
                      CompiledKernel &code) {
  auto object = generateCode(module, *backEnd, CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();
  Expected<uint64_t> frames = sumOfFrames(module, *object);
  if (!frames)
    return frames.takeError();
  uint64_t stackBytes = *frames * (kernel.recursionDepth + 1);
  if (stackBytes > maxStackBytes)
    return createStringError("a thread could need " + Twine(stackBytes) +
                             " bytes of stack; the most is " +
                             Twine(maxStackBytes));

  code.entry = perThread ? abi::cpu::threadEntry : abi::cpu::blockEntry;
  code.spillBytes = stackBytes;
  code.registers = reportedRegisters;
  code.localBytes = kernel.localBytes;
  if (kernel.localAlignment > abi::cpu::localAlignment)
    code.localBytes += kernel.localAlignment;
  std::string stackSymbol = (Twine("--defsym=") + abi::cpu::stackBytesSymbol +
                             "=" + Twine(stackBytes))
                                .str();
  // Each segment would be one more of a process's limited number of mappings.
  return linkSharedObject(*object,
                          {stackSymbol.c_str(), "--no-undefined",
                           "--no-rosegment", "-znorelro", "--strip-all"})
      .moveInto(code.image);
}

} // namespace cpu

/// One level of the instruction set, so that cached code suits every host. It
/// has fused multiply-add and rounding, which would otherwise need a library.
Expected<std::unique_ptr<Target>> createCpuTarget() {
  auto machine = createMachine("x86_64-unknown-linux-gnu", "x86-64-v3", "");
  if (!machine)
    return machine.takeError();
  (*machine)->Options.EmitStackSizeSection = true;
  return std::make_unique<cpu::CpuTarget>(std::move(*machine));
}

} // namespace wis::jit
