// Small, different CUDA workloads that check their own results.

#ifndef WIS_TEST_SERVER_WORKLOADS_H
#define WIS_TEST_SERVER_WORKLOADS_H

#include <cuda_runtime_api.h>
#include <stdexcept>

namespace wis::test {

inline void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(cudaGetErrorName(status));
}

constexpr unsigned workloadCount = 8;

/// Runs one on data made from `seed`, and says whether the result is right.
bool runWorkload(unsigned workload, unsigned seed);

} // namespace wis::test

#endif // WIS_TEST_SERVER_WORKLOADS_H
