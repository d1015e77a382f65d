// The counts that `wis run --stats` asks for.

#ifndef WIS_RUNTIME_CLIENT_STATS_H
#define WIS_RUNTIME_CLIENT_STATS_H

#include "llvm/Support/Error.h"

#include <array>
#include <atomic>
#include <string>

namespace wis::client {

enum class Counter {
  Processes,
  WisLaunches,
  NativeLaunches,
  /// A part of WisLaunches.
  SpecialisedLaunches,
  Compiles,
  CacheHits,
  RoundTrips,
  BytesToDevice,
  BytesToHost,
  OtherBytes,
  Count,
};

class Stats {
public:
  /// Counts nothing if `file` is empty, so that threads share no cache line.
  explicit Stats(std::string file) : file(std::move(file)) {}

  void add(Counter counter, uint64_t amount = 1) {
    if (!file.empty())
      counts[static_cast<size_t>(counter)].fetch_add(amount,
                                                     std::memory_order_relaxed);
  }

  /// Adds the counts to those that other processes have left in the file.
  llvm::Error save() const;

private:
  std::string file;
  std::array<std::atomic<uint64_t>, static_cast<size_t>(Counter::Count)>
      counts = {};
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_STATS_H
