// Runs forms through the driver API, on whichever driver the program finds.

#pragma once

#include "test/differential/Forms.h"

namespace wis::differential {

struct Outcome {
  /// One for each sample, or none if the form could not run.
  std::vector<uint64_t> results;
  std::string error;
};

/// A module with one kernel, which runs all of the forms on one sample in each
/// thread.
std::string moduleFor(std::span<const Form> forms);

/// The outcome of each form on device 0. Throws if the device cannot be used.
std::vector<Outcome> run(std::span<const Form> forms, bool optimise);

} // namespace wis::differential
