// Rewrites that change no meaning, but lead LLVM's back end and NVIDIA's
// assembler to better code around the fence.

#ifndef WIS_JIT_NVPTX_STEERING_H
#define WIS_JIT_NVPTX_STEERING_H

#include "llvm/IR/Function.h"

namespace wis::jit::nvptx {

/// Turns each branch to an exit into a predicated exit that LLVM cannot see
/// into, and so cannot merge with the detour that comes before it.
void predicateExits(llvm::Function &function);

/// Keeps the back end from turning `a < n && b < n` into `max(a, b) < n`, which
/// at 64 bits takes twice the instructions.
void hideWideComparisons(llvm::Function &function);

/// Tells the assembler how often each block runs, if some hardly ever do, so
/// that it spills registers there.
void markFrequencies(llvm::Function &function);

} // namespace wis::jit::nvptx

#endif // WIS_JIT_NVPTX_STEERING_H
