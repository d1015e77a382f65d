// Managed variables, which move all of their module's variables to the host.

#include "test/conformance/Harness.h"

using namespace wis::conformance;

namespace {

__managed__ int total = 5;
__device__ int step = 2;

__global__ void advance() { atomicAdd(&total, step); }

} // namespace

CASE("runtime/memory/managed-variable") {
  CHECK_EQ(total, 5);
  total = 100;
  advance<<<2, 8>>>();
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(total, 132);
  int copied = 0;
  CUDA(cudaMemcpyFromSymbol(&copied, total, sizeof(int)));
  CHECK_EQ(copied, 132);
}
