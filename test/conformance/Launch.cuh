// Runs a lambda in each thread of a grid, so that a case shows its kernel
// beside its check.

#pragma once

#include "test/conformance/Harness.h"

#include <cstdint>

namespace wis::conformance {

constexpr unsigned allLanes = 0xffffffff;

/// Well-mixed bits for each number.
__host__ __device__ inline uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 29) * 0xd6e8feb86659fd93;
  return x ^ x >> 32;
}

template <typename T, typename F>
__global__ void collect(T *results, F body) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  results[i] = body(i);
}

/// What `body` returns for each thread's number in a one-dimensional grid.
template <typename T, typename F>
std::vector<T> onDevice(unsigned blocks, unsigned threads, F body,
                        size_t sharedBytes = 0) {
  DeviceArray<T> results(blocks * threads);
  collect<<<blocks, threads, sharedBytes>>>(results.get(), body);
  return results.read();
}

/// Checks that a function of `unsigned i` gives on the device what it gives on
/// the host.
#define CHECK_AS_ON_HOST(T, ...)                                               \
  do {                                                                         \
    auto body = [] __host__ __device__(unsigned i) -> T __VA_ARGS__;           \
    ::wis::conformance::checkEach(                                             \
        WIS_SITE("the comparison with the host"),                              \
        ::wis::conformance::onDevice<T>(8, 96, body), body);                   \
  } while (false)

} // namespace wis::conformance
