#include "runtime/device/cpu/BlockScheduler.h"

#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>
#include <tuple>

namespace wis::device::cpu {

using abi::warpSize;
using abi::cpu::Thread;

namespace {

/// How often a warp's lanes go round before the other warps get a turn.
constexpr uint32_t passesPerTurn = 256;
/// About ten microseconds of spinning.
constexpr uint32_t pausesPerReport = 2048;

uint32_t bit(uint32_t index) { return 1U << index % warpSize; }
uint32_t lowest(uint32_t mask) { return std::countr_zero(mask); }
uint32_t firstBits(uint32_t count) { return count < 32 ? bit(count) - 1 : ~0U; }
uint32_t above(uint32_t mask, uint32_t index) {
  return mask & (~1U << index % warpSize);
}

/// The lanes whose word is `value` in the bits of `mask`.
uint32_t lanesWith(const std::array<uint32_t, warpSize> &words, uint32_t value,
                   uint32_t mask = ~0U) {
  using Words = uint32_t __attribute__((ext_vector_type(warpSize)));
  using Bits = bool __attribute__((ext_vector_type(warpSize)));
  Words all;
  std::memcpy(&all, words.data(), sizeof(all));
  return std::bit_cast<uint32_t>(
      __builtin_convertvector((all & mask) == value, Bits));
}

template <typename Function>
void forEachBit(uint32_t mask, Function function) {
  for (; mask != 0; mask &= mask - 1)
    function(lowest(mask));
}

} // namespace

/// The functions of abi::cpu::Calls. Most end in a tail call of switchFiber,
/// which gives the result to the kernel directly.
struct BlockScheduler::Entries {
  static BlockScheduler &blockOf(Thread *thread) {
    return *static_cast<BlockScheduler *>(thread->block);
  }
  static Warp &warpOf(Thread *thread) {
    return blockOf(thread).warps[thread->index / warpSize];
  }
  static Fiber *fiberOf(Thread *thread) {
    return &static_cast<Lane *>(thread)->fiber;
  }
  [[gnu::always_inline]] static uint64_t suspend(Thread *thread) {
    return switchFiber(fiberOf(thread),
                       blockOf(thread).next(*static_cast<Lane *>(thread)));
  }
  [[gnu::always_inline]] static uint64_t leave(Thread *thread, Outcome why) {
    return switchFiber(fiberOf(thread),
                       blockOf(thread).interrupt(thread->index, why));
  }

