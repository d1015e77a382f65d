#include "jit/amdgpu/Flatten.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace wis::jit::amdgpu {

/// Nested calls can make the inlined code grow exponentially.
constexpr unsigned maxInstructions = 4'000'000;
constexpr unsigned maxSearchDepth = 6;

FunctionCallee exitMarker(Module &module) {
  return module.getOrInsertFunction("wis_exit",
                                    Type::getVoidTy(module.getContext()));
}

Error flatten(Function &entry) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(entry))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  unsigned size = 0;
  while (!calls.empty()) {
    CallBase *call = calls.pop_back_val();
    Function *callee = call->getCalledFunction();
    if (!callee || callee->isDeclaration())
      continue;
    size += callee->getInstructionCount();
    if (size > maxInstructions)
      return createStringError(
          "with its calls inlined, as AMD targets need, the kernel has more "
          "than " +
          Twine(maxInstructions) + " instructions");
    InlineFunctionInfo inlined;
    InlineFunction(*call, inlined, /*MergeAttributes=*/false, nullptr,
                   /*InsertLifetime=*/false);
    append_range(calls, inlined.InlinedCallSites);
  }

  Value *marker = exitMarker(*entry.getParent()).getCallee();
  for (User *user : make_early_inc_range(marker->users())) {
    auto *call = cast<CallInst>(user);
    if (call->getFunction() != &entry)
      continue;
    BasicBlock *block = call->getParent();
    changeToUnreachable(call);
    block->getTerminator()->eraseFromParent();
    ReturnInst::Create(entry.getContext(), block);
  }
  removeUnreachableBlocks(entry);
  return Error::success();
}

static bool isInvariant(const Loop &loop, const Value *value, unsigned depth) {
  if (loop.isLoopInvariant(value))
    return true;
  const auto *instruction = cast<Instruction>(value);
  return depth > 0 && !llvm::isa<PHINode>(instruction) &&
         (!instruction->mayReadFromMemory() ||
          instruction->hasMetadata(LLVMContext::MD_invariant_load)) &&
         all_of(instruction->operands(), [&](const Value *operand) {
           return isInvariant(loop, operand, depth - 1);
         });
}

static bool decidesExit(const Loop &loop, const Value *value, unsigned depth) {
  return depth > 0 && any_of(value->users(), [&](const User *user) {
           const auto *instruction = cast<Instruction>(user);
           if (!loop.contains(instruction))
             return false;
           return instruction->isTerminator()
                      ? loop.isLoopExiting(instruction->getParent())
                      : decidesExit(loop, instruction, depth - 1);
         });
}

Error refuseSpinLocks(Function &entry) {
  DominatorTree dominators(entry);
  LoopInfo loops(dominators);
  for (Instruction &instruction : instructions(entry)) {
    auto *update = dyn_cast<AtomicRMWInst>(&instruction);
    if (!llvm::isa<AtomicCmpXchgInst>(instruction) &&
        !(update && update->getOperation() == AtomicRMWInst::Xchg))
      continue;
    // A loop that tries again with another address or value is lock-free.
    const Loop *loop = loops.getLoopFor(instruction.getParent());
    if (loop && isInvariant(*loop, instruction.getOperand(0), maxSearchDepth) &&
        isInvariant(*loop, instruction.getOperand(1), maxSearchDepth) &&
        decidesExit(*loop, &instruction, maxSearchDepth))
      return createStringError(
          "the kernel spins on a lock, which can hang on AMD targets because "
          "the lanes of a wave do not run independently");
  }
  return Error::success();
}

} // namespace wis::jit::amdgpu
