// The integer, memory and subgroup expansions against models that
// follow the ops' descriptions bit by bit.

#include "test/wis/Machine.h"

#include <catch2/catch_test_macros.hpp>

#include <algorithm>
#include <bit>
#include <functional>
#include <random>

using namespace wis::test;
using Words = std::vector<uint32_t>;

namespace {

constexpr unsigned lanes = wis::abi::warpSize;

Lanes randomLanes(std::mt19937 &random, size_t count, uint32_t mask = -1) {
  const uint32_t edges[] = {0, 1, 31, 32, 33, 255, 256, 1U << 31, ~0U};
  Lanes values(count);
  for (Bits &value : values) {
    uint32_t pick = random() % 3;
    value = mask & (pick == 0   ? edges[random() % std::size(edges)]
                    : pick == 1 ? random() % 40
                                : random());
  }
  return values;
}

Words words(const Lanes &values) { return {values.begin(), values.end()}; }

Words eachLane(size_t count, const std::function<uint32_t(unsigned)> &model) {
  Words values;
  for (unsigned lane = 0; lane < count; ++lane)
    values.push_back(model(lane));
  return values;
}

void checkWords(const std::string &op, size_t arity,
                const std::function<uint32_t(const Words &)> &model) {
  constexpr size_t samples = 2000;
  std::mt19937 random(1);
  std::vector<Lanes> args;
  while (args.size() < arity)
    args.push_back(randomLanes(random, samples));
  Machine machine(op, std::vector<std::string>(arity, "i32"), {"i32"});
  INFO(op);
  CHECK(words(machine.run(args, samples)[0]) ==
        eachLane(samples, [&](unsigned lane) {
          return model(
              eachLane(arity, [&](unsigned i) { return args[i][lane]; }));
        }));
}

uint32_t fromBits(const std::function<bool(unsigned)> &bit) {
  uint32_t word = 0;
  for (unsigned i = 0; i < 32; ++i)
    word |= uint32_t{bit(i)} << i;
  return word;
}

bool bit(uint64_t word, unsigned index) { return word >> index & 1; }

} // namespace

TEST_CASE("integer ops") {
  checkWords("wis.mul_high signed %0, %1 : i32", 2, [](const Words &x) {
    return int64_t{int32_t(x[0])} * int32_t(x[1]) >> 32;
  });
  for (bool isSigned : {false, true})
    checkWords(std::string("wis.bit_extract ") +
                   (isSigned ? "signed" : "unsigned") + " %0, %1, %2 : i32",
               3, [&](const Words &x) {
                 unsigned start = x[1] % 256, length = x[2] % 256;
                 return fromBits([&](unsigned i) {
                   if (i < length && start + i < 32)
                     return bit(x[0], start + i);
                   return isSigned && length &&
                          bit(x[0], std::min(start + length - 1, 31U));
                 });
               });
  checkWords("wis.bit_insert %0, %1, %2, %3 : i32", 4, [](const Words &x) {
    return fromBits([&](unsigned i) {
      unsigned offset = i - x[2] % 256;
      return i >= x[2] % 256 && offset < x[3] % 256 ? bit(x[0], offset)
                                                    : bit(x[1], i);
    });
  });
  checkWords("wis.permute %0, %1, %2", 3, [](const Words &x) {
    return fromBits([&](unsigned i) {
      unsigned nibble = x[2] >> (i / 8 * 4) & 15;
      return bit(uint64_t{x[1]} << 32 | x[0],
                 nibble % 8 * 8 + (nibble > 7 ? 7 : i % 8));
    });
  });
  checkWords("wis.funnel_left %0, %0, %1", 2,
             [](const Words &x) { return std::rotl(x[0], x[1] % 32); });
  checkWords("wis.funnel_right %0, %1, %2", 3, [](const Words &x) {
    return (uint64_t{x[1]} << 32 | x[0]) >> x[2] % 32;
  });
  checkWords("wis.dot4 signed %0, unsigned %1, %2", 3, [](const Words &x) {
    uint32_t sum = x[2];
    for (unsigned i = 0; i < 32; i += 8)
      sum += int8_t(x[0] >> i) * uint8_t(x[1] >> i);
    return sum;
  });
  checkWords("wis.dot2 unsigned %0, signed %1, %2", 3, [](const Words &x) {
    return x[2] + uint16_t(x[0]) * int8_t(x[1]) +
           uint16_t(x[0] >> 16) * int8_t(x[1] >> 8);
  });

  std::mt19937 random(2);
  Lanes a = randomLanes(random, 500), b = randomLanes(random, 500);
  Lanes carry = randomLanes(random, 500, 1);
  auto sums = Machine("wis.add_carry %0, %1, %2 : i32", {"i32", "i32", "i1"},
                      {"i32", "i1"})
                  .run({a, b, carry}, 500);
  for (size_t i = 0; i < 500; ++i)
    REQUIRE(uint64_t(sums[1][i] << 32 | sums[0][i]) ==
            uint64_t(a[i] + b[i] + carry[i]));
}

