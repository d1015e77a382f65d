// The matrix expansions against plain loops over whole matrices.

#include "test/wis/Machine.h"

#include <catch2/catch_test_macros.hpp>

#include <bit>
#include <format>
#include <functional>

using namespace wis::test;

constexpr unsigned lanes = wis::abi::warpSize;

TEST_CASE("tiles move between shared memory and lanes") {
  // Rows lie backwards, 32 bytes apart.
  auto rowAddress = [](unsigned row) { return 2048 - 32 * row; };
  Lanes addresses;
  for (unsigned lane = 0; lane < lanes; ++lane)
    addresses.push_back(rowAddress(lane));
  for (std::string transposed : {"", "transposed "}) {
    Machine load("wis.matrix_load " + transposed + "%0 : i32, i32", {"i32"},
                 {"i32", "i32"});
    for (uint16_t row = 0; row < 16; ++row)
      for (uint16_t column = 0; column < 8; ++column)
        load.write<uint16_t>(rowAddress(row) + 2 * column, row << 8 | column);
    auto tiles = load.run({addresses}, lanes);
    auto element = [&](unsigned row, unsigned column) {
      return transposed.empty() ? (8 + row) << 8 | column
                                : (8 + column) << 8 | row;
    };
    for (unsigned lane = 0; lane < lanes; ++lane)
      REQUIRE(uint32_t(tiles[1][lane]) ==
              (element(lane / 4, lane % 4 * 2) |
               element(lane / 4, lane % 4 * 2 + 1) << 16));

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

int whole(int value) { return value; }

const ElementType f16{"f16", "i32", 16, floatEncoder(5, 16)},
    bf16{"bf16", "i32", 16, floatEncoder(8, 16)},
    tf32{"tf32", "i32", 32, floatEncoder(8, 32)},
    f32{"f32", "f32", 32, floatEncoder(8, 32)},
    f64{"f64", "f64", 64, floatEncoder(11, 64)},
    e4m3{"e4m3", "i32", 8, floatEncoder(4, 8)},
    e5m2{"e5m2", "i32", 8, floatEncoder(5, 8)}, s8{"s8", "i32", 8, whole},
    s4{"s4", "i32", 4, whole}, s32{"s32", "i32", 32, whole};

/// The entries of A, B, C and D. B is indexed by its column first.
int a(unsigned i, unsigned k) { return int((i * 5 + k * k / 3) % 7) - 3; }
int b(unsigned j, unsigned k) { return int((j * j + k * j / 2 + k) % 5) - 1; }
int c(unsigned i, unsigned j) { return int(i * 8 + j); }

int product(unsigned i, unsigned j, unsigned depth) {
  int sum = 0;
  for (unsigned k = 0; k < depth; ++k)
    sum += a(i, k) * b(j, k);
  return sum;
}

} // namespace

TEST_CASE("mma multiplies matrices") {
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
    auto d = [&](unsigned i, unsigned j) {
      return c(i, j) + product(i, j, form.k);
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
    std::string op = std::format(
        "wis.mma m {} k {} {} {} {} ({}) : ({}) -> ({})", form.m, form.k,
        form.a.name, form.b.name, form.c.name, operands, inputList, resultList);
    INFO(op);
    CHECK(bool(Machine(op, inputs, std::vector(expected.size(), form.c.held))
                   .run(args, lanes) == expected));
  }
}

TEST_CASE("group_mma reads each layout that a descriptor can name") {
  constexpr uint64_t leading = 0x800, stride = 0x1000, columns = 24;
  for (uint64_t mode = 0; mode < 4; ++mode)
    for (bool transposed : {false, true}) {
      std::string types = "f32", operands = "%3";
      for (int i = 4; i < 15; ++i) {
        types += ", f32";
        operands += ", %" + std::to_string(i);
      }
      std::vector<std::string> results(12, "f32"),
          inputs = {"i1", "i64", "i64"};
      inputs.insert(inputs.end(), results.begin(), results.end());
      Machine machine(
          std::format("wis.group_mma f16 f16 f32 %0, %1 (%2, {0}) "
                      "{{negated{1}}} : (i64, {2}) -> ({2})",
                      operands,
                      transposed ? ", a_transposed, b_transposed" : "", types),
          inputs, results);
      uint64_t rowBytes = std::array{16, 128, 64, 32}[mode];
      auto place = [&](uint64_t start, unsigned count, auto entry) {
        for (uint64_t i = 0; i < count; ++i)
          for (uint64_t k = 0; k < 16; ++k) {
            uint64_t row = transposed ? k : i, byte = 2 * (transposed ? i : k);
            bool swapped = mode == 0 && transposed;
            uint64_t at = start + row % 8 * rowBytes + byte % rowBytes +
                          row / 8 * (swapped ? leading : stride) +
                          byte / rowBytes * (swapped ? stride : leading);
            at ^= at / 128 % (rowBytes / 16) * 16;
            machine.write<uint16_t>(at, f16.encode(entry(i, k)));
          }
        return Lanes(lanes, start / 16 | leading / 16 << 16 |
                                stride / 16 << 32 | mode << 62);
      };
      for (bool accumulate : {false, true}) {
        std::vector<Lanes> args = spread(f32, 16, columns, 2, c);
        args.insert(args.begin(),
                    {Lanes(lanes, accumulate), place(0x8000, columns, b),
                     place(0x400, 16, a)});
        INFO("mode " << mode << ", transposed " << transposed);
        CHECK(bool(machine.run(args, lanes) ==
                   spread(f32, 16, columns, 2, [&](unsigned i, unsigned j) {
                     return accumulate * c(i, j) - product(i, j, 16);
                   })));
      }
    }
}
