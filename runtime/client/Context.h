// A device as one program sees it, and the CUDA contexts on it.

#ifndef WIS_RUNTIME_CLIENT_CONTEXT_H
#define WIS_RUNTIME_CLIENT_CONTEXT_H

#include "runtime/client/Attributes.h"
#include "runtime/client/Console.h"
#include "runtime/client/Stream.h"

#include <set>

namespace wis::client {

class Device;
class Module;

/// Owns streams, events, memory and module variables, and ends them together.
/// The executor knows nothing of contexts. The object itself is never freed.
class Context : public Handle<Context, CUcontext, HandleKind::Context> {
public:
  explicit Context(Device &device) : device(device) {}

  bool active() const { return serial.load(std::memory_order_acquire) != 0; }
  Result activate();
  /// Waits for its work, frees what it owns and leaves it inactive.
  void reset();

  Result synchronize();

  Result setFlags(unsigned wanted);
  Result getLimit(int limit, size_t &value) const;
  Result setLimit(int limit, size_t value);

  /// Where the blocks of the stream's cooperative launches count their arrivals
  /// at a barrier.
  Result gridWorkspace(StreamId stream, uint64_t &address);

  Result enablePeer(Device &peer, unsigned flags);
  Result disablePeer(Device &peer);

  Device &device;
  Stream legacy;
  /// New at each activation, and zero while it is inactive.
  std::atomic<uint64_t> serial = 0;
  std::atomic<unsigned> flags = 0;
  /// Hints that are only read back.
  std::atomic<int> cacheConfig = 0;
  std::atomic<int> sharedConfig = cudaSharedMemBankSizeFourByte;
  /// How many Blocking streams are being captured, which bars the legacy one.
  std::atomic<unsigned> blockingCaptures = 0;

  /// Guards `modules`, and is held while one of them or a kernel is loaded.
  std::recursive_mutex loadMutex;
  std::set<Module *> modules;

private:
  std::mutex mutex;
  std::array<std::atomic<size_t>, cudaLimitPersistingL2CacheSize + 1> limits =
      {};
  std::atomic<uint32_t> peers = 0;
  std::map<StreamId, uint64_t> gridWorkspaces;
};

class Device {
public:
  Device(Client &client, uint32_t index, const DeviceInfo &info);

  /// Asks the server for the device, the first time.
  Result open();

  uint32_t bit() const { return 1U << index; }
  Result getAttribute(int attribute, int &value) const;
  std::string pciBusId() const;

  bool canReach(const Device &peer) const;
  /// Lets this device's kernels use the peer's memory from now on.
  Result reach(Device &peer);
  Result getPeerAttribute(int attribute, const Device &peer, int &value) const;

  Result createContext(unsigned flags, Context *&context);
  Result destroyContext(Context &context);
  Result retainPrimary();
  Result releasePrimary();

  Client &client;
  const uint32_t index;
  const DeviceInfo &info;
  const Attributes attributes;
  const cudaDeviceProp properties;
  Context primary;
  Console console;
  /// The contexts share the executor's one legacy stream.
  StreamId legacyId = 0;
  std::atomic<bool> opened = false;
  std::atomic<unsigned> activeContexts = 0;
  /// The bits of the devices whose streams have been able to use its memory.
  std::atomic<uint32_t> users = bit();
  /// The runtime holds the primary context without counting in `retains`.
  std::atomic<bool> heldByRuntime = false;

private:
  std::mutex mutex;
  std::deque<Context> created;
  uint32_t reached = 0;
  unsigned retains = 0;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CONTEXT_H
