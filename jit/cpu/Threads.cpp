#include "jit/cpu/Threads.h"

#include "jit/cpu/Context.h"

#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace wis::jit::cpu {

static void pauseOnEdge(BasicBlock *from, BasicBlock *to) {
  Function *function = from->getParent();
  IRBuilder<> b(BasicBlock::Create(to->getContext(), "pause", function, to));
  Context(b, function->getArg(0)).call(offsetof(Calls, pause));
  b.CreateBr(to);
  from->getTerminator()->replaceSuccessorWith(to, b.GetInsertBlock());
  // The lowering gives each edge that carries values a block of its own.
  to->replacePhiUsesWith(from, b.GetInsertBlock());
}

bool pauseInLoops(BlockSet watchers) {
  SetVector<Function *> functions;
  for (size_t next = 0; next < watchers.size(); ++next)
    if (Function *function = watchers[next]->getParent();
        functions.insert(function))
      for (User *call : function->users())
        watchers.insert(cast<Instruction>(call)->getParent());

  SetVector<std::pair<BasicBlock *, BasicBlock *>> backEdges;
  for (Function *function : functions) {
    CycleInfo cycles;
    cycles.compute(*function);
    SetVector<Cycle *> waiting;
    for (BasicBlock &block : *function)
      if (watchers.contains(&block))
        for (Cycle *cycle = cycles.getCycle(&block);
             cycle && waiting.insert(cycle);)
          cycle = cycle->getParentCycle();
    for (Cycle *cycle : waiting)
      for (BasicBlock *from : predecessors(cycle->getHeader()))
        if (cycle->contains(from))
          backEdges.insert({from, cycle->getHeader()});
  }
  for (auto [from, to] : backEdges)
    pauseOnEdge(from, to);
  return !backEdges.empty();
}

/// Moves on to the next thread at `loop`, or falls through after the last.
static void advance(IRBuilder<> &b, Context &context, BasicBlock *loop) {
  auto addBlock = [&] {
    return BasicBlock::Create(b.getContext(), "", loop->getParent());
  };
  BasicBlock *more = addBlock();
  BasicBlock *done = addBlock();
  Value *index =
      b.CreateAdd(context.threadWord(offsetof(Thread, index)), b.getInt32(1));
  b.CreateCondBr(
      b.CreateICmpEQ(index, context.blockWord(offsetof(Block, threads))), done,
      more);

  b.SetInsertPoint(more);
  context.setThreadWord(index, offsetof(Thread, index));
  for (unsigned axis = 0; axis < 3; ++axis) {
    Value *id = b.CreateAdd(context.threadWord(offsetof(Thread, id), axis),
                            b.getInt32(1));
    context.setThreadWord(id, offsetof(Thread, id), axis);
    if (axis == 2)
      break;
    BasicBlock *carry = addBlock();
    b.CreateCondBr(
        b.CreateICmpNE(id, context.blockWord(offsetof(Block, size), axis)),
        loop, carry);
    b.SetInsertPoint(carry);
    context.setThreadWord(b.getInt32(0), offsetof(Thread, id), axis);
  }
  b.CreateBr(loop);
  b.SetInsertPoint(done);
}

void addEntryPoint(Function &body, bool perThread) {
  Function *entry =
      Function::Create(body.getFunctionType(), Function::ExternalLinkage,
                       perThread ? abi::cpu::threadEntry : abi::cpu::blockEntry,
                       body.getParent());
  entry->setCallingConv(CallingConv::PreserveNone);
  entry->setDoesNotThrow();
  entry->setDoesNotReturn();
  entry->addFnAttr("no-builtins");

  IRBuilder<> b(BasicBlock::Create(body.getContext(), "", entry));
  BasicBlock *loop = BasicBlock::Create(body.getContext(), "thread", entry);
  b.CreateBr(loop);
  b.SetInsertPoint(loop);
  b.CreateCall(&body, entry->getArg(0));
  Context context(b, entry->getArg(0));
  if (!perThread)
    advance(b, context, loop);
  context.call(offsetof(Calls, exit));
  b.CreateUnreachable();
}

} // namespace wis::jit::cpu
