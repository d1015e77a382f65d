// Every allocation that a program has in the window.

#ifndef WIS_RUNTIME_CLIENT_MEMORY_H
#define WIS_RUNTIME_CLIENT_MEMORY_H

#include "runtime/client/Address.h"
#include "runtime/client/Heap.h"
#include "runtime/client/Result.h"
#include "runtime/protocol/Session.h"

#include <mutex>

namespace wis::client {

class Context;
class Pool;

enum class MemoryKind : uint8_t { Device, Pinned, Managed };

struct Allocation {
  Range range;
  MemoryKind kind = MemoryKind::Device;
  /// Whether the program may free it. Module variables and buffers are ours.
  bool programs = true;
  uint32_t device = 0;
  /// The context that it ends with, if any.
  Context *context = nullptr;
  Pool *pool = nullptr;
  unsigned flags = 0;
  uint64_t serial = 0;
};

class Memory {
public:
  explicit Memory(Session &session);

  /// Fills in the base and the serial number of `allocation`.
  Result allocate(Allocation &allocation, uint64_t alignment = 1);
  /// Pinned memory for the client's own use.
  Result allocateInternal(uint64_t bytes, uint64_t &address);
  /// No queued work uses the allocation that starts at `base`.
  void release(uint64_t base);
  void releaseAll(const Context &context);

  /// The allocation that holds `address`.
  std::optional<Allocation> find(uint64_t address) const;
  /// Whether `address` is one that only an allocation can make valid.
  bool inWindow(uint64_t address) const;

  /// One allocation of `freeBytes` would succeed, but for other tenants.
  Result usage(uint32_t device, MemoryUse &use);

  /// Valid once any pinned memory has been allocated.
  abi::Services &services(uint32_t device) const;

private:
  Heap &heapOf(const Allocation &allocation);

  Session &session;
  /// The devices' arenas, then the host area.
  std::vector<Range> areas;

  /// Held while a slab is mapped, which lookups should not wait for.
  std::mutex heapMutex;
  std::vector<Heap> heaps;
  bool servicesPlaced = false;

  mutable std::mutex tableMutex;
  std::map<uint64_t, Allocation> table;
  uint64_t lastSerial = 0;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_MEMORY_H
