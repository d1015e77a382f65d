// The C interface of libwis.

#include "wis/wis.h"

#include "frontend/Image.h"
#include "runtime/client/Allocate.h"
#include "runtime/client/Caller.h"
#include "runtime/client/Images.h"

using namespace wis;
using namespace wis::client;

namespace {

struct Meaning {
  Result result;
  WisStatus status;
  const char *message;
};

constexpr Meaning meanings[] = {
    {cudaErrorInvalidValue, WIS_INVALID_ARGUMENT, "an argument is not valid"},
    {cudaErrorInvalidResourceHandle, WIS_INVALID_ARGUMENT,
     "a handle is not valid"},
    {cudaErrorInvalidDeviceFunction, WIS_INVALID_ARGUMENT,
     "the kernel is not valid"},
    {cudaErrorInvalidConfiguration, WIS_INVALID_ARGUMENT,
     "the grid or the block is empty or too large"},
    {cudaErrorLaunchOutOfResources, WIS_INVALID_ARGUMENT,
     "the block is too large for this kernel"},
    {cudaErrorMemoryAllocation, WIS_OUT_OF_MEMORY, "out of memory"},
    {cudaErrorNoDevice, WIS_NO_DEVICE, "no device is visible"},
    {cudaErrorInvalidDevice, WIS_NO_DEVICE, "there is no such device"},
    {cudaErrorInvalidPtx, WIS_INVALID_CODE, "the kernel cannot be compiled"},
    {cudaErrorInvalidKernelImage, WIS_INVALID_CODE, "the image is not valid"},
    {cudaErrorNoKernelImageForDevice, WIS_INVALID_CODE, "the image has no PTX"},
    {cudaErrorSymbolNotFound, WIS_NOT_FOUND,
     "the module has nothing of that name"},
    {cudaErrorNotSupported, WIS_NOT_SUPPORTED, "not supported"},
};

Meaning meaningOf(Result result) {
  for (const Meaning &meaning : meanings)
    if (meaning.result == result)
      return meaning;
  if (Client::current())
    return {result, WIS_DEVICE_FAILED,
            "a kernel faulted, or the device was lost"};
  return {result, WIS_NO_DEVICE, "there is no session with a server"};
}

template <typename Body>
WisStatus call(Body body) {
  Caller caller(Api::Runtime);
  Result result = body(caller);
  if (result == cudaSuccess)
    return WIS_OK;
  Meaning meaning = meaningOf(result);
  ThreadState &thread = caller.thread;
  thread.lastMessage = thread.message.empty()
                           ? meaning.message
                           : std::exchange(thread.message, {});
  return meaning.status;
}

/// Runs `body` on the object that `handle`, or else the thread, has.
template <typename Object, typename Body, typename... Raw>
WisStatus with(Body body, Raw... handle) {
  return call([&](const Caller &caller) {
    Object *object = nullptr;
    WIS_TRY(caller.find(object, handle...));
    return body(*object);
  });
}

} // namespace

const char *wisErrorMessage() { return ThreadState::get().lastMessage.c_str(); }

WisStatus wisCompile(const void *source, size_t size, const char *name,
                     WisBlob *blob) {
  return call([&](const Caller &) {
    WIS_TRY(validIf(source && blob));
    // A blob is for any device, so a fatbin gives its oldest PTX.
    auto bytes = frontend::compileImage(
        {static_cast<const char *>(source), size}, name ? name : "<source>", 0);
    if (!bytes)
      return fail(cudaErrorInvalidPtx, llvm::toString(bytes.takeError()));
    *blob = {std::malloc(bytes->size()), bytes->size()};
    if (!blob->bytes)
      return cudaErrorMemoryAllocation;
    bytes->copy(static_cast<char *>(blob->bytes), blob->size);
    return cudaSuccess;
  });
}

void wisBlobFree(WisBlob *blob) {
  if (blob)
    std::free(std::exchange(*blob, {}).bytes);
}

WisStatus wisDeviceCount(int *count) {
  return with<Client>([&](Client &client) {
    setIfWanted(count, client.devices.size());
    return validIf(count);
  });
}

