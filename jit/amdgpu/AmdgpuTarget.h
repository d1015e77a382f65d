// The target for AMD's GPUs: LLVM's AMDGPU back end, then lld.

#ifndef WIS_JIT_AMDGPU_AMDGPUTARGET_H
#define WIS_JIT_AMDGPU_AMDGPUTARGET_H

#include "jit/Target.h"

namespace wis::jit::amdgpu {

constexpr std::array architectures = {"gfx90a", "gfx942", "gfx1100", "gfx1201"};

llvm::Expected<std::unique_ptr<Target>>
createTarget(llvm::StringRef architecture);

} // namespace wis::jit::amdgpu

#endif // WIS_JIT_AMDGPU_AMDGPUTARGET_H
