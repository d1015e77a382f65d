#include "runtime/client/Launch.h"

#include "runtime/client/Client.h"

#include <alloca.h>

namespace wis::client {

static Result checkShape(const Function &function, const LaunchShape &shape) {
  const Attributes &limits = function.module.context.device.attributes;
  for (size_t axis = 0; axis != 3; ++axis) {
    // Zero wraps around to the largest number.
    if (shape.grid[axis] - 1 >=
            static_cast<uint32_t>(
                limits[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis]) ||
        shape.block[axis] - 1 >=
            static_cast<uint32_t>(
                limits[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis]))
      return cudaErrorInvalidConfiguration;
  }
  uint32_t threads = shape.block[0] * shape.block[1] * shape.block[2];
  if (threads > abi::maxThreadsPerBlock)
    return cudaErrorInvalidConfiguration;
  const KernelSignature &signature = function.signature;
  WIS_TRY(
      validIf(shape.sharedBytes <=
                  function.maxDynamicShared.load(std::memory_order_relaxed) &&
              (signature.maxThreads == 0 || threads <= signature.maxThreads) &&
              (signature.requiredBlock[0] == 0 ||
               shape.block == signature.requiredBlock)));
  if (threads > function.resources.maxThreads)
    return cudaErrorLaunchOutOfResources;
  if (!shape.cooperative)
    return cudaSuccess;
  int blocks = 0;
  WIS_TRY(
      blocksPerMultiprocessor(function, threads, shape.sharedBytes, blocks));
  uint64_t resident = static_cast<uint64_t>(blocks) *
                      limits[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT];
  return uint64_t{shape.grid[0]} * shape.grid[1] * shape.grid[2] <= resident
             ? cudaSuccess
             : cudaErrorCooperativeLaunchTooLarge;
}

static Result copyPacked(const KernelSignature &signature, void **extra,
                         std::byte *params) {
  const void *buffer = nullptr;
  const size_t *size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = extra[1];
    else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = static_cast<const size_t *>(extra[1]);
    else
      return cudaErrorInvalidValue;
  }
  const KernelSignature::Param &last = signature.params.back();
  WIS_TRY(validIf(buffer && size && *size >= last.offset + last.size));
  std::memcpy(params, buffer, last.offset + last.size);
  return cudaSuccess;
}

static Result pack(const KernelSignature &signature, Arguments arguments,
                   std::byte *params) {
  if (signature.params.empty())
    return cudaSuccess;
  WIS_TRY(validIf(!arguments.each != !arguments.extra));
  // Padding is cleared so that equal arguments are equal bytes.
  std::memset(params, 0, signature.paramBytes);
  if (arguments.extra)
    return copyPacked(signature, arguments.extra, params);
  for (auto [offset, size] : signature.params) {
    const void *value = *arguments.each++;
    WIS_TRY(validIf(value));
    // A constant size is one move rather than a call.
    if (size == 8)
      std::memcpy(params + offset, value, 8);
    else if (size == 4)
      std::memcpy(params + offset, value, 4);
    else
      std::memcpy(params + offset, value, size);
  }
  return cudaSuccess;
}

static Result enqueue(Stream &stream, const Function &function,
                      const LaunchShape &shape,
                      llvm::ArrayRef<std::byte> params) {
  Client &client = stream.client();
  uint64_t gridWorkspace = 0;
  if (shape.cooperative) [[unlikely]]
    WIS_TRY(stream.context->gridWorkspace(stream.id, gridWorkspace));
  client.shadows.mergeExposed();
  client.stats.add(Counter::WisLaunches);
  client.queue.launch(stream.id, {.kernel = function.id,
                                  .grid = shape.grid,
                                  .block = shape.block,
                                  .dynamicSharedBytes =
                                      static_cast<uint32_t>(shape.sharedBytes),
                                  .cooperative = shape.cooperative,
                                  .globals = function.module.globals,
                                  .params = params,
                                  .gridWorkspace = gridWorkspace});
  return cudaSuccess;
}

void **KernelWork::eachArgument() {
  pointers.clear();
  for (KernelSignature::Param param : function->signature.params)
    pointers.push_back(params.data() + param.offset);
  return pointers.data();
}

Result prepareLaunch(Context &context, const void *function,
                     const LaunchShape &shape, Arguments arguments,
                     KernelWork &work) {
  work = {.handle = function, .shape = shape};
  WIS_TRY(findFunction(context, function, work.function));
  WIS_TRY(checkShape(*work.function, shape));
  work.params.resize(work.function->signature.paramBytes);
  return pack(work.function->signature, arguments, work.params.data());
}

Result launch(Stream &stream, const void *function, const LaunchShape &shape,
              Arguments arguments) {
  if (stream.capture) [[unlikely]] {
    KernelWork work;
    WIS_TRY(prepareLaunch(*stream.context, function, shape, arguments, work));
    return captureWork(stream, std::move(work));
  }
  Function *loaded = nullptr;
  WIS_TRY(findFunction(*stream.context, function, loaded));
  WIS_TRY(checkShape(*loaded, shape));
  uint32_t paramBytes = loaded->signature.paramBytes;
  auto *params = static_cast<std::byte *>(alloca(paramBytes));
  WIS_TRY(pack(loaded->signature, arguments, params));
  return enqueue(stream, *loaded, shape, {params, paramBytes});
}

Result launch(Stream &stream, const KernelWork &work) {
  if (!work.function->alive() || !work.function->ready)
    return cudaErrorInvalidResourceHandle;
  if (&work.function->module.context.device != &stream.context->device)
    return unsupported(
        "a graph with kernels of a device other than its stream's");
  return enqueue(stream, *work.function, work.shape, work.params);
}

Result applyAttributes(llvm::ArrayRef<cudaLaunchAttribute> attributes,
                       LaunchShape &shape) {
  for (const cudaLaunchAttribute &attribute : attributes) {
    switch (attribute.id) {
    case cudaLaunchAttributeCooperative:
      shape.cooperative = attribute.val.cooperative != 0;
      break;
    case cudaLaunchAttributeClusterDimension:
      if (auto [x, y, z] = attribute.val.clusterDim; x > 1 || y > 1 || z > 1)
        return unsupported("a cluster of blocks");
      break;
    case cudaLaunchAttributeProgrammaticEvent:
    case cudaLaunchAttributeLaunchCompletionEvent:
      return unsupported("an event as an attribute of a launch");
    case cudaLaunchAttributeDeviceUpdatableKernelNode:
      if (attribute.val.deviceUpdatableKernelNode.deviceUpdatable)
        return unsupported("updating a graph from a kernel");
      break;
    default:
      // The rest are hints, or allow an overlap that need not happen.
      break;
    }
  }
  return cudaSuccess;
}

} // namespace wis::client
