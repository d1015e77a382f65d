// The threads that run the work of all CPU devices.

#ifndef WIS_RUNTIME_DEVICE_CPU_WORKERPOOL_H
#define WIS_RUNTIME_DEVICE_CPU_WORKERPOOL_H

#include "runtime/device/cpu/BlockScheduler.h"
#include "runtime/device/cpu/Scratch.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace wis::device::cpu {

/// What a thread needs to run blocks.
struct Worker {
  BlockScheduler block;
  Scratch stacks;
  Scratch shared;
  Scratch local;
};

/// A task never waits for a thread: the pool grows instead, and shrinks when
/// idle. So the operating system shares the cores among tasks, even endless
/// ones, and `share` keeps the number of threads near that of the cores.
class WorkerPool {
public:
  using Task = std::function<void(Worker &)>;

  WorkerPool();
  /// Waits for the tasks.
  ~WorkerPool();

  void post(Task task);

  unsigned cores() const { return coreCount; }
  /// How many threads each running grid should have.
  unsigned share() const {
    unsigned grids = std::max(1U, runningGrids.load(std::memory_order_relaxed));
    return (coreCount + grids - 1) / grids;
  }
  std::atomic<unsigned> runningGrids = 0;

private:
  void spawn();
  void serve();
  Task take();

  unsigned coreCount;
  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable retired;
  std::deque<Task> tasks;
  std::atomic<bool> hasTasks = false;
  unsigned threads = 0;
  /// The threads that look for a task, and those of them that do not sleep.
  unsigned idle = 0;
  unsigned spinning = 0;
  bool closing = false;
};

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_WORKERPOOL_H
