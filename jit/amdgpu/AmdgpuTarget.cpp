// The context is the address of the kernel's argument segment. A subgroup is a
// wave of 32 lanes, or one half of a wave of 64.

#include "jit/amdgpu/AmdgpuTarget.h"

#include "jit/Backend.h"
#include "jit/amdgpu/Flatten.h"
#include "jit/amdgpu/Metadata.h"
#include "jit/lowering/Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace llvm::AMDGPUAS;
using namespace llvm::Intrinsic;
using wis::isa::Space;

namespace wis::jit::amdgpu {

constexpr uint32_t maxSharedBytes = 64 << 10;
/// Room for an aligned word, after all of the kernel's own shared memory.
constexpr uint32_t tallyBytes = 8;
/// Where the block's size is among the hidden arguments of the runtime.
constexpr unsigned groupSizeOffset = 12;
/// The steady counter ticks at 100 MHz.
constexpr unsigned nanosecondsPerTick = 10;

namespace {

class AmdgpuTarget : public Target {
public:
  AmdgpuTarget(bool wave64, std::unique_ptr<TargetMachine> backEnd)
      : wave64(wave64), backEnd(std::move(backEnd)) {}

  TargetMachine &machine() override { return *backEnd; }
  bool isNative(mlir::Operation *op) const override;
  unsigned contextAddressSpace() const override { return CONSTANT_ADDRESS; }
  SyncScope::ID scope(LLVMContext &context, isa::Scope scope) const override;
  Value *arguments(Site &site) override { return site.context; }
  Value *pointer(Site &site, Space space, Value *address) override;
  std::optional<Values> lower(Site &site, mlir::Operation *op,
                              Operands in) override;
  Error addEntry(Function &body, const KernelShape &kernel) override;
  Error emit(Module &module, const KernelShape &kernel,
             CompiledKernel &code) override;

private:
  Value *waveLane(IRBuilder<> &b) const;
  Value *ballot(IRBuilder<> &b, Value *predicate) const;
  Value *shuffle(IRBuilder<> &b, Value *value, Value *source) const;
  Value *special(Site &site, isa::Special which) const;
  Value *tally(Site &site, Value *predicate);
  std::optional<Values> lowerBarrier(Site &site, mlir::Operation *op,
                                     Operands in);

