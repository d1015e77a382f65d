#include "runtime/executor/Tiers.h"

#include <catch2/catch_test_macros.hpp>

#include <random>

using namespace wis;
using namespace std::chrono_literals;
using executor::Tiers;

namespace {

constexpr Range window{0x1100'0000'0000, uint64_t{1} << 40};

struct Params {
  uint64_t pointer = window.base;
  uint32_t size = 0;
  uint32_t step = 0;
};

struct Program {
  /// Gives the variant that the launch would run.
  std::optional<unsigned> launch(const Params &params,
                                 uint32_t blocks = 1 << 20,
                                 uint32_t threads = 256) {
    Tiers::Launch launch{
        {blocks, 1, 1},
        {threads, 1, 1},
        {reinterpret_cast<const std::byte *>(&params), sizeof params}};
    time += pace;
    std::optional<unsigned> variant = tiers.match(launch);
    if (!variant)
      tiers.observe(launch, window, [&] { return time; });
    return variant;
  }

  Tiers tiers;
  Clock::time_point time;
  Clock::duration pace = 10ms;
};

} // namespace

TEST_CASE_METHOD(Program, "a variant fixes steady scalars and nothing else") {
  for (uint32_t step = 0; step < Tiers::hotLaunches; ++step)
    CHECK_FALSE(launch({.size = 100, .step = step}));
  REQUIRE(tiers.size() == 1);
  CHECK(tiers.variant(0).flatten() == std::vector<uint32_t>{256, 1, 1, 8, 100});
  CHECK(launch({window.base + 64, 100, 99}) == 0);
  CHECK_FALSE(launch({.size = 101}));
  CHECK_FALSE(launch({.size = 100}, 1, 128));
}

TEST_CASE_METHOD(Program, "little work, or a short burst, is not hot") {
  for (int count = 0; count < 1000; ++count)
    launch({}, 1);
  pace = 1us;
  for (int count = 0; count < 1000; ++count)
    launch({}, 1 << 20, 128);
  CHECK(tiers.size() == 0);
}

TEST_CASE_METHOD(Program, "variants are bounded, and guards hold") {
  std::mt19937 random(4);
  for (int phase = 0; phase < 200; ++phase) {
    Params params{.size = static_cast<uint32_t>(random() % 8)};
    uint32_t threads = 32 << random() % 2;
    for (unsigned count = random() % 40; count > 0; --count) {
      params.step = random() % 2;
      std::optional<unsigned> index = launch(params, 1 << 20, threads);
      if (!index)
        continue;
      REQUIRE(tiers.variant(*index).block[0] == threads);
      for (auto [offset, value] : tiers.variant(*index).words)
        REQUIRE(value == (offset == 8 ? params.size : params.step));
    }
  }
  CHECK(tiers.size() == Tiers::maxVariants);
}
