// Reads fatbins, in which nvcc stores a module once for each architecture.

#ifndef WIS_FRONTEND_CONTAINER_FATBIN_H
#define WIS_FRONTEND_CONTAINER_FATBIN_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace wis::frontend {

struct FatbinEntry {
  enum class Kind { Ptx, Cubin, Other };
  enum class Compression { None, Lz4, Zstd };

  Kind kind;
  Compression compression;
  /// 90 for sm_90.
  unsigned architecture;
  /// Whether it uses what later architectures lack, as sm_90a does.
  bool specific;
  llvm::StringRef payload;
  uint64_t decompressedSize;

  llvm::Expected<std::string> contents() const;
};

bool isFatbin(llvm::StringRef bytes);

/// The bytes that the header at `start` declares.
llvm::StringRef fatbinAt(const char *start);

/// Splits fatbins that lie one after another, with zeros between them.
llvm::Expected<std::vector<llvm::StringRef>>
splitFatbins(llvm::StringRef bytes);

/// `fatbin` is one result of splitFatbins.
llvm::Expected<std::vector<FatbinEntry>> readFatbin(llvm::StringRef fatbin);

} // namespace wis::frontend

#endif // WIS_FRONTEND_CONTAINER_FATBIN_H
