#include "jit/cpu/Threads.h"

#include "jit/cpu/Context.h"

#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace wis::jit::cpu {

using Edge = std::pair<BasicBlock *, BasicBlock *>;

/// The edges that close the innermost loop around each of `blocks`, or all of
/// the loops around it.
static SetVector<Edge> backEdgesAround(const BlockSet &blocks, bool all) {
  DenseMap<Function *, CycleInfo> cycles;
  SetVector<Cycle *> loops;
  SetVector<Edge> edges;
  for (BasicBlock *block : blocks) {
    auto [known, isNew] = cycles.try_emplace(block->getParent());
    if (isNew)
      known->second.compute(*block->getParent());
    for (Cycle *loop = known->second.getCycle(block);
         loop && loops.insert(loop);
         loop = all ? loop->getParentCycle() : nullptr)
      for (BasicBlock *from : predecessors(loop->getHeader()))
        if (loop->contains(from))
          edges.insert({from, loop->getHeader()});
  }
  return edges;
}

/// Returns whether there was an edge.
static bool callOnEdges(const SetVector<Edge> &edges, size_t call) {
  for (auto [from, to] : edges) {
    Function *function = to->getParent();
    IRBuilder<> b(BasicBlock::Create(to->getContext(), "pause", function, to));
    Context(b, function->getArg(0)).call(call);
    b.CreateBr(to);
    // The lowering has made sure that parallel edges carry no values.
    from->getTerminator()->replaceSuccessorWith(to, b.GetInsertBlock());
    to->replacePhiUsesWith(from, b.GetInsertBlock());
  }
  return !edges.empty();
}

bool pauseInLoops(BlockSet watchers) {
  SetVector<Function *> functions;
  for (size_t next = 0; next < watchers.size(); ++next)
    if (Function *function = watchers[next]->getParent();
        functions.insert(function))
      for (User *call : function->users())
        watchers.insert(cast<Instruction>(call)->getParent());

  return callOnEdges(backEdgesAround(watchers, /*all=*/true),
                     offsetof(Calls, pause));
}

bool interleaveLoops(const BlockSet &blocks) {
  return callOnEdges(backEdgesAround(blocks, /*all=*/false),
                     offsetof(Calls, giveWay));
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
  Value *last =
      b.CreateICmpEQ(index, context.blockWord(offsetof(Block, threads)));
  LoadInst *stop =
      b.CreateLoad(b.getInt32Ty(), context.blockPointer(offsetof(Block, stop)));
  stop->setAtomic(AtomicOrdering::Monotonic);
  b.CreateCondBr(b.CreateOr(last, b.CreateIsNotNull(stop)), done, more);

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
