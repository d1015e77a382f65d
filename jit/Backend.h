// Runs LLVM's back ends and linker, for every target.

#ifndef WIS_JIT_BACKEND_H
#define WIS_JIT_BACKEND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace wis::jit {

/// A machine that makes position-independent code and never contracts floats.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(llvm::StringRef triple, llvm::StringRef processor,
              llvm::StringRef features);

void optimise(llvm::Module &module, llvm::TargetMachine &machine);

/// An object file or assembly text. The back end changes `module`.
llvm::Expected<std::string> generateCode(llvm::Module &module,
                                         llvm::TargetMachine &machine,
                                         llvm::CodeGenFileType type);

/// Links one object file into a shared object, with lld in this process.
llvm::Expected<std::string>
linkSharedObject(llvm::StringRef object, llvm::ArrayRef<const char *> flags);

} // namespace wis::jit

#endif // WIS_JIT_BACKEND_H
