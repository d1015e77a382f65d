// Launches whose blocks wait for each other.

#include "test/conformance/Runtime.h"

#include <cooperative_groups.h>

namespace {

/// In each round, every block takes the value of the block after it, plus one.
__global__ void rotate(int *values, int rounds) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round != rounds; ++round) {
    int next = values[(blockIdx.x + 1) % gridDim.x];
    grid.sync();
    if (threadIdx.x == 0)
      values[blockIdx.x] = next + 1;
    grid.sync();
  }
}

} // namespace

CASE("runtime/launch/grid-barrier") {
  constexpr int blocks = 4;
  int rounds = 6;
  DeviceArray<int> arrays[] = {DeviceArray(counting(blocks)),
                               DeviceArray(counting(blocks))};
  OwnedStream streams[2];
  // Each stream's second launch finds the barrier as its first left it.
  for (int which : {0, 1, 0, 1}) {
    int *values = arrays[which].get();
    void *arguments[] = {&values, &rounds};
    CUDA(cudaLaunchCooperativeKernel(rotate, blocks, 64, arguments, 0,
                                     streams[which]));
  }
  for (const DeviceArray<int> &array : arrays)
    CHECK_EQ(array.read(), counting(blocks, 2 * rounds));
}
