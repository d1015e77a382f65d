// Divides one area of the window among a program's allocations.

#ifndef WIS_RUNTIME_CLIENT_HEAP_H
#define WIS_RUNTIME_CLIENT_HEAP_H

#include "runtime/protocol/Status.h"
#include "runtime/protocol/Types.h"

#include <functional>
#include <optional>
#include <set>

namespace wis::client {

/// Maps slabs that double in size, and prefers low addresses, so that the
/// mapped memory tends to be the one dense run that kernels check fastest. An
/// allocation lies within one slab. One thread at a time may use a Heap.
class Heap {
public:
  /// Sizes are rounded up to this, and every address is a multiple of it.
  static constexpr uint64_t granule = 512;
  static constexpr uint64_t largestSharedSlab = 256 << 20;
  /// An allocation of this size gets a slab of its own.
  static constexpr uint64_t largeAllocation = 32 << 20;
  /// Empty slabs up to this total stay mapped, since mapping takes 0.3 ms.
  static constexpr uint64_t spareLimit = 64 << 20;

  using Mapper = std::function<llvm::Error(Range)>;
  Heap(Range area, Mapper map, Mapper unmap);

  /// `alignment` is a power of two, and at most a page.
  llvm::Expected<uint64_t> allocate(uint64_t bytes, uint64_t alignment = 1);
  /// Takes the address and the size of one allocation.
  llvm::Error release(Range allocation);
  /// Unmaps empty slabs, from the top, until at most `keep` bytes of them stay.
  llvm::Error trim(uint64_t keep = 0);

  uint64_t mappedBytes() const { return mapped; }

private:
  using Blocks = std::map<uint64_t, uint64_t>;

  std::optional<uint64_t> findBlock(uint64_t bytes, uint64_t alignment) const;
  llvm::Expected<uint64_t> grow(uint64_t bytes);
  llvm::Expected<uint64_t> addSlab(uint64_t bytes);
  bool isWholeSlab(Range block) const;
  void insertBlock(Range block);
  Range removeBlock(Blocks::iterator block);

  Range area;
  Mapper map;
  Mapper unmap;
  uint64_t mapped = 0;
  /// Sizes by address.
  Blocks slabs;
  Blocks freeBlocks;
  Blocks emptySlabs;
  /// The addresses of the free blocks, by the logarithm of their size.
  std::array<std::set<uint64_t>, 64> bins;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_HEAP_H