TEST_CASE("atomics change their own bytes and give the old value") {
  struct Case {
    std::string op, type;
    uint64_t address;
    uint32_t before, operand, old, after;
  };
  const uint64_t shared = Machine::sharedSegment;
  const Case cases[] = {
      {"atomic inc global %0,", "i32", 8, 4, 5, 4, 5},
      {"atomic inc global %0,", "i32", 8, 5, 5, 5, 0},
      {"atomic dec global %0,", "i32", 8, 0, 5, 0, 5},
      {"atomic dec global %0,", "i32", 8, 9, 5, 9, 5},
      {"atomic dec global %0,", "i32", 8, 5, 5, 5, 4},
      {"atomic fadd generic %0,", "f32", 8, 1, 1, 1, 0},
      {"atomic fadd generic %0,", "f32", shared, 1, 1, 1, 2},
      {"atomic fadd global %0,", "f16", 10, 0x3c001234, 0x3c00, 0x3c00,
       0x40001234},
      {"atomic fmax global %0,", "f16", 8, 0x12343c00, 0x4000, 0x3c00,
       0x12344000},
      {"compare_swap global %0, %2,", "i16", 10, 0x00071234, 9, 7, 0x00091234},
      {"compare_swap global %0, %2,", "i16", 10, 0x00081234, 9, 8, 0x00081234}};
  for (const Case &test : cases) {
    INFO(test.op << " " << test.type << " on " << test.before);
    Machine machine("wis." + test.op + " %1 : i64, " + test.type,
                    {"i64", test.type, "i16"}, {test.type});
    machine.write(test.address & ~3, test.before);
    CHECK(uint32_t(machine.run({{test.address}, {test.operand}, {7}},
                               1)[0][0]) == test.old);
    CHECK(machine.read<uint32_t>(test.address & ~3) == test.after);
  }
}

TEST_CASE("an asynchronous copy fills up with zeros") {
  Machine machine("wis.async_copy %0, %1, %2 size 16", {"i32", "i64", "i32"},
                  {});
  for (unsigned size : {0, 5, 16, 99}) {
    std::fill_n(&machine.memory[0], 64, 0xff);
    machine.run({{32}, {size ? 0U : 1U << 30}, {size}}, 1);
    for (unsigned i = 0; i < 17; ++i)
      REQUIRE(machine.memory[32 + i] == (i < size || i == 16 ? 0xff : 0));
  }
}

TEST_CASE("a bulk copy moves whole units of 16 bytes") {
  Machine machine("wis.bulk_copy shared %0, global %1, %2 : i32, i64",
                  {"i32", "i64", "i32"}, {});
  std::fill_n(&machine.memory[0], 128, 0xff);
  for (unsigned size : {0, 16, 70}) {
    machine.run({{256}, {0}, {size}}, 1);
    CHECK(std::ranges::count(machine.memory, 0xff) == 128 + size / 16 * 16);
  }
}

