// Gives out the address windows of one executor's tenants.

#ifndef WIS_RUNTIME_SERVER_WINDOWS_H
#define WIS_RUNTIME_SERVER_WINDOWS_H

#include "runtime/protocol/Window.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <map>

namespace wis::server {

/// A base keeps its layout for good, because executors keep their reservations.
class Windows {
public:
  explicit Windows(uint64_t hostMemoryBytes)
      : hostMemoryBytes(hostMemoryBytes) {}

  /// A window for `devices` that starts at or after `above`.
  llvm::Expected<Window> take(llvm::ArrayRef<DeviceInfo> devices,
                              uint64_t above);
  void giveBack(const Window &window) { free.emplace(window.base, window); }

private:
  /// Between AddressSanitizer's shadow and its heap, where Linux puts nothing,
  /// and within what NVIDIA's GPUs can address.
  static constexpr Range addresses{0x1100'0000'0000, 0x3f00'0000'0000};

  uint64_t hostMemoryBytes;
  uint64_t next = addresses.base;
  std::map<uint64_t, Window> free;
};

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_WINDOWS_H
