// The context is the generic address of the entry point's one parameter.

#include "jit/nvptx/NvptxTarget.h"

#include "jit/Backend.h"
#include "jit/nvptx/Assembler.h"
#include "jit/nvptx/Instruction.h"
#include "jit/nvptx/Steering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;
using namespace llvm::NVPTXAS;
using wis::isa::Space;

namespace wis::jit::nvptx {

/// In LLVM instructions, before optimisation.
constexpr unsigned smallFunction = 100;

namespace {

class NvptxTarget : public Target {
public:
  NvptxTarget(StringRef architecture, std::unique_ptr<TargetMachine> backEnd)
      : architecture(architecture), backEnd(std::move(backEnd)) {
    architecture.drop_until(isDigit).consumeInteger(10, version);
  }

  TargetMachine &machine() override { return *backEnd; }
  bool isNative(mlir::Operation *op) const override;
  SyncScope::ID scope(LLVMContext &context, isa::Scope scope) const override;
  Value *arguments(Site &site) override { return site.context; }
  Value *pointer(Site &site, Space space, Value *address) override;
  std::optional<Values> lower(Site &site, mlir::Operation *op,
                              Operands operands) override;
  Error addEntry(Function &body, const KernelShape &kernel) override;
  Expected<std::string> assembly(Module &module) override;
  Error emit(Module &module, const KernelShape &kernel,
             CompiledKernel &code) override;

private:
  std::optional<Instruction> select(mlir::Operation *op) const;
  Values adaptOperands(Site &site, mlir::Operation *op, Operands operands);
  Value *sharedAddress(Site &site, Value *offset);
  bool overlaps() const { return version >= 90 && !readsEarly; }

  std::string architecture;
  unsigned version = 0;
  std::unique_ptr<TargetMachine> backEnd;
  mutable StringMap<bool> available;
  /// Whether the kernel has loads that the assembler may move to its start.
  bool readsEarly = false;
};

} // namespace

std::optional<Instruction> NvptxTarget::select(mlir::Operation *op) const {
  std::optional<Instruction> instruction = spell(op);
  if (!instruction)
    return std::nullopt;
  auto [entry, isNew] = available.try_emplace(instruction->name);
  if (isNew)
    entry->second = exists(instruction->name, version);
  return entry->second ? std::move(instruction) : std::nullopt;
}

bool NvptxTarget::isNative(mlir::Operation *op) const {
  if (auto special = dyn_cast<isa::SpecialOp>(op))
    return special.getWhich() == isa::Special::LaneId;
  return llvm::isa<isa::PackOp, isa::UnpackOp>(op) || select(op);
}

SyncScope::ID NvptxTarget::scope(LLVMContext &context, isa::Scope scope) const {
  if (scope == isa::Scope::System)
    return SyncScope::System;
  return context.getOrInsertSyncScopeID(scope == isa::Scope::Block ? "block"
                                                                   : "device");
}

/// Dynamic shared memory has no symbol, unless there is no other: it is reached
/// past the end of the static part, by arithmetic that LLVM assumes nothing of.
Value *NvptxTarget::sharedAddress(Site &site, Value *offset) {
  IRBuilder<> &b = site.builder;
  Module &module = *b.GetInsertBlock()->getModule();
  GlobalVariable *segment = module.getNamedGlobal("wis_shared");
  if (!segment) {
    uint32_t bytes = site.kernel.staticSharedBytes;
    auto *type = ArrayType::get(b.getInt8Ty(), bytes);
    segment = new GlobalVariable(
        module, type, /*isConstant=*/false,
        bytes ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage,
        bytes ? UndefValue::get(type) : nullptr, "wis_shared", nullptr,
        GlobalValue::NotThreadLocal, ADDRESS_SPACE_SHARED);
    segment->setAlignment(Align(site.kernel.sharedAlignment));
  }
  // The constant goes last, where it can become the offset of the access.
  using namespace PatternMatch;
  Value *base = offset;
  ConstantInt *constant = b.getInt32(0);
  if (!match(offset, m_Add(m_Value(base), m_ConstantInt(constant))))
    base = offset;
  return b.CreateAdd(
      b.CreateAdd(base, b.CreatePtrToInt(segment, b.getInt32Ty())), constant);
}

Value *NvptxTarget::pointer(Site &site, Space space, Value *address) {
  IRBuilder<> &b = site.builder;
  if (space == Space::Local)
    return b.CreatePtrAdd(
        b.CreateAddrSpaceCast(site.local, b.getPtrTy(ADDRESS_SPACE_LOCAL)),
        address);
  if (space == Space::Shared)
    return b.CreateIntToPtr(sharedAddress(site, address),
                            b.getPtrTy(ADDRESS_SPACE_SHARED));
  return b.CreateIntToPtr(address, b.getPtrTy(space == Space::Generic
                                                  ? ADDRESS_SPACE_GENERIC
                                                  : ADDRESS_SPACE_GLOBAL));
}

static Value *readSpecial(Site &site, isa::Special which) {
  using namespace Intrinsic;
  IRBuilder<> &b = site.builder;
  const KernelShape &kernel = site.kernel;
  auto bounded = [&](ID id, uint32_t least, uint32_t most) {
    CallInst *call = b.CreateIntrinsic(id, {});
    call->addRangeRetAttr(ConstantRange(APInt(32, least), APInt(32, most + 1)));
    return call;
  };
  if (which == isa::Special::LaneId)
    return bounded(nvvm_read_ptx_sreg_laneid, 0, abi::warpSize - 1);
  if (which == isa::Special::ProcessorId)
    return b.CreateIntrinsic(nvvm_read_ptx_sreg_smid, {});
  if (which == isa::Special::ProcessorCount)
    return b.CreateIntrinsic(nvvm_read_ptx_sreg_nsmid, {});

  static constexpr ID ids[] = {
      nvvm_read_ptx_sreg_tid_x,  nvvm_read_ptx_sreg_tid_y,
      nvvm_read_ptx_sreg_tid_z,  nvvm_read_ptx_sreg_ntid_x,
      nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z};
  unsigned index = to_underlying(which);
  uint32_t most = kernel.mostThreads(index % 3);
  return index < 3 ? bounded(ids[index], 0, most - 1)
                   : bounded(ids[index], 1, most);
}

/// The hardware faults if a lane is missing from its own mask.
static Value *safeMask(Site &site, mlir::Value source, Value *mask) {
  IRBuilder<> &b = site.builder;
  if (PatternMatch::match(mask, PatternMatch::m_AllOnes()) ||
      source.getDefiningOp<isa::ActiveMaskOp>())
    return mask;
  Value *own = b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_lanemask_eq, {});
  return b.CreateSelect(b.CreateIsNull(b.CreateAnd(mask, own)), own, mask);
}

