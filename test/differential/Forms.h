// The pieces of PTX that are compared with the hardware: instruction forms and
// random programs.

#pragma once

#include "test/differential/Operands.h"

#include <span>
#include <string>
#include <vector>

namespace wis::differential {

/// How far an approximate instruction may be from the function that it stands
/// for.
struct Bound {
  long double (*exact)(long double a, long double b);
  /// The error may be the largest of these.
  double absolute = 0, relative = 0, ulps = 0;
  /// Where the manual states the bound, if not everywhere.
  bool (*applies)(long double a, long double b) = nullptr;
};

struct Form {
  std::string name;
  /// It reads the registers `a`, `b`, `c` and `e`, and writes `d`.
  std::string code;
  const Type *result = nullptr;
  std::vector<const Type *> operands;
  /// Null if the result is exactly specified.
  const Bound *bound = nullptr;
  /// It uses memory or other lanes.
  bool hasEffects = false;

  /// A PTX block that takes its operands from 64-bit registers, and leaves its
  /// result in one.
  std::string instantiate(std::span<const std::string> sources,
                          const std::string &target) const;
  bool withinBound(unsigned sample, uint64_t value) const;
};

/// A row of the table. `{x|y}` multiplies it out, and `{T:x|y}` also makes `$T`
/// the choice.
/// `[type]` is the result, and each `<type>` is a further operand.
struct Pattern {
  const char *text;
  Bound bound = {};
};

std::span<const Pattern> patterns();
std::vector<Form> instructionForms();

/// Chains of exact forms with literals, branches and loops, for an optimiser to
/// work on.
std::vector<Form> randomPrograms(std::span<const Form> forms, unsigned count);

} // namespace wis::differential
