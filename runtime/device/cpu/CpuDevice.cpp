// The host's own cores and memory as a device.

#include "runtime/device/cpu/CpuStream.h"
#include "runtime/device/cpu/Grid.h"

#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MathExtras.h"

#include <cpuid.h>
#include <unistd.h>

namespace wis::device {

namespace cpu {
namespace {

constexpr uint32_t architecture = 80;

std::string processorName() {
  std::array<uint32_t, 13> brand = {};
  for (unsigned part = 0; part < 3; ++part) {
    uint32_t *words = &brand[4 * part];
    __get_cpuid(0x80000002 + part, words, words + 1, words + 2, words + 3);
  }
  return llvm::StringRef(reinterpret_cast<char *>(brand.data())).trim().str();
}

/// The programs themselves need the other half.
uint64_t memoryForDevices() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) *
         sysconf(_SC_PAGESIZE) / 2;
}

using ByteCount = std::shared_ptr<std::atomic<uint64_t>>;

/// Counts against its device from construction, so that two allocations cannot
/// both take the last of it.
class CpuMemory : public Memory {
public:
  CpuMemory(Range range, ByteCount used) : range(range), used(std::move(used)) {
    *this->used += range.size;
  }
  ~CpuMemory() override {
    if (handle)
      unmapShared(range);
    *used -= range.size;
  }

private:
  Range range;
  ByteCount used;
};

class CpuDevice : public Device {
public:
  CpuDevice(std::shared_ptr<WorkerPool> workers, unsigned index,
            uint64_t memoryBytes)
      : pool(std::move(workers)) {
    description = {.kind = "cpu",
                   .name = processorName(),
                   .target = "cpu",
                   .memoryBytes = memoryBytes,
                   .architecture = architecture,
                   .multiprocessors = pool->cores(),
                   .maxSharedBytes = maxSharedBytes};
    llvm::BLAKE3 hasher;
    hasher.update(description.name + '\n' + std::to_string(index));
    description.uuid = hasher.final<16>();
  }

  const DeviceInfo &info() const override { return description; }

  llvm::Expected<MemoryUse> memoryUse() override {
    uint64_t total = description.memoryBytes;
    return MemoryUse{total - std::min(total, used->load()), total};
  }

  llvm::Error checkHealth() override { return llvm::Error::success(); }

  // The executor holds the addresses, and a core reaches all that is mapped.
  Created<Resource> reserve(Range range) override {
    return std::make_unique<Resource>();
  }
  Created<Resource> pin(Range range) override {
    return std::make_unique<Resource>();
  }
  llvm::Error grantPeerAccess(Range range) override {
    return llvm::Error::success();
  }

  Created<Memory> allocate(Range range) override {
    auto file = createSharedMemory("wis-device", range.size);
    if (!file)
      return file.takeError();
    return import(range, std::move(*file));
  }

  Created<Memory> import(Range range, FileDescriptor handle) override {
    auto memory = std::make_unique<CpuMemory>(range, used);
    if (*used > description.memoryBytes)
      return makeError(Status::OutOfMemory,
                       "the CPU device cannot spare another " +
                           llvm::Twine(range.size) + " bytes");
    if (llvm::Error error = mapShared(range, handle.get()))
      return error;
    memory->handle = std::move(handle);
    return memory;
  }

  Created<Kernel> load(const jit::CompiledKernel &code) override {
    return HostKernel::load(code);
  }

  // Every stream with work has a thread, so none waits behind another.
  Created<Stream> createStream(int priority) override {
    return makeStream(pool);
  }

  Created<Event> createEvent(bool timed) override { return makeEvent(); }

private:
  std::shared_ptr<WorkerPool> pool;
  DeviceInfo description;
  ByteCount used = std::make_shared<std::atomic<uint64_t>>();
};

} // namespace
} // namespace cpu

llvm::Expected<Devices> openCpuDevices(unsigned count) {
  auto pool = std::make_shared<cpu::WorkerPool>();
  Devices devices;
  for (unsigned index = 0; index < count; ++index)
    devices.push_back(std::make_unique<cpu::CpuDevice>(
        pool, index,
        llvm::alignDown(cpu::memoryForDevices() / count, abi::pageSize)));
  return devices;
}

} // namespace wis::device
