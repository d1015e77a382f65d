// The pipeline: from a blob through the portable passes to a target's code.

#include "jit/Compiler.h"

#include "jit/Backend.h"
#include "jit/ConstantLoads.h"
#include "jit/amdgpu/AmdgpuTarget.h"
#include "jit/lowering/LineTable.h"
#include "jit/lowering/Lowering.h"
#include "jit/nvptx/NvptxTarget.h"
#include "wis/Blob/Codec.h"
#include "wis/IR/Text.h"
#include "wis/Transforms/Fence.h"
#include "wis/Transforms/Passes.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace wis::jit {

/// What layOutMemory charges a recursive call, at the least.
constexpr uint32_t leastFrameBytes = 16;

std::vector<std::string> targetNames() {
  std::vector<std::string> names = {"cpu"};
  append_range(names, nvptx::architectures);
  append_range(names, amdgpu::architectures);
  return names;
}

static Expected<std::unique_ptr<Target>> createTarget(StringRef name) {
  if (name == "cpu")
    return createCpuTarget();
  if (is_contained(nvptx::architectures, name))
    return nvptx::createTarget(name);
  if (is_contained(amdgpu::architectures, name))
    return amdgpu::createTarget(name);
  return createStringError("unknown target '" + name + "'; the targets are " +
                           join(targetNames(), ", "));
}

static Error runPasses(mlir::ModuleOp source, Target &target,
                       const CompileOptions &options) {
  contractFloats(source);
  if (options.specialisation && !specialise(source, *options.specialisation))
    return createStringError("a kernel with approximate ops has no variants");
  lowerIndirectCalls(source);
  expandServices(source);
  if (Error error = captureDiagnostics(*source.getContext(),
                                       [&] { return layOutMemory(source); }))
    return error;
  specialiseGenericAccesses(source);
  widenConstantLoads(source);
  auto isNative = [&](mlir::Operation *op) { return target.isNative(op); };
  expandOps(source, isNative);
  if (options.fence) {
    fenceModule(source);
    expandOps(source, isNative);
  }
  target.prepare(source);
  return Error::success();
}

static KernelShape shapeOf(isa::FuncOp kernel) {
  KernelShape shape;
  shape.paramBytes = kernel.getParamBytes();
  shape.staticSharedBytes = kernel.getSharedBytes().value_or(0);
  shape.sharedAlignment =
      std::max(shape.sharedAlignment, kernel.getSharedAlignment().value_or(1));
  shape.localBytes = kernel.getLocalBytes().value_or(0);
  shape.localAlignment =
      std::max(shape.localAlignment, kernel.getLocalAlignment().value_or(1));
  shape.maxThreads = kernel.getMaxThreads().value_or(0);
  if (auto block = kernel.getRequiredBlock())
    copy(*block, shape.requiredBlock.begin());
  shape.minBlocks = kernel.getMinBlocks().value_or(0);
  shape.maxRegisters = kernel.getMaxRegisters().value_or(0);
  return shape;
}

static bool hasRecursion(Module &module) {
  CallGraph graph(module);
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      return true;
  return false;
}

namespace {

/// A kernel as optimised LLVM IR.
struct Lowered {
  std::unique_ptr<Target> target;
  std::unique_ptr<Module> module;
  KernelShape shape;
};

} // namespace

static Expected<Lowered> lower(StringRef blob, const CompileOptions &options,
                               LLVMContext &llvmContext) {
  Lowered lowered;
  if (Error error = createTarget(options.target).moveInto(lowered.target))
    return error;
  Target &target = *lowered.target;

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto source = decodeModule(blob, context);
  if (!source)
    return source.takeError();
  auto kernels = to_vector(
      make_filter_range((*source)->getOps<isa::FuncOp>(),
                        [](isa::FuncOp op) { return op.getKernel(); }));
  if (kernels.size() != 1)
    return createStringError("the blob holds " + Twine(kernels.size()) +
                             " kernels, not one");
  if (Error error = runPasses(**source, target, options))
    return error;
  lowered.shape = shapeOf(kernels[0]);

  lowered.module = std::make_unique<Module>("wis", llvmContext);
  Module &module = *lowered.module;
  module.setTargetTriple(target.machine().getTargetTriple());
  module.setDataLayout(target.machine().createDataLayout());
  auto lines = options.lineInfo ? std::make_unique<LineTable>(module) : nullptr;
  auto body =
      lowerFunctions(**source, lowered.shape, target, module, lines.get());
  if (!body)
    return body.takeError();
  // The call graph starts at what is visible from outside.
  (*body)->setLinkage(Function::ExternalLinkage);
  if (hasRecursion(module))
    lowered.shape.recursionDepth = lowered.shape.localBytes / leastFrameBytes;
  (*body)->setLinkage(Function::InternalLinkage);
  if (Error error = target.addEntry(**body, lowered.shape))
    return error;
  if (lines)
    lines->finish();

  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream))
    return createStringError("internal error: invalid LLVM IR: " + problems);
  optimise(module, target.machine());
  return lowered;
}

Expected<CompiledKernel> compile(StringRef blob,
                                 const CompileOptions &options) {
  LLVMContext context;
  Expected<Lowered> lowered = lower(blob, options, context);
  if (!lowered)
    return lowered.takeError();
  if (options.fence)
    lowered->shape.withoutFence = [&] {
      CompileOptions plain = options;
      plain.fence = false;
      return compile(blob, plain);
    };
  CompiledKernel code;
  code.entry = entryName;
  code.paramBytes = lowered->shape.paramBytes;
  code.staticSharedBytes = lowered->shape.staticSharedBytes;
  if (Error error =
          lowered->target->emit(*lowered->module, lowered->shape, code))
    return error;
  return code;
}

Expected<std::string>
compileToText(StringRef blob, const CompileOptions &options, Stage stage) {
  LLVMContext context;
  Expected<Lowered> lowered = lower(blob, options, context);
  if (!lowered)
    return lowered.takeError();
  if (stage == Stage::Llvm) {
    std::string text;
    raw_string_ostream(text) << *lowered->module;
    return text;
  }
  if (stage == Stage::Ptx && !lowered->module->getTargetTriple().isNVPTX())
    return createStringError("PTX is for NVIDIA targets, not for " +
                             options.target);
  return lowered->target->assembly(*lowered->module);
}

} // namespace wis::jit
