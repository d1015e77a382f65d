#include "runtime/executor/AddressSpace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstddef>

namespace wis::executor {
namespace {

constexpr uint8_t readWrite = abi::PageRead | abi::PageWrite;

/// In a device's private part, the page table follows the TenantBlock.
constexpr uint64_t pageTableOffset = 4096;

/// Ahead of every stream that a tenant can ask for, so that a table's update
/// does not queue behind kernels.
constexpr int controlPriority = mostUrgentPriority - 1;

template <typename T>
llvm::ArrayRef<std::byte> bytesOf(const T &value) {
  return {reinterpret_cast<const std::byte *>(&value), sizeof value};
}

llvm::Error invalidRange(const char *problem, Range range) {
  return makeError(Status::InvalidValue,
                   llvm::Twine(range.size) + " bytes at 0x" +
                       llvm::Twine::utohexstr(range.base) + " " + problem);
}

} // namespace

AddressSpace::AddressSpace(const Window &window,
                           std::vector<device::Device *> devices,
                           const Channel &channel)
    : window(window), channel(channel), views(devices.size()) {
  for (auto [index, view] : llvm::enumerate(views)) {
    view.device = devices[index];
    view.reaches.set(index);
  }
}

AddressSpace::~AddressSpace() {
  // Device memory goes back first, since unpinning waits for other tenants.
  std::erase_if(slabs, [](auto &entry) { return entry.second.device; });
  views.clear();
  slabs.clear();
  unpinning.clear();
  unmapShared(window.hostArea());
}

llvm::Error AddressSpace::checkOpen(uint32_t device) const {
  if (isOpen(device))
    return llvm::Error::success();
  return makeError(Status::InvalidValue,
                   "device " + llvm::Twine(device) + " is not open");
}

llvm::Error AddressSpace::openDevice(uint32_t index) {
  if (isOpen(index))
    return llvm::Error::success();
  View &view = views[index];
  if (!channelPin)
    if (auto error =
            view.device->pin(channel.headerRange()).moveInto(channelPin))
      return error;

  uint64_t base = window.privatePart(index).base;
  abi::TenantBlock block{
      .windowBase = window.base,
      .windowPages = window.tenantPart().size >> abi::pageShift,
      .pageTable = base + pageTableOffset,
      .errorRecord = addressOf(&channel.header().errors[index]),
      .services = window.hostArea().base + index * sizeof(abi::Services)};
  Range tables{
      base, llvm::alignTo(pageTableOffset + block.windowPages, abi::pageSize)};
  if (!view.tables)
    if (auto error = view.device->allocate(tables).moveInto(view.tables))
      return error;
  view.header.tenant = base;

  if (auto error =
          view.device->createStream(controlPriority).moveInto(view.control))
    return error;
  if (auto error = view.control->write(base, bytesOf(block)))
    return error;
  for (const Slab &slab : llvm::make_second_range(slabs))
    if (auto error = setAccess(view, slab, readWrite))
      return error;
  return view.control->synchronize();
}

llvm::Error AddressSpace::checkFree(Range slab) const {
  if (slab.size == 0 || (slab.base | slab.size) % abi::pageSize != 0)
    return invalidRange("are not whole pages", slab);
  if (std::optional<uint32_t> device = window.deviceOf(slab)) {
    if (auto error = checkOpen(*device))
      return error;
  } else if (!window.hostArea().contains(slab.base, slab.size)) {
    return invalidRange("are outside the window", slab);
  }
  auto next = slabs.lower_bound(slab.end());
  if (next != slabs.begin() && std::prev(next)->second.range.end() > slab.base)
    return invalidRange("are mapped already", slab);
  return llvm::Error::success();
}

llvm::Expected<FileDescriptor> AddressSpace::allocate(Range slab) {
  if (auto error = checkFree(slab))
    return error;
  std::optional<uint32_t> index = window.deviceOf(slab);
  if (!index)
    return invalidRange("are in no arena", slab);
  auto memory = device(*index).allocate(slab);
  if (!memory)
    return memory.takeError();
  FileDescriptor handle = std::move((*memory)->handle);
  if (auto error = add({slab, index, std::move(*memory)}))
    return error;
  return handle;
}

llvm::Error AddressSpace::import(Range slab, FileDescriptor handle) {
  if (auto error = checkFree(slab))
    return error;
  std::optional<uint32_t> index = window.deviceOf(slab);
  if (!index)
    return pin(slab, handle);
  auto memory = device(*index).import(slab, std::move(handle));
  if (!memory)
    return memory.takeError();
  return add({slab, index, std::move(*memory)});
}

llvm::Error AddressSpace::pin(Range slab, const FileDescriptor &memory) {
  auto view = llvm::find_if(views, [](View &view) { return !!view.control; });
  if (view == views.end())
    return makeError(Status::InvalidValue, "no device is open");
  // Erasing one waits for it.
  unpinning.remove_if([&](const Unpinning &old) {
    return (old.range.base < slab.end() && slab.base < old.range.end()) ||
           old.done.wait_for(std::chrono::seconds(0)) ==
               std::future_status::ready;
  });
  if (auto error = mapShared(slab, memory.get()))
    return error;
  auto pinned = view->device->pin(slab);
  if (!pinned) {
    unmapShared(slab);
    return pinned.takeError();
  }
  return add({slab, std::nullopt, std::move(*pinned)});
}

llvm::Error AddressSpace::add(Slab slab) {
  const Slab &added =
      slabs.emplace(slab.range.base, std::move(slab)).first->second;
  findDenseRuns();
  return setAccess(added, readWrite);
}

llvm::Error AddressSpace::unmap(Range range) {
  auto found = slabs.find(range.base);
  if (found == slabs.end())
    return llvm::Error::success();
  if (auto error = setAccess(found->second, 0))
    return error;
  Slab slab = std::move(slabs.extract(found).mapped());
  findDenseRuns();
  // Unpinning waits for every tenant's running kernels.
  if (!slab.device)
    unpinning.push_back(
        {slab.range,
         std::async(std::launch::async, [slab = std::move(slab)]() mutable {
           slab.backing.reset();
           unmapShared(slab.range);
         })});
  return llvm::Error::success();
}

llvm::Error AddressSpace::enablePeerAccess(uint32_t device, uint32_t peer) {
  if (auto error = checkOpen(device))
    return error;
  View &view = views[device];
  if (view.device->info().peerGroup != views[peer].device->info().peerGroup)
    return makeError(Status::NotSupported,
                     "the devices cannot reach each other's memory");
  view.reaches.set(peer);
  for (const Slab &slab : llvm::make_second_range(slabs))
    if (slab.device == peer)
      if (auto error = setAccess(view, slab, readWrite))
        return error;
  return llvm::Error::success();
}

llvm::Error AddressSpace::setAccess(View &view, const Slab &slab,
                                    uint8_t access) {
  if (!view.control || (slab.device && !view.reaches[*slab.device]))
    return llvm::Error::success();
  if (access != 0 && slab.device && views[*slab.device].device != view.device)
    if (auto error = view.device->grantPeerAccess(slab.range))
      return error;
  uint64_t firstEntry = view.header.tenant + pageTableOffset +
                        ((slab.range.base - window.base) >> abi::pageShift);
  if (auto error = view.control->fill(
          {{firstEntry}, {slab.range.size >> abi::pageShift}, access}))
    return error;
  return view.control->synchronize();
}

llvm::Error AddressSpace::setAccess(const Slab &slab, uint8_t access) {
  for (View &view : views)
    if (auto error = setAccess(view, slab, access))
      return error;
  return llvm::Error::success();
}

void AddressSpace::findDenseRuns() {
  for (View &view : views)
    view.header.denseBase = view.header.denseSize = 0;
  Range run;
  std::optional<uint32_t> runDevice;
  for (const Slab &slab : llvm::make_second_range(slabs)) {
    if (!slab.device)
      continue;
    if (slab.device != runDevice || slab.range.base != run.end())
      run = {slab.range.base, 0};
    run.size += slab.range.size;
    runDevice = slab.device;
    abi::LaunchHeader &header = views[*slab.device].header;
    if (run.size > header.denseSize) {
      header.denseBase = run.base;
      header.denseSize = run.size;
    }
  }
}

llvm::Error AddressSpace::checkMapped(const Strided &side,
                                      const Extent &extent) const {
  uint64_t sliceBytes = llvm::SaturatingMultiplyAdd(
      extent.rows - 1, side.rowPitch, extent.rowBytes);
  Range span{side.address, llvm::SaturatingMultiplyAdd(
                               extent.slices - 1, side.slicePitch, sliceBytes)};
  if ((extent.rows > 1 && side.rowPitch < extent.rowBytes) ||
      (extent.slices > 1 && side.slicePitch < sliceBytes))
    return invalidRange("have rows that overlap", span);
  if (!window.tenantPart().contains(span.base, span.size))
    return invalidRange("are outside the window", span);

  for (uint64_t next = span.base; next < span.end();) {
    auto after = slabs.upper_bound(next);
    if (after == slabs.begin() || std::prev(after)->second.range.end() <= next)
      return invalidRange("are not all mapped", span);
    next = std::prev(after)->second.range.end();
  }
  return llvm::Error::success();
}

llvm::Error AddressSpace::stopKernels() {
  constexpr uint32_t stop = 1;
  for (View &view : views) {
    if (!view.control)
      continue;
    uint64_t flag = view.header.tenant + offsetof(abi::TenantBlock, stop);
    if (auto error = view.control->write(flag, bytesOf(stop)))
      return error;
    if (auto error = view.control->synchronize())
      return error;
  }
  return llvm::Error::success();
}

llvm::Error AddressSpace::checkHealth() const {
  for (const View &view : views)
    if (view.control)
      if (auto error = view.device->checkHealth())
        return error;
  return llvm::Error::success();
}

} // namespace wis::executor
