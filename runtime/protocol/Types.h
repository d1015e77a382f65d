// The plain values that clients, the server and devices all speak of.

#ifndef WIS_RUNTIME_PROTOCOL_TYPES_H
#define WIS_RUNTIME_PROTOCOL_TYPES_H

#include "wis/ABI/KernelABI.h"

#include <map>
#include <string>

namespace wis {

constexpr unsigned maxDevices = 16;
/// A tenant's handles are indices below these limits.
constexpr uint32_t maxStreams = 4096;
constexpr uint32_t maxEvents = 1U << 20;
constexpr uint32_t maxKernels = 1U << 20;

/// As in CUDA, a stream's priority runs from 0 down to this.
constexpr int mostUrgentPriority = -4;

struct Range {
  uint64_t base = 0;
  uint64_t size = 0;

  uint64_t end() const { return base + size; }
  bool contains(uint64_t address, uint64_t bytes = 1) const {
    return address - base < size && bytes <= size - (address - base);
  }
};

struct DeviceInfo {
  /// "cpu" or "cuda".
  std::string kind;
  std::string name;
  /// What the compiler calls it: "sm_90", "cpu".
  std::string target;
  std::array<uint8_t, 16> uuid = {};
  uint64_t memoryBytes = 0;
  /// The compute capability that programs see: 90 for 9.0.
  uint32_t architecture = 0;
  uint32_t multiprocessors = 0;
  /// The most that a block can have, static and dynamic together.
  uint32_t maxSharedBytes = 0;
  /// Devices with the same value can reach each other's memory.
  uint32_t peerGroup = 0;
  /// The driver's values by CUdevice_attribute. Empty on other devices.
  std::map<int32_t, int32_t> cudaAttributes;
};

/// What a loaded kernel takes of its device.
struct KernelResources {
  uint32_t registers = 0;
  uint32_t staticSharedBytes = 0;
  uint32_t localBytes = 0;
  uint32_t maxThreads = 0;
};

struct MemoryUse {
  uint64_t freeBytes = 0;
  uint64_t totalBytes = 0;
};

/// One side of a copy or fill of rows. Pitches are in bytes, and are ignored
/// where the extent has one row or one slice.
struct Strided {
  uint64_t address = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
};

struct Extent {
  uint64_t rowBytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
};

struct Copy {
  Strided to;
  Strided from;
  Extent extent;
};

struct Fill {
  Strided to;
  Extent extent;
  uint32_t pattern = 0;
  /// 1, 2 or 4. The address, pitches and rowBytes are multiples of it.
  uint8_t patternBytes = 1;
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_TYPES_H
