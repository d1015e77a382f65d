// The kernels that an executor has loaded. Code holds no tenant's state, so one
// load serves every tenant.

#ifndef WIS_RUNTIME_EXECUTOR_KERNELSTORE_H
#define WIS_RUNTIME_EXECUTOR_KERNELSTORE_H

#include "runtime/device/Device.h"

#include <map>
#include <mutex>
#include <shared_mutex>

namespace wis::executor {

struct Code {
  /// Equal digests mean equal code.
  std::string digest;
  jit::CompiledKernel kernel;
};

struct LoadedKernel {
  std::unique_ptr<device::Kernel> kernel;
  device::Device *device = nullptr;
  uint32_t paramBytes = 0;
};

/// Any thread may call it.
class KernelStore {
public:
  using Loaded = llvm::Expected<std::shared_ptr<const LoadedKernel>>;

  /// On a GPU, a load waits for every running kernel and meanwhile blocks every
  /// launch.
  Loaded load(device::Device &device, const Code &code);
  /// Null if the code is not loaded yet and some tenant is busy.
  Loaded loadIfQuiet(device::Device &device, const Code &code);
  /// A tenant holds this while it may have work in flight.
  using BusyLock = std::shared_lock<std::shared_mutex>;
  BusyLock busyLock() { return {quiet, std::defer_lock}; }

  /// Unloads the kernels that nobody uses, if there are many. An unload waits
  /// for every running kernel, so it is not done for each tenant that leaves.
  void trim();

private:
  struct Entry {
    std::mutex loading;
    std::atomic<bool> ready;
    LoadedKernel loaded;
  };

  std::shared_mutex quiet;
  std::mutex mutex;
  std::map<std::pair<device::Device *, std::string>, std::shared_ptr<Entry>>
      entries;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_KERNELSTORE_H
