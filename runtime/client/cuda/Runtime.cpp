#include "runtime/client/cuda/Runtime.h"

#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace wis::client {

Code finishFailed(const Caller &caller, Result result) {
  caller.explain();
  if (result != cudaErrorNotReady)
    caller.thread.lastError = result;
  return result;
}

Code notImplemented(const char *name) {
  return finish(Caller(api), unsupported(name));
}

Result getDevice(const Caller &caller, int &ordinal) {
  Device *device = nullptr;
  WIS_TRY(caller.currentDevice(device));
  ordinal = device->index;
  return cudaSuccess;
}

Result initDevice(Device &device, unsigned deviceFlags, unsigned flags) {
  WIS_TRY(validIf(flags <= cudaInitDeviceFlagsAreValid));
  if (flags != 0)
    WIS_TRY(device.primary.setFlags(deviceFlags));
  device.heldByRuntime = true;
  return device.primary.activate();
}

Result chooseDevice(Client &client, const cudaDeviceProp &wanted,
                    int &ordinal) {
  auto score = [&](const Device &device) {
    const cudaDeviceProp &own = device.properties;
    return (std::tie(own.major, own.minor) >=
            std::tie(wanted.major, wanted.minor)) +
           (own.totalGlobalMem >= wanted.totalGlobalMem) +
           (own.multiProcessorCount >= wanted.multiProcessorCount) +
           (std::strncmp(own.name, wanted.name, sizeof(own.name)) == 0);
  };
  ordinal = std::ranges::max_element(client.devices, {}, score)->index;
  return cudaSuccess;
}

Result resetDevice(const Caller &caller) {
  // Programs call it on their way out, whether or not they used a device.
  if (!Client::current())
    return cudaSuccess;
  Device *device = nullptr;
  WIS_TRY(caller.currentDevice(device));
  device->primary.reset();
  return cudaSuccess;
}

Result setDeviceFlags(const Caller &caller, unsigned flags) {
  Device *device = nullptr;
  WIS_TRY(caller.currentDevice(device));
  return device->primary.setFlags(flags);
}

Result getDeviceFlags(const Caller &caller, unsigned &flags) {
  Device *device = nullptr;
  WIS_TRY(caller.currentDevice(device));
  flags = (caller.thread.context ? caller.thread.context : &device->primary)
              ->flags |
          cudaDeviceMapHost;
  return cudaSuccess;
}

Result allocate3D(Context &context, cudaExtent extent,
                  cudaPitchedPtr &pointer) {
  pointer = {nullptr, 0, extent.width, extent.height};
  return allocatePitched(context, {extent.width, extent.height, extent.depth},
                         pointer.ptr, pointer.pitch);
}

void getPointerAttributes(Client &client, const void *pointer,
                          cudaPointerAttributes &attributes) {
  constexpr std::array typeOfKind = {cudaMemoryTypeDevice, cudaMemoryTypeHost,
                                     cudaMemoryTypeManaged};
  client.shadows.exposeToKernels(addressOf(pointer));
  if (std::optional<PointerInfo> info = describePointer(client, pointer))
    attributes = {typeOfKind[static_cast<size_t>(info->allocation.kind)],
                  static_cast<int>(info->allocation.device),
                  pointerTo(info->deviceAddress), pointerTo(info->hostAddress)};
  else
    attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr,
                  const_cast<void *>(pointer)};
}

Result copy2D(Stream &stream, Strided to, Strided from, Extent extent,
              cudaMemcpyKind kind, Timing timing) {
  if (extent.rows != 0 &&
      extent.rowBytes > std::min(to.rowPitch, from.rowPitch))
    return cudaErrorInvalidPitchValue;
  return copy(stream, {{to, from, extent}, kind}, timing);
}

static Strided stridedOf(cudaPitchedPtr pointer, cudaPos start) {
  return Region{pointer.ptr, pointer.pitch, pointer.ysize, start}.strided();
}

template <typename Params>
static Result toCopy(const Params &params, cudaMemcpyKind kind,
                     CopyWork &work) {
  if (params.srcArray || params.dstArray)
    return unsupported("a CUDA array");
  work = {{stridedOf(params.dstPtr, params.dstPos),
           stridedOf(params.srcPtr, params.srcPos),
           {params.extent.width, params.extent.height, params.extent.depth}},
          kind};
  return cudaSuccess;
}

Result copy3D(Stream &stream, const cudaMemcpy3DParms &params, Timing timing) {
  CopyWork work;
  WIS_TRY(toCopy(params, params.kind, work));
  return copy(stream, work, timing);
}

Result copy3D(Stream &stream, const cudaMemcpy3DPeerParms &params,
              Timing timing) {
  CopyWork work;
  WIS_TRY(toCopy(params, cudaMemcpyDeviceToDevice, work));
  return copy(stream, work, timing);
}

Fill fill3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return {stridedOf(to, {}),
          {extent.width, extent.height, extent.depth},
          static_cast<uint8_t>(value)};
}

