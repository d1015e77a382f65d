// The inside of a compile worker process.

#ifndef WIS_JIT_CACHE_WORKER_H
#define WIS_JIT_CACHE_WORKER_H

#include "jit/Code.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace wis::jit {

/// The one argument that a worker is started with.
constexpr llvm::StringLiteral workerFlag = "--compile-worker";
/// The descriptor that it is started from.
constexpr int workerProgramFile = 3;

struct WorkerHooks {
  /// Names all that decides a target's code, apart from the blob and options.
  llvm::Expected<std::string> (*toolchain)(llvm::StringRef target);
  llvm::Expected<CompiledKernel> (*compile)(llvm::StringRef blob,
                                            const CompileOptions &options);
};

/// Answers requests on the socket that is standard input. Ends the process as
/// soon as the server closes it, even in the middle of a compile.
[[noreturn]] void serveCompiles(const WorkerHooks &hooks);

} // namespace wis::jit

#endif // WIS_JIT_CACHE_WORKER_H
