// Gives the code for a kernel: from the cache, or else from a worker process.
// It links no code generator.

#ifndef WIS_JIT_CACHE_COMPILESERVICE_H
#define WIS_JIT_CACHE_COMPILESERVICE_H

#include "jit/Code.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <filesystem>
#include <memory>

namespace wis::jit {

class CompileService {
public:
  struct Config {
    /// The program that carries the code generators: wisc.
    std::filesystem::path compiler;
    std::filesystem::path cacheFolder;
    uint64_t cacheBytes = uint64_t{4} << 30;
    unsigned workers = 1;
    std::chrono::seconds timeLimit{600};
    uint64_t memoryLimit = uint64_t{8} << 30;
    /// How long a worker is kept with nothing to do.
    std::chrono::milliseconds idleLimit = std::chrono::minutes(5);
  };

  struct Result {
    /// The cache key in hexadecimal. Equal digests mean equal code.
    std::string digest;
    CompiledKernel code;
    bool cacheHit = false;
  };

  static llvm::Expected<std::unique_ptr<CompileService>> create(Config config);
  virtual ~CompileService() = default;

  /// Blocks until the one kernel in `blob` is compiled. Many threads may call
  /// it at once, and those that ask for the same code share one compile.
  virtual llvm::Expected<Result> get(llvm::StringRef blob,
                                     const CompileOptions &options) = 0;
};

} // namespace wis::jit

#endif // WIS_JIT_CACHE_COMPILESERVICE_H
