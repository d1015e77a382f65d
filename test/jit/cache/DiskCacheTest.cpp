#include "jit/cache/DiskCache.h"

#include "test/Scratch.h"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

using namespace wis::jit;
using namespace wis::test;

namespace {

std::string keyOf(unsigned number) {
  return digestOf({std::to_string(number)});
}

std::string valueOf(unsigned number) {
  std::string value(900 + number % 50, static_cast<char>(number));
  return value;
}

bool store(const DiskCache &cache, unsigned number, uint64_t limit) {
  return !errorToBool(cache.store(keyOf(number), valueOf(number), limit));
}

} // namespace

TEST_CASE("a digest depends on where its parts are split") {
  CHECK(digestOf({"ab", "c"}) != digestOf({"a", "bc"}));
}

TEST_CASE("any damage to an entry makes it a miss") {
  Scratch scratch;
  DiskCache cache(scratch / "cache");
  REQUIRE(store(cache, 1, 1 << 20));
  REQUIRE(cache.load(keyOf(1)) == valueOf(1));
  auto path = scratch / "cache" / keyOf(1);
  const std::string intact = readFile(path);

  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string damaged = intact;
    size_t at = random() % intact.size();
    if (round % 2)
      damaged.resize(at);
    else
      damaged[at] ^= 1 << random() % 8;
    writeFile(path, damaged);
    CHECK(!cache.load(keyOf(1)));
  }

  writeFile(scratch / "cache" / keyOf(2), intact);
  CHECK(!cache.load(keyOf(2)));
}

TEST_CASE("a full cache drops what was used least recently") {
  constexpr uint64_t limit = 10'000;
  Scratch scratch;
  DiskCache cache(scratch / "cache");
  for (unsigned number = 0; number < 40; ++number) {
    REQUIRE(store(cache, number, limit));
    CHECK(cache.load(keyOf(0)));
    CHECK(cache.usage().bytes <= limit);
    if (number == 15)
      writeFile(scratch / "cache/ledger", std::string(16, '\0'));
  }
  CHECK(!cache.load(keyOf(1)));
  CHECK(cache.load(keyOf(39)));
  CHECK(cache.usage().entries >= 8);
}

TEST_CASE("clearing removes entries and nothing else") {
  Scratch scratch;
  DiskCache cache(scratch / "cache");
  REQUIRE(store(cache, 1, 1 << 20));
  writeFile(scratch / "cache/notes", "mine");
  REQUIRE(!errorToBool(cache.clear()));
  CHECK(cache.usage().entries == 0);
  CHECK(readFile(scratch / "cache/notes") == "mine");
}

TEST_CASE("processes that share a cache see whole entries or none") {
  constexpr uint64_t limit = 8'000;
  Scratch scratch;
  DiskCache cache(scratch / "cache");
  std::vector<pid_t> children;
  for (unsigned seed = 0; seed < 4; ++seed) {
    children.push_back(fork());
    if (children.back() != 0)
      continue;
    std::mt19937 random(seed);
    for (int round = 0; round < 100; ++round) {
      unsigned number = random() % 16;
      auto value = cache.load(keyOf(number));
      if (value ? *value != valueOf(number) : !store(cache, number, limit))
        _exit(1);
    }
    _exit(0);
  }
  for (pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(cache.usage().bytes <= limit);
}
