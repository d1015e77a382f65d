#include "runtime/device/cuda/CudaStream.h"
#include "runtime/device/cuda/Launcher.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <mutex>
#include <sys/mman.h>

namespace wis::device {
namespace cuda {
namespace {

/// A resource whose end is one call to the driver.
template <typename Base>
class Undoing final : public Base {
public:
  Undoing(CUcontext context, std::function<void()> undo)
      : context(context), undo(std::move(undo)) {}
  ~Undoing() override {
    enter(context);
    undo();
  }

private:
  CUcontext context;
  std::function<void()> undo;
};

llvm::Expected<DeviceInfo> describe(CUdevice device) {
  DeviceInfo info{.kind = "cuda"};
  std::array<char, 256> name{};
  CUuuid uuid{};
  WIS_CU_TRY(cuDeviceGetName, name.data(), name.size() - 1, device);
  WIS_CU_TRY(cuDeviceGetUuid, &uuid, device);
  WIS_CU_TRY(cuDeviceTotalMem, &info.memoryBytes, device);
  info.name = name.data();
  std::memcpy(info.uuid.data(), uuid.bytes, info.uuid.size());

  // The numbering has gaps, which the driver refuses.
  auto &attributes = info.cudaAttributes;
  for (int key = 1; key < CU_DEVICE_ATTRIBUTE_MAX; ++key)
    if (int value = 0; driver.cuDeviceGetAttribute(
                           &value, static_cast<CUdevice_attribute>(key),
                           device) == CUDA_SUCCESS)
      attributes[key] = value;
  info.architecture =
      10 * attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] +
      attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR];
  info.target = "sm_" + std::to_string(info.architecture);
  info.multiprocessors = attributes[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT];
  info.maxSharedBytes =
      attributes[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN];
  return info;
}

class CudaDevice final : public Device {
public:
  CudaDevice(CUdevice device, DeviceInfo description)
      : device(device), description(std::move(description)) {}

  const DeviceInfo &info() const override { return description; }

  llvm::Expected<MemoryUse> memoryUse() override {
    if (auto error = activate())
      return error;
    MemoryUse use;
    WIS_CU_TRY(cuMemGetInfo, &use.freeBytes, &use.totalBytes);
    return use;
  }

  llvm::Error checkHealth() override {
    if (auto error = activate())
      return error;
    CUresult result = driver.cuStreamQuery(zeroing.get());
    return check(result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result,
                 "a kernel");
  }

  Created<Resource> reserve(Range range) override {
    if (auto error = activate())
      return error;
    // The driver takes the same addresses on the host, so they must be free.
    munmap(pointerTo(range.base), range.size);
    CUdeviceptr base = 0;
    WIS_CU_TRY(cuMemAddressReserve, &base, range.size, 0, range.base, 0);
    auto reservation = std::make_unique<Undoing<Resource>>(
        context, [=] { driver.cuMemAddressFree(base, range.size); });
    if (base != range.base)
      return makeError(Status::Internal,
                       "NVIDIA's driver cannot reserve the addresses at 0x" +
                           llvm::Twine::utohexstr(range.base));
    return reservation;
  }

  Created<Memory> allocate(Range range) override {
    if (auto error = activate())
      return error;
    CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .requestedHandleTypes = handleType,
                                   .location = location()};
    CUmemGenericAllocationHandle allocation = 0;
    WIS_CU_TRY(cuMemCreate, &allocation, range.size, &properties, 0);
    Created<Memory> memory = map(range, allocation);
    if (!memory)
      return memory;
    // The driver gives one process's freed memory back to it as it was.
    WIS_CU_TRY(cuMemsetD32Async, range.base, 0, range.size / 4, zeroing.get());
    int file = -1;
    CUresult exported =
        driver.cuMemExportToShareableHandle(&file, allocation, handleType, 0);
    (*memory)->handle = FileDescriptor(file);
    WIS_CU_TRY(cuStreamSynchronize, zeroing.get());
    if (auto error = check(exported, "cuMemExportToShareableHandle"))
      return error;
    return memory;
  }

  Created<Memory> import(Range range, FileDescriptor handle) override {
    if (auto error = activate())
      return error;
    CUmemGenericAllocationHandle allocation = 0;
    WIS_CU_TRY(cuMemImportFromShareableHandle, &allocation,
               pointerTo(handle.get()), handleType);
    return map(range, allocation);
  }

