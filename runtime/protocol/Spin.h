// Waiting a short while for another process without going to sleep.

#ifndef WIS_RUNTIME_PROTOCOL_SPIN_H
#define WIS_RUNTIME_PROTOCOL_SPIN_H

#include <chrono>
#include <thread>

namespace wis {

using Clock = std::chrono::steady_clock;

/// On the CPU device a waiter that spins takes a core from the kernel that it
/// waits for, so it gives up sooner.
constexpr Clock::duration cpuDeviceSpin = std::chrono::microseconds(20);

/// Polls `ready` for at most `limit`. After a launch's round trip it lets other
/// threads have the core between polls, so that few cores serve many tenants.
template <typename Ready>
bool spinUntil(Clock::duration limit, Ready ready) {
  if (ready())
    return true;
  for (auto start = Clock::now();;) {
    auto waited = Clock::now() - start;
    if (ready())
      return true;
    if (waited > limit)
      return false;
    if (waited > std::chrono::microseconds(12))
      std::this_thread::yield();
  }
}

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SPIN_H
