// A folder of checked entries with a bounded size. Any number of threads and
// processes may use one at once.

#ifndef WIS_JIT_CACHE_DISKCACHE_H
#define WIS_JIT_CACHE_DISKCACHE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <filesystem>
#include <optional>

namespace wis::jit {

/// The BLAKE3 digest of a sequence of strings, in hexadecimal.
std::string digestOf(llvm::ArrayRef<llvm::StringRef> parts);

class DiskCache {
public:
  struct Usage {
    uint64_t entries = 0;
    uint64_t bytes = 0;
  };

  /// The folder is made by the first `store`.
  explicit DiskCache(std::filesystem::path folder)
      : folder(std::move(folder)) {}

  /// `key` is from digestOf. Nothing if the entry is absent or damaged.
  std::optional<std::string> load(llvm::StringRef key) const;

  /// Drops the least recently used entries to stay within `limit` bytes.
  llvm::Error store(llvm::StringRef key, llvm::StringRef value,
                    uint64_t limit) const;

  Usage usage() const;
  llvm::Error clear() const;

private:
  std::filesystem::path folder;
};

} // namespace wis::jit

#endif // WIS_JIT_CACHE_DISKCACHE_H
