// Bounds the stack of a thread, so that the device needs no guard pages.

#ifndef WIS_JIT_CPU_STACKSIZE_H
#define WIS_JIT_CPU_STACKSIZE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace wis::jit::cpu {

/// The most stack that one call of each function of `module` takes in all.
/// `object` is its code, made without a red zone and with stack sizes.
llvm::Expected<uint64_t> sumOfFrames(const llvm::Module &module,
                                     llvm::StringRef object);

} // namespace wis::jit::cpu

#endif // WIS_JIT_CPU_STACKSIZE_H
