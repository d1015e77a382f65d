// NVIDIA's assembler, which turns PTX into a cubin.

#ifndef WIS_JIT_NVPTX_ASSEMBLER_H
#define WIS_JIT_NVPTX_ASSEMBLER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace wis::jit::nvptx {

struct Cubin {
  std::string image;
  uint32_t registers = 0;
  /// The stack frames of all functions together, and the largest but for the
  /// entry point's.
  uint32_t frameBytes = 0;
  uint32_t largestFrameBytes = 0;
  uint32_t spillBytes = 0;
};

struct AssemblerOptions {
  llvm::StringRef entry;
  /// "sm_90" or the like.
  llvm::StringRef architecture;
  bool lineInfo = false;
  /// Zero leaves it to the assembler.
  uint32_t maxRegisters = 0;
};

llvm::Expected<Cubin> assemble(const std::string &ptx,
                               const AssemblerOptions &options);

} // namespace wis::jit::nvptx

#endif // WIS_JIT_NVPTX_ASSEMBLER_H
