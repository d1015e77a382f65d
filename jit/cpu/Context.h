// Builds the code that reads a thread's abi::cpu::Thread and calls the device.

#ifndef WIS_JIT_CPU_CONTEXT_H
#define WIS_JIT_CPU_CONTEXT_H

#include "wis/ABI/CpuABI.h"

#include "llvm/IR/IRBuilder.h"

namespace wis::jit::cpu {

using abi::cpu::Block;
using abi::cpu::Calls;
using abi::cpu::Thread;

/// Offsets are those of offsetof, and `axis` indexes an abi::Dim3.
class Context {
public:
  Context(llvm::IRBuilder<> &builder, llvm::Value *thread)
      : b(builder), thread(thread) {}

  /// The id and the index change while a block's threads run in turn.
  llvm::Value *threadWord(size_t offset, unsigned axis = 0) {
    return b.CreateLoad(b.getInt32Ty(), at(thread, offset, axis));
  }
  void setThreadWord(llvm::Value *value, size_t offset, unsigned axis = 0) {
    b.CreateStore(value, at(thread, offset, axis));
  }
  llvm::Value *threadPointer(size_t offset) {
    return loadFixed(b.getPtrTy(), at(thread, offset));
  }

  llvm::Value *blockWord(size_t offset, unsigned axis = 0) {
    return loadFixed(b.getInt32Ty(), at(block(), offset, axis));
  }
  llvm::Value *blockPointer(size_t offset) {
    return loadFixed(b.getPtrTy(), at(block(), offset));
  }

  /// Calls the member of Calls at `offset`, which gives 64 bits.
  llvm::Value *call(size_t offset, llvm::ArrayRef<llvm::Value *> words = {}) {
    llvm::SmallVector<llvm::Value *> arguments = {thread};
    llvm::append_range(arguments, words);
    llvm::SmallVector<llvm::Type *> types(arguments.size(), b.getInt32Ty());
    types[0] = b.getPtrTy();
    llvm::CallInst *call = b.CreateCall(
        llvm::FunctionType::get(b.getInt64Ty(), types, /*isVarArg=*/false),
        blockPointer(offsetof(Block, calls) + offset), arguments);
    call->setCallingConv(llvm::CallingConv::PreserveNone);
    call->setDoesNotThrow();
    return call;
  }

private:
  llvm::Value *block() { return threadPointer(offsetof(Thread, block)); }
  llvm::Value *at(llvm::Value *base, size_t offset, unsigned axis = 0) {
    return b.CreatePtrAdd(base, b.getInt64(offset + axis * sizeof(uint32_t)));
  }
  llvm::Value *loadFixed(llvm::Type *type, llvm::Value *address) {
    llvm::LoadInst *load = b.CreateLoad(type, address);
    llvm::MDNode *mark = llvm::MDNode::get(b.getContext(), {});
    load->setMetadata(llvm::LLVMContext::MD_invariant_load, mark);
    load->setMetadata(llvm::LLVMContext::MD_noundef, mark);
    return load;
  }

  llvm::IRBuilder<> &b;
  llvm::Value *thread;
};

} // namespace wis::jit::cpu

#endif // WIS_JIT_CPU_CONTEXT_H
