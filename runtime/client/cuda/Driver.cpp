#include "runtime/client/cuda/Driver.h"

#include "llvm/Support/Path.h"

namespace wis::client {

Code codeOf(Result result) {
  switch (result) {
  case cudaErrorInvalidConfiguration:
  case cudaErrorInvalidPitchValue:
  case cudaErrorInvalidMemcpyDirection:
    return CUDA_ERROR_INVALID_VALUE;
  case cudaErrorInvalidSymbol:
    return CUDA_ERROR_NOT_FOUND;
  case cudaErrorInvalidDeviceFunction:
    return CUDA_ERROR_INVALID_HANDLE;
  default:
    return static_cast<Code>(result);
  }
}

Code finishFailed(const Caller &caller, Result result) {
  caller.explain();
  return codeOf(result);
}

Code notImplemented(const char *name) { return codeOf(unsupported(name)); }

Result findEntryPoint(const char *name, int version, uint64_t flags,
                      void *&function, CUdriverProcAddressQueryResult *status) {
  WIS_TRY(validIf(name && version <= cudaVersion &&
                  flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  function = nullptr;
  setIfWanted(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  const auto *entry =
      llvm::partition_point(entryPoints(), [&](const EntryPoint &other) {
        return std::strcmp(other.name, name) < 0;
      });
  for (; entry != entryPoints().end() && std::strcmp(entry->name, name) == 0;
       ++entry) {
    setIfWanted(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    if (entry->since > version)
      continue;
    function = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                   ? entry->perThread
                   : entry->legacy;
    setIfWanted(status, CU_GET_PROC_ADDRESS_SUCCESS);
    break;
  }
  return cudaSuccess;
}

Result refuseExportTable(const void *returnAddress, const void *&table) {
  table = nullptr;
  std::string file = fileHolding(returnAddress);
  llvm::StringRef name = llvm::sys::path::filename(file);
  // NVIDIA's compilers ask, and carry on without.
  if (name.starts_with("libnvrtc") || name.starts_with("libnvJitLink"))
    return cudaErrorNotSupported;

  {
    static auto *told = new std::set<std::string>;
    std::lock_guard lock(libraryMutex());
    if (!told->insert(file).second)
      return cudaErrorNotSupported;
  }
  constexpr std::array nvidias = {"libcudart",   "libcublas", "libcudnn",
                                  "libcufft",    "libcurand", "libcusolver",
                                  "libcusparse", "libcupti",  "libnccl",
                                  "libnpp",      "libnvjpeg"};
  if (llvm::any_of(nvidias, [&](const char *prefix) {
        return name.starts_with(prefix);
      }))
    return fail(cudaErrorNotSupported,
                file + " is a library of NVIDIA's that WIS does not replace, "
                       "and it works only with NVIDIA's driver");
  return fail(cudaErrorNotSupported,
              file + " has NVIDIA's CUDA runtime linked statically, which "
                     "works only with NVIDIA's driver. Rebuild it with "
                     "`nvcc -cudart shared` (in CMake, "
                     "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared).");
}

Result initialise(unsigned flags) {
  WIS_TRY(validIf(flags == 0));
  Client *client = nullptr;
  return Client::attach(client);
}

Result describeError(int code, const char *ErrorText::*part,
                     const char *&text) {
  std::optional<ErrorText> found = errorText(code);
  text = found ? *found.*part : nullptr;
  return validIf(text);
}

void pushContext(ThreadState &thread, Context &context) {
  if (thread.context)
    thread.pushed.push_back(thread.context);
  thread.context = &context;
}

Result popContext(ThreadState &thread, CUcontext *handle) {
  if (!thread.context)
    return cudaErrorDeviceUninitialized;
  setIfWanted(handle, thread.context->handle());
  thread.context =
      thread.pushed.empty() ? nullptr : thread.pushed.pop_back_val();
  return cudaSuccess;
}

Result setContext(const Caller &caller, CUcontext handle) {
  Context *context = nullptr;
  if (!handle) {
    popContext(caller.thread, nullptr);
    return cudaSuccess;
  }
  WIS_TRY(caller.find(context, handle));
  caller.thread.context = context;
  return cudaSuccess;
}

Result createContext(const Caller &caller, Device &device, unsigned flags,
                     CUcontext &handle) {
  Context *context = nullptr;
  WIS_TRY(device.createContext(flags, context));
  pushContext(caller.thread, *context);
  handle = context->handle();
  return cudaSuccess;
}

Result destroyContext(const Caller &caller, Context &context) {
  WIS_TRY(context.device.destroyContext(context));
  return caller.thread.context == &context ? popContext(caller.thread, nullptr)
                                           : cudaSuccess;
}

Result withContext(const Caller &caller, CUcontext handle,
                   llvm::function_ref<Result(Context &)> use) {
  Context *context = nullptr;
  WIS_TRY(handle ? caller.find(context, handle) : caller.find(context));
  return context->active() ? use(*context) : cudaErrorContextIsDestroyed;
}

Result addressRange(Client &client, CUdeviceptr address, CUdeviceptr *base,
                    size_t *size) {
  std::optional<Allocation> allocation = client.memory.find(address);
  if (!allocation)
    return cudaErrorSymbolNotFound;
  setIfWanted(base, allocation->range.base);
  setIfWanted(size, allocation->range.size);
  return cudaSuccess;
}

template <typename T>
static Result answer(void *place, T value) {
  WIS_TRY(validIf(place));
  std::memcpy(place, &value, sizeof(T));
  return cudaSuccess;
}

static Result answerAbout(Client &client, CUdeviceptr address,
                          const std::optional<PointerInfo> &found,
                          CUpointer_attribute attribute, void *value) {
  PointerInfo info = found.value_or(PointerInfo{});
  const Allocation &allocation = info.allocation;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return answer(value,
                  allocation.context ? allocation.context->handle() : nullptr);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return answer<int>(value, !found ? 0
                              : allocation.kind == MemoryKind::Pinned
                                  ? CU_MEMORYTYPE_HOST
                                  : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    client.shadows.exposeToKernels(address);
    return answer(value, info.deviceAddress);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return answer(value, info.hostAddress);
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return answer(value, allocation.serial);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return answer<int>(value, allocation.kind == MemoryKind::Managed);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return answer<int>(value, found ? allocation.device : CU_DEVICE_INVALID);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return answer(value, allocation.range.base);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return answer(value, allocation.range.size);
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return answer(value, allocation.pool ? allocation.pool->handle() : nullptr);
  case CU_POINTER_ATTRIBUTE_MAPPED:
    return answer(value, found.has_value());
  case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
  case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    return answer(value, false);
  default:
    return unsupported("that attribute of a pointer");
  }
}

Result getPointerAttribute(Client &client, CUdeviceptr address,
                           CUpointer_attribute attribute, void *value) {
  std::optional<PointerInfo> info = describePointer(client, address);
  WIS_TRY(validIf(info && (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER ||
                           info->hostAddress != 0)));
  return answerAbout(client, address, info, attribute, value);
}

Result getPointerAttributes(Client &client, CUdeviceptr address,
                            llvm::ArrayRef<CUpointer_attribute> attributes,
                            void **values) {
  std::optional<PointerInfo> info = describePointer(client, address);
  for (CUpointer_attribute attribute : attributes)
    WIS_TRY(answerAbout(client, address, info, attribute, *values++));
  return cudaSuccess;
}

template <typename Params>
static Result toCopy(const Params &params, CopyWork &work) {
  if (params.srcMemoryType == CU_MEMORYTYPE_ARRAY ||
      params.dstMemoryType == CU_MEMORYTYPE_ARRAY)
    return unsupported("a CUDA array");
  Region to = {params.dstMemoryType == CU_MEMORYTYPE_HOST
                   ? Address(params.dstHost)
                   : Address(params.dstDevice),
               params.dstPitch,
               0,
               {params.dstXInBytes, params.dstY}};
  Region from = {params.srcMemoryType == CU_MEMORYTYPE_HOST
                     ? Address(params.srcHost)
                     : Address(params.srcDevice),
                 params.srcPitch,
                 0,
                 {params.srcXInBytes, params.srcY}};
  Extent extent = {params.WidthInBytes, params.Height};
  if constexpr (requires { params.Depth; }) {
    to.height = params.dstHeight;
    to.start.z = params.dstZ;
    from.height = params.srcHeight;
    from.start.z = params.srcZ;
    extent.slices = params.Depth;
  }
  work = {{to.strided(), from.strided(), extent}};
  return cudaSuccess;
}

template <typename Params>
Result copyRegion(Stream &stream, const Params &params, Timing timing) {
  CopyWork work;
  WIS_TRY(toCopy(params, work));
  return copy(stream, work, timing);
}
template Result copyRegion(Stream &, const CUDA_MEMCPY2D &, Timing);
template Result copyRegion(Stream &, const CUDA_MEMCPY3D &, Timing);
template Result copyRegion(Stream &, const CUDA_MEMCPY3D_PEER &, Timing);

Result writeLogs(Result result, unsigned count, const CUjit_option *options,
                 void **values) {
  if (!options || !values)
    return result;
  auto valueOf = [&](CUjit_option option) -> void ** {
    const CUjit_option *found = std::find(options, options + count, option);
    return found == options + count ? nullptr : values + (found - options);
  };
  auto write = [&](CUjit_option bufferOption, CUjit_option sizeOption,
                   llvm::StringRef text) {
    void **buffer = valueOf(bufferOption);
    void **size = valueOf(sizeOption);
    if (buffer && size &&
        copyText(text, static_cast<char *>(*buffer),
                 static_cast<int>(addressOf(*size))) == cudaSuccess)
      *size = pointerTo(std::strlen(static_cast<char *>(*buffer)));
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        result == cudaSuccess ? "" : ThreadState::get().message);
  return result;
}

Result Link::add(CUjitInputType type, const ImageSource &source) {
  if (!image.empty() || type > CU_JIT_INPUT_FATBINARY)
    return unsupported("linking anything but one image");
  return readImage(source, image);
}

Result Link::complete(void *&result, size_t *size) {
  result = image.data();
  setIfWanted(size, image.size() + 1);
  return validIf(!image.empty());
}

Result getLibraryModule(Module &module, CUmodule &handle) {
  handle = module.handle();
  return module.load();
}

Result unloadModule(Module &module) {
  if (!module.library.ownedByContext)
    return cudaErrorNotPermitted;
  return unloadLibrary(module.library);
}

CheckedWork kernelNode(Context &context,
                       const CUDA_KERNEL_NODE_PARAMS &params) {
  const void *function =
      params.func ? static_cast<const void *>(params.func) : params.kern;
  return kernelNode(context, function,
                    {{params.gridDimX, params.gridDimY, params.gridDimZ},
                     {params.blockDimX, params.blockDimY, params.blockDimZ},
                     params.sharedMemBytes},
                    {params.kernelParams, params.extra});
}

CheckedWork copyNode(Client &client, const CUDA_MEMCPY3D &params) {
  CopyWork work;
  if (Result failure = toCopy(params, work))
    return {failure};
  return copyNode(client, work);
}

} // namespace wis::client
