// Carries what one device's kernels print to the program's standard streams.

#ifndef WIS_RUNTIME_CLIENT_CONSOLE_H
#define WIS_RUNTIME_CLIENT_CONSOLE_H

#include "runtime/client/Result.h"

#include "wis/ABI/KernelABI.h"

#include <atomic>
#include <mutex>

namespace wis::client {

class Memory;

class Console {
public:
  /// Makes the buffer, if there is none. Comes before a kernel that prints.
  Result prepare(Memory &memory, uint32_t device);
  /// Prints the records that are complete.
  void drain();

  /// The size of the buffer. It cannot change once the buffer is made.
  uint64_t size() const { return bytes; }
  Result resize(uint64_t wanted);
  /// Gives the buffer back. No kernel is running.
  void close(Memory &memory);

private:
  std::mutex mutex;
  uint64_t bytes = 1 << 20;
  // Kernels can overwrite the shared copies of these.
  uint64_t buffer = 0;
  uint64_t read = 0;
  uint64_t dropped = 0;
  std::atomic<abi::Services *> services = nullptr;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CONSOLE_H
