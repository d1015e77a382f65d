#include "runtime/server/Windows.h"

#include "runtime/protocol/Status.h"

#include "llvm/Support/MathExtras.h"

namespace wis::server {

llvm::Expected<Window> Windows::take(llvm::ArrayRef<DeviceInfo> devices,
                                     uint64_t above) {
  constexpr uint64_t gibibyte = uint64_t{1} << 30;
  uint64_t deviceBytes = 0;
  for (const DeviceInfo &device : devices)
    deviceBytes = std::max(deviceBytes, device.memoryBytes);
  // An arena has room for holes.
  Window window{
      .hostBytes =
          llvm::alignTo(std::min(hostMemoryBytes, 512 * gibibyte), gibibyte),
      .arenaBytes = llvm::alignTo(deviceBytes + deviceBytes / 2, gibibyte),
      .devices = static_cast<uint32_t>(devices.size())};

  for (auto old = free.lower_bound(above); old != free.end(); ++old)
    if (old->second.devices == window.devices &&
        old->second.arenaBytes == window.arenaBytes)
      return free.extract(old).mapped();

  for (;; giveBack(window)) {
    window.base = next;
    if (!addresses.contains(window.base, window.whole().size))
      return makeError(Status::OutOfMemory,
                       above == 0 ? "the server has no addresses left for "
                                    "another program"
                                  : "none of the server's address windows is "
                                    "free in this program");
    // The gap keeps neighbours apart.
    next = llvm::alignTo(window.whole().end() + 1, gibibyte);
    if (window.base >= above)
      return window;
  }
}

} // namespace wis::server
