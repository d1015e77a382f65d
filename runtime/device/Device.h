// The one interface that the executor has to a device. Callers have checked
// every address and handle. Any thread may call a Device; a Stream is used by
// one thread at a time.

#ifndef WIS_RUNTIME_DEVICE_DEVICE_H
#define WIS_RUNTIME_DEVICE_DEVICE_H

#include "jit/Code.h"
#include "runtime/protocol/Futex.h"
#include "runtime/protocol/SharedMemory.h"
#include "runtime/protocol/Status.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>
#include <vector>

namespace wis::device {

/// Something that a device holds until it is destroyed. No work that uses it is
/// in flight by then.
class Resource {
public:
  virtual ~Resource() = default;
};

template <typename T>
using Created = llvm::Expected<std::unique_ptr<T>>;

class Kernel : public Resource {
public:
  KernelResources resources;
};

/// A point in a stream. Unlike other resources, it may be destroyed while work
/// that records it or waits for it is in flight.
class Event : public Resource {
public:
  /// Both events are timed, and have been reached.
  virtual llvm::Expected<float> millisecondsSince(Event &start) = 0;
};

struct Launch {
  const Kernel *kernel;
  abi::Dim3 grid;
  abi::Dim3 block;
  uint32_t dynamicSharedBytes;
  /// All blocks must be resident at once, because they wait for each other.
  bool cooperative;
  /// An abi::LaunchHeader, then the kernel's parameters. Valid during the call,
  /// and aligned to 8 bytes only.
  llvm::ArrayRef<std::byte> arguments;
};

/// Runs work in order. Only `synchronize` waits for it.
class Stream : public Resource {
public:
  virtual llvm::Error launch(llvm::ArrayRef<Launch> launches) = 0;
  /// Either side may be any device's memory, or pinned memory.
  virtual llvm::Error copy(const Copy &copy) = 0;
  virtual llvm::Error fill(const Fill &fill) = 0;
  /// Copies `bytes`, which are read during the call, to device memory.
  virtual llvm::Error write(uint64_t to, llvm::ArrayRef<std::byte> bytes) = 0;
  /// `event` is of this device, and may have been recorded before.
  virtual llvm::Error record(Event &event) = 0;
  /// Waits for the latest `record` of an event of any device of this kind.
  virtual llvm::Error wait(Event &event) = 0;
  /// Publishes `ticket` once earlier work is done and its writes are visible.
  /// `progress` is in pinned memory.
  virtual llvm::Error signal(Progress &progress, uint64_t ticket) = 0;
  virtual llvm::Error synchronize() = 0;
};

/// Mapped device memory.
class Memory : public Resource {
public:
  /// Keeps the contents alive for `import`, even after this process has died.
  FileDescriptor handle;
};

class Device {
public:
  virtual ~Device() = default;

  virtual const DeviceInfo &info() const = 0;
  virtual llvm::Expected<MemoryUse> memoryUse() = 0;
  /// Fails once the device is lost, after which only a new process can use it.
  virtual llvm::Error checkHealth() = 0;

  /// Claims page-aligned addresses for `allocate` and `import`.
  virtual Created<Resource> reserve(Range range) = 0;
  /// Backs whole pages of a reservation with zeroed memory.
  virtual Created<Memory> allocate(Range range) = 0;
  /// Maps what `allocate` once gave, with its contents.
  virtual Created<Memory> import(Range range, FileDescriptor handle) = 0;
  /// Lets this device's kernels reach memory of another device of its kind.
  virtual llvm::Error grantPeerAccess(Range range) = 0;
  /// Lets every device of this kind reach mapped host memory, at its address.
  virtual Created<Resource> pin(Range range) = 0;

  virtual Created<Kernel> load(const jit::CompiledKernel &code) = 0;
  /// As in CUDA, 0 is the default and lower numbers are more urgent.
  virtual Created<Stream> createStream(int priority) = 0;
  virtual Created<Event> createEvent(bool timed) = 0;
};

using Devices = std::vector<std::unique_ptr<Device>>;

/// `count` devices that share this host's cores and memory.
llvm::Expected<Devices> openCpuDevices(unsigned count);

/// Every NVIDIA GPU. A context is made only when its device is first used.
llvm::Expected<Devices> openCudaDevices();

} // namespace wis::device

#endif // WIS_RUNTIME_DEVICE_DEVICE_H
