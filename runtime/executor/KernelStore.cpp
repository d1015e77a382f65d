#include "runtime/executor/KernelStore.h"

#include "llvm/ADT/STLExtras.h"

namespace wis::executor {

KernelStore::Loaded KernelStore::load(device::Device &device,
                                      const Code &code) {
  std::shared_ptr<Entry> entry;
  {
    std::scoped_lock lock(mutex);
    auto &slot = entries[{&device, code.digest}];
    if (!slot)
      slot = std::make_shared<Entry>();
    entry = slot;
  }
  std::scoped_lock lock(entry->loading);
  if (!entry->ready) {
    auto kernel = device.load(code.kernel);
    if (!kernel)
      return kernel.takeError();
    entry->loaded = {std::move(*kernel), &device, code.kernel.paramBytes};
    entry->ready = true;
  }
  return std::shared_ptr<const LoadedKernel>(entry, &entry->loaded);
}

KernelStore::Loaded KernelStore::loadIfQuiet(device::Device &device,
                                             const Code &code) {
  std::unique_lock alone(quiet, std::try_to_lock);
  if (!alone) {
    std::scoped_lock lock(mutex);
    auto found = entries.find({&device, code.digest});
    if (found == entries.end() || !found->second->ready)
      return nullptr;
    return std::shared_ptr<const LoadedKernel>(found->second,
                                               &found->second->loaded);
  }
  return load(device, code);
}

void KernelStore::trim() {
  constexpr ptrdiff_t maxUnused = 4096;
  auto isUnused = [](auto &entry) { return entry.second.use_count() == 1; };
  // Declared before the lock, so that they are unloaded after it is released.
  std::vector<std::shared_ptr<Entry>> unused;
  std::scoped_lock lock(mutex);
  if (llvm::count_if(entries, isUnused) <= maxUnused)
    return;
  for (auto &entry : llvm::make_filter_range(entries, isUnused))
    unused.push_back(std::move(entry.second));
  std::erase_if(entries, [](auto &entry) { return !entry.second; });
}

} // namespace wis::executor
