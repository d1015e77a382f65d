#include "runtime/executor/KernelTable.h"

namespace wis::executor {

llvm::Expected<KernelResources>
KernelTable::add(uint32_t handle, device::Device &device, const Code &code) {
  if (handle >= maxKernels || entries.contains(handle))
    return makeError(Status::InvalidValue, "the kernel handle " +
                                               llvm::Twine(handle) +
                                               " is not free");
  auto loaded = store.load(device, code);
  if (!loaded)
    return loaded.takeError();
  entries[handle] = std::make_unique<Entry>(*loaded);
  return (*loaded)->kernel->resources;
}

const LoadedKernel *KernelTable::find(uint32_t handle) const {
  auto found = handle < maxKernels ? entries.find(handle) : entries.end();
  return found == entries.end() ? nullptr : found->second->general.get();
}

const LoadedKernel *KernelTable::findVariant(uint32_t handle,
                                             const Tiers::Launch &launch) {
  Entry &entry = *entries.find(handle)->second;
  if (std::optional<unsigned> index = entry.tiers.match(launch))
    return entry.variants[*index].get();
  if (std::optional<unsigned> index =
          entry.tiers.observe(launch, window, [] { return Clock::now(); })) {
    hot.push_back({handle, *index, entry.tiers.variant(*index)});
    reportHot();
  }
  return nullptr;
}

void KernelTable::onHot(llvm::unique_function<void(HotKernel)> next) {
  report = std::move(next);
  reportHot();
}

void KernelTable::reportHot() {
  if (!report || hot.empty())
    return;
  std::exchange(report, nullptr)(std::move(hot.front()));
  hot.pop_front();
}

void KernelTable::offer(uint32_t handle, unsigned variant, Code code) {
  offers.push_back({handle, variant, std::move(code)});
}

llvm::Error KernelTable::loadVariants() {
  for (; !offers.empty(); offers.pop_front()) {
    auto &[handle, variant, code] = offers.front();
    Entry &entry = *entries.find(handle)->second;
    auto loaded = store.loadIfQuiet(*entry.general->device, code);
    if (!loaded) {
      // The general code goes on serving, unless the device is gone.
      Failure failure = takeFailure(loaded.takeError());
      if (failure.status == Status::DeviceLost)
        return makeError(failure.status, failure.message);
    } else if (!*loaded) {
      break;
    } else {
      entry.variants[variant] = std::move(*loaded);
    }
  }
  return llvm::Error::success();
}

} // namespace wis::executor
