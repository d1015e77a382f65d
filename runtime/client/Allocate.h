// The calls by which a program gets, describes and frees memory.

#ifndef WIS_RUNTIME_CLIENT_ALLOCATE_H
#define WIS_RUNTIME_CLIENT_ALLOCATE_H

#include "runtime/client/Memory.h"

namespace wis::client {

class Client;
class Stream;

/// Zero bytes give a null address.
Result allocate(Context &context, MemoryKind kind, uint64_t bytes,
                unsigned flags, AddressOut address);
Result allocatePitched(Context &context, Extent extent, AddressOut address,
                       size_t &pitch);

/// These wait for the work that might use the memory, and accept null.
Result freeDevice(Client &client, Address address);
Result freeHost(Client &client, Address address);

Result memoryInfo(Context &context, size_t *freeBytes, size_t *totalBytes);

struct PointerInfo {
  /// Registered memory counts as pinned.
  Allocation allocation;
  /// Zero where that side cannot use the memory.
  uint64_t deviceAddress = 0;
  uint64_t hostAddress = 0;
};
/// Nothing for ordinary host memory.
std::optional<PointerInfo> describePointer(Client &client, Address address);

Result deviceAddressOf(Client &client, Address host, unsigned flags,
                       AddressOut device);
Result hostFlagsOf(Client &client, Address host, unsigned &flags);

/// Managed memory stays in the host, so a prefetch or advice is only checked.
Result checkManaged(Client &client, Address address, uint64_t bytes);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_ALLOCATE_H