static Value *atMost(IRBuilder<> &b, Value *value, uint32_t most) {
  return b.CreateBinaryIntrinsic(Intrinsic::umin, value, b.getInt32(most));
}

/// Turns offsets into addresses, and brings into range what the op takes any
/// value of but the hardware does not.
Values NvptxTarget::adaptOperands(Site &site, mlir::Operation *op,
                                  Operands operands) {
  using namespace isa;
  IRBuilder<> &b = site.builder;
  Values in(operands);
  auto access = dyn_cast<AccessOp>(op);
  if ((access && access.getSpace() == Space::Shared) ||
      llvm::isa<AsyncCopyOp, MatrixLoadOp, MatrixStoreOp>(op))
    in[0] = sharedAddress(site, in[0]);
  // Given half of a 64-bit register, NVIDIA's assembler 13.0 adds an element of
  // the wrong half. A permutation that changes nothing hides where it is from.
  if (llvm::isa<AtomicOp>(op) && in[1]->getType()->isVectorTy())
    in[1] = nvptx::emit(b, {"prmt.b32", "$0, $1, 0, 0x3210"}, in[1]->getType(),
                        in[1])[0];
  if (auto copy = dyn_cast<AsyncCopyOp>(op))
    in[2] = atMost(b, in[2], copy.getSize());
  if (llvm::isa<SubgroupSyncOp, ShuffleOp, BallotOp, VoteOp, MatchAnyOp,
                MatchAllOp, ReduceOp, ElectOp>(op))
    in[0] = safeMask(site, op->getOperand(0), in[0]);
  if (llvm::isa<BitExtractOp, BitInsertOp>(op))
    for (Value *&bound : MutableArrayRef(in).take_back(2))
      bound = b.CreateAnd(bound, 0xff);
  if (llvm::isa<BarrierOp, BarrierArriveOp, BarrierReduceOp>(op)) {
    unsigned id = llvm::isa<BarrierReduceOp>(op) ? 1 : 0;
    in[id] = b.CreateAnd(in[id], 15);
    if (in.size() > id + 1) {
      Value *last = b.CreateSub(in.back(), b.getInt32(1));
      last = atMost(b, last, abi::maxThreadsPerBlock - 1);
      in.back() =
          b.CreateAdd(b.CreateOr(last, abi::warpSize - 1), b.getInt32(1));
    }
  }
  return in;
}

