#include "runtime/client/Memory.h"

#include "llvm/ADT/STLExtras.h"

namespace wis::client {

Memory::Memory(Session &session) : session(session) {
  for (size_t device = 0; device != session.devices().size(); ++device)
    areas.push_back(session.arena(device));
  areas.push_back(session.hostArea());
  for (Range area : areas)
    heaps.emplace_back(
        area, [&session](Range slab) { return session.map(slab); },
        [&session](Range slab) { return session.unmap(slab); });
}

Heap &Memory::heapOf(const Allocation &allocation) {
  return allocation.kind == MemoryKind::Device ? heaps[allocation.device]
                                               : heaps.back();
}

/// Programs probe for memory by running out of it, so that needs no message.
static Result allocationFailure(llvm::Error error) {
  Failure failure = takeFailure(std::move(error));
  if (failure.status == Status::OutOfMemory)
    return cudaErrorMemoryAllocation;
  return fail(resultOf(failure.status), failure.message);
}

Result Memory::allocate(Allocation &allocation, uint64_t alignment) {
  {
    std::lock_guard lock(heapMutex);
    Heap &heap = heapOf(allocation);
    if (allocation.kind != MemoryKind::Device) {
      // The heap's first allocation is at its base, where kernels look.
      if (!servicesPlaced)
        if (llvm::Error error =
                heap.allocate(sizeof(abi::Services) * maxDevices).takeError())
          return allocationFailure(std::move(error));
      servicesPlaced = true;
      // Programs read files straight into pinned buffers, with O_DIRECT.
      constexpr uint64_t hostPage = 4096;
      if (allocation.range.size >= hostPage)
        alignment = std::max(alignment, hostPage);
    }
    if (llvm::Error error = heap.allocate(allocation.range.size, alignment)
                                .moveInto(allocation.range.base))
      return allocationFailure(std::move(error));
  }
  std::lock_guard lock(tableMutex);
  allocation.serial = ++lastSerial;
  table[allocation.range.base] = allocation;
  return cudaSuccess;
}

Result Memory::allocateInternal(uint64_t bytes, uint64_t &address) {
  Allocation allocation = {
      .range = {0, bytes}, .kind = MemoryKind::Pinned, .programs = false};
  WIS_TRY(allocate(allocation));
  address = allocation.range.base;
  return cudaSuccess;
}

void Memory::release(uint64_t base) {
  std::unique_lock tableLock(tableMutex);
  auto entry = table.extract(base);
  tableLock.unlock();
  if (!entry)
    return;
  std::lock_guard lock(heapMutex);
  // Unmapping fails only once the tenant has, which its next call reports.
  llvm::consumeError(heapOf(entry.mapped()).release(entry.mapped().range));
}

void Memory::releaseAll(const Context &context) {
  std::vector<uint64_t> owned;
  {
    std::lock_guard lock(tableMutex);
    for (const auto &[base, allocation] : table)
      if (allocation.context == &context)
        owned.push_back(base);
  }
  for (uint64_t base : owned)
    release(base);
  std::lock_guard lock(heapMutex);
  for (Heap &heap : heaps)
    llvm::consumeError(heap.trim());
}

std::optional<Allocation> Memory::find(uint64_t address) const {
  std::lock_guard lock(tableMutex);
  auto after = table.upper_bound(address);
  if (after == table.begin() ||
      !std::prev(after)->second.range.contains(address))
    return std::nullopt;
  return std::prev(after)->second;
}

bool Memory::inWindow(uint64_t address) const {
  return llvm::any_of(areas,
                      [&](Range area) { return area.contains(address); });
}

Result Memory::usage(uint32_t device, MemoryUse &use) {
  std::lock_guard lock(heapMutex);
  WIS_TRY(check(heaps[device].trim()));
  WIS_TRY(check(session.memoryUse(device).moveInto(use)));
  use.freeBytes = llvm::alignDown(
      std::min(use.freeBytes, areas[device].size - heaps[device].mappedBytes()),
      abi::pageSize);
  return cudaSuccess;
}

abi::Services &Memory::services(uint32_t device) const {
  return pointerTo<abi::Services>(areas.back().base)[device];
}

} // namespace wis::client
