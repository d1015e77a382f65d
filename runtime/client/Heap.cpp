#include "runtime/client/Heap.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace wis::client {

Heap::Heap(Range area, Mapper map, Mapper unmap)
    : area(area), map(std::move(map)), unmap(std::move(unmap)) {}

static llvm::Error exhausted() {
  return makeError(Status::OutOfMemory, "the address range for memory is full");
}

bool Heap::isWholeSlab(Range block) const {
  auto slab = slabs.find(block.base);
  return slab != slabs.end() && slab->second == block.size;
}

void Heap::insertBlock(Range block) {
  if (block.size == 0)
    return;
  freeBlocks[block.base] = block.size;
  bins[llvm::Log2_64(block.size)].insert(block.base);
  if (isWholeSlab(block))
    emptySlabs[block.base] = block.size;
}

Range Heap::removeBlock(Blocks::iterator block) {
  Range range = {block->first, block->second};
  freeBlocks.erase(block);
  bins[llvm::Log2_64(range.size)].erase(range.base);
  emptySlabs.erase(range.base);
  return range;
}

std::optional<uint64_t> Heap::findBlock(uint64_t bytes,
                                        uint64_t alignment) const {
  // Only the smallest bins hold blocks that may not fit. Trying a few of each
  // keeps the time logarithmic however fragmented the heap is.
  constexpr unsigned triesPerBin = 32;
  std::optional<uint64_t> lowest;
  for (size_t bin = llvm::Log2_64(bytes); bin != bins.size(); ++bin) {
    unsigned tries = 0;
    for (uint64_t base : bins[bin]) {
      if (tries++ == triesPerBin || (lowest && base > *lowest))
        break;
      if (llvm::alignTo(base, alignment) + bytes <= base + freeBlocks.at(base))
        lowest = base;
    }
  }
  return lowest;
}

llvm::Expected<uint64_t> Heap::addSlab(uint64_t bytes) {
  uint64_t base = area.base;
  // With no hole, the walk would end at the top.
  if (slabs.empty() ||
      slabs.rbegin()->first + slabs.rbegin()->second == area.base + mapped) {
    base += mapped;
  } else {
    for (auto [start, size] : slabs) {
      if (start - base >= bytes)
        break;
      base = start + size;
    }
  }
  if (!area.contains(base, bytes))
    return exhausted();
  if (llvm::Error error = map({base, bytes}))
    return error;
  slabs[base] = bytes;
  mapped += bytes;
  insertBlock({base, bytes});
  return base;
}

llvm::Expected<uint64_t> Heap::grow(uint64_t bytes) {
  // No empty slab fits, and each would sit in the way of the dense run.
  if (llvm::Error error = trim())
    return error;
  uint64_t needed = llvm::alignTo(bytes, abi::pageSize);
  uint64_t wanted = std::min(mapped, largestSharedSlab) / needed * needed;
  if (bytes < largeAllocation && wanted > needed) {
    llvm::Expected<uint64_t> slab = addSlab(wanted);
    if (slab)
      return slab;
    llvm::consumeError(slab.takeError());
  }
  return addSlab(needed);
}

llvm::Expected<uint64_t> Heap::allocate(uint64_t bytes, uint64_t alignment) {
  if (bytes > area.size)
    return exhausted();
  bytes = llvm::alignTo(std::max<uint64_t>(bytes, 1), granule);
  std::optional<uint64_t> base = findBlock(bytes, alignment);
  if (!base)
    if (llvm::Error error = grow(bytes).moveInto(base))
      return error;
  Range block = removeBlock(freeBlocks.find(*base));
  uint64_t address = llvm::alignTo(block.base, alignment);
  insertBlock({block.base, address - block.base});
  insertBlock({address + bytes, block.end() - address - bytes});
  return address;
}

llvm::Error Heap::release(Range allocation) {
  Range block = {
      allocation.base,
      llvm::alignTo(std::max<uint64_t>(allocation.size, 1), granule)};
  auto after = freeBlocks.find(block.end());
  if (after != freeBlocks.end() && !slabs.contains(block.end()))
    block.size += removeBlock(after).size;
  auto before = freeBlocks.lower_bound(block.base);
  if (before != freeBlocks.begin() && !slabs.contains(block.base)) {
    --before;
    if (before->first + before->second == block.base) {
      Range joined = removeBlock(before);
      block = {joined.base, joined.size + block.size};
    }
  }
  insertBlock(block);
  return isWholeSlab(block) ? trim(spareLimit) : llvm::Error::success();
}

llvm::Error Heap::trim(uint64_t keep) {
  uint64_t spare = 0;
  for (auto [base, size] : emptySlabs)
    spare += size;
  while (spare > keep) {
    Range slab = removeBlock(freeBlocks.find(emptySlabs.rbegin()->first));
    slabs.erase(slab.base);
    mapped -= slab.size;
    spare -= slab.size;
    if (llvm::Error error = unmap(slab))
      return error;
  }
  return llvm::Error::success();
}

} // namespace wis::client