/// Whether LLVM's own instruction is as good, and can be reasoned about too.
static bool prefersLlvm(mlir::Operation *op, Operands operands) {
  using namespace isa;
  // The fence divides by steps that only LLVM finds to be constant.
  if (auto quotient = dyn_cast<DivOp>(op))
    if (quotient.getSign() == Sign::Unsigned &&
        quotient.getType().isInteger(32))
      return true;
  if (llvm::isa<ShlOp, ShrOp, DivOp, RemOp>(op))
    return llvm::isa<Constant>(operands[1]);
  if (!llvm::isa<FAddOp, FSubOp, FMulOp, FmaOp, FCmpOp>(op))
    return false;
  Type *type = operands[0]->getType();
  return (type->isFloatTy() || type->isDoubleTy()) && hasDefaultMode(op);
}

std::optional<Values> NvptxTarget::lower(Site &site, mlir::Operation *op,
                                         Operands operands) {
  IRBuilder<> &b = site.builder;
  if (auto special = dyn_cast<isa::SpecialOp>(op))
    return Values{readSpecial(site, special.getWhich())};
  if (auto block = dyn_cast<isa::DeviceBlockIdOp>(op)) {
    static constexpr Intrinsic::ID ids[] = {
        Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
        Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
        Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
    return Values{b.CreateIntrinsic(ids[block.getAxis()], {})};
  }
  if (llvm::isa<isa::ExitOp>(op)) {
    b.CreateIntrinsic(Intrinsic::nvvm_exit, {});
    return Values{};
  }
  if (auto load = dyn_cast<isa::LoadOp>(op))
    readsEarly |= load.getSpace() == Space::Const ||
                  (load.getSpace() == Space::Global &&
                   load.getOrder() == isa::Order::Invariant);

  if (prefersLlvm(op, operands))
    return std::nullopt;
  std::optional<Instruction> instruction = select(op);
  if (!instruction) {
    if (llvm::isa<isa::AtomicOp, isa::CompareSwapOp>(op))
      site.refusal = "atomics of 128 bits need sm_90 or later";
    return std::nullopt;
  }
  SmallVector<Type *> results;
  for (mlir::Type type : op->getResultTypes())
    results.push_back(convertType(type, b.getContext()));
  return nvptx::emit(b, *instruction, results,
                     adaptOperands(site, op, operands));
}

static void setLaunchBounds(Function &entry, const KernelShape &kernel) {
  bool fixed = kernel.requiredBlock[0] != 0;
  if (fixed)
    entry.addFnAttr("nvvm.reqntid",
                    join(map_range(kernel.requiredBlock,
                                   [](uint32_t size) { return utostr(size); }),
                         ","));
  else if (kernel.maxThreads)
    entry.addFnAttr("nvvm.maxntid", utostr(kernel.mostThreads()));
  if (kernel.minBlocks && (fixed || kernel.maxThreads))
    entry.addFnAttr("nvvm.minctasm", utostr(kernel.minBlocks));
  if (kernel.maxRegisters)
    entry.addFnAttr("nvvm.maxnreg", utostr(kernel.maxRegisters));
}

Error NvptxTarget::addEntry(Function &body, const KernelShape &kernel) {
  Module &module = *body.getParent();
  LLVMContext &context = module.getContext();
  for (Function &function : module) {
    predicateExits(function);
    // Even a call that is never made costs the caller registers.
    if (!function.isDeclaration() &&
        !function.hasFnAttribute(Attribute::NoInline) &&
        function.getInstructionCount() < smallFunction)
      function.addFnAttr(Attribute::AlwaysInline);
  }

  Function *entry = Function::Create(
      body.getFunctionType(), Function::ExternalLinkage, entryName, module);
  IRBuilder<> b(BasicBlock::Create(context, "", entry));
  entry->setCallingConv(CallingConv::PTX_Kernel);
  entry->setConvergent();
  setLaunchBounds(*entry, kernel);

  // Above 16, alignment would put padding before the parameter on sm_90.
  entry->addParamAttr(0, Attribute::getWithAlignment(context, Align(16)));
  entry->addParamAttr(
      0, Attribute::getWithByValType(
             context, ArrayType::get(b.getInt8Ty(), sizeof(abi::LaunchHeader) +
                                                        kernel.paramBytes)));
  // This lets functions read the parameter where it is, with no copy.
  module.getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(
          context,
          {ValueAsMetadata::get(entry), MDString::get(context, "grid_constant"),
           MDNode::get(context, ValueAsMetadata::get(b.getInt32(1)))}));

  if (overlaps()) {
    // This is true of every grid that may overlap, and cheaper than a product.
    Value *small = b.CreateICmpULE(
        b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}),
        b.getInt32(maxOverlappingBlocks));
    for (const char *name :
         {"@$0 griddepcontrol.wait", "@$0 griddepcontrol.launch_dependents"})
      nvptx::emit(b, {name, "", Effect::Memory}, {}, small);
  }
  b.CreateCall(&body, entry->getArg(0));
  b.CreateRetVoid();
  return Error::success();
}