WisStatus wisDeviceInfo(int device, WisDeviceInfo *info) {
  return with<Device>(
      [&](Device &found) {
        const DeviceInfo &own = found.info;
        setIfWanted(info, WisDeviceInfo{own.kind.c_str(), own.name.c_str(),
                                        own.memoryBytes, own.multiprocessors,
                                        own.maxSharedBytes});
        return validIf(info);
      },
      device);
}

WisStatus wisDeviceSelect(int device) {
  return with<Device>(
      [](Device &found) { return Caller(Api::Runtime).select(found); }, device);
}

WisStatus wisStreamCreate(WisStream *stream) {
  return with<Context>([&](Context &context) {
    WIS_TRY(validIf(stream));
    Stream *made = nullptr;
    WIS_TRY(context.device.client.streams.create(context, cudaStreamNonBlocking,
                                                 leastPriority, made));
    *stream = made->handle();
    return cudaSuccess;
  });
}

WisStatus wisStreamDestroy(WisStream stream) {
  return with<Stream>(
      [](Stream &found) {
        WIS_TRY(validIf(found.kind != StreamKind::Legacy));
        found.client().streams.destroy(found);
        return cudaSuccess;
      },
      stream);
}

WisStatus wisStreamWait(WisStream stream) {
  return with<Stream>([](Stream &found) { return found.synchronize(); },
                      stream);
}

WisStatus wisAllocate(WisMemory kind, size_t size, void **pointer) {
  return with<Context>([&](Context &context) {
    WIS_TRY(validIf(pointer &&
                    (kind == WIS_MEMORY_DEVICE || kind == WIS_MEMORY_PINNED)));
    return allocate(context,
                    kind == WIS_MEMORY_DEVICE ? MemoryKind::Device
                                              : MemoryKind::Pinned,
                    size, 0, *pointer);
  });
}

WisStatus wisFree(void *pointer) {
  return with<Client>([&](Client &client) {
    std::optional<Allocation> allocation =
        client.memory.find(addressOf(pointer));
    return allocation && allocation->kind == MemoryKind::Pinned
               ? freeHost(client, pointer)
               : freeDevice(client, pointer);
  });
}

WisStatus wisCopy(WisStream stream, void *to, const void *from, size_t size) {
  return with<Stream>(
      [&](Stream &found) {
        return copy(found, linearCopy(to, from, size), Timing::Async);
      },
      stream);
}

WisStatus wisModuleLoad(const void *image, size_t size, WisModule *module) {
  return with<Client>([&](Client &client) {
    WIS_TRY(validIf(module));
    return loadLibrary(client.devices.front(), {.memory = image, .size = size},
                       *module);
  });
}

WisStatus wisModuleUnload(WisModule module) {
  return with<Library>(unloadLibrary, module);
}

WisStatus wisModuleKernel(WisModule module, const char *name,
                          WisKernel *kernel) {
  return with<Library>(
      [&](Library &library) {
        Client *client = nullptr;
        WIS_TRY(validIf(kernel));
        WIS_TRY(Client::attach(client));
        return getKernel(*client, library, name, *kernel);
      },
      module);
}

WisStatus wisModuleVariable(WisModule module, const char *name, void **pointer,
                            size_t *size) {
  return with<Context>([&](Context &context) {
    Library *library = Library::from(module);
    return library ? getVariable(library->module(context), name, pointer, size)
                   : cudaErrorInvalidResourceHandle;
  });
}

WisStatus wisLaunch(WisStream stream, WisKernel kernel, const WisShape *shape,
                    void **arguments) {
  return with<Stream>(
      [&](Stream &found) {
        WIS_TRY(validIf(shape));
        // CUDA's programs must ask for more than 48 KiB beforehand. Ours need
        // not.
        Function *function = nullptr;
        WIS_TRY(findFunction(*found.context, kernel, function));
        if (shape->sharedBytes > function->maxDynamicShared)
          WIS_TRY(function->setAttribute(
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              shape->sharedBytes));
        return launch(found, kernel,
                      {std::to_array(shape->grid), std::to_array(shape->block),
                       shape->sharedBytes},
                      {arguments});
      },
      stream);
}