TEST_CASE("a phase ends with its last arrival or its last byte") {
  Machine init("wis.tx_barrier_init %0, %1", {"i32", "i32"}, {});
  init.run({{8}, {3}}, 1);
  struct Step {
    std::string drop;
    uint32_t arrivals;
    int32_t bytes;
    unsigned pending;
    bool ends;
  };
  const Step steps[] = {{"", 1, 0, 3, false},     {"", 2, 0, 2, true},
                        {"", 0, -64, 3, false},   {"", 3, 96, 3, false},
                        {"", 0, 0, 0, false},     {"", 0, -32, 0, true},
                        {"drop", 1, 0, 3, false}, {"", 2, -16, 2, false},
                        {"", 0, 16, 0, true},     {"", 2, 0, 2, true}};
  Machine test("wis.tx_barrier_test %0, %1", {"i32", "i1"}, {"i1"});
  test.memory = init.memory;
  unsigned phase = 0;
  for (const Step &step : steps) {
    Machine arrive("wis.tx_barrier_arrive " + step.drop + " %0, %1, %2",
                   {"i32", "i32", "i32"}, {"i1", "i32"});
    arrive.memory = test.memory;
    auto before = arrive.run({{8}, {step.arrivals}, {uint32_t(step.bytes)}}, 1);
    CHECK(unsigned(before[0][0]) == phase % 2);
    CHECK(unsigned(before[1][0]) == step.pending);
    test.memory = arrive.memory;
    CHECK(bool(test.run({{8}, before[0]}, 1)[0][0]) == step.ends);
    phase += step.ends;
  }
}

TEST_CASE("shuffles find their source") {
  std::mt19937 random(3);
  for (std::string mode : {"index", "up", "down", "xor"}) {
    Machine machine("wis.shuffle " + mode + " %0, %1, %2, %3",
                    {"i32", "i32", "i32", "i32"}, {"i32", "i1"});
    for (int width = 1; width <= 32; width *= 2)
      for (int delta = 0; delta < 32; ++delta) {
        Lanes values = randomLanes(random, lanes);
        Bits clamp = (32 - width) << 8 | (mode == "up" ? 0 : 31);
        auto got = machine.run({Lanes(lanes, ~0U), values, Lanes(lanes, delta),
                                Lanes(lanes, clamp)},
                               lanes);
        for (int lane = 0; lane < 32; ++lane) {
          int first = lane / width * width;
          int source = mode == "index"  ? first + delta % width
                       : mode == "up"   ? lane - delta
                       : mode == "down" ? lane + delta
                                        : lane ^ delta;
          bool valid =
              source < first + width && (mode == "xor" || source >= first);
          if (got[1][lane] != valid ||
              got[0][lane] != values[valid ? source : lane])
            FAIL(mode << " by " << delta << " in " << width << ", lane "
                      << lane);
        }
      }
  }
}

TEST_CASE("subgroup ops see only the lanes that are there") {
  std::mt19937 random(4);
  for (unsigned count : {1, 5, 32})
    for (uint32_t spread : {0U, 1U, 3U, ~0U}) {
      Lanes values = randomLanes(random, count, spread);
      Lanes flags = randomLanes(random, count, spread & 1);
      auto run = [&](const std::string &op, const std::string &type) {
        return words(Machine("wis." + op, {"i32", "i32", "i1"}, {type})
                         .run({Lanes(count, ~0U), values, flags}, count)[0]);
      };
      auto matching = [&](unsigned lane) {
        return fromBits(
            [&](unsigned i) { return i < count && values[i] == values[lane]; });
      };
      unsigned set = std::ranges::count(flags, 1);
      CHECK(run("vote all %0, %2", "i1") == Words(count, set == count));
      CHECK(run("vote any %0, %2", "i1") == Words(count, set > 0));
      CHECK(run("vote uniform %0, %2", "i1") == Words(count, set % count == 0));
      CHECK(run("barrier_reduce all %2, %0", "i32") ==
            Words(count, set == count));
      CHECK(run("barrier_reduce any %2, %0", "i32") == Words(count, set > 0));
      CHECK(run("match_any %0, %1 : i32", "i32") == eachLane(count, matching));
      bool same = unsigned(std::popcount(matching(0))) == count;
      CHECK(run("match_all %0, %1 : i32", "i32") ==
            Words(count, same ? matching(0) : 0));
      uint32_t sum = 0;
      int32_t least = INT32_MAX;
      for (Bits value : values) {
        sum += value;
        least = std::min(least, int32_t(value));
      }
      CHECK(run("reduce add %0, %1", "i32") == Words(count, sum));
      CHECK(run("reduce min_s %0, %1", "i32") == Words(count, least));
    }
  auto elected =
      Machine("wis.elect %0", {"i32"}, {"i32", "i1"}).run({Lanes(3, 7)}, 3);
  CHECK(words(elected[1]) == Words{1, 0, 0});
}
