// The sizes and depths past which input is refused. docs/ptx.md lists them.

#ifndef WIS_FRONTEND_LIMITS_H
#define WIS_FRONTEND_LIMITS_H

#include <cstdint>

namespace wis::frontend::limits {

/// The text of a module, after decompression.
constexpr uint64_t ptxBytes = uint64_t{1} << 30;
/// Scopes, parentheses, initialiser braces and array dimensions.
constexpr unsigned nesting = 128;
/// All of a module's global and constant variables.
constexpr uint64_t globalBytes = uint64_t{1} << 40;
/// All of a module's initialisers.
constexpr uint64_t initialiserBytes = uint64_t{1} << 28;
/// One shared or local variable.
constexpr uint64_t scratchBytes = uint64_t{1} << 24;
/// The arguments of a device function, and likewise its results.
constexpr uint64_t argumentBytes = uint64_t{1} << 15;
constexpr uint64_t alignment = uint64_t{1} << 16;
/// Steps that one function's SSA form may take, and more for each byte of its
/// text. Only thousands of registers merging at thousands of labels come near.
constexpr uint64_t freeMergeSteps = 1000000;
constexpr uint64_t mergeStepsPerByte = 4;

} // namespace wis::frontend::limits

#endif // WIS_FRONTEND_LIMITS_H
