#include "test/differential/Operands.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace wis::differential {
namespace {

constexpr Type types[] = {
    {"pred", 1},          {"count", 32},       {"b8", 8},
    {"b16", 16},          {"b32", 32},         {"b64", 64},
    {"b16x2", 16, 0, 2},  {"b8x4", 8, 0, 4},   {"f16", 16, 10},
    {"f16x2", 16, 10, 2}, {"bf16", 16, 7},     {"bf16x2", 16, 7, 2},
    {"f32", 32, 23},      {"tf32", 32, 23},    {"f64", 64, 52},
    {"e4m3x2", 8, 0, 2},  {"e5m2x2", 8, 2, 2},
};

constexpr unsigned edges = 32;

uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

uint64_t integerEdge(unsigned bits, unsigned index) {
  uint64_t top = lowBits(bits - 1);
  const uint64_t values[edges / 2] = {
      0,          1,       2,        7,
      0x7f,       0x80,    0xff,     0x7fff,
      0x8000,     0xffff,  0x7fffff, 0x7fffffff,
      0xffffffff, top - 1, top,      0x5555555555555555};
  return index % 2 ? ~values[index / 2] : values[index / 2];
}

uint64_t countEdge(unsigned index) {
  const uint64_t values[edges] = {
      0,  1,  2,  3,  4,  5,  7,  8,  9,  12, 15,  16,  17,  23,  24,  30,
      31, 32, 33, 40, 48, 62, 63, 64, 65, 96, 127, 128, 255, 256, 257, ~0u};
  return values[index];
}

uint64_t floatEdge(const Type &type, unsigned index) {
  uint64_t unit = uint64_t{1} << type.fractionBits, one = type.bias() * unit;
  uint64_t infinity = lowBits(type.bits - 1) - (unit - 1), half = unit / 2;
  const uint64_t values[edges / 2] = {0,
                                      1,
                                      half,
                                      unit - 1,
                                      unit,
                                      one - unit,
                                      one - 1,
                                      one,
                                      one + 1,
                                      one + half,
                                      one + unit,
                                      one + unit + half / 2,
                                      infinity - 1,
                                      infinity,
                                      infinity + 1,
                                      infinity + half};
  return values[index / 2] | uint64_t{index % 2} << (type.bits - 1);
}

/// Random bits, often with a tail that is at or next to a tie when it is
/// rounded off.
uint64_t randomBits(Random &random, unsigned bits) {
  uint64_t value = random.next(), tail = lowBits(random.below(bits + 1));
  switch (random.below(6)) {
  case 0:
    return value & ~tail;
  case 1:
    return value | tail;
  case 2:
    return (value & ~tail) + (tail + 1) / 2 + random.below(3) - 1;
  default:
    return value;
  }
}

uint64_t randomInteger(Random &random, unsigned bits) {
  uint64_t value = randomBits(random, bits);
  if (random.below(2))
    value &= lowBits(1 + random.below(bits));
  return random.below(2) ? ~value : value;
}

uint64_t randomFloat(const Type &type, Random &random, Random shared) {
  // The ends of each float format's range, and of each integer's.
  const int landmarks[] = {-1023, -512, -149, -133, -127, -64, -24, -15, -9, -7,
                           -1,    0,    0,    0,    1,    2,   4,   7,   8,  15,
                           23,    31,   32,   52,   63,   64,  127, 1023};
  int top = 2 * type.bias(), exponent = 0;
  do
    exponent = landmarks[shared.below(std::size(landmarks))] + type.bias();
  while (exponent < 0 || exponent > top);
  unsigned choice = random.below(8);
  if (choice == 0)
    exponent = random.below(top + 1);
  else if (choice == 1)
    exponent = type.bias() - int(random.below(type.fractionBits + 3));
  else
    exponent += int(random.below(4)) - 1;
  uint64_t fraction =
      randomBits(random, type.fractionBits) & lowBits(type.fractionBits);
  return fraction |
         uint64_t(std::clamp(exponent, 0, top)) << type.fractionBits |
         random.next() << (type.bits - 1);
}

uint64_t elementFor(const Type &type, unsigned position, unsigned sample) {
  Random random(uint64_t{position} << 32 | sample);
  bool isCount = type.name == "count";
  if (sample >= edges * edges) {
    if (type.isFloat())
      return randomFloat(type, random, Random(~uint64_t{sample}));
    return isCount && random.below(8) ? random.below(70)
                                      : randomInteger(random, type.bits);
  }
  unsigned index = position == 0   ? sample % edges
                   : position == 1 ? sample / edges
                                   : random.below(edges);
  if (type.isFloat())
    return floatEdge(type, index);
  return isCount ? countEdge(index) : integerEdge(type.bits, index);
}

} // namespace

uint64_t Type::element(uint64_t value, unsigned index) const {
  return value >> index * bits & lowBits(bits);
}

long double Type::decode(uint64_t element) const {
  uint64_t fraction = element & lowBits(fractionBits);
  int exponent = (element & lowBits(bits - 1)) >> fractionBits;
  long double magnitude = fraction ? NAN : INFINITY;
  if (exponent <= 2 * bias())
    magnitude =
        std::scalbn(static_cast<long double>(
                        fraction + (uint64_t{exponent != 0} << fractionBits)),
                    std::max(exponent, 1) - bias() - int(fractionBits));
  return element >> (bits - 1) ? -magnitude : magnitude;
}

uint64_t Type::canonical(uint64_t value) const {
  uint64_t magnitude = lowBits(bits - 1),
           infinity = magnitude & ~lowBits(fractionBits);
  for (unsigned i = 0; isFloat() && i < elements; ++i)
    if ((element(value, i) & magnitude) > infinity)
      value |= lowBits(bits) << i * bits;
  return value;
}

const Type &typeNamed(std::string_view name) {
  std::string key(name);
  if (key.starts_with('s') || key.starts_with('u'))
    key[0] = 'b';
  const Type *found = std::ranges::find(types, key, &Type::name);
  if (found == std::end(types))
    throw std::invalid_argument("unknown operand type " + std::string(name));
  return *found;
}

uint64_t operand(const Type &type, unsigned position, unsigned sample) {
  uint64_t value = 0;
  // Each element goes through all the samples, in an order of its own.
  for (unsigned i = 0; i < type.elements; ++i)
    value |= (elementFor(type, position,
                         (sample * (1 + 74 * i) + 13 * i) % samples) &
              lowBits(type.bits))
             << i * type.bits;
  return value;
}

} // namespace wis::differential
