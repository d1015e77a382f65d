#include "runtime/client/Shadow.h"

#include "runtime/client/Client.h"

namespace wis::client {

bool Shadow::expose() {
  std::lock_guard lock(mutex);
  if (isExposed)
    return false;
  const auto *own = pointerTo<uint8_t>(registered.range.base);
  agreed.assign(own, own + registered.range.size);
  std::memcpy(pointerTo(shadow), agreed.data(), agreed.size());
  isExposed = true;
  return true;
}

void Shadow::merge() {
  constexpr uint64_t stride = 1024;
  std::lock_guard lock(mutex);
  auto *own = pointerTo<uint8_t>(registered.range.base);
  auto *device = pointerTo<uint8_t>(shadow);
  uint8_t *before = agreed.data();
  for (uint64_t start = 0; start < agreed.size(); start += stride) {
    uint64_t size = std::min(stride, agreed.size() - start);
    if (std::memcmp(own + start, before + start, size) == 0 &&
        std::memcmp(device + start, before + start, size) == 0)
      continue;
    // Only bytes that changed are stored, since a kernel or another thread may
    // be writing their neighbours.
    for (uint64_t i = start; i != start + size; ++i) {
      uint8_t fromDevice = device[i];
      uint8_t fromHost = own[i];
      if (fromDevice != before[i])
        own[i] = before[i] = fromDevice;
      else if (fromHost != before[i])
        device[i] = before[i] = fromHost;
    }
  }
}

Result Shadows::add(Context &context, Address address, uint64_t bytes,
                    unsigned flags) {
  if (flags & cudaHostRegisterIoMemory)
    return unsupported("registering I/O memory");
  constexpr unsigned known = cudaHostRegisterPortable | cudaHostRegisterMapped |
                             cudaHostRegisterReadOnly;
  Range range = {address, bytes};
  WIS_TRY(validIf(address != 0 && range.end() > range.base &&
                  (flags & ~known) == 0 && !memory.inWindow(address)));

  std::lock_guard lock(mutex);
  auto after = table.lower_bound(range.end());
  if (after != table.begin() &&
      std::prev(after)->second->registered.range.end() > range.base)
    return cudaErrorHostMemoryAlreadyRegistered;
  // The shadow is aligned as the original is, for kernels' vector accesses.
  uint64_t skew = address % Heap::granule;
  uint64_t shadow = 0;
  WIS_TRY(memory.allocateInternal(llvm::SaturatingAdd(bytes, skew), shadow));
  table[address] = std::make_shared<Shadow>(
      Allocation{.range = range,
                 .kind = MemoryKind::Pinned,
                 .device = context.device.index,
                 .context = &context,
                 .flags = flags,
                 .serial = memory.find(shadow)->serial},
      shadow + skew);
  return cudaSuccess;
}

Shadows::Table::iterator Shadows::erase(Table::iterator entry) {
  exposedCount -= entry->second->exposed();
  memory.release(llvm::alignDown(entry->second->shadow, Heap::granule));
  return table.erase(entry);
}

Result Shadows::remove(Context &context, Address address) {
  Result waited = context.device.client.synchronize();
  std::lock_guard lock(mutex);
  auto entry = table.find(address);
  if (entry == table.end())
    return cudaErrorHostMemoryNotRegistered;
  erase(entry);
  return waited;
}

void Shadows::removeAll(const Context &context) {
  std::lock_guard lock(mutex);
  for (auto entry = table.begin(); entry != table.end();)
    entry = entry->second->registered.context == &context ? erase(entry)
                                                          : std::next(entry);
}

std::shared_ptr<Shadow> Shadows::find(uint64_t address) const {
  std::lock_guard lock(mutex);
  auto after = table.upper_bound(address);
  if (after == table.begin() ||
      !std::prev(after)->second->registered.range.contains(address))
    return nullptr;
  return std::prev(after)->second;
}

void Shadows::exposeToKernels(uint64_t address) {
  std::shared_ptr<Shadow> shadow = find(address);
  if (!shadow || shadow->exposed())
    return;
  // Copies that are in flight are using the shadow as their staging buffer.
  shadow->registered.context->device.client.synchronize();
  exposedCount += shadow->expose();
}

void Shadows::mergeEach() {
  std::lock_guard lock(mutex);
  for (const auto &[base, shadow] : table)
    if (shadow->exposed())
      shadow->merge();
}

} // namespace wis::client
