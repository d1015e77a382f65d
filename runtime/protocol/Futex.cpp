#include "runtime/protocol/Futex.h"

#include <climits>
#include <ctime>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace wis {

void futexWait(std::atomic<uint32_t> &word, uint32_t expected,
               std::chrono::nanoseconds timeout) {
  auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  timespec limit{seconds.count(), (timeout - seconds).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, &limit, nullptr, 0);
}

void futexWakeAll(std::atomic<uint32_t> &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

} // namespace wis