  llvm::Error grantPeerAccess(Range range) override {
    if (auto error = activate())
      return error;
    CUmemAccessDesc access{location(), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return WIS_CU(cuMemSetAccess, range.base, range.size, &access, 1);
  }

  Created<Resource> pin(Range range) override {
    if (auto error = activate())
      return error;
    void *start = pointerTo(range.base);
    WIS_CU_TRY(cuMemHostRegister, start, range.size,
               CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    return std::make_unique<Undoing<Resource>>(
        context, [=] { driver.cuMemHostUnregister(start); });
  }

  Created<Kernel> load(const jit::CompiledKernel &code) override {
    if (auto error = activate())
      return error;
    // The driver would wait for running kernels too, but would block every
    // other call meanwhile, even the one that is to end such a kernel.
    if (auto error = streams.drain(context))
      return error;
    if (auto error = growStacks(code.localBytes))
      return error;
    auto kernel = std::make_unique<CudaKernel>();
    CUmodule module = nullptr;
    WIS_CU_TRY(cuModuleLoadData, &module, code.image.data());
    kernel->module = {module, {context}};
    WIS_CU_TRY(cuModuleGetFunction, &kernel->function, module,
               code.entry.c_str());

    int maxThreads = 0;
    int sharedBytes = 0;
    WIS_CU_TRY(cuFuncGetAttribute, &maxThreads,
               CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel->function);
    WIS_CU_TRY(cuFuncGetAttribute, &sharedBytes,
               CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel->function);
    // Tenants share the function, so each one's own limit is kept by its
    // client.
    WIS_CU_TRY(cuFuncSetAttribute, kernel->function,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               description.maxSharedBytes - sharedBytes);
    kernel->resources = {code.registers, static_cast<uint32_t>(sharedBytes),
                         code.localBytes, static_cast<uint32_t>(maxThreads)};
    kernel->overlaps = code.overlaps;
    return kernel;
  }

  Created<Stream> createStream(int priority) override {
    if (auto error = activate())
      return error;
    return streams.create(context, priority);
  }

  Created<Event> createEvent(bool timed) override {
    if (auto error = activate())
      return error;
    return cuda::createEvent(context, timed);
  }

private:
  static constexpr auto handleType = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

  CUmemLocation location() const {
    return {CU_MEM_LOCATION_TYPE_DEVICE, device};
  }

  /// Makes the context if there is none yet, and makes it this thread's.
  llvm::Error activate() {
    std::scoped_lock lock(activating);
    if (!context)
      WIS_CU_TRY(cuDevicePrimaryCtxRetain, &context, device);
    enter(context);
    if (zeroing)
      return llvm::Error::success();
    return createDriverStream(context, mostUrgentPriority - 1)
        .moveInto(zeroing);
  }

  /// Takes `allocation` over.
  Created<Memory> map(Range range, CUmemGenericAllocationHandle allocation) {
    auto memory = std::make_unique<Undoing<Memory>>(context, [=] {
      driver.cuMemUnmap(range.base, range.size);
      driver.cuMemRelease(allocation);
    });
    WIS_CU_TRY(cuMemMap, range.base, range.size, 0, allocation, 0);
    if (auto error = grantPeerAccess(range))
      return error;
    return memory;
  }

  /// The driver cannot tell how much stack a recursive kernel needs.
  llvm::Error growStacks(size_t bytes) {
    std::scoped_lock lock(growing);
    size_t limit = 0;
    WIS_CU_TRY(cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE);
    if (bytes > limit)
      WIS_CU_TRY(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, bytes);
    return llvm::Error::success();
  }

  CUdevice device;
  DeviceInfo description;
  std::mutex activating;
  std::mutex growing;
  CUcontext context = nullptr;
  OwnedStream zeroing;
  StreamSet streams;
};

/// The first group of earlier devices that `device` can reach all of, or else a
/// new one.
uint32_t findPeerGroup(CUdevice device, const Devices &earlier) {
  auto reachesAll = [&](uint32_t group) {
    return llvm::all_of(llvm::enumerate(earlier), [&](auto other) {
      int can = 0;
      return other.value()->info().peerGroup != group ||
             (driver.cuDeviceCanAccessPeer(&can, device, other.index()) ==
                  CUDA_SUCCESS &&
              can);
    });
  };
  uint32_t group = 0;
  while (!reachesAll(group))
    ++group;
  return group;
}

} // namespace
} // namespace cuda

llvm::Expected<Devices> openCudaDevices() {
  if (auto error = cuda::openDriver())
    return error;
  int count = 0;
  WIS_CU_TRY(cuDeviceGetCount, &count);
  if (count == 0)
    return makeError(Status::NoDevice, "NVIDIA's driver sees no GPU");

  Devices devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    WIS_CU_TRY(cuDeviceGet, &device, ordinal);
    auto info = cuda::describe(device);
    if (!info)
      return info.takeError();
    info->peerGroup = cuda::findPeerGroup(device, devices);
    devices.push_back(
        std::make_unique<cuda::CudaDevice>(device, std::move(*info)));
  }
  return devices;
}

} // namespace wis::device
