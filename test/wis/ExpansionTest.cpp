// The integer, memory, subgroup and matrix expansions against models that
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

TEST_CASE("tiles move between shared memory and lanes") {
  // Rows lie backwards, 32 bytes apart.
  auto rowAddress = [](unsigned row) { return 2048 - 32 * row; };
  Words rows = eachLane(lanes, rowAddress);
  Lanes addresses(rows.begin(), rows.end());
  for (std::string transposed : {"", "transposed "}) {
    Machine load("wis.matrix_load " + transposed + "%0 : i32, i32", {"i32"},
                 {"i32", "i32"});
    for (uint16_t row = 0; row < 16; ++row)
      for (uint16_t column = 0; column < 8; ++column)
        load.write<uint16_t>(rowAddress(row) + 2 * column, row << 8 | column);
    auto tiles = load.run({addresses}, lanes);
    CHECK(words(tiles[1]) == eachLane(lanes, [&](unsigned lane) {
            auto element = [&](unsigned row, unsigned column) {
              return transposed.empty() ? (8 + row) << 8 | column
                                        : (8 + column) << 8 | row;
            };
            return element(lane / 4, lane % 4 * 2) |
                   element(lane / 4, lane % 4 * 2 + 1) << 16;
          }));

    Machine store("wis.matrix_store " + transposed + "%0, %1, %2",
                  {"i32", "i32", "i32"}, {});
    store.run({addresses, tiles[0], tiles[1]}, lanes);
    CHECK(bool(store.memory == load.memory));
  }
}

namespace {

struct ElementType {
  std::string name, held;
  unsigned width;
  /// The bits of a small whole number.
  std::function<uint64_t(int)> encode;
};

/// For formats that are the top bits of an IEEE one with another bias.
std::function<uint64_t(int)> floatEncoder(unsigned exponentBits,
                                          unsigned width) {
  return [=](int value) -> uint64_t {
    if (value == 0)
      return 0;
    uint64_t size = std::abs(value), top = std::bit_width(size) - 1;
    unsigned fractionBits = width - 1 - exponentBits;
    uint64_t exponent = top + (1 << (exponentBits - 1)) - 2;
    return uint64_t{value < 0} << (width - 1) |
           ((exponent << fractionBits) + (size << (fractionBits - top)));
  };
}

/// Registers of `rows` by `columns` elements, in blocks of 8 rows that run down
/// first. A lane has `run` neighbouring elements of each block.
std::vector<Lanes> spread(const ElementType &type, unsigned rows,
                          unsigned columns, unsigned run,
                          const std::function<int(unsigned, unsigned)> &at) {
  unsigned perRegister = std::max(32 / type.width, 1U);
  std::vector<Lanes> registers(rows * columns / lanes / perRegister,
                               Lanes(lanes));
  for (unsigned row = 0; row < rows; ++row)
    for (unsigned column = 0; column < columns; ++column) {
      unsigned block = column / (4 * run) * (rows / 8) + row / 8;
      unsigned index = block * run + column % run;
      Bits bits = type.encode(at(row, column)) & ((Bits(1) << type.width) - 1);
      registers[index / perRegister][row % 8 * 4 + column / run % 4] |=
          bits << (index % perRegister * type.width);
    }
  return registers;
}

} // namespace

TEST_CASE("mma multiplies matrices") {
  auto whole = [](int value) { return value; };
  const ElementType f16{"f16", "i32", 16, floatEncoder(5, 16)},
      bf16{"bf16", "i32", 16, floatEncoder(8, 16)},
      tf32{"tf32", "i32", 32, floatEncoder(8, 32)},
      f32{"f32", "f32", 32, floatEncoder(8, 32)},
      f64{"f64", "f64", 64, floatEncoder(11, 64)},
      e4m3{"e4m3", "i32", 8, floatEncoder(4, 8)},
      e5m2{"e5m2", "i32", 8, floatEncoder(5, 8)}, s8{"s8", "i32", 8, whole},
      s4{"s4", "i32", 4, whole}, s32{"s32", "i32", 32, whole};
  struct Form {
    unsigned m, k;
    ElementType a, b, c;
  };
  const Form forms[] = {{16, 16, f16, f16, f32},   {16, 8, f16, f16, f16},
                        {16, 16, bf16, bf16, f32}, {16, 8, tf32, tf32, f32},
                        {8, 4, f64, f64, f64},     {16, 16, f64, f64, f64},
                        {16, 32, e4m3, e5m2, f32}, {8, 16, s8, s8, s32},
                        {16, 32, s8, s8, s32},     {16, 64, s4, s4, s32}};
  for (const Form &form : forms) {
    auto a = [](unsigned i, unsigned k) {
      return int((i * 5 + k * k / 3) % 7) - 3;
    };
    auto b = [](unsigned j, unsigned k) {
      return int((j * j + k * j / 2 + k) % 5) - 1;
    };
    auto c = [](unsigned i, unsigned j) { return int(i * 8 + j); };
    auto d = [&](unsigned i, unsigned j) {
      int sum = c(i, j);
      for (unsigned k = 0; k < form.k; ++k)
        sum += a(i, k) * b(j, k);
      return sum;
    };
    std::vector<Lanes> args;
    std::vector<std::string> inputs;
    std::string operands, inputList, resultList;
    auto append = [&](const ElementType &type, const std::vector<Lanes> &more) {
      for (const Lanes &held : more) {
        operands += (args.empty() ? "%" : ", %") + std::to_string(args.size());
        inputList += (args.empty() ? "" : ", ") + type.held;
        inputs.push_back(type.held);
        args.push_back(held);
      }
    };
    unsigned run = std::max(32 / form.a.width, 1U);
    append(form.a, spread(form.a, form.m, form.k, run, a));
    append(form.b, spread(form.b, 8, form.k, run, b));
    append(form.c, spread(form.c, form.m, 8, 2, c));
    std::vector<Lanes> expected = spread(form.c, form.m, 8, 2, d);
    for (size_t i = 0; i < expected.size(); ++i)
      resultList += (i ? ", " : "") + form.c.held;
    std::string op = "wis.mma m " + std::to_string(form.m) + " k " +
                     std::to_string(form.k) + " " + form.a.name + " " +
                     form.b.name + " " + form.c.name + " (" + operands +
                     ") : (" + inputList + ") -> (" + resultList + ")";
    INFO(op);
    CHECK(bool(Machine(op, inputs, std::vector(expected.size(), form.c.held))
                   .run(args, lanes) == expected));
  }
}
