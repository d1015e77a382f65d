// Switching between stacks, in a few instructions.

#ifndef WIS_RUNTIME_DEVICE_CPU_FIBER_H
#define WIS_RUNTIME_DEVICE_CPU_FIBER_H

#include <cstdint>

namespace wis::device::cpu {

/// Where suspended code goes on. switchFiber knows this layout.
struct Fiber {
  uint64_t stack = 0;
  uint64_t frame = 0;
  uint64_t code = 0;
  /// What its switchFiber returns, or the argument of the function it starts.
  uint64_t value = 0;

  /// Makes it start `function`, which must not return, below `stackTop`.
  template <typename T>
  void prepare(void(__attribute__((preserve_none)) * function)(T *),
               T *argument, uint64_t stackTop) {
    // As after a call, which would have pushed a return address.
    stack = stackTop - sizeof(uint64_t);
    code = reinterpret_cast<uint64_t>(function);
    value = reinterpret_cast<uint64_t>(argument);
  }
};

/// Suspends the caller in `from` and resumes `to`, which may be the same.
[[clang::preserve_none]] uint64_t switchFiber(Fiber *from, Fiber *to);

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_FIBER_H
