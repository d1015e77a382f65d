#include "runtime/executor/KernelStore.h"

#include "llvm/ADT/STLExtras.h"

namespace wis::executor {

llvm::Expected<std::shared_ptr<const LoadedKernel>>
KernelStore::load(device::Device &device, const std::string &digest,
                  const jit::CompiledKernel &code) {
  std::shared_ptr<Entry> entry;
  {
    std::scoped_lock lock(mutex);
    auto &slot = entries[{&device, digest}];
    if (!slot)
      slot = std::make_shared<Entry>();
    entry = slot;
  }
  std::scoped_lock lock(entry->loading);
  if (!entry->loaded.kernel) {
    auto kernel = device.load(code);
    if (!kernel)
      return kernel.takeError();
    entry->loaded = {std::move(*kernel), &device, code.paramBytes};
  }
  return std::shared_ptr<const LoadedKernel>(entry, &entry->loaded);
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
