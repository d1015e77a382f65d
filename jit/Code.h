// What is asked of the compiler and what it gives back. This header is free of
// MLIR and of the code generators.

#ifndef WIS_JIT_CODE_H
#define WIS_JIT_CODE_H

#include "wis/ABI/Specialisation.h"

#include <cstdint>
#include <string>

namespace wis::jit {

struct CompileOptions {
  /// "sm_90", "gfx942", "cpu" and so on. "cpu" is the host's processor.
  std::string target;
  /// Whether memory accesses are checked against the tenant's memory.
  bool fence = true;
  /// Whether the code tells profilers and debuggers its source lines.
  bool lineInfo = false;
  /// Set for a variant that runs only such launches.
  std::optional<abi::Specialisation> specialisation;
};

/// The largest launch to which CompiledKernel::overlaps applies.
constexpr unsigned maxOverlappingBlocks = 4;

/// One kernel, ready for a device to load.
struct CompiledKernel {
  /// The symbol of the entry point in `image`.
  std::string entry;
  /// A cubin, an AMD code object, or a shared object for the host.
  std::string image;
  uint32_t paramBytes = 0;
  uint32_t staticSharedBytes = 0;
  /// Per thread.
  uint32_t localBytes = 0;
  uint32_t spillBytes = 0;
  uint32_t registers = 0;
  /// The kernel may be started before the one ahead of it in its stream has
  /// ended, because it waits for that one before it touches memory.
  bool overlaps = false;
};

} // namespace wis::jit

#endif // WIS_JIT_CODE_H
