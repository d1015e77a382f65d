// A compiled kernel, loaded into this process.

#ifndef WIS_RUNTIME_DEVICE_CPU_HOSTKERNEL_H
#define WIS_RUNTIME_DEVICE_CPU_HOSTKERNEL_H

#include "runtime/device/Device.h"
#include "wis/ABI/CpuABI.h"

namespace wis::device::cpu {

class HostKernel : public Kernel {
public:
  static Created<Kernel> load(const jit::CompiledKernel &code);

  abi::cpu::Entry entry = nullptr;
  /// Whether `entry` runs one thread, rather than a whole block.
  bool perThread = false;
  uint32_t stackBytes = 0;

private:
  struct Unload {
    void operator()(void *library) const;
  };
  std::unique_ptr<void, Unload> library;
};

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_HOSTKERNEL_H