CheckedWork symbolNode(Context &context, Direction direction,
                       const SymbolCopy &request) {
  bool toSymbol = direction == Direction::ToSymbol;
  if (request.kind == cudaMemcpyHostToHost ||
      request.kind ==
          (toSymbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
    return {cudaErrorInvalidMemcpyDirection};
  Range variable;
  if (Result failure = findSymbol(context, request.symbol, variable))
    return {failure};
  if (request.offset > variable.size ||
      request.bytes > variable.size - request.offset)
    return {cudaErrorInvalidValue};
  Address to = variable.base + request.offset;
  Address from = request.other;
  if (!toSymbol)
    std::swap(to, from);
  return copyNode(context.device.client,
                  linearCopy(to, from, request.bytes, request.kind));
}

Result copySymbol(Stream &stream, Direction direction,
                  const SymbolCopy &request, Timing timing) {
  CheckedWork checked = symbolNode(*stream.context, direction, request);
  WIS_TRY(checked.result);
  return copy(stream, std::get<CopyWork>(checked.work), timing);
}

Result describeSymbol(Context &context, const void *symbol, void **address,
                      size_t *size) {
  Range variable;
  WIS_TRY(findSymbol(context, symbol, variable));
  setIfWanted(address, pointerTo(variable.base));
  setIfWanted(size, variable.size);
  return cudaSuccess;
}

Result kernelOf(const void *function, cudaKernel_t &kernel) {
  Kernel *found = Kernel::from(function);
  if (!found)
    found = registeredKernel(function);
  if (!found)
    return cudaErrorInvalidDeviceFunction;
  kernel = found->handle();
  return cudaSuccess;
}

void getFunctionAttributes(const Function &function,
                           cudaFuncAttributes &attributes) {
  auto get = [&](CUfunction_attribute attribute) {
    int value = 0;
    function.getAttribute(attribute, value);
    return value;
  };
  attributes = {};
  attributes.sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  attributes.constSizeBytes = get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  attributes.localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  attributes.maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  attributes.numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
  attributes.ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
  attributes.binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  attributes.maxDynamicSharedSizeBytes =
      get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  attributes.preferredShmemCarveout =
      get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
}

CheckedWork kernelNode(Context &context, const cudaKernelNodeParams &params) {
  return kernelNode(
      context, params.func,
      shapeOf(params.gridDim, params.blockDim, params.sharedMemBytes),
      {params.kernelParams, params.extra});
}

CheckedWork copyNode(Client &client, const cudaMemcpy3DParms &params) {
  CopyWork work;
  if (Result failure = toCopy(params, params.kind, work))
    return {failure};
  return copyNode(client, work);
}

Result getKernelNode(GraphNode &node, cudaKernelNodeParams &params) {
  auto *work = std::get_if<KernelWork>(&node.work);
  WIS_TRY(validIf(work));
  auto [grid, block, sharedBytes, cooperative] = work->shape;
  const void *hostFunction = work->function->kernel.hostFunction;
  params = {const_cast<void *>(hostFunction ? hostFunction : work->handle),
            {grid[0], grid[1], grid[2]},
            {block[0], block[1], block[2]},
            static_cast<unsigned>(sharedBytes),
            work->eachArgument()};
  return cudaSuccess;
}

Result instantiateWith(Context &context, const Graph &graph,
                       cudaGraphInstantiateParams &params,
                       cudaGraphExec_t &exec) {
  Result result = GraphExec::instantiate(context, graph, params.flags, exec);
  params.errNode_out = nullptr;
  params.result_out = result == cudaSuccess ? cudaGraphInstantiateSuccess
                                            : cudaGraphInstantiateError;
  return result;
}

Result driverEntryPoint(const Caller &caller, const char *name, int version,
                        uint64_t flags, void *&function,
                        cudaDriverEntryPointQueryResult *status) {
  std::string own = fileHolding(reinterpret_cast<void *>(&driverEntryPoint));
  void *driver = dlopen(
      (llvm::sys::path::parent_path(own).str() + "/libcuda.so.1").c_str(),
      RTLD_NOW);
  if (!driver)
    return fail(cudaErrorSharedObjectInitFailed, dlerror());
  auto *lookUp = reinterpret_cast<decltype(&cuGetProcAddress_v2)>(
      dlsym(driver, "cuGetProcAddress_v2"));
  if (flags == cudaEnableDefault && caller.perThread)
    flags = cudaEnablePerThreadDefaultStream;
  return static_cast<Result>(
      lookUp(name, &function, version, flags,
             alike<CUdriverProcAddressQueryResult>(status)));
}

// The calls that return something other than an error of their own.

WIS_ENTRY cudaError_t cudaPeekAtLastError() {
  return ThreadState::get().lastError;
}

WIS_ENTRY cudaError_t cudaGetLastError() {
  return std::exchange(ThreadState::get().lastError, cudaSuccess);
}

constexpr ErrorText unknownError = {0, "unrecognized error code",
                                    "unrecognized error code"};

WIS_ENTRY const char *cudaGetErrorName(cudaError_t error) {
  return errorText(error).value_or(unknownError).name;
}

WIS_ENTRY const char *cudaGetErrorString(cudaError_t error) {
  return errorText(error).value_or(unknownError).description;
}

WIS_ENTRY cudaChannelFormatDesc
cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

} // namespace wis::client
