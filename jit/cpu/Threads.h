// How a kernel's threads take turns on one core.

#ifndef WIS_JIT_CPU_THREADS_H
#define WIS_JIT_CPU_THREADS_H

#include "llvm/ADT/SetVector.h"

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace wis::jit::cpu {

using BlockSet = llvm::SetVector<llvm::BasicBlock *>;

/// Makes every loop that can reach a block of `watchers` let the other threads
/// run before it goes round again. Returns whether there was such a loop.
bool pauseInLoops(BlockSet watchers);

/// Makes the innermost loop around each of `blocks` give way at every turn.
/// Returns whether there was such a loop.
bool interleaveLoops(const BlockSet &blocks);

/// Adds the entry point, which runs `body` for one thread or for all in turn.
void addEntryPoint(llvm::Function &body, bool perThread);

} // namespace wis::jit::cpu

#endif // WIS_JIT_CPU_THREADS_H
