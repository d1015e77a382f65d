// The calls that nvcc's generated code makes, as crt/host_runtime.h declares
// them.

#include "runtime/client/cuda/Runtime.h"

namespace wis::client {

/// nvcc's code only passes an image's handle back.
static Library &libraryOf(void **image) {
  return *reinterpret_cast<Library *>(image);
}

WIS_ENTRY void **__cudaRegisterFatBinary(void *image) {
  return reinterpret_cast<void **>(&registerImage(image));
}

WIS_ENTRY void __cudaRegisterFatBinaryEnd(void **) {}

WIS_ENTRY void __cudaUnregisterFatBinary(void **image) {
  unregisterImage(libraryOf(image));
}

WIS_ENTRY void __cudaRegisterFunction(void **image, const char *hostFunction,
                                      char *, const char *name, int, uint3 *,
                                      uint3 *, dim3 *, dim3 *, int *) {
  registerKernel(libraryOf(image), hostFunction, name);
}

WIS_ENTRY void __cudaRegisterVar(void **image, char *hostVariable, char *,
                                 const char *name, int, size_t, int, int) {
  registerVariable(libraryOf(image), hostVariable, name);
}

WIS_ENTRY void __cudaRegisterManagedVar(void **image, void **pointer, char *,
                                        const char *name, int, size_t, int,
                                        int) {
  registerManaged(libraryOf(image), pointer, name);
}

/// Comes before the host first touches a managed variable.
WIS_ENTRY char __cudaInitModule(void **image) {
  Caller caller(api);
  Context *context = nullptr;
  Result result = caller.find(context);
  if (result == cudaSuccess)
    result = bindManaged(libraryOf(image), *context);
  return static_cast<char>(finish(caller, result) == cudaSuccess);
}

WIS_ENTRY unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block,
                                               size_t sharedBytes,
                                               cudaStream_t stream) {
  ThreadState::get().configurations.push_back(
      {grid, block, sharedBytes, stream});
  return cudaSuccess;
}

WIS_ENTRY cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block,
                                                 size_t *sharedBytes,
                                                 void *stream) {
  Caller caller(api);
  if (caller.thread.configurations.empty())
    return finish(caller, cudaErrorMissingConfiguration);
  ThreadState::Configuration top = caller.thread.configurations.pop_back_val();
  *grid = top.grid;
  *block = top.block;
  *sharedBytes = top.sharedBytes;
  *static_cast<cudaStream_t *>(stream) = top.stream;
  return cudaSuccess;
}

} // namespace wis::client
