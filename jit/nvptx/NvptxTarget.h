// The target for NVIDIA's GPUs: LLVM's NVPTX back end, then NVIDIA's assembler.

#ifndef WIS_JIT_NVPTX_NVPTXTARGET_H
#define WIS_JIT_NVPTX_NVPTXTARGET_H

#include "jit/Target.h"

namespace wis::jit::nvptx {

constexpr std::array architectures = {"sm_75",  "sm_80",  "sm_86",  "sm_87",
                                      "sm_89",  "sm_90",  "sm_90a", "sm_100",
                                      "sm_103", "sm_120", "sm_121"};

llvm::Expected<std::unique_ptr<Target>>
createTarget(llvm::StringRef architecture);

} // namespace wis::jit::nvptx

#endif // WIS_JIT_NVPTX_NVPTXTARGET_H
