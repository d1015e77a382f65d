#include "runtime/device/cpu/Grid.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <thread>

namespace wis::device::cpu {

namespace {

using namespace std::chrono_literals;

/// The limits of a multiprocessor of compute capability 8.0.
constexpr unsigned blocksPerProcessor = 32;
constexpr unsigned threadsPerProcessor = 2048;

/// For how long no block starts, while some spin, before another worker joins.
constexpr auto stallTime = 2ms;
constexpr auto deadlockPollTime = 10ms;
constexpr uint64_t cacheLine = 64;

uint64_t volume(const abi::Dim3 &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

unsigned residentBlocks(const abi::Dim3 &block, unsigned cores) {
  return cores * std::min<uint64_t>(blocksPerProcessor,
                                    threadsPerProcessor / volume(block));
}

abi::Dim3 coordinates(uint64_t index, const abi::Dim3 &size) {
  uint64_t row = index / size[0];
  return {static_cast<uint32_t>(index % size[0]),
          static_cast<uint32_t>(row % size[1]),
          static_cast<uint32_t>(row / size[1])};
}

/// An odd number of lines, so that threads spread over all sets of the cache.
uint64_t strideFor(uint64_t bytes) {
  return bytes == 0 ? 0 : llvm::alignTo(bytes, cacheLine) | cacheLine;
}

} // namespace

llvm::Error Grid::check(const Launch &launch, unsigned cores) {
  uint64_t threads = volume(launch.block);
  if (volume(launch.grid) == 0 || threads == 0 ||
      threads > abi::maxThreadsPerBlock)
    return makeError(Status::InvalidValue, "the launch has no valid shape");
  if (uint64_t{launch.kernel->resources.staticSharedBytes} +
          launch.dynamicSharedBytes >
      maxSharedBytes)
    return makeError(Status::LaunchOutOfResources,
                     "a block has at most " + llvm::Twine(maxSharedBytes) +
                         " bytes of shared memory");
  unsigned resident = residentBlocks(launch.block, cores);
  if (launch.cooperative && volume(launch.grid) > resident)
    return makeError(Status::LaunchOutOfResources,
                     "a cooperative launch has at most " +
                         llvm::Twine(resident) + " blocks of this size");
  return llvm::Error::success();
}

Grid::Grid(const Launch &launch, WorkerPool &pool)
    : pool(pool), kernel(*static_cast<const HostKernel *>(launch.kernel)),
      arguments(
          llvm::divideCeil(launch.arguments.size(), sizeof(abi::LaunchHeader))),
      gridSize(launch.grid), blockSize(launch.block),
      sharedBytes(kernel.resources.staticSharedBytes +
                  launch.dynamicSharedBytes),
      cooperative(launch.cooperative), blocks(volume(launch.grid)) {
  std::memcpy(arguments.data(), launch.arguments.data(),
              launch.arguments.size());
}

bool Grid::run(Worker &worker, WorkerPool::Task resume) {
  this->resume = std::move(resume);
  ++pool.runningGrids;
  return work(worker);
}

/// A worker that claims no block may come after the launch has ended, so it
/// touches neither the kernel nor the tenant.
bool Grid::work(Worker &worker) {
  uint64_t ended = 0;
  for (;;) {
    uint64_t index = nextBlock++;
    if (index >= blocks)
      break;
    if (ended++ == 0 && !prepare(worker))
      reportOverflow();
    if (stopped()) {
      ended += blocks - std::min(blocks, nextBlock.exchange(blocks));
      break;
    }
    if (index + 1 < blocks)
      recruit(cooperative ? blocks : std::min<uint64_t>(pool.share(), blocks));
    runBlock(worker.block, index);
    if (!cooperative && leaveIfSurplus())
      break;
  }
  if (ended == 0 || endedBlocks.fetch_add(ended) + ended != blocks)
    return false;
  --pool.runningGrids;
  return true;
}

/// Fails if the host has no room for the threads' stacks.
bool Grid::prepare(Worker &worker) {
  uint32_t fibers = kernel.perThread ? volume(blockSize) : 1;
  uint64_t stackBytes =
      strideFor(uint64_t{kernel.stackBytes} + BlockScheduler::stackReserve);
  uint64_t localBytes = strideFor(kernel.resources.localBytes);

  uint64_t stacks = addressOf(worker.stacks.take(fibers * stackBytes));
  uint64_t local = addressOf(worker.local.takeZeroed(fibers * localBytes));
  BlockScheduler &block = worker.block;
  block.shared = addressOf(worker.shared.takeZeroed(sharedBytes));
  if (stacks == 0 || local == 0 || block.shared == 0)
    return false;

  block.header = arguments.data();
  block.stop = &tenant().stop;
  block.size = blockSize;
  block.threads = volume(blockSize);
  block.processors = pool.cores();
  abi::Dim3 id = {};
  for (uint32_t index = 0; index < fibers; ++index) {
    BlockScheduler::Lane &lane = block.lanes[index];
    lane.block = &block;
    lane.local = local + index * localBytes;
    lane.stackTop = stacks + (index + 1) * stackBytes;
    lane.index = index;
    lane.id = id;
    id = block.following(id);
  }
  return true;
}

void Grid::runBlock(BlockScheduler &block, uint64_t index) {
  using enum BlockScheduler::Outcome;
  block.id = coordinates(index, gridSize);
  block.processor = index % block.processors;
  block.start(kernel.entry, kernel.perThread);

  BlockScheduler::Outcome outcome = block.run();
  for (; outcome == Spinning && !stopped(); outcome = block.run())
    unstall();
  while (outcome == Deadlocked && !stopped())
    std::this_thread::sleep_for(deadlockPollTime);
}

void Grid::recruit(unsigned wanted) {
  unsigned present = workers.load();
  while (present < wanted)
    if (workers.compare_exchange_weak(present, present + 1))
      pool.post([grid = shared_from_this()](Worker &worker) {
        if (grid->work(worker))
          grid->resume(worker);
      });
}

bool Grid::leaveIfSurplus() {
  unsigned present = workers.load();
  return present > pool.share() &&
         workers.compare_exchange_strong(present, present - 1);
}

/// The block may be waiting for one that has no core, or has not started.
void Grid::unstall() {
  if (workers > pool.share())
    std::this_thread::yield();

  uint64_t next = nextBlock.load();
  std::unique_lock lock(stallMutex, std::try_to_lock);
  if (next >= blocks || !lock)
    return;
  auto now = std::chrono::steady_clock::now();
  if (next == stalledAt) {
    if (now - stalledSince < stallTime)
      return;
    recruit(std::min(workers + 1, residentBlocks(blockSize, pool.cores())));
  }
  stalledAt = next;
  stalledSince = now;
}

abi::TenantBlock &Grid::tenant() const {
  return *pointerTo<abi::TenantBlock>(arguments[0].tenant);
}

bool Grid::stopped() const {
  auto *record = pointerTo<abi::ErrorRecord>(tenant().errorRecord);
  return std::atomic_ref(tenant().stop).load() != 0 ||
         std::atomic_ref(record->fault).load() != abi::Fault::None;
}

void Grid::reportOverflow() {
  if (std::atomic_ref(tenant().stop).exchange(1) != 0)
    return;
  auto *record = pointerTo<abi::ErrorRecord>(tenant().errorRecord);
  record->kernel = arguments[0].kernel;
  std::atomic_ref(record->fault)
      .store(abi::Fault::StackOverflow, std::memory_order_release);
}

} // namespace wis::device::cpu
