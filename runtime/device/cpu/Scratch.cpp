#include "runtime/device/cpu/Scratch.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>

namespace wis::device::cpu {

namespace {

constexpr size_t smallestMapping = 256 << 10;
/// Past this, dropping the pages is cheaper than writing to all of them.
constexpr size_t largestFill = 1 << 20;

} // namespace

Scratch::~Scratch() { release(); }

void Scratch::release() {
  if (start)
    munmap(start, size);
  start = nullptr;
  size = 0;
}

std::byte *Scratch::take(size_t bytes) {
  if (start && bytes <= size)
    return start;
  release();
  bytes = std::max(bytes, smallestMapping);
  void *mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  size = bytes;
  return start = static_cast<std::byte *>(mapping);
}

std::byte *Scratch::takeZeroed(size_t bytes) {
  if (!take(bytes))
    return nullptr;
  if (bytes <= largestFill || madvise(start, bytes, MADV_DONTNEED) != 0)
    std::memset(start, 0, bytes);
  return start;
}

} // namespace wis::device::cpu