Expected<std::string> NvptxTarget::assembly(Module &module) {
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    hideWideComparisons(function);
    markFrequencies(function);
  }
  Expected<std::string> ptx = Target::assembly(module);
  // Frequencies need a version of PTX that LLVM 21 does not know.
  constexpr StringLiteral written = ".version 8.8";
  if (ptx)
    ptx->replace(ptx->find(written), written.size(), ".version 9.0");
  return ptx;
}

/// The fence's detours raise the count of registers, though they hardly ever
/// run. That must not shrink the largest block that the kernel can have, and it
/// should not cost full occupancy.
static Expected<Cubin> trimRegisters(Cubin cubin, const std::string &ptx,
                                     AssemblerOptions options,
                                     const KernelShape &kernel) {
  constexpr uint32_t forFullOccupancy = 32;
  constexpr uint32_t forLargestBlock = 64;
  constexpr uint32_t withinReach = 12;
  constexpr uint32_t harmlessSpillBytes = 32;
  if (!kernel.withoutFence || kernel.maxRegisters || kernel.minBlocks)
    return cubin;

  bool bounded = kernel.maxThreads || kernel.requiredBlock[0];
  if (cubin.registers > forLargestBlock && !bounded) {
    Expected<CompiledKernel> plain = kernel.withoutFence();
    if (!plain)
      return plain.takeError();
    // Registers are handed out eight at a time.
    options.maxRegisters = std::max<uint32_t>(
        forLargestBlock, std::min<uint32_t>(alignTo(plain->registers, 8), 255));
    return cubin.registers > options.maxRegisters ? assemble(ptx, options)
                                                  : cubin;
  }
  if (cubin.registers <= forFullOccupancy ||
      cubin.registers > forFullOccupancy + withinReach)
    return cubin;
  options.maxRegisters = forFullOccupancy;
  Expected<Cubin> lean = assemble(ptx, options);
  if (lean && lean->spillBytes <= harmlessSpillBytes)
    return lean;
  // It is an error if one instruction needs more registers than that.
  consumeError(lean.takeError());
  return cubin;
}

Error NvptxTarget::emit(Module &module, const KernelShape &kernel,
                        CompiledKernel &code) {
  Expected<std::string> ptx = assembly(module);
  if (!ptx)
    return ptx.takeError();
  AssemblerOptions options = {entryName, architecture,
                              !module.debug_compile_units().empty()};
  Expected<Cubin> cubin = assemble(*ptx, options);
  if (cubin)
    cubin = trimRegisters(std::move(*cubin), *ptx, options, kernel);
  if (!cubin)
    return cubin.takeError();
  code.image = std::move(cubin->image);
  code.registers = cubin->registers;
  code.spillBytes = cubin->spillBytes;
  code.localBytes =
      cubin->frameBytes + kernel.recursionDepth * cubin->largestFrameBytes;
  code.overlaps = overlaps();
  return Error::success();
}

Expected<std::unique_ptr<Target>> createTarget(StringRef architecture) {
  // LLVM offers 32-bit shared and local pointers only as a global option.
  static std::once_flag configured;
  std::call_once(configured, [] {
    cl::getRegisteredOptions()["nvptx-short-ptr"]->addOccurrence(0, "", "true");
  });
  auto machine = createMachine("nvptx64-nvidia-cuda", architecture, "+ptx88");
  if (!machine)
    return machine.takeError();
  return std::make_unique<NvptxTarget>(architecture, std::move(*machine));
}

} // namespace wis::jit::nvptx
