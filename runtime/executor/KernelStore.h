// The kernels that an executor has loaded. Code holds no tenant's state, so one
// load serves every tenant.

#ifndef WIS_RUNTIME_EXECUTOR_KERNELSTORE_H
#define WIS_RUNTIME_EXECUTOR_KERNELSTORE_H

#include "runtime/device/Device.h"

#include <map>
#include <mutex>

namespace wis::executor {

struct LoadedKernel {
  std::unique_ptr<device::Kernel> kernel;
  const device::Device *device = nullptr;
  uint32_t paramBytes = 0;
};

/// Any thread may call it.
class KernelStore {
public:
  llvm::Expected<std::shared_ptr<const LoadedKernel>>
  load(device::Device &device, const std::string &digest,
       const jit::CompiledKernel &code);

  /// Unloads the kernels that nobody uses, if there are many. An unload waits
  /// for every running kernel, so it is not done for each tenant that leaves.
  void trim();

private:
  struct Entry {
    std::mutex loading;
    LoadedKernel loaded;
  };

  std::mutex mutex;
  std::map<std::pair<device::Device *, std::string>, std::shared_ptr<Entry>>
      entries;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_KERNELSTORE_H
