#include "runtime/device/cuda/Driver.h"

#include <cstdlib>
#include <dlfcn.h>

namespace wis::device::cuda {

Driver driver;

template <typename Function>
static llvm::Error resolve(void *library, const char *symbol, Function &out) {
  out = reinterpret_cast<Function>(dlsym(library, symbol));
  if (out)
    return llvm::Error::success();
  return makeError(Status::NotSupported, "NVIDIA's driver has no " +
                                             llvm::Twine(symbol) +
                                             "; WIS needs driver 580 or later");
}

llvm::Error openDriver() {
  // Streams that share a hardware queue wait for each other, and the default of
  // eight is too few for one context with many tenants.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*replace=*/0);

  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError(Status::NoDevice,
                     llvm::Twine("NVIDIA's driver cannot be opened: ") +
                         dlerror());
  if (dlsym(library, "wisModuleLoad"))
    return makeError(Status::NotSupported,
                     "the server found WIS's libcuda.so.1 in place of "
                     "NVIDIA's; take its folder out of LD_LIBRARY_PATH and run "
                     "`wis stop`");

// The header's macros turn a name into that of its current version.
#define WIS_SYMBOL(name) #name
#define WIS_RESOLVE(name)                                                      \
  if (auto error = resolve(library, WIS_SYMBOL(name), driver.name))            \
    return error;
  WIS_CUDA_SYMBOLS(WIS_RESOLVE)
#undef WIS_RESOLVE
#undef WIS_SYMBOL
  return WIS_CU(cuInit, 0);
}

static Status statusOf(CUresult result) {
  switch (result) {
  case CUDA_ERROR_INVALID_VALUE:
    return Status::InvalidValue;
  case CUDA_ERROR_OUT_OF_MEMORY:
    return Status::OutOfMemory;
  case CUDA_ERROR_NO_DEVICE:
  case CUDA_ERROR_STUB_LIBRARY:
    return Status::NoDevice;
  case CUDA_ERROR_NOT_SUPPORTED:
    return Status::NotSupported;
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    return Status::LaunchOutOfResources;
  // After these, the driver's header says, the process must be replaced.
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_CONTAINED:
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    return Status::DeviceLost;
  default:
    return Status::Internal;
  }
}

llvm::Error errorFor(CUresult result, const char *call) {
  const char *name = nullptr;
  driver.cuGetErrorName(result, &name);
  return makeError(statusOf(result), llvm::Twine(call) + " gave " +
                                         (name ? name : "an unknown error") +
                                         " in NVIDIA's driver");
}

void enter(CUcontext context) {
  thread_local CUcontext current = nullptr;
  if (std::exchange(current, context) != context)
    driver.cuCtxSetCurrent(context);
}

} // namespace wis::device::cuda
