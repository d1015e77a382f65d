// A program's attachment to a server: the calls that wait for an answer. Those
// that do not are in CommandQueue. Any thread may call it.

#ifndef WIS_RUNTIME_PROTOCOL_SESSION_H
#define WIS_RUNTIME_PROTOCOL_SESSION_H

#include "runtime/protocol/CommandQueue.h"
#include "runtime/protocol/Server.h"

#include <functional>

namespace wis {

class Session {
public:
  /// Chooses the tenant's devices, in order, as indices into the server's.
  using DeviceFilter =
      std::function<std::vector<uint32_t>(llvm::ArrayRef<DeviceInfo>)>;

  /// Connects, starting this user's server if need be, and reserves the window.
  /// `kind` is "cpu", "cuda", or "auto" for a GPU if there is one. A forked
  /// child must leak its parent's session, and may attach one of its own.
  static llvm::Expected<std::unique_ptr<Session>>
  attach(llvm::StringRef kind, const DeviceFilter &filter);
  virtual ~Session() = default;

  /// Everywhere else, a device is an index into this list.
  virtual llvm::ArrayRef<DeviceInfo> devices() const = 0;

  /// The parts of the window. The client chooses addresses within them.
  virtual Range arena(uint32_t device) const = 0;
  /// Kernels of device N look for their abi::Services at index N of an array at
  /// the base of this area.
  virtual Range hostArea() const = 0;

  /// Makes the device's context. It comes before any other use of the device.
  virtual llvm::Error openDevice(uint32_t device) = 0;
  virtual llvm::Expected<MemoryUse> memoryUse(uint32_t device) = 0;

  /// Backs whole pages of an arena with zeroed device memory, or of the host
  /// area with zeroed pinned memory that this process can then use too. The
  /// latter needs some device to be open.
  virtual llvm::Error map(Range slab) = 0;
  /// Gives back what one `map` gave, after the commands queued so far have run.
  virtual llvm::Error unmap(Range slab) = 0;
  /// Lets kernels of `device` reach the tenant's memory on `peer`.
  virtual llvm::Error enablePeerAccess(uint32_t device, uint32_t peer) = 0;

  struct LoadedKernel {
    KernelResources resources;
    bool cacheHit = false;
  };
  /// Compiles and loads the one kernel in `blob` under a handle that the caller
  /// mints and has not used before.
  virtual llvm::Expected<LoadedKernel>
  loadKernel(uint32_t device, uint32_t kernel, llvm::StringRef blob) = 0;

  virtual CommandQueue &commands() = 0;
  /// How many calls have waited for the server.
  virtual uint64_t roundTrips() const = 0;
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SESSION_H
