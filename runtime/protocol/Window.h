// The layout of a tenant's addresses, which are the same in the client, the
// executor and the devices.

#ifndef WIS_RUNTIME_PROTOCOL_WINDOW_H
#define WIS_RUNTIME_PROTOCOL_WINDOW_H

#include "runtime/protocol/Types.h"

#include <optional>

namespace wis {

/// The host area, an arena for each device, and then the executor's own part.
struct Window {
  uint64_t base = 0;
  uint64_t hostBytes = 0;
  uint64_t arenaBytes = 0;
  uint32_t devices = 0;

  /// Room for a device's TenantBlock and page table.
  static constexpr uint64_t privateBytes = 32 << 20;

  Range hostArea() const { return {base, hostBytes}; }
  Range arena(uint32_t device) const {
    return {base + hostBytes + device * arenaBytes, arenaBytes};
  }
  /// All that the tenant may map, and that its page tables cover.
  Range tenantPart() const { return {base, hostBytes + devices * arenaBytes}; }
  Range privatePart(uint32_t device) const {
    return {tenantPart().end() + device * privateBytes, privateBytes};
  }
  Range whole() const { return {base, privatePart(maxDevices).base - base}; }
  /// All but the host area.
  Range devicePart() const {
    return {base + hostBytes, whole().size - hostBytes};
  }

  /// The device whose arena holds all of `range`.
  std::optional<uint32_t> deviceOf(Range range) const {
    for (uint32_t device = 0; device < devices; ++device)
      if (arena(device).contains(range.base, range.size))
        return device;
    return std::nullopt;
  }
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_WINDOW_H
