#include "jit/nvptx/Steering.h"

#include "jit/nvptx/Instruction.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace wis::jit::nvptx {

void predicateExits(Function &function) {
  for (BasicBlock &block : function) {
    auto *fork = dyn_cast<BranchInst>(block.getTerminator());
    if (!fork || fork->isUnconditional())
      continue;
    auto *first = dyn_cast<IntrinsicInst>(&fork->getSuccessor(1)->front());
    if (!first || first->getIntrinsicID() != Intrinsic::nvvm_exit)
      continue;
    IRBuilder<> b(fork);
    emit(b, {"@!$0 exit", "", Effect::Memory}, {}, fork->getCondition());
    fork->setCondition(b.getTrue());
  }
}

void hideWideComparisons(Function &function) {
  for (llvm::Instruction &step : make_early_inc_range(instructions(function))) {
    auto *test = dyn_cast<ICmpInst>(&step);
    if (!test || !test->isUnsigned() ||
        !test->getOperand(0)->getType()->isIntegerTy(64) ||
        llvm::isa<Constant>(test->getOperand(1)))
      continue;
    StringRef relation = CmpInst::getPredicateName(test->getPredicate());
    IRBuilder<> b(test);
    test->replaceAllUsesWith(
        emit(b, {("setp." + relation.drop_front() + ".u64").str()},
             b.getInt1Ty(), Values(test->operands()))[0]);
    test->eraseFromParent();
  }
}

void markFrequencies(Function &function) {
  constexpr double atEntry = 1000;
  constexpr double most = 1e9;
  if (none_of(function, [](BasicBlock &block) {
        return hasBranchWeightMD(*block.getTerminator());
      }))
    return;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  BranchProbabilityInfo odds(function, loops);
  BlockFrequencyInfo frequencies(function, odds, loops);
  double unit = atEntry / frequencies.getEntryFreq().getFrequency();
  for (BasicBlock &block : function) {
    double frequency = unit * frequencies.getBlockFreq(&block).getFrequency();
    std::string count = utostr(std::clamp(frequency, 1.0, most));
    IRBuilder<> b(&block, block.getFirstNonPHIOrDbgOrAlloca());
    emit(b, {".pragma", "\"frequency " + count + "\"", Effect::Lanes}, {}, {});
  }
}

} // namespace wis::jit::nvptx
