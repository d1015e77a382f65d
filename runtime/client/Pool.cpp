#include "runtime/client/Pool.h"

#include "runtime/client/Client.h"

namespace wis::client {

/// Each gauge is followed by its high-water mark.
static void raise(Pool &pool, cudaMemPoolAttr gauge, uint64_t bytes) {
  pool.attributes[gauge] += bytes;
  pool.attributes[gauge + 1] =
      std::max(pool.attributes[gauge + 1], pool.attributes[gauge]);
}

/// The reuse policies are ints, and the rest are 64 bits wide.
static size_t widthOf(int attribute) {
  return attribute < cudaMemPoolAttrReleaseThreshold ? sizeof(int)
                                                     : sizeof(uint64_t);
}

static bool isDevice(const Client &client, cudaMemLocation location) {
  return location.type == cudaMemLocationTypeDevice &&
         static_cast<size_t>(location.id) < client.devices.size();
}

Pool &Pools::add(uint32_t device) {
  Pool &pool = pools.emplace_back();
  pool.device = device;
  pool.accessors = 1U << device;
  std::fill_n(&pool.attributes[cudaMemPoolReuseFollowEventDependencies], 3, 1);
  return pool;
}

Result Pools::create(const cudaMemPoolProps &properties,
                     cudaMemPool_t &handle) {
  if (properties.handleTypes != cudaMemHandleTypeNone)
    return unsupported("sharing a memory pool between processes");
  if (properties.allocType != cudaMemAllocationTypePinned ||
      properties.location.type != cudaMemLocationTypeDevice)
    return unsupported("a pool of other than device memory");
  WIS_TRY(validIf(isDevice(client, properties.location)));
  std::lock_guard lock(mutex);
  Pool &pool = add(properties.location.id);
  pool.maxBytes = properties.maxSize;
  handle = pool.handle();
  return cudaSuccess;
}

Result Pools::destroy(Pool &pool) {
  std::lock_guard lock(mutex);
  WIS_TRY(validIf(&pool != defaults[pool.device]));
  if (chosen[pool.device] == &pool)
    chosen[pool.device] = nullptr;
  pool.revoke();
  pool.attributes[cudaMemPoolAttrReleaseThreshold] = 0;
  trimLocked(pool, 0);
  return cudaSuccess;
}

Pool &Pools::defaultOf(uint32_t device) {
  std::lock_guard lock(mutex);
  if (!defaults[device])
    defaults[device] = &add(device);
  return *defaults[device];
}

Pool &Pools::currentOf(uint32_t device) {
  Pool &fallback = defaultOf(device);
  std::lock_guard lock(mutex);
  return chosen[device] ? *chosen[device] : fallback;
}

Result Pools::setCurrent(uint32_t device, Pool &pool) {
  WIS_TRY(validIf(pool.device == device));
  std::lock_guard lock(mutex);
  chosen[device] = &pool;
  return cudaSuccess;
}

std::optional<uint64_t> Pools::reuse(Pool &pool, const Stream &stream,
                                     uint64_t bytes) {
  // A block is not split, so one that is much larger is left for another.
  for (auto block = pool.freed.lower_bound(bytes);
       block != pool.freed.end() && block->first - bytes <= bytes / 4;
       ++block) {
    auto [address, point, streamSerial] = block->second;
    if (streamSerial != stream.serial && !client.reached(point))
      continue;
    raise(pool, cudaMemPoolAttrUsedMemCurrent, block->first);
    pool.freed.erase(block);
    freedAddresses.erase(address);
    return address;
  }
  return std::nullopt;
}

Result Pools::allocate(Pool &pool, Stream &stream, uint64_t bytes,
                       AddressOut address) {
  if (stream.capture)
    return refuseCapture(stream, "allocating in a captured stream");
  address.set(0);
  if (bytes == 0)
    return cudaSuccess;
  WIS_TRY(client.devices[pool.device].open());

  auto attempt = [&] {
    std::lock_guard lock(mutex);
    if (std::optional<uint64_t> reused = reuse(pool, stream, bytes)) {
      address.set(*reused);
      return cudaSuccess;
    }
    if (pool.maxBytes != 0 &&
        llvm::SaturatingAdd(pool.attributes[cudaMemPoolAttrReservedMemCurrent],
                            bytes) > pool.maxBytes)
      return cudaErrorMemoryAllocation;
    Allocation allocation = {
        .range = {0, bytes}, .device = pool.device, .pool = &pool};
    WIS_TRY(client.memory.allocate(allocation));
    raise(pool, cudaMemPoolAttrReservedMemCurrent, bytes);
    raise(pool, cudaMemPoolAttrUsedMemCurrent, bytes);
    address.set(allocation.range.base);
    return cudaSuccess;
  };
  Result result = attempt();
  return result == cudaErrorMemoryAllocation && reclaim() ? attempt() : result;
}

Result Pools::release(Stream &stream, Address address) {
  if (stream.capture)
    return refuseCapture(stream, "freeing in a captured stream");
  if (address == 0)
    return cudaSuccess;
  std::optional<Allocation> allocation = client.memory.find(address);
  WIS_TRY(validIf(allocation && allocation->programs &&
                  allocation->range.base == address &&
                  allocation->kind == MemoryKind::Device));
  if (!allocation->pool) {
    WIS_TRY(stream.synchronize());
    client.memory.release(address);
    return cudaSuccess;
  }
  StreamPoint point = stream.flush();
  std::lock_guard lock(mutex);
  WIS_TRY(validIf(freedAddresses.insert(address).second));
  Pool &pool = *allocation->pool;
  pool.attributes[cudaMemPoolAttrUsedMemCurrent] -= allocation->range.size;
  pool.freed.emplace(allocation->range.size,
                     Pool::Freed{address, point, stream.serial});
  anyFreed = true;
  return cudaSuccess;
}

Result Pools::releaseNow(const Allocation &allocation) {
  std::lock_guard lock(mutex);
  WIS_TRY(validIf(!freedAddresses.contains(allocation.range.base)));
  allocation.pool->attributes[cudaMemPoolAttrUsedMemCurrent] -=
      allocation.range.size;
  allocation.pool->attributes[cudaMemPoolAttrReservedMemCurrent] -=
      allocation.range.size;
  client.memory.release(allocation.range.base);
  return cudaSuccess;
}

void Pools::trimLocked(Pool &pool, uint64_t keepBytes) {
  uint64_t &reserved = pool.attributes[cudaMemPoolAttrReservedMemCurrent];
  for (auto block = pool.freed.begin();
       block != pool.freed.end() && reserved > keepBytes;) {
    if (!client.reached(block->second.point)) {
      ++block;
      continue;
    }
    reserved -= block->first;
    freedAddresses.erase(block->second.address);
    client.memory.release(block->second.address);
    block = pool.freed.erase(block);
  }
  anyFreed = !freedAddresses.empty();
}

void Pools::trim(Pool &pool, uint64_t keepBytes) {
  std::lock_guard lock(mutex);
  trimLocked(pool, keepBytes);
}

void Pools::trimToThresholds() {
  if (!anyFreed.load(std::memory_order_relaxed))
    return;
  std::lock_guard lock(mutex);
  for (Pool &pool : pools)
    trimLocked(pool, pool.attributes[cudaMemPoolAttrReleaseThreshold]);
}

bool Pools::reclaim() {
  if (!anyFreed)
    return false;
  client.synchronize();
  std::lock_guard lock(mutex);
  for (Pool &pool : pools)
    trimLocked(pool, 0);
  return true;
}

Result Pools::getAttribute(Pool &pool, int attribute, void *value) {
  WIS_TRY(validIf(value && attribute > 0 &&
                  attribute < std::ssize(pool.attributes)));
  std::lock_guard lock(mutex);
  std::memcpy(value, &pool.attributes[attribute], widthOf(attribute));
  return cudaSuccess;
}

Result Pools::setAttribute(Pool &pool, int attribute, const void *value) {
  bool isMark = attribute == cudaMemPoolAttrReservedMemHigh ||
                attribute == cudaMemPoolAttrUsedMemHigh;
  WIS_TRY(validIf(value &&
                  (isMark || (attribute > 0 &&
                              attribute <= cudaMemPoolAttrReleaseThreshold))));
  uint64_t number = 0;
  std::memcpy(&number, value, widthOf(attribute));
  WIS_TRY(validIf(!isMark || number == 0));
  std::lock_guard lock(mutex);
  pool.attributes[attribute] = isMark ? pool.attributes[attribute - 1] : number;
  return cudaSuccess;
}

Result Pools::setAccess(Pool &pool, llvm::ArrayRef<cudaMemAccessDesc> changes) {
  for (auto [location, flags] : changes) {
    WIS_TRY(validIf(isDevice(client, location)));
    Device &accessor = client.devices[location.id];
    bool wanted = flags != cudaMemAccessFlagsProtNone;
    if (accessor.index == pool.device)
      WIS_TRY(wanted ? cudaSuccess : cudaErrorInvalidDevice);
    else if (wanted)
      WIS_TRY(accessor.reach(client.devices[pool.device]));
    std::lock_guard lock(mutex);
    pool.accessors =
        (pool.accessors & ~accessor.bit()) | (wanted ? accessor.bit() : 0);
  }
  return cudaSuccess;
}

Result Pools::getAccess(Pool &pool, cudaMemLocation location,
                        cudaMemAccessFlags &flags) {
  WIS_TRY(validIf(isDevice(client, location)));
  std::lock_guard lock(mutex);
  flags = pool.accessors >> location.id & 1 ? cudaMemAccessFlagsProtReadWrite
                                            : cudaMemAccessFlagsProtNone;
  return cudaSuccess;
}

} // namespace wis::client
