#include "runtime/client/Allocate.h"

#include "runtime/client/Client.h"

#include "llvm/Support/MathExtras.h"

namespace wis::client {

Result allocate(Context &context, MemoryKind kind, uint64_t bytes,
                unsigned flags, AddressOut address) {
  constexpr unsigned hostFlags =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  if (kind == MemoryKind::Managed)
    WIS_TRY(
        validIf(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost));
  else
    WIS_TRY(validIf((flags & ~hostFlags) == 0));
  address.set(0);
  if (bytes == 0)
    return cudaSuccess;

  Device &device = context.device;
  Allocation allocation = {.range = {0, bytes},
                           .kind = kind,
                           .device = device.index,
                           .context = &context,
                           .flags = flags};
  Result result = device.client.memory.allocate(allocation);
  if (result == cudaErrorMemoryAllocation && device.client.pools.reclaim())
    result = device.client.memory.allocate(allocation);
  WIS_TRY(result);
  address.set(allocation.range.base);
  return cudaSuccess;
}

Result allocatePitched(Context &context, Extent extent, AddressOut address,
                       size_t &pitch) {
  WIS_TRY(validIf(extent.rowBytes <= INT32_MAX));
  pitch = llvm::alignTo(extent.rowBytes, Heap::granule);
  uint64_t rows = llvm::SaturatingMultiply(extent.rows, extent.slices);
  return allocate(context, MemoryKind::Device,
                  llvm::SaturatingMultiply<uint64_t>(pitch, rows), 0, address);
}

static Result freeMemory(Client &client, uint64_t address, bool pinned) {
  if (address == 0)
    return cudaSuccess;
  std::optional<Allocation> allocation = client.memory.find(address);
  WIS_TRY(validIf(allocation && allocation->programs &&
                  allocation->range.base == address &&
                  (allocation->kind == MemoryKind::Pinned) == pinned));
  // Waiting for a device that cannot be using it might be waiting for ever.
  WIS_TRY(allocation->kind == MemoryKind::Device
              ? client.synchronize(client.devices[allocation->device].users)
              : client.synchronize());
  if (allocation->pool)
    return client.pools.releaseNow(*allocation);
  client.memory.release(address);
  return cudaSuccess;
}

Result freeDevice(Client &client, Address address) {
  return freeMemory(client, address, false);
}

Result freeHost(Client &client, Address address) {
  return freeMemory(client, address, true);
}

Result memoryInfo(Context &context, size_t *freeBytes, size_t *totalBytes) {
  MemoryUse use;
  WIS_TRY(context.device.client.memory.usage(context.device.index, use));
  setIfWanted(freeBytes, use.freeBytes);
  setIfWanted(totalBytes, use.totalBytes);
  return cudaSuccess;
}

std::optional<PointerInfo> describePointer(Client &client, Address address) {
  if (std::optional<Allocation> allocation = client.memory.find(address))
    return PointerInfo{*allocation, address,
                       allocation->kind == MemoryKind::Device ? 0
                                                              : address.value};
  std::shared_ptr<Shadow> shadow = client.shadows.find(address);
  if (!shadow)
    return std::nullopt;
  return PointerInfo{shadow->registered, shadow->shadowOf(address), address};
}

Result deviceAddressOf(Client &client, Address host, unsigned flags,
                       AddressOut device) {
  std::optional<PointerInfo> info = describePointer(client, host);
  WIS_TRY(validIf(flags == 0 && info && info->hostAddress != 0));
  client.shadows.exposeToKernels(host);
  device.set(info->deviceAddress);
  return cudaSuccess;
}

Result hostFlagsOf(Client &client, Address host, unsigned &flags) {
  std::optional<PointerInfo> info = describePointer(client, host);
  WIS_TRY(validIf(info && info->allocation.kind == MemoryKind::Pinned));
  flags = info->allocation.flags | cudaHostAllocMapped;
  return cudaSuccess;
}

Result checkManaged(Client &client, Address address, uint64_t bytes) {
  std::optional<Allocation> allocation = client.memory.find(address);
  return validIf(allocation && allocation->kind == MemoryKind::Managed &&
                 allocation->range.contains(address, bytes));
}

} // namespace wis::client
