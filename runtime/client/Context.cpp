#include "runtime/client/Context.h"

#include "runtime/client/Client.h"
#include "runtime/client/Library.h"

#include "llvm/Support/FormatVariadic.h"

namespace wis::client {

Result Context::activate() {
  std::lock_guard lock(mutex);
  if (active())
    return cudaSuccess;
  WIS_TRY(device.open());
  legacy.context = this;
  legacy.id = device.legacyId;
  legacy.serial = nextSerial();
  limits[cudaLimitStackSize] = 1024;
  limits[cudaLimitMallocHeapSize] = 8 << 20;
  limits[cudaLimitMaxL2FetchGranularity] = 64;
  ++device.activeContexts;
  serial.store(nextSerial(), std::memory_order_release);
  return cudaSuccess;
}

void Context::reset() {
  std::lock_guard lock(mutex);
  if (!active())
    return;
  Client &client = device.client;
  // Any device's stream may be using this context's memory.
  client.synchronize();
  client.streams.destroyAll(*this);
  client.events.destroyAll(*this);
  client.shadows.removeAll(*this);
  resetModules(*this);
  if (--device.activeContexts == 0)
    device.console.close(client.memory);
  client.memory.releaseAll(*this);
  gridWorkspaces.clear();
  peers = 0;
  flags = 0;
  serial = 0;
}

Result Context::synchronize() {
  Client &client = device.client;
  WIS_TRY(refuseCaptures(*this, false));
  llvm::SmallVector<StreamPoint> points = client.streams.flush(
      [&](const Context &owner, StreamKind) { return &owner == this; });
  points.push_back(legacy.flush());
  return client.wait(points);
}

Result Context::setFlags(unsigned wanted) {
  unsigned schedule = wanted & CU_CTX_SCHED_MASK;
  WIS_TRY(validIf((wanted & ~CU_CTX_FLAGS_MASK) == 0 &&
                  (schedule & (schedule - 1)) == 0));
  flags = wanted;
  return cudaSuccess;
}

static Result checkLimit(int limit) {
  if (limit == cudaLimitDevRuntimeSyncDepth ||
      limit == cudaLimitDevRuntimePendingLaunchCount ||
      static_cast<unsigned>(limit) > cudaLimitPersistingL2CacheSize)
    return cudaErrorUnsupportedLimit;
  return cudaSuccess;
}

Result Context::getLimit(int limit, size_t &value) const {
  WIS_TRY(checkLimit(limit));
  value = limit == cudaLimitPrintfFifoSize ? device.console.size()
                                           : limits[limit].load();
  return cudaSuccess;
}

Result Context::setLimit(int limit, size_t value) {
  WIS_TRY(checkLimit(limit));
  if (limit == cudaLimitPrintfFifoSize)
    return device.console.resize(value);
  // It is cut to the size of the persisting cache, of which there is none.
  if (limit != cudaLimitPersistingL2CacheSize)
    limits[limit] = value;
  return cudaSuccess;
}

Result Context::gridWorkspace(StreamId stream, uint64_t &address) {
  std::lock_guard lock(mutex);
  uint64_t &workspace = gridWorkspaces[stream];
  if (workspace == 0) {
    // It is cleared once, since each barrier leaves it ready for the next.
    Allocation allocation = {.range = {0, sizeof(uint64_t)},
                             .programs = false,
                             .device = device.index,
                             .context = this};
    WIS_TRY(device.client.memory.allocate(allocation));
    workspace = allocation.range.base;
    device.client.queue.fill(stream, {{workspace}, {allocation.range.size}});
  }
  address = workspace;
  return cudaSuccess;
}

Result Context::enablePeer(Device &peer, unsigned flags) {
  WIS_TRY(validIf(flags == 0));
  if (&peer == &device)
    return cudaErrorInvalidDevice;
  WIS_TRY(device.reach(peer));
  return peers.fetch_or(peer.bit()) & peer.bit()
             ? cudaErrorPeerAccessAlreadyEnabled
             : cudaSuccess;
}

Result Context::disablePeer(Device &peer) {
  return peers.fetch_and(~peer.bit()) & peer.bit()
             ? cudaSuccess
             : cudaErrorPeerAccessNotEnabled;
}

Device::Device(Client &client, uint32_t index, const DeviceInfo &info)
    : client(client), index(index), info(info), attributes(attributesOf(info)),
      properties(propertiesOf(info, attributes)), primary(*this) {}

Result Device::open() {
  if (opened)
    return cudaSuccess;
  std::lock_guard lock(mutex);
  if (opened)
    return cudaSuccess;
  WIS_TRY(check(client.session->openDevice(index)));
  WIS_TRY(
      client.streams.open(index, StreamKind::Legacy, leastPriority, legacyId));
  opened = true;
  return cudaSuccess;
}

Result Device::getAttribute(int attribute, int &value) const {
  WIS_TRY(validIf(attribute > 0 && attribute < std::ssize(attributes)));
  value = attributes[attribute];
  return cudaSuccess;
}

std::string Device::pciBusId() const {
  return llvm::formatv("{0:X-4}:{1:X-2}:{2:X-2}.0",
                       attributes[CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID],
                       attributes[CU_DEVICE_ATTRIBUTE_PCI_BUS_ID],
                       attributes[CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID]);
}

bool Device::canReach(const Device &peer) const {
  return &peer != this && peer.info.peerGroup == info.peerGroup;
}

Result Device::reach(Device &peer) {
  if (!canReach(peer))
    return cudaErrorPeerAccessUnsupported;
  WIS_TRY(open());
  WIS_TRY(peer.open());
  std::lock_guard lock(mutex);
  if ((reached & peer.bit()) == 0)
    WIS_TRY(check(client.session->enablePeerAccess(index, peer.index)));
  reached |= peer.bit();
  peer.users |= bit();
  return cudaSuccess;
}

Result Device::getPeerAttribute(int attribute, const Device &peer,
                                int &value) const {
  if (&peer == this)
    return cudaErrorInvalidDevice;
  WIS_TRY(validIf(attribute >= cudaDevP2PAttrPerformanceRank &&
                  attribute <= cudaDevP2PAttrOnlyPartialNativeAtomicSupported));
  value = attribute == cudaDevP2PAttrAccessSupported && canReach(peer);
  return cudaSuccess;
}

Result Device::createContext(unsigned flags, Context *&context) {
  {
    std::lock_guard lock(mutex);
    context = &created.emplace_back(*this);
  }
  WIS_TRY(context->setFlags(flags));
  return context->activate();
}

Result Device::destroyContext(Context &context) {
  if (&context == &primary)
    return cudaErrorDeviceUninitialized;
  context.reset();
  context.revoke();
  return cudaSuccess;
}

Result Device::retainPrimary() {
  WIS_TRY(primary.activate());
  std::lock_guard lock(mutex);
  ++retains;
  return cudaSuccess;
}

Result Device::releasePrimary() {
  std::unique_lock lock(mutex);
  if (retains == 0)
    return cudaErrorDeviceUninitialized;
  bool last = --retains == 0 && !heldByRuntime;
  lock.unlock();
  if (last)
    primary.reset();
  return cudaSuccess;
}

} // namespace wis::client