  bool wave64;
  std::unique_ptr<TargetMachine> backEnd;
  bool tallies = false;
};

} // namespace

/// The hardware's approximations flush subnormals. Its sine has a small domain.
static ID approximation(isa::ApproxOp op) {
  static constexpr ID functions[] = {amdgcn_rcp,    amdgcn_sqrt,   amdgcn_rsq,
                                     not_intrinsic, not_intrinsic, amdgcn_log,
                                     amdgcn_exp2,   not_intrinsic};
  return op.getType().isF32() && op.getFlags() == isa::FloatFlags::Ftz
             ? functions[to_underlying(op.getFunction())]
             : ID{not_intrinsic};
}

bool AmdgpuTarget::isNative(mlir::Operation *op) const {
  using namespace isa;
  if (auto special = dyn_cast<SpecialOp>(op))
    return special.getWhich() == Special::LaneId;
  if (auto approx = dyn_cast<ApproxOp>(op))
    return approximation(approx) != not_intrinsic;
  if (llvm::isa<PackOp, UnpackOp, MulHighOp, FunnelLeftOp, FunnelRightOp>(op))
    return true;
  // The shared lowering does these on f16 as it does on wider floats.
  auto isPlain = [](mlir::Type type) {
    auto pair = dyn_cast<mlir::VectorType>(type);
    return !(pair ? pair.getElementType() : type).isBF16();
  };
  if (auto convert = dyn_cast<FConvertOp>(op))
    if (convert.getValue().getType().isF64())
      return false;
  return llvm::isa<FAddOp, FSubOp, FMulOp, FmaOp, FNegOp, FAbsOp, FCmpOp,
                   FConvertOp>(op) &&
         hasDefaultMode(op) && all_of(op->getOperandTypes(), isPlain) &&
         all_of(op->getResultTypes(), isPlain);
}

SyncScope::ID AmdgpuTarget::scope(LLVMContext &context,
                                  isa::Scope scope) const {
  if (scope == isa::Scope::System)
    return SyncScope::System;
  return context.getOrInsertSyncScopeID(scope == isa::Scope::Block ? "workgroup"
                                                                   : "agent");
}

/// Shared memory has no variable: the entry point claims it from address zero.
Value *AmdgpuTarget::pointer(Site &site, Space space, Value *address) {
  IRBuilder<> &b = site.builder;
  if (space == Space::Local)
    return b.CreatePtrAdd(site.local, address);
  return b.CreateIntToPtr(
      address, b.getPtrTy(space == Space::Shared    ? LOCAL_ADDRESS
                          : space == Space::Generic ? FLAT_ADDRESS
                                                    : GLOBAL_ADDRESS));
}

Value *AmdgpuTarget::waveLane(IRBuilder<> &b) const {
  Value *all = b.getInt32(-1);
  Value *lane = b.CreateIntrinsic(amdgcn_mbcnt_lo, {all, b.getInt32(0)});
  return wave64 ? b.CreateIntrinsic(amdgcn_mbcnt_hi, {all, lane}) : lane;
}

Value *AmdgpuTarget::ballot(IRBuilder<> &b, Value *predicate) const {
  if (!wave64)
    return b.CreateIntrinsic(amdgcn_ballot, b.getInt32Ty(), predicate);
  Value *wave = b.CreateIntrinsic(amdgcn_ballot, b.getInt64Ty(), predicate);
  Value *first = b.CreateZExt(b.CreateAnd(waveLane(b), 32), b.getInt64Ty());
  return b.CreateTrunc(b.CreateLShr(wave, first), b.getInt32Ty());
}

Value *AmdgpuTarget::shuffle(IRBuilder<> &b, Value *value,
                             Value *source) const {
  source = b.CreateAnd(source, 31);
  if (wave64)
    source = b.CreateOr(source, b.CreateAnd(waveLane(b), 32));
  return b.CreateFreeze(
      b.CreateIntrinsic(amdgcn_ds_bpermute, {b.CreateShl(source, 2), value}));
}

Value *AmdgpuTarget::special(Site &site, isa::Special which) const {
  IRBuilder<> &b = site.builder;
  if (which == isa::Special::LaneId)
    return b.CreateAnd(waveLane(b), 31);
  if (which > isa::Special::BlockDimZ) {
    site.refusal = "AMD targets do not number their processors";
    return nullptr;
  }
  static constexpr ID ids[] = {amdgcn_workitem_id_x, amdgcn_workitem_id_y,
                               amdgcn_workitem_id_z};
  unsigned axis = to_underlying(which) % 3;
  if (which <= isa::Special::ThreadIdZ)
    return b.CreateIntrinsic(ids[axis], {});
  if (site.kernel.requiredBlock[axis])
    return b.getInt32(site.kernel.requiredBlock[axis]);
  Value *field = b.CreatePtrAdd(b.CreateIntrinsic(amdgcn_implicitarg_ptr, {}),
                                b.getInt64(groupSizeOffset + 2 * axis));
  return b.CreateZExt(b.CreateLoad(b.getInt16Ty(), field), b.getInt32Ty());
}

static void meet(IRBuilder<> &b, StringRef scope, ID barrier) {
  SyncScope::ID within = b.getContext().getOrInsertSyncScopeID(scope);
  b.CreateFence(AtomicOrdering::Release, within);
  b.CreateIntrinsic(barrier, {});
  b.CreateFence(AtomicOrdering::Acquire, within);
}

static void meetBlock(IRBuilder<> &b) {
  meet(b, "workgroup", amdgcn_s_barrier);
}

Value *AmdgpuTarget::tally(Site &site, Value *predicate) {
  IRBuilder<> &b = site.builder;
  tallies = true;
  Value *end = b.CreateAdd(sharedBytes(*this, site), b.getInt32(3));
  Value *word = pointer(site, Space::Shared, b.CreateAnd(end, ~3U));
  SyncScope::ID block = scope(b.getContext(), isa::Scope::Block);
  b.CreateStore(b.getInt32(0), word)
      ->setAtomic(AtomicOrdering::Monotonic, block);
  meetBlock(b);
  b.CreateAtomicRMW(AtomicRMWInst::Add, word,
                    b.CreateZExt(predicate, b.getInt32Ty()), Align(4),
                    AtomicOrdering::Monotonic, block);
  meetBlock(b);
  Value *count = b.CreateFreeze(b.CreateLoad(b.getInt32Ty(), word));
  meetBlock(b);
  return count;
}

/// The hardware has one barrier, for the whole block.
std::optional<Values>
AmdgpuTarget::lowerBarrier(Site &site, mlir::Operation *op, Operands in) {
  bool counts = llvm::isa<isa::BarrierReduceOp>(op);
  bool whole = in.size() == (counts ? 2 : 1);
  if (auto *threads = dyn_cast<ConstantInt>(in.back()); threads && !whole)
    whole =
        site.kernel.requiredBlock[0] &&
        threads->equalsInt(alignTo(site.kernel.mostThreads(), abi::warpSize));
  if (!whole || llvm::isa<isa::BarrierArriveOp>(op)) {
    site.refusal = "AMD targets have no barrier for a part of a block";
    return std::nullopt;
  }
  if (counts)
    return Values{tally(site, in[0])};
  meetBlock(site.builder);
  return Values{};
}

/// `value`, with its origin hidden from the back end.
static Value *opaque(IRBuilder<> &b, Value *value) {
  Type *type = value->getType();
  CallInst *copy = b.CreateCall(
      InlineAsm::get(FunctionType::get(type, type, /*isVarArg=*/false), "",
                     "=v,0",
                     /*hasSideEffects=*/false),
      value);
  copy->setDoesNotAccessMemory();
  return copy;
}

static bool isWideAtomic(mlir::Operation *op) {
  auto order = op->getAttrOfType<isa::OrderAttr>("order");
  auto isWide = [](mlir::Type type) { return type.isInteger(128); };
  return order && order.getValue() >= isa::Order::Relaxed &&
         (any_of(op->getOperandTypes(), isWide) ||
          any_of(op->getResultTypes(), isWide));
}

std::optional<Values> AmdgpuTarget::lower(Site &site, mlir::Operation *op,
                                          Operands in) {
  using namespace isa;
  IRBuilder<> &b = site.builder;
  if (llvm::isa<BarrierOp, BarrierArriveOp, BarrierReduceOp>(op))
    return lowerBarrier(site, op, in);
  if (isWideAtomic(op))
    site.refusal = "AMD targets have no atomics of 128 bits";

  if (llvm::isa<SubgroupSyncOp, SleepOp, ExitOp>(op)) {
    if (llvm::isa<SubgroupSyncOp>(op))
      meet(b, "wavefront", amdgcn_wave_barrier);
    else if (llvm::isa<SleepOp>(op))
      b.CreateIntrinsic(amdgcn_s_sleep, b.getInt32(1));
    else
      b.CreateCall(exitMarker(*b.GetInsertBlock()->getModule()));
    return Values{};
  }
  if (auto self = dyn_cast<SpecialOp>(op))
    return Values{special(site, self.getWhich())};
  if (auto self = dyn_cast<DeviceBlockIdOp>(op)) {
    static constexpr ID ids[] = {amdgcn_workgroup_id_x, amdgcn_workgroup_id_y,
                                 amdgcn_workgroup_id_z};
    return Values{b.CreateIntrinsic(ids[self.getAxis()], {})};
  }
  // The cycle counter of some chips has 20 bits, so a cycle is a nanosecond.
  if (llvm::isa<ClockOp>(op))
    return Values{b.CreateMul(b.CreateIntrinsic(readsteadycounter, {}),
                              b.getInt64(nanosecondsPerTick))};
  if (llvm::isa<ActiveMaskOp>(op))
    return Values{ballot(b, b.getTrue())};
  if (llvm::isa<BallotOp>(op))
    return Values{b.CreateAnd(ballot(b, in[1]), in[0])};
  if (llvm::isa<ShuffleOp>(op))
    return Values{shuffle(b, in[1], in[2]), b.getTrue()};
  if (llvm::isa<FunnelLeftOp, FunnelRightOp>(op))
    return Values{b.CreateIntrinsic(llvm::isa<FunnelLeftOp>(op) ? fshl : fshr,
                                    b.getInt32Ty(), {in[1], in[0], in[2]})};
  if (auto self = dyn_cast<ApproxOp>(op))
    return Values{b.CreateUnaryIntrinsic(approximation(self), in[0])};
  // Fused with the op before it, this conversion would round once, not twice.
  if (auto self = dyn_cast<FConvertOp>(op); self && self.getType().isF16())
    return Values{b.CreateFPCast(opaque(b, in[0]), b.getHalfTy())};
  return std::nullopt;
}

/// The back end sets up a register for each input that it is not told to omit.
static void omitUnusedInputs(Function &entry) {
  static constexpr std::pair<StringLiteral, ID> inputs[] = {
      {"workitem-id-y", amdgcn_workitem_id_y},
      {"workitem-id-z", amdgcn_workitem_id_z},
      {"workgroup-id-y", amdgcn_workgroup_id_y},
      {"workgroup-id-z", amdgcn_workgroup_id_z},
      {"implicitarg-ptr", amdgcn_implicitarg_ptr},
      {"dispatch-ptr", amdgcn_dispatch_ptr},
      {"dispatch-id", amdgcn_dispatch_id},
      {"queue-ptr", amdgcn_queue_ptr},
      {"lds-kernel-id", amdgcn_lds_kernel_id}};
  for (auto [name, intrinsic] : inputs)
    if (!getDeclarationIfExists(entry.getParent(), intrinsic))
      entry.addFnAttr(("amdgpu-no-" + name).str());
  for (StringRef service : {"hostcall-ptr", "heap-ptr", "multigrid-sync-arg",
                            "completion-action", "default-queue"})
    entry.addFnAttr(("amdgpu-no-" + service).str());
}

Error AmdgpuTarget::addEntry(Function &body, const KernelShape &kernel) {
  if (kernel.recursionDepth)
    return createStringError("AMD targets do not support recursion");
  uint32_t shared = kernel.staticSharedBytes + (tallies ? tallyBytes : 0);
  if (shared > maxSharedBytes)
    return createStringError(
        "the kernel needs " + Twine(shared) + " bytes of shared memory, and " +
        backEnd->getTargetCPU() + " has " + Twine(maxSharedBytes));

  Module &module = *body.getParent();
  LLVMContext &context = module.getContext();
  module.addModuleFlag(Module::Error, "amdhsa_code_object_version", 500);
  Function *entry = Function::Create(
      body.getFunctionType(), Function::ExternalLinkage, entryName, module);
  IRBuilder<> b(BasicBlock::Create(context, "", entry));
  b.CreateCall(&body, entry->getArg(0));
  b.CreateRetVoid();
  entry->setCallingConv(CallingConv::AMDGPU_KERNEL);
  entry->setVisibility(Function::ProtectedVisibility);
  entry->setConvergent();
  entry->addParamAttr(0, Attribute::getWithAlignment(context, Align(16)));
  entry->addParamAttr(
      0, Attribute::getWithByRefType(
             context, ArrayType::get(b.getInt8Ty(), sizeof(abi::LaunchHeader) +
                                                        kernel.paramBytes)));
  entry->addFnAttr("amdgpu-lds-size", utostr(shared));
  entry->addFnAttr("amdgpu-flat-work-group-size",
                   "1," + utostr(kernel.mostThreads()));
  entry->addFnAttr("uniform-work-group-size", "true");
  omitUnusedInputs(*entry);
  if (Error error = flatten(*entry))
    return error;
  return refuseSpinLocks(*entry);
}

Error AmdgpuTarget::emit(Module &module, const KernelShape &kernel,
                         CompiledKernel &code) {
  Expected<std::string> object =
      generateCode(module, *backEnd, CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();
  if (Error error =
          linkSharedObject(*object, {"--no-undefined"}).moveInto(code.image))
    return error;
  return readResources(code);
}

Expected<std::unique_ptr<Target>> createTarget(StringRef architecture) {
  bool wave64 = architecture.starts_with("gfx9");
  // In CU mode a block's waves share one cache, as they do on the other chips.
  auto machine =
      createMachine("amdgcn-amd-amdhsa", architecture,
                    wave64 ? "+wavefrontsize64" : "+wavefrontsize32,+cumode");
  if (!machine)
    return machine.takeError();
  return std::make_unique<AmdgpuTarget>(wave64, std::move(*machine));
}

} // namespace wis::jit::amdgpu
