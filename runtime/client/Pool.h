// Stream-ordered allocation: memory that is freed in a stream is used again
// without waiting for it.

#ifndef WIS_RUNTIME_CLIENT_POOL_H
#define WIS_RUNTIME_CLIENT_POOL_H

#include "runtime/client/Handle.h"
#include "runtime/client/Memory.h"
#include "runtime/client/Stream.h"

namespace wis::client {

class Pool : public Handle<Pool, cudaMemPool_t, HandleKind::Pool> {
public:
  uint32_t device = 0;
  /// Zero for no limit.
  uint64_t maxBytes = 0;
  /// By cudaMemPoolAttr.
  std::array<uint64_t, cudaMemPoolAttrUsedMemHigh + 1> attributes = {};
  /// A bit for each device that has been given access.
  uint32_t accessors = 0;

  struct Freed {
    uint64_t address;
    StreamPoint point;
    uint64_t streamSerial;
  };
  /// By size.
  std::multimap<uint64_t, Freed> freed;
};

class Pools {
public:
  explicit Pools(Client &client) : client(client) {}

  Result create(const cudaMemPoolProps &properties, cudaMemPool_t &handle);
  /// Its memory goes back as the program frees it.
  Result destroy(Pool &pool);
  Pool &defaultOf(uint32_t device);
  Pool &currentOf(uint32_t device);
  Result setCurrent(uint32_t device, Pool &pool);

  Result allocate(Pool &pool, Stream &stream, uint64_t bytes,
                  AddressOut address);
  Result release(Stream &stream, Address address);
  /// No queued work uses `allocation`.
  Result releaseNow(const Allocation &allocation);

  Result getAttribute(Pool &pool, int attribute, void *value);
  Result setAttribute(Pool &pool, int attribute, const void *value);
  Result setAccess(Pool &pool, llvm::ArrayRef<cudaMemAccessDesc> changes);
  Result getAccess(Pool &pool, cudaMemLocation location,
                   cudaMemAccessFlags &flags);

  void trim(Pool &pool, uint64_t keepBytes);
  /// Trims each pool to its release threshold. Comes after a wait.
  void trimToThresholds();
  /// Waits for all that has been freed and gives it back. Says if there was
  /// any.
  bool reclaim();

private:
  Pool &add(uint32_t device);
  void trimLocked(Pool &pool, uint64_t keepBytes);
  std::optional<uint64_t> reuse(Pool &pool, const Stream &stream,
                                uint64_t bytes);

  Client &client;
  std::mutex mutex;
  std::deque<Pool> pools;
  std::array<Pool *, maxDevices> defaults = {};
  std::array<Pool *, maxDevices> chosen = {};
  /// The addresses in every pool's `freed`.
  std::set<uint64_t> freedAddresses;
  std::atomic<bool> anyFreed = false;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_POOL_H
