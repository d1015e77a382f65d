// Compiles one kernel of a blob for one target. This header is free of MLIR.

#ifndef WIS_JIT_COMPILER_H
#define WIS_JIT_COMPILER_H

#include "jit/Code.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace wis::jit {

/// The texts that a compile passes through.
enum class Stage {
  /// Optimised LLVM IR.
  Llvm,
  /// What NVIDIA's assembler is given. An error for other vendors' targets.
  Ptx,
  /// The back end's assembly language, which for NVIDIA is PTX too.
  Asm,
};

/// Every value that CompileOptions::target may have.
std::vector<std::string> targetNames();

/// `blob` is untrusted and holds exactly one kernel, as KernelBlob::bytes does.
/// Several threads may compile at once.
llvm::Expected<CompiledKernel> compile(llvm::StringRef blob,
                                       const CompileOptions &options);

/// As `compile`, but stops at `stage`.
llvm::Expected<std::string>
compileToText(llvm::StringRef blob, const CompileOptions &options, Stage stage);

} // namespace wis::jit

#endif // WIS_JIT_COMPILER_H
