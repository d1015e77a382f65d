// One launch, whose blocks the workers claim in order.

#ifndef WIS_RUNTIME_DEVICE_CPU_GRID_H
#define WIS_RUNTIME_DEVICE_CPU_GRID_H

#include "runtime/device/cpu/HostKernel.h"
#include "runtime/device/cpu/WorkerPool.h"

namespace wis::device::cpu {

/// What compute capability 8.0 gives a block.
constexpr uint32_t maxSharedBytes = 163 << 10;

/// A block keeps its worker until it ends, so it can wait for an earlier one.
/// When blocks spin and none ends, more workers join, up to what a GPU with one
/// multiprocessor for each core would keep resident.
class Grid : public std::enable_shared_from_this<Grid> {
public:
  /// Refuses what the device cannot run.
  static llvm::Error check(const Launch &launch, unsigned cores);

  Grid(const Launch &launch, WorkerPool &pool);

  /// Works on it, with other workers if it is worth it. Returns true if it has
  /// ended by then. Otherwise, the worker that ends it calls `resume`.
  bool run(Worker &worker, WorkerPool::Task resume);

private:
  bool work(Worker &worker);
  bool prepare(Worker &worker);
  void runBlock(BlockScheduler &block, uint64_t index);
  void recruit(unsigned wanted);
  bool leaveIfSurplus();
  void unstall();
  abi::TenantBlock &tenant() const;
  bool stopped() const;
  void reportOverflow();

  WorkerPool &pool;
  const HostKernel &kernel;
  /// The header, then the parameters, which need its alignment.
  std::vector<abi::LaunchHeader> arguments;
  abi::Dim3 gridSize;
  abi::Dim3 blockSize;
  uint32_t sharedBytes;
  bool cooperative;
  uint64_t blocks;
  WorkerPool::Task resume;

  std::atomic<uint64_t> nextBlock = 0;
  std::atomic<uint64_t> endedBlocks = 0;
  std::atomic<unsigned> workers = 1;

  std::mutex stallMutex;
  uint64_t stalledAt = 0;
  std::chrono::steady_clock::time_point stalledSince;
};

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_GRID_H
