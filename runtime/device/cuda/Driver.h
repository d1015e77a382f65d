// NVIDIA's driver, opened at run time so that one build serves every host.

#ifndef WIS_RUNTIME_DEVICE_CUDA_DRIVER_H
#define WIS_RUNTIME_DEVICE_CUDA_DRIVER_H

#include "runtime/protocol/Status.h"

#include <cuda.h>

#include <memory>

#define WIS_CUDA_SYMBOLS(X)                                                    \
  X(cuCtxGetLimit)                                                             \
  X(cuCtxSetCurrent)                                                           \
  X(cuCtxSetLimit)                                                             \
  X(cuDeviceCanAccessPeer)                                                     \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetCount)                                                          \
  X(cuDeviceGetName)                                                           \
  X(cuDeviceGetUuid)                                                           \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDeviceTotalMem)                                                          \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventRecord)                                                             \
  X(cuEventSynchronize)                                                        \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuGetErrorName)                                                            \
  X(cuGraphAddDependencies)                                                    \
  X(cuGraphAddKernelNode)                                                      \
  X(cuGraphCreate)                                                             \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecDestroy)                                                        \
  X(cuGraphExecKernelNodeSetParams)                                            \
  X(cuGraphInstantiate)                                                        \
  X(cuGraphLaunch)                                                             \
  X(cuInit)                                                                    \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAddressFree)                                                          \
  X(cuMemAddressReserve)                                                       \
  X(cuMemCreate)                                                               \
  X(cuMemExportToShareableHandle)                                              \
  X(cuMemGetInfo)                                                              \
  X(cuMemHostRegister)                                                         \
  X(cuMemHostUnregister)                                                       \
  X(cuMemImportFromShareableHandle)                                            \
  X(cuMemMap)                                                                  \
  X(cuMemRelease)                                                              \
  X(cuMemSetAccess)                                                            \
  X(cuMemUnmap)                                                                \
  X(cuMemcpy2DAsync)                                                           \
  X(cuMemcpy3DAsync)                                                           \
  X(cuMemcpyAsync)                                                             \
  X(cuMemcpyHtoDAsync)                                                         \
  X(cuMemsetD16Async)                                                          \
  X(cuMemsetD2D16Async)                                                        \
  X(cuMemsetD2D32Async)                                                        \
  X(cuMemsetD2D8Async)                                                         \
  X(cuMemsetD32Async)                                                          \
  X(cuMemsetD8Async)                                                           \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadData)                                                          \
  X(cuModuleUnload)                                                            \
  X(cuStreamCreateWithPriority)                                                \
  X(cuStreamDestroy)                                                           \
  X(cuStreamQuery)                                                             \
  X(cuStreamSynchronize)                                                       \
  X(cuStreamWaitEvent)                                                         \
  X(cuStreamWriteValue64)

/// Calls the driver, and gives an llvm::Error that names the call.
#define WIS_CU(name, ...)                                                      \
  ::wis::device::cuda::check(::wis::device::cuda::driver.name(__VA_ARGS__),    \
                             #name)

/// Calls the driver, and returns from the caller if that fails.
#define WIS_CU_TRY(name, ...)                                                  \
  do {                                                                         \
    if (auto error = ::wis::device::cuda::check(                               \
            ::wis::device::cuda::driver.name(__VA_ARGS__), #name))             \
      return error;                                                            \
  } while (false)

namespace wis::device::cuda {

struct Driver {
#define WIS_DECLARE(name) decltype(&::name) name = nullptr;
  WIS_CUDA_SYMBOLS(WIS_DECLARE)
#undef WIS_DECLARE
};

/// Filled in by `openDriver`.
extern Driver driver;

/// Its status is NoDevice if the host has no driver or no GPU.
llvm::Error openDriver();

llvm::Error errorFor(CUresult result, const char *call);
inline llvm::Error check(CUresult result, const char *call) {
  return result == CUDA_SUCCESS ? llvm::Error::success()
                                : errorFor(result, call);
}

/// Makes `context` the calling thread's, unless it is already.
void enter(CUcontext context);

template <auto Destroy>
struct Destroyer {
  CUcontext context = nullptr;

  template <typename Handle>
  void operator()(Handle handle) const {
    enter(context);
    (driver.*Destroy)(handle);
  }
};

/// The owner of a handle that is a pointer.
template <typename Handle, auto Destroy>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

} // namespace wis::device::cuda

#endif // WIS_RUNTIME_DEVICE_CUDA_DRIVER_H
