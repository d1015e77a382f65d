// Runs the threads of one block as fibers on the calling thread, with the
// hardware's rules for barriers and for operations across a warp.

#ifndef WIS_RUNTIME_DEVICE_CPU_BLOCKSCHEDULER_H
#define WIS_RUNTIME_DEVICE_CPU_BLOCKSCHEDULER_H

#include "runtime/device/cpu/Fiber.h"
#include "wis/ABI/CpuABI.h"

#include <array>

namespace wis::device::cpu {

/// A warp runs, lane after lane, until none of its lanes can or its turn is
/// over. So its stacks stay in the cache, and every thread makes progress.
class BlockScheduler : public abi::cpu::Block {
public:
  /// What the scheduler's own functions may take of a fiber's stack. They call
  /// no library there.
  static constexpr uint32_t stackReserve = 512;

  struct Lane : abi::cpu::Thread {
    Fiber fiber;
    uint64_t stackTop;
  };

  /// Why `run` returned.
  enum class Outcome : uint8_t {
    /// All threads have exited, or the tenant has been stopped.
    Finished,
    /// Threads have been looping for a while on what may be another's write.
    Spinning,
    /// Every thread waits for another.
    Deadlocked,
    /// These two are handled within `run`.
    EndedInTurn,
    WantsTime,
  };

  BlockScheduler();

  /// The id of the thread after `id`.
  abi::Dim3 following(abi::Dim3 id) const;
  /// Makes a lane for each thread ready to call `entry`, or else the first.
  void start(abi::cpu::Entry entry, bool perThread);
  /// Runs them. After Spinning, another call goes on.
  Outcome run();

  std::array<Lane, abi::maxThreadsPerBlock> lanes;

private:
  /// Each mask has a bit for each lane. A lane that is alive and not running is
  /// in one of the others, or is held by a Barrier.
  struct Warp {
    uint32_t alive;
    uint32_t ready;
    /// Both are ready at the warp's next turn.
    uint32_t paused;
    uint32_t givingWay;
    uint32_t exchanging;
    uint32_t converging;
    uint32_t atBarrier;

    /// What the lanes `atBarrier` asked for.
    uint32_t barrier;
    uint32_t barrierThreads;
    bool barrierWaits;
    uint32_t votes;
    /// The sum of the votes at the barrier that last released it.
    uint32_t tally;

    /// By lane: the lanes that it exchanges with, or the place it converges at.
    std::array<uint32_t, abi::warpSize> keys;
    std::array<uint32_t, abi::warpSize> values;
    /// By lane: the lane that it reads, or `everyLane` for a ballot.
    std::array<uint8_t, abi::warpSize> sources;
  };
  static constexpr uint8_t everyLane = abi::warpSize;

  struct Barrier {
    uint32_t arrivals;
    /// In warps, or zero for all that are alive.
    uint32_t expected;
    uint32_t waitingWarps;
    uint32_t votes;
  };

  struct Entries;

  bool stopped() const;
  Fiber *next(Lane &lane);
  Fiber *search(uint32_t index);
  Fiber *resume(uint32_t warp, uint32_t candidates);
  Fiber *interrupt(uint32_t index, Outcome why);

  void reachBarrier(uint32_t index, uint32_t barrier, uint32_t threads,
                    bool waits);
  void warpArrives(uint32_t warp);
  void releaseIfComplete(Barrier &barrier);
  void exchange(uint32_t index, uint32_t with, uint32_t value, uint8_t source);
  void finishExchange(uint32_t warp, uint32_t with);
  void releaseConverged(uint32_t warp);
  void retire(uint32_t index);

  abi::cpu::Entry entry = nullptr;
  Fiber host;
  Lane *interrupted = nullptr;
  Outcome outcome = Outcome::Finished;
  /// A bit for each warp: those with a lane alive, and those that may be able
  /// to run.
  uint32_t aliveWarps = 0;
  uint32_t runnableWarps = 0;
  uint32_t passesLeft = 0;
  uint32_t pausesLeft = 0;
  std::array<Barrier, abi::cpu::namedBarriers> barriers;
  std::array<Warp, abi::maxThreadsPerBlock / abi::warpSize> warps;
};

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_BLOCKSCHEDULER_H
