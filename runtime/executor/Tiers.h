// The second tier's policy for one tenant's kernel: which launches are hot, and
// which variant a launch may use. It knows no device and no clock.

#ifndef WIS_RUNTIME_EXECUTOR_TIERS_H
#define WIS_RUNTIME_EXECUTOR_TIERS_H

#include "runtime/protocol/Spin.h"
#include "runtime/protocol/Types.h"
#include "wis/ABI/Specialisation.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace wis::executor {

class Tiers {
public:
  static constexpr unsigned maxVariants = 4;
  /// A kernel is hot when launches with one block shape have passed all three.
  static constexpr unsigned hotLaunches = 16;
  static constexpr uint64_t hotThreads = 1 << 24;
  static constexpr Clock::duration hotTime = std::chrono::milliseconds(20);

  struct Launch {
    abi::Dim3 grid;
    abi::Dim3 block;
    llvm::ArrayRef<std::byte> params;
  };

  /// The index of the variant whose guard the launch passes.
  std::optional<unsigned> match(const Launch &launch) const;

  /// Notes a launch that passes no guard, and gives the index of a new variant
  /// if that has made the kernel hot. Words that point into `window` are never
  /// folded, so that code stays free of a tenant's state.
  std::optional<unsigned> observe(const Launch &launch, Range window,
                                  llvm::function_ref<Clock::time_point()> now);

  const abi::Specialisation &variant(unsigned index) const {
    return variants[index];
  }
  size_t size() const { return variants.size(); }

private:
  std::vector<abi::Specialisation> variants;

  /// What the launches since `since` have had in common.
  abi::Specialisation steady;
  Clock::time_point since;
  unsigned launches = 0;
  uint64_t threads = 0;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_TIERS_H
