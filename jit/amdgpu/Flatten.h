// Fits a kernel to waves, whose lanes cannot leave or wait by themselves.

#ifndef WIS_JIT_AMDGPU_FLATTEN_H
#define WIS_JIT_AMDGPU_FLATTEN_H

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace wis::jit::amdgpu {

/// The function that stands for the end of a thread until `flatten`.
llvm::FunctionCallee exitMarker(llvm::Module &module);

/// Inlines every call in `entry`, which must not reach recursion, so that a
/// thread can end by returning. The instruction for it would end the wave.
llvm::Error flatten(llvm::Function &entry);

/// Fails if `entry` spins on a lock. The lane that took it would wait at the
/// end of the loop for the others of its wave, which never get there.
llvm::Error refuseSpinLocks(llvm::Function &entry);

} // namespace wis::jit::amdgpu

#endif // WIS_JIT_AMDGPU_FLATTEN_H
