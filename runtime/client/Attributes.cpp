#include "runtime/client/Attributes.h"

#include <cstring>

namespace wis::client {
namespace {

#define ATTRIBUTE(name) CU_DEVICE_ATTRIBUTE_##name

struct Setting {
  CUdevice_attribute attribute;
  int value;
};

/// Facts of the hardware, and what a device that is not NVIDIA's says of each.
/// What is in neither table is zero, so that a capability is absent by default.
constexpr Setting hardware[] = {
    {ATTRIBUTE(MAX_THREADS_PER_BLOCK), abi::maxThreadsPerBlock},
    {ATTRIBUTE(MAX_BLOCK_DIM_X), 1024},
    {ATTRIBUTE(MAX_BLOCK_DIM_Y), 1024},
    {ATTRIBUTE(MAX_BLOCK_DIM_Z), 64},
    {ATTRIBUTE(MAX_GRID_DIM_X), INT32_MAX},
    {ATTRIBUTE(MAX_GRID_DIM_Y), 65535},
    {ATTRIBUTE(MAX_GRID_DIM_Z), 65535},
    {ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK), 48 << 10},
    {ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK), 1 << 10},
    {ATTRIBUTE(TOTAL_CONSTANT_MEMORY), 64 << 10},
    {ATTRIBUTE(MAX_PITCH), INT32_MAX},
    {ATTRIBUTE(MAX_REGISTERS_PER_BLOCK), 64 << 10},
    {ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR), 64 << 10},
    {ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR), 2048},
    {ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR), 32},
    {ATTRIBUTE(CLOCK_RATE), 1'000'000},
    {ATTRIBUTE(MEMORY_CLOCK_RATE), 1'600'000},
    {ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH), 128},
    {ATTRIBUTE(L2_CACHE_SIZE), 1 << 20},
    {ATTRIBUTE(TEXTURE_ALIGNMENT), 512},
    {ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT), 32},
    {ATTRIBUTE(SURFACE_ALIGNMENT), 512},
    {ATTRIBUTE(ASYNC_ENGINE_COUNT), 2},
    {ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO), 2},
    {ATTRIBUTE(GLOBAL_L1_CACHE_SUPPORTED), 1},
    {ATTRIBUTE(LOCAL_L1_CACHE_SUPPORTED), 1},
    {ATTRIBUTE(COMPUTE_PREEMPTION_SUPPORTED), 1},
    {ATTRIBUTE(HOST_NATIVE_ATOMIC_SUPPORTED), 1},
    {ATTRIBUTE(KERNEL_EXEC_TIMEOUT), 0},
    {ATTRIBUTE(INTEGRATED), 0},
    {ATTRIBUTE(ECC_ENABLED), 0},
    {ATTRIBUTE(PCI_DOMAIN_ID), 0},
    {ATTRIBUTE(PCI_BUS_ID), 0},
    {ATTRIBUTE(PCI_DEVICE_ID), 0},
    {ATTRIBUTE(GPU_PCI_DEVICE_ID), 0},
    {ATTRIBUTE(GPU_PCI_SUBSYSTEM_ID), 0},
    {ATTRIBUTE(MULTI_GPU_BOARD), 0},
    {ATTRIBUTE(MULTI_GPU_BOARD_GROUP_ID), 0},
    {ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT), 1},
    {ATTRIBUTE(NUMA_CONFIG), 0},
    {ATTRIBUTE(NUMA_ID), -1},
    {ATTRIBUTE(HOST_NUMA_ID), -1},
};

/// What WIS provides on every device.
constexpr Setting provided[] = {
    {ATTRIBUTE(WARP_SIZE), abi::warpSize},
    {ATTRIBUTE(GPU_OVERLAP), 1},
    {ATTRIBUTE(CONCURRENT_KERNELS), 1},
    {ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED), 1},
    {ATTRIBUTE(COOPERATIVE_LAUNCH), 1},
    {ATTRIBUTE(UNIFIED_ADDRESSING), 1},
    {ATTRIBUTE(CAN_MAP_HOST_MEMORY), 1},
    {ATTRIBUTE(HOST_REGISTER_SUPPORTED), 1},
    {ATTRIBUTE(READ_ONLY_HOST_REGISTER_SUPPORTED), 1},
    {ATTRIBUTE(MANAGED_MEMORY), 1},

    {ATTRIBUTE(MEMORY_POOLS_SUPPORTED), 1},
};

} // namespace

Attributes attributesOf(const DeviceInfo &info) {
  Attributes attributes = {};
  for (auto [attribute, standIn] : hardware) {
    auto real = info.cudaAttributes.find(attribute);
    attributes[attribute] =
        real == info.cudaAttributes.end() ? standIn : real->second;
  }
  for (auto [attribute, value] : provided)
    attributes[attribute] = value;
  // Managed memory is pinned memory, where the host's atomics and the device's
  // exclude each other only if the bus sees to it.
  attributes[ATTRIBUTE(CONCURRENT_MANAGED_ACCESS)] =
      attributes[ATTRIBUTE(HOST_NATIVE_ATOMIC_SUPPORTED)];
  attributes[ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR)] = info.architecture / 10;
  attributes[ATTRIBUTE(COMPUTE_CAPABILITY_MINOR)] = info.architecture % 10;
  attributes[ATTRIBUTE(MULTIPROCESSOR_COUNT)] = info.multiprocessors;
  attributes[ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)] =
      info.maxSharedBytes;
  attributes[ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)] =
      info.maxSharedBytes +
      attributes[ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK)];
  return attributes;
}

cudaDeviceProp propertiesOf(const DeviceInfo &info,
                            const Attributes &attributes) {
  cudaDeviceProp properties = {};
  info.name.copy(properties.name, sizeof(properties.name) - 1);
  std::memcpy(properties.uuid.bytes, info.uuid.data(), info.uuid.size());
  properties.totalGlobalMem = info.memoryBytes;
#define PROPERTY(field, name) properties.field = attributes[ATTRIBUTE(name)];
#include "runtime/client/Properties.def"
  return properties;
}

} // namespace wis::client
