// Sleeping and waking on a word in memory that processes share.

#ifndef WIS_RUNTIME_PROTOCOL_FUTEX_H
#define WIS_RUNTIME_PROTOCOL_FUTEX_H

#include <atomic>
#include <chrono>
#include <cstdint>

namespace wis {

/// Returns when `word` is not `expected`, on a wake, or after `timeout`.
void futexWait(std::atomic<uint32_t> &word, uint32_t expected,
               std::chrono::nanoseconds timeout);
void futexWakeAll(std::atomic<uint32_t> &word);

/// How far a stream has run, as the ticket of a command. A GPU stores `done`
/// directly and wakes nobody, so sleepers also poll.
struct alignas(64) Progress {
  std::atomic<uint64_t> done;
  /// Not zero while somebody sleeps on it.
  std::atomic<uint32_t> sleeping;

  void publish(uint64_t ticket) {
    done.store(ticket);
    if (sleeping.load() != 0 && sleeping.exchange(0) != 0)
      futexWakeAll(sleeping);
  }
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_FUTEX_H