  [[clang::preserve_none]] static uint64_t
  sync(Thread *thread, uint32_t barrier, uint32_t threads) {
    blockOf(thread).reachBarrier(thread->index, barrier, threads, true);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t
  arrive(Thread *thread, uint32_t barrier, uint32_t threads) {
    blockOf(thread).reachBarrier(thread->index, barrier, threads, false);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t
  count(Thread *thread, uint32_t barrier, uint32_t threads, uint32_t vote) {
    warpOf(thread).votes += vote;
    sync(thread, barrier, threads);
    return warpOf(thread).tally;
  }

  // A lane outside its own mask is not waited for, so it must not wait either.
  [[clang::preserve_none]] static uint64_t
  shuffle(Thread *thread, uint32_t lanes, uint32_t value, uint32_t source) {
    if ((lanes & bit(thread->index)) == 0)
      lanes = bit(thread->index);
    blockOf(thread).exchange(thread->index, lanes, value, source % warpSize);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t
  ballot(Thread *thread, uint32_t lanes, uint32_t value) {
    if ((lanes & bit(thread->index)) == 0)
      lanes = bit(thread->index);
    blockOf(thread).exchange(thread->index, lanes, value, everyLane);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t converge(Thread *thread,
                                                    uint32_t place) {
    Warp &warp = warpOf(thread);
    warp.converging |= bit(thread->index);
    warp.keys[thread->index % warpSize] = place;
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t pause(Thread *thread) {
    if (--blockOf(thread).pausesLeft == 0)
      leave(thread, Outcome::Spinning);
    warpOf(thread).paused |= bit(thread->index);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t giveWay(Thread *thread) {
    warpOf(thread).givingWay |= bit(thread->index);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t now(Thread *thread) {
    return leave(thread, Outcome::WantsTime);
  }

  [[clang::preserve_none]] static uint64_t exit(Thread *thread) {
    if (blockOf(thread).stopped())
      return leave(thread, Outcome::Finished);
    blockOf(thread).retire(thread->index);
    return suspend(thread);
  }

  [[clang::preserve_none]] static uint64_t exitInTurn(Thread *thread) {
    return leave(thread, Outcome::EndedInTurn);
  }
};

BlockScheduler::BlockScheduler() {
  calls = {.sync = Entries::sync,
           .arrive = Entries::arrive,
           .count = Entries::count,
           .shuffle = Entries::shuffle,
           .ballot = Entries::ballot,
           .converge = Entries::converge,
           .pause = Entries::pause,
           .giveWay = Entries::giveWay,
           .now = Entries::now};
}

abi::Dim3 BlockScheduler::following(abi::Dim3 id) const {
  for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis)
    id[axis] = 0;
  return id;
}

void BlockScheduler::start(abi::cpu::Entry entry, bool perThread) {
  this->entry = entry;
  calls.exit = perThread ? Entries::exit : Entries::exitInTurn;
  lanes[0].index = 0;
  lanes[0].id = {};
  uint32_t count = perThread ? threads : 1;
  for (uint32_t index = 0; index < count; ++index) {
    Lane &lane = lanes[index];
    lane.fiber.prepare<Thread>(entry, &lane, lane.stackTop);
  }
  uint32_t warpCount = (count + warpSize - 1) / warpSize;
  for (uint32_t index = 0; index < warpCount; ++index) {
    Warp &warp = warps[index];
    warp.alive = warp.ready = firstBits(count - index * warpSize);
    warp.paused = warp.exchanging = warp.converging = warp.atBarrier = 0;
    warp.givingWay = warp.votes = 0;
  }
  aliveWarps = runnableWarps = firstBits(warpCount);
  barriers = {};
  passesLeft = passesPerTurn;
  warps[0].ready &= ~bit(0);
  interrupted = lanes.data();
}

BlockScheduler::Outcome BlockScheduler::run() {
  pausesLeft = pausesPerReport;
  for (;;) {
    switchFiber(&host, &interrupted->fiber);
    if (outcome == Outcome::WantsTime) {
      std::chrono::nanoseconds time =
          std::chrono::steady_clock::now().time_since_epoch();
      interrupted->fiber.value = time.count();
    } else if (outcome == Outcome::EndedInTurn) {
      Lane &lane = *(interrupted = lanes.data());
      if (++lane.index == threads || stopped())
        return Outcome::Finished;
      lane.id = following(lane.id);
      lane.fiber.prepare<Thread>(entry, &lane, lane.stackTop);
    } else {
      return outcome;
    }
  }
}

bool BlockScheduler::stopped() const {
  return std::atomic_ref(*stop).load(std::memory_order_relaxed) != 0;
}

Fiber *BlockScheduler::interrupt(uint32_t index, Outcome why) {
  interrupted = &lanes[index];
  outcome = why;
  return &host;
}

Fiber *BlockScheduler::resume(uint32_t warp, uint32_t candidates) {
  uint32_t lane = lowest(candidates);
  warps[warp].ready &= ~bit(lane);
  return &lanes[warp * warpSize + lane].fiber;
}

/// Mostly its neighbour runs after `lane`. As a branch, that is predicted, and
/// the core starts on the neighbour without waiting for the masks.
[[gnu::always_inline]] inline Fiber *BlockScheduler::next(Lane &lane) {
  Warp &warp = warps[lane.index / warpSize];
  uint32_t neighbour = bit(lane.index) << 1;
  if ((warp.ready & neighbour) == 0) [[unlikely]]
    return search(lane.index);
  warp.ready ^= neighbour;
  return &(&lane + 1)->fiber;
}

[[gnu::noinline]] Fiber *BlockScheduler::search(uint32_t index) {
  uint32_t current = index / warpSize;
  if (stopped())
    return interrupt(index, Outcome::Finished);
  const Warp &own = warps[current];
  if (uint32_t later = above(own.ready, index))
    return resume(current, later);
  bool moreMayCome = own.ready != 0 || (own.givingWay != 0 && own.paused == 0);
  if (own.converging != 0 && (!moreMayCome || passesLeft == 1))
    releaseConverged(current);
  if (own.ready != 0 && --passesLeft != 0)
    return resume(current, own.ready);

  passesLeft = passesPerTurn;
  while (runnableWarps != 0) {
    uint32_t later = above(runnableWarps, current);
    current = lowest(later != 0 ? later : runnableWarps);
    Warp &warp = warps[current];
    warp.ready |= warp.paused | warp.givingWay;
    warp.paused = warp.givingWay = 0;
    if (warp.ready != 0)
      return resume(current, warp.ready);
    runnableWarps &= ~bit(current);
  }
  return interrupt(index,
                   aliveWarps == 0 ? Outcome::Finished : Outcome::Deadlocked);
}

[[gnu::always_inline]] inline void
BlockScheduler::reachBarrier(uint32_t index, uint32_t barrier, uint32_t threads,
                             bool waits) {
  Warp &warp = warps[index / warpSize];
  warp.atBarrier |= bit(index);
  warp.barrier = barrier;
  warp.barrierThreads = threads;
  warp.barrierWaits = waits;
  if (warp.atBarrier == warp.alive)
    warpArrives(index / warpSize);
}

/// Barriers count whole warps, however few of their lanes are alive.
[[gnu::noinline]] void BlockScheduler::warpArrives(uint32_t index) {
  Warp &warp = warps[index];
  Barrier &barrier = barriers[warp.barrier % barriers.size()];
  ++barrier.arrivals;
  barrier.expected = (warp.barrierThreads + warpSize - 1) / warpSize;
  barrier.votes += warp.votes;
  warp.votes = 0;
  warp.atBarrier = 0;
  if (warp.barrierWaits)
    barrier.waitingWarps |= bit(index);
  else
    warp.ready = warp.alive;
  releaseIfComplete(barrier);
}

void BlockScheduler::releaseIfComplete(Barrier &barrier) {
  uint32_t expected =
      barrier.expected != 0 ? barrier.expected : std::popcount(aliveWarps);
  if (barrier.arrivals < expected && barrier.waitingWarps != aliveWarps)
    return;
  forEachBit(barrier.waitingWarps, [&](uint32_t index) {
    // As paused, the last warp to arrive goes on in its turn, not first.
    warps[index].paused = warps[index].alive;
    warps[index].tally = barrier.votes;
  });
  runnableWarps |= barrier.waitingWarps;
  barrier = {};
}

[[gnu::always_inline]] inline void BlockScheduler::exchange(uint32_t index,
                                                            uint32_t with,
                                                            uint32_t value,
                                                            uint8_t source) {
  Warp &warp = warps[index / warpSize];
  uint32_t lane = index % warpSize;
  warp.keys[lane] = with;
  warp.values[lane] = value;
  warp.sources[lane] = source;
  warp.exchanging |= bit(lane);
  if ((with & warp.alive & ~warp.exchanging) == 0)
    finishExchange(index / warpSize, with);
}

/// All lanes of `with` that are alive are exchanging, but some may still be in
/// an earlier exchange with other lanes.
[[gnu::noinline]] void BlockScheduler::finishExchange(uint32_t index,
                                                      uint32_t with) {
  Warp &warp = warps[index];
  uint32_t group = with & warp.alive;
  if ((group & ~lanesWith(warp.keys, group, warp.alive)) != 0)
    return;

  uint32_t votes = group & ~lanesWith(warp.values, 0);
  Lane *first = &lanes[index * warpSize];
  forEachBit(group, [&](uint32_t lane) {
    uint32_t source = warp.sources[lane];
    first[lane].fiber.value =
        source == everyLane
            ? votes
            : warp.values[(group & bit(source)) != 0 ? source : lane];
  });
  warp.exchanging &= ~group;
  warp.ready |= group;
}

/// Only the lanes at the earliest place go on, since they may yet come to the
/// later ones, unless a lane that loops may be waiting for the rest.
void BlockScheduler::releaseConverged(uint32_t index) {
  Warp &warp = warps[index];
  do {
    uint32_t group = 0;
    uint32_t earliest = ~0U;
    for (uint32_t rest = warp.converging; rest != 0;) {
      uint32_t place = warp.keys[lowest(rest)];
      uint32_t there = rest & lanesWith(warp.keys, place);
      if (place < earliest)
        std::tie(earliest, group) = std::pair(place, there);
      rest ^= there;
    }
    forEachBit(group, [&](uint32_t lane) {
      lanes[index * warpSize + lane].fiber.value = group;
    });
    warp.converging &= ~group;
    warp.ready |= group;
  } while (warp.converging != 0 && (warp.paused != 0 || passesLeft == 1));
}

/// The thread has exited, and may have been the last that others waited for.
[[gnu::always_inline]] inline void BlockScheduler::retire(uint32_t thread) {
  uint32_t index = thread / warpSize;
  Warp &warp = warps[index];
  warp.alive &= ~bit(thread);
  if (warp.alive == 0) {
    aliveWarps &= ~bit(index);
    for (Barrier &barrier : barriers)
      if (barrier.arrivals != 0)
        releaseIfComplete(barrier);
  } else if (warp.atBarrier == warp.alive) {
    warpArrives(index);
  } else {
    forEachBit(warp.exchanging, [&](uint32_t lane) {
      uint32_t with = warp.keys[lane];
      if ((with & warp.alive & ~warp.exchanging) == 0)
        finishExchange(index, with);
    });
  }
}

} // namespace wis::device::cpu
