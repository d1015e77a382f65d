// One tenant's kernels by handle, with their specialised variants.

#ifndef WIS_RUNTIME_EXECUTOR_KERNELTABLE_H
#define WIS_RUNTIME_EXECUTOR_KERNELTABLE_H

#include "runtime/executor/KernelStore.h"
#include "runtime/executor/Tiers.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/FunctionExtras.h"

#include <deque>

namespace wis::executor {

struct HotKernel {
  uint32_t handle;
  unsigned variant;
  abi::Specialisation launch;
};

/// Used by the tenant's thread alone.
class KernelTable {
public:
  KernelTable(KernelStore &store, Range window)
      : store(store), window(window) {}

  llvm::Expected<KernelResources> add(uint32_t handle, device::Device &device,
                                      const Code &code);
  /// The general code, or null.
  const LoadedKernel *find(uint32_t handle) const;
  /// A variant that may run this launch of a kernel that was found, or null.
  const LoadedKernel *findVariant(uint32_t handle, const Tiers::Launch &launch);

  /// Calls `report` once, when a kernel is hot.
  void onHot(llvm::unique_function<void(HotKernel)> report);
  /// Keeps the code for a variant that was reported, until `loadVariants`.
  void offer(uint32_t handle, unsigned variant, Code code);
  /// The tenant has no work in flight. Loads what it can without making any
  /// other tenant wait.
  llvm::Error loadVariants();

private:
  struct Entry {
    std::shared_ptr<const LoadedKernel> general;
    Tiers tiers;
    std::array<std::shared_ptr<const LoadedKernel>, Tiers::maxVariants>
        variants;
  };
  struct Offer {
    uint32_t handle;
    unsigned variant;
    Code code;
  };

  void reportHot();

  KernelStore &store;
  Range window;
  llvm::DenseMap<uint32_t, std::unique_ptr<Entry>> entries;
  std::deque<HotKernel> hot;
  llvm::unique_function<void(HotKernel)> report;
  std::deque<Offer> offers;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_KERNELTABLE_H
