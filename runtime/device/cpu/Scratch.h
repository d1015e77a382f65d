// Host memory that one worker uses for launch after launch.

#ifndef WIS_RUNTIME_DEVICE_CPU_SCRATCH_H
#define WIS_RUNTIME_DEVICE_CPU_SCRATCH_H

#include <cstddef>

namespace wis::device::cpu {

/// Page-aligned, and backed only where it is touched.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  /// At least `bytes` with any contents, or null if the host has no room. What
  /// earlier calls gave is no longer valid.
  std::byte *take(size_t bytes);
  /// The same with zeros, for memory that a kernel can read.
  std::byte *takeZeroed(size_t bytes);

private:
  void release();

  std::byte *start = nullptr;
  size_t size = 0;
};

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_SCRATCH_H
