// One tenant's memory: what is mapped in its window, and the tables on each
// device through which its kernels are fenced.

#ifndef WIS_RUNTIME_EXECUTOR_ADDRESSSPACE_H
#define WIS_RUNTIME_EXECUTOR_ADDRESSSPACE_H

#include "runtime/device/Device.h"
#include "runtime/protocol/Channel.h"
#include "runtime/protocol/Window.h"

#include <bitset>
#include <future>
#include <list>
#include <map>

namespace wis::executor {

/// Used by the tenant's thread alone. The window is reserved already.
class AddressSpace {
public:
  AddressSpace(const Window &window, std::vector<device::Device *> devices,
               const Channel &channel);
  /// No work may be in flight.
  ~AddressSpace();

  llvm::Error openDevice(uint32_t device);
  bool isOpen(uint32_t device) const {
    return device < views.size() && views[device].control;
  }
  /// Only for a device that is open.
  device::Device &device(uint32_t index) const { return *views[index].device; }
  llvm::Error checkOpen(uint32_t device) const;

  /// Returns the handle of the new device memory.
  llvm::Expected<FileDescriptor> allocate(Range slab);
  llvm::Error import(Range slab, FileDescriptor memory);
  /// No work that may use the slab is in flight.
  llvm::Error unmap(Range slab);
  llvm::Error enablePeerAccess(uint32_t device, uint32_t peer);

  /// Fails unless every byte from the side's first to its last is mapped.
  llvm::Error checkMapped(const Strided &side, const Extent &extent) const;
  /// The header's fields that depend on the tenant and not on the launch.
  const abi::LaunchHeader &launchHeader(uint32_t device) const {
    return views[device].header;
  }

  /// Makes the tenant's kernels end soon.
  llvm::Error stopKernels();
  llvm::Error checkHealth() const;

private:
  /// The window as one device sees it.
  struct View {
    abi::LaunchHeader header{};
    device::Device *device = nullptr;
    std::unique_ptr<device::Memory> tables;
    std::unique_ptr<device::Stream> control;
    /// The devices whose arenas its kernels can reach.
    std::bitset<maxDevices> reaches;
  };
  struct Slab {
    Range range;
    /// None for pinned memory.
    std::optional<uint32_t> device;
    std::unique_ptr<device::Resource> backing;
  };
  struct Unpinning {
    Range range;
    std::future<void> done;
  };

  llvm::Error checkFree(Range slab) const;
  llvm::Error pin(Range slab, const FileDescriptor &memory);
  llvm::Error add(Slab slab);
  /// Changes what one view, or every view, may do with a slab that it reaches.
  llvm::Error setAccess(View &view, const Slab &slab, uint8_t access);
  llvm::Error setAccess(const Slab &slab, uint8_t access);
  void findDenseRuns();

  Window window;
  const Channel &channel;
  std::unique_ptr<device::Resource> channelPin;
  std::list<Unpinning> unpinning;
  std::vector<View> views;
  std::map<uint64_t, Slab> slabs;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_ADDRESSSPACE_H
