// What kernels compiled for the host and the CPU device agree on.
//
// A kernel is a shared object with no undefined symbol and one entry point,
// which runs on a stack that the device provides and never returns. The code is
// for x86-64-v3.

#ifndef WIS_ABI_CPUABI_H
#define WIS_ABI_CPUABI_H

#include "wis/ABI/KernelABI.h"

namespace wis::abi::cpu {

struct Thread;

/// The name of the entry point says what one call of it runs: one thread, or,
/// where none ever waits, that thread and all later ones of its block, in turn
/// and in the same Thread. The latter makes no call but `exit`.
constexpr const char *threadEntry = "wis_run_thread";
constexpr const char *blockEntry = "wis_run_block";
using Entry = void(__attribute__((preserve_none)) *)(Thread *);

/// An absolute symbol, whose value bounds the stack that a thread takes.
constexpr const char *stackBytesSymbol = "wis_stack_bytes";

constexpr unsigned namedBarriers = 16;

/// A call into the device, during which other threads of the block may run. It
/// preserves no register, so that switching threads has next to none to save.
template <typename... Arguments>
using Call = uint64_t(__attribute__((preserve_none)) *)(Thread *, Arguments...);

/// No call waits for a thread that has exited. A `threads` of zero means the
/// whole block, and `lanes` is the mask of those that take part.
struct Calls {
  /// (barrier, threads): waits at a barrier.
  Call<uint32_t, uint32_t> sync;
  /// (barrier, threads): counts towards a barrier and goes on.
  Call<uint32_t, uint32_t> arrive;
  /// (barrier, threads, vote): a `sync` that gives the sum of the votes.
  Call<uint32_t, uint32_t, uint32_t> count;
  /// (lanes, value, source): gives the value of the lane `source`.
  Call<uint32_t, uint32_t, uint32_t> shuffle;
  /// (lanes, value): gives the mask of the lanes whose value is not zero.
  Call<uint32_t, uint32_t> ballot;
  /// (place): lets the rest of the warp catch up, and gives the mask of the
  /// lanes that came to this place. Places are numbered in program order.
  Call<uint32_t> converge;
  /// Lets the other threads run, in a loop that may be waiting for one.
  Call<> pause;
  /// Lets the other threads run, in a loop that waits for none of them.
  Call<> giveWay;
  /// Gives the time in nanoseconds.
  Call<> now;
  /// Ends the thread, and with it this call of the entry point.
  Call<> exit;
};

struct Block {
  Calls calls;
  /// The kernel's parameters follow it.
  const LaunchHeader *header;
  /// TenantBlock::stop. The fence leaves loops that are sure to end as they
  /// are, but a core would take hours over all of a block's, so it is also
  /// looked at between threads.
  uint32_t *stop;
  /// Static and then dynamic shared memory, aligned to a page.
  uint64_t shared;
  /// Without the header's blockOffset.
  Dim3 id;
  Dim3 size;
  uint32_t threads;
  /// Which of the device's multiprocessors it is said to run on.
  uint32_t processor;
  uint32_t processors;
};

/// The local memory of every thread is aligned to this.
constexpr unsigned localAlignment = 64;

struct Thread {
  Block *block;
  uint64_t local;
  Dim3 id;
  /// Within the block, with x running fastest.
  uint32_t index;
};

} // namespace wis::abi::cpu

#endif // WIS_ABI_CPUABI_H
