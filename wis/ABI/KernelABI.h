// What compiled kernels, the executor and the client agree on. Compiled code
// holds no tenant's state: all of it is reached through the LaunchHeader.

#ifndef WIS_ABI_KERNELABI_H
#define WIS_ABI_KERNELABI_H

#include <array>
#include <cstdint>

namespace wis::abi {

using Dim3 = std::array<uint32_t, 3>;

constexpr unsigned warpSize = 32;
constexpr unsigned maxThreadsPerBlock = 1024;

/// Memory is mapped, and fenced, in pages of 2 MiB.
constexpr unsigned pageShift = 21;
constexpr uint64_t pageSize = uint64_t{1} << pageShift;

/// The hidden argument. A GPU kernel has one parameter, by value: this header
/// and then the bytes of the kernel's own parameters. The fields that every
/// access needs are here so that reading them costs no load.
struct alignas(64) LaunchHeader {
  /// The address of the TenantBlock.
  uint64_t tenant;
  /// A run of pages that the tenant may read and write. An address outside it
  /// is looked up in the page table. The size may be zero.
  uint64_t denseBase;
  uint64_t denseSize;
  /// The module's global and constant variables. Chosen by the client, so
  /// accesses through it are fenced like any other.
  uint64_t globals;
  /// The grid that the program asked for. The device's grid may be a part of
  /// it: a block's id is the device's block id plus blockOffset.
  Dim3 gridDim;
  Dim3 blockOffset;
  uint32_t dynamicSharedBytes;
  /// The tenant's handle of the kernel, for the ErrorRecord.
  uint32_t kernel;
  /// In a cooperative launch, memory of the tenant's for the grid's barrier.
  /// Otherwise zero.
  uint64_t gridWorkspace;
  std::array<uint32_t, 13> unused;
  /// Tells the tenant's launches apart. Neither 0 nor 1. It is next to the
  /// parameters, because rewriting a graph's node costs more the further apart
  /// the bytes that change are.
  uint32_t serial;
};
static_assert(sizeof(LaunchHeader) == 128);

/// The most bytes of parameters that a kernel may have.
constexpr uint32_t maxParamBytes = 32764 - sizeof(LaunchHeader);

/// Bits of a page table entry.
enum PageAccess : uint8_t { PageRead = 1, PageWrite = 2 };

/// One tenant's state on one device, in device memory outside every window.
struct TenantBlock {
  uint64_t windowBase;
  uint64_t windowPages;
  /// The address of one byte of PageAccess for each page of the window.
  uint64_t pageTable;
  /// The address of the ErrorRecord, which is in host memory.
  uint64_t errorRecord;
  /// The address of the tenant's Services. It is inside the window, so
  /// accesses through it are fenced.
  uint64_t services;
  /// Not zero once the tenant's kernels must end. The executor sets it to 1.
  /// The first thread to fault sets it to its launch's serial, and thereby wins
  /// the ErrorRecord. Other launches may then no longer reach pinned memory, so
  /// that the host never sees work that CUDA would not have run.
  uint32_t stop;
  /// Not zero while the tenant's kernels should give way to others.
  uint32_t yield;
};

enum class Fault : uint32_t {
  None,
  IllegalAddress,
  MisalignedAddress,
  Trap,
  Assert,
  InvalidCall,
  StackOverflow,
  /// The executor ended the tenant. A module load blocks every write to the
  /// device, `stop` included, so long loops look here too, once in a while.
  Stopped,
};

/// The first fault of a tenant on a device. `fault` is written last, with
/// release order at system scope.
struct alignas(64) ErrorRecord {
  Fault fault;
  uint32_t kernel;
  uint64_t address;
  Dim3 block;
  Dim3 thread;
  /// The line in the kernel's source, or zero.
  uint32_t line;
};

/// What `printf` and `assert` write to. The client keeps one per device, at the
/// start of the window's host area, and fills it in before it first launches a
/// kernel whose signature says `usesServices`.
///
/// A record is reserved by advancing `printWritten`, unless that would pass
/// `printRead` by more than `printSize`; then `printDropped` counts it. Byte N
/// of the stream is at printBuffer[N % printSize]. A record is a multiple of 8
/// bytes: a PrintRecord, the format with its NUL, and then for each argument (a
/// `*` too) 8 bytes, or for `%s` the string with its NUL. Each of those is
/// padded to 8 bytes. The reader zeroes what it has consumed.
struct alignas(128) Services {
  uint64_t printBuffer;
  /// A power of two.
  uint64_t printSize;
  uint64_t printWritten;
  uint64_t printRead;
  uint64_t printDropped;
  /// Kernels alone use it, and it starts equal to `printWritten`. Room is
  /// claimed here first, so that a record takes two additions and no retries.
  uint64_t printClaimed;
};

enum class PrintStream : uint32_t { Output, Error };

struct PrintRecord {
  /// Of the whole record. Written last, with release order at system scope.
  uint32_t size;
  PrintStream stream;
};

} // namespace wis::abi

#endif // WIS_ABI_KERNELABI_H
