#include "runtime/server/Windows.h"
#include "test/runtime/Checked.h"

#include <random>

using namespace wis;
using namespace wis::test;

static std::vector<DeviceInfo> gpus(size_t count) {
  return std::vector<DeviceInfo>(count, {.memoryBytes = uint64_t{80} << 30});
}

TEST_CASE("windows never overlap, and a base keeps its layout") {
  server::Windows windows(uint64_t{128} << 30);
  std::mt19937 random(3);
  std::vector<Window> live;
  std::map<uint64_t, uint64_t> sizes;
  for (int step = 0; step < 2000; ++step) {
    if (live.size() == 20 || (!live.empty() && random() % 2 != 0)) {
      std::swap(live[random() % live.size()], live.back());
      windows.giveBack(live.back());
      live.pop_back();
      continue;
    }
    Range taken =
        live.emplace_back(must(windows.take(gpus(1 + random() % 4), 0)))
            .whole();
    REQUIRE(sizes.emplace(taken.base, taken.size).first->second == taken.size);
    for (const Window &other : llvm::ArrayRef(live).drop_back())
      REQUIRE((taken.end() < other.base || other.whole().end() < taken.base));
  }
}

TEST_CASE("a client can ask for a later window, until there is none") {
  server::Windows windows(uint64_t{128} << 30);
  Window first = must(windows.take(gpus(1), 0));
  windows.giveBack(first);
  CHECK(must(windows.take(gpus(1), first.whole().end())).base > first.base);
  CHECK(statusOf(windows.take(gpus(1), UINT64_MAX).takeError()) ==
        Status::OutOfMemory);
  CHECK(must(windows.take(gpus(1), 0)).base == first.base);
}
