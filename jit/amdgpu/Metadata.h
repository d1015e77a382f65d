// Reads what a code object says about its one kernel.

#ifndef WIS_JIT_AMDGPU_METADATA_H
#define WIS_JIT_AMDGPU_METADATA_H

#include "jit/Code.h"

#include "llvm/Support/Error.h"

namespace wis::jit::amdgpu {

/// Sets the registers, spills and local bytes of `code` from its image.
llvm::Error readResources(CompiledKernel &code);

} // namespace wis::jit::amdgpu

#endif // WIS_JIT_AMDGPU_METADATA_H
