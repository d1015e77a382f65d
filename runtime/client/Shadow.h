// Registered host memory. The executor cannot pin a program's own pages, so the
// device works on a pinned shadow of them.

#ifndef WIS_RUNTIME_CLIENT_SHADOW_H
#define WIS_RUNTIME_CLIENT_SHADOW_H

#include "runtime/client/Memory.h"

#include <atomic>
#include <memory>

namespace wis::client {

class Shadow {
public:
  Shadow(const Allocation &registered, uint64_t shadow)
      : registered(registered), shadow(shadow) {}

  uint64_t shadowOf(uint64_t address) const {
    return shadow + (address - registered.range.base);
  }

  /// Whether kernels may use the shadow. If not, it only stages copies.
  bool exposed() const { return isExposed; }
  /// Says whether it was not exposed before.
  bool expose();

  /// Carries what each side has changed since the last merge to the other.
  /// The shadow is exposed.
  void merge();

  const Allocation registered;
  const uint64_t shadow;

private:
  std::mutex mutex;
  std::atomic<bool> isExposed = false;
  /// What both sides held after the last merge.
  std::vector<uint8_t> agreed;
};

class Shadows {
public:
  explicit Shadows(Memory &memory) : memory(memory) {}

  Result add(Context &context, Address address, uint64_t bytes, unsigned flags);
  Result remove(Context &context, Address address);
  void removeAll(const Context &context);

  std::shared_ptr<Shadow> find(uint64_t address) const;
  /// The program has asked for the device's address of `address`, which need
  /// not be registered.
  void exposeToKernels(uint64_t address);

  /// Comes before a launch and after a wait.
  void mergeExposed() {
    if (exposedCount.load(std::memory_order_relaxed) != 0) [[unlikely]]
      mergeEach();
  }

private:
  using Table = std::map<uint64_t, std::shared_ptr<Shadow>>;
  void mergeEach();
  Table::iterator erase(Table::iterator entry);

  Memory &memory;
  mutable std::mutex mutex;
  Table table;
  std::atomic<size_t> exposedCount = 0;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_SHADOW_H
