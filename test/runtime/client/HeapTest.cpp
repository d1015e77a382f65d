#include "runtime/client/Heap.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include <random>

using namespace wis;
using namespace wis::client;

namespace {

constexpr uint64_t mebi = 1 << 20;
constexpr Range area = {uint64_t{1} << 40, uint64_t{1} << 36};

/// Ranges by address, none of which may overlap.
struct Disjoint : std::map<uint64_t, uint64_t> {
  bool add(Range range) {
    auto after = lower_bound(range.end());
    if (after != begin() &&
        std::prev(after)->first + std::prev(after)->second > range.base)
      return false;
    return emplace(range.base, range.size).second;
  }
  bool oneHolds(Range range) const {
    auto after = upper_bound(range.base);
    return after != begin() &&
           Range{std::prev(after)->first, std::prev(after)->second}.contains(
               range.base, range.size);
  }
};

/// A heap over a device of a given size.
struct Fixture {
  explicit Fixture(uint64_t capacity = area.size) : capacity(capacity) {}

  llvm::Error map(Range slab) {
    if (heap.mappedBytes() + slab.size > capacity)
      return makeError(Status::OutOfMemory, "full");
    REQUIRE((area.contains(slab.base, slab.size) &&
             (slab.base | slab.size) % abi::pageSize == 0 && slabs.add(slab)));
    ++maps;
    return llvm::Error::success();
  }
  llvm::Error unmap(Range slab) {
    REQUIRE(slabs.at(slab.base) == slab.size);
    slabs.erase(slab.base);
    return llvm::Error::success();
  }

  uint64_t allocate(uint64_t bytes, uint64_t alignment = 1) {
    return llvm::cantFail(heap.allocate(bytes, alignment));
  }
  bool fits(uint64_t bytes) {
    return !llvm::errorToBool(heap.allocate(bytes).takeError());
  }
  void release(Range allocation) { llvm::cantFail(heap.release(allocation)); }

  uint64_t capacity;
  Disjoint slabs;
  unsigned maps = 0;
  Heap heap{area, [this](Range slab) { return map(slab); },
            [this](Range slab) { return unmap(slab); }};
};

} // namespace

TEST_CASE("the first small allocation maps one page, at the base") {
  Fixture fixture;
  CHECK(fixture.allocate(1) == area.base);
  CHECK(fixture.heap.mappedBytes() == abi::pageSize);
}

TEST_CASE("a growing heap is one dense run of few slabs") {
  Fixture fixture;
  for (int i = 0; i != 2048; ++i)
    fixture.allocate(mebi);
  CHECK(fixture.maps <= 15);
  auto [lastBase, lastSize] = *fixture.slabs.rbegin();
  CHECK(lastBase + lastSize == area.base + fixture.heap.mappedBytes());
  CHECK(lastSize == Heap::largestSharedSlab);
}

TEST_CASE("allocating and freeing in a loop maps once") {
  Fixture fixture;
  for (int i = 0; i != 100; ++i)
    fixture.release({fixture.allocate(5 * mebi), 5 * mebi});
  CHECK(fixture.maps == 1);
}

TEST_CASE("allocations of any one size fill nearly all of a device") {
  constexpr uint64_t capacity = 4096 * mebi;
  uint64_t size = GENERATE(as<uint64_t>{}, mebi / 2, 3 * mebi, 20 * mebi,
                           31 * mebi, 130 * mebi);
  Fixture fixture(capacity);
  uint64_t given = 0;
  while (fixture.fits(size))
    given += size;
  CHECK(given + size > capacity * 95 / 100);
}

TEST_CASE("a size beyond the area is refused") {
  Fixture fixture;
  CHECK_FALSE(fixture.fits(UINT64_MAX));
  CHECK_FALSE(fixture.fits(area.size + 1));
  CHECK(fixture.fits(area.size));
  CHECK_FALSE(fixture.fits(1));
}

TEST_CASE("random allocations are aligned, mapped and apart, and all go back") {
  std::mt19937_64 random(GENERATE(range(0, 8)));
  Fixture fixture;
  Disjoint live;
  for (int step = 0; step != 3000; ++step) {
    if (!live.empty() && random() % 5 < 2) {
      auto victim = std::next(live.begin(), random() % live.size());
      fixture.release({victim->first, victim->second});
      live.erase(victim);
      continue;
    }
    uint64_t size = 1 + random() % (uint64_t{1} << random() % 27);
    uint64_t alignment = uint64_t{1} << random() % 14;
    Range allocation = {fixture.allocate(size, alignment), size};
    REQUIRE((allocation.base % std::max(alignment, Heap::granule) == 0 &&
             live.add(allocation)));
  }
  for (auto [base, size] : live) {
    REQUIRE(fixture.slabs.oneHolds({base, size}));
    fixture.release({base, size});
  }
  CHECK(fixture.heap.mappedBytes() <= Heap::spareLimit);
  llvm::cantFail(fixture.heap.trim());
  CHECK(fixture.slabs.empty());
}
