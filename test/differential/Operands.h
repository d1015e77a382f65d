// The types of PTX operands, and the seeded values that each is tried with.

#pragma once

#include <cstdint>
#include <string_view>

namespace wis::differential {

/// How many sets of operands each form is run on, one in each thread.
constexpr unsigned samples = 2048;

struct Type {
  std::string_view name;
  /// Of one element.
  unsigned bits;
  /// Zero for an integer.
  unsigned fractionBits = 0;
  unsigned elements = 1;

  bool isFloat() const { return fractionBits != 0; }
  unsigned width() const { return bits * elements; }
  int bias() const { return (1 << (bits - fractionBits - 2)) - 1; }
  uint64_t element(uint64_t value, unsigned index) const;
  /// The number that one element of a float type stands for.
  long double decode(uint64_t element) const;
  /// Makes all NaNs alike, since PTX leaves their sign and payload open.
  uint64_t canonical(uint64_t value) const;
};

/// Besides PTX's types there is `count`: 32 bits, mostly small. Throws for an
/// unknown name.
const Type &typeNamed(std::string_view name);

/// The first half of the samples pairs each edge value in position 0 with each
/// in position 1. The rest are random, but alike in magnitude across positions,
/// so that sums cancel and round.
uint64_t operand(const Type &type, unsigned position, unsigned sample);

/// SplitMix64, which unlike the standard distributions is the same in every
/// library.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t x = state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }
  unsigned below(uint64_t limit) { return next() % limit; }

private:
  uint64_t state;
};

} // namespace wis::differential
