// A kernel gives the same results before, while and after it is specialised.

#include "test/conformance/Harness.h"

#include <chrono>

using namespace wis::conformance;

namespace {

constexpr unsigned threads = 1 << 19;

struct Shape {
  short rounds;
  unsigned divisor;
};

__host__ __device__ unsigned term(unsigned index, Shape shape, unsigned width) {
  unsigned sum = width;
  for (int round = 0; round < shape.rounds; ++round)
    sum += (index + round) / shape.divisor;
  return sum;
}

__global__ void accumulate(unsigned *sums, Shape shape, unsigned step) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  sums[index] += term(index, shape, blockDim.x) * step;
}

} // namespace

CASE("tiers/changing-arguments") {
  using Clock = std::chrono::steady_clock;
  // More phases than a kernel has variants, and then the first again.
  for (unsigned phase : {0, 1, 2, 3, 4, 0}) {
    Shape shape{static_cast<short>(2 + phase % 2), 3 + phase / 2};
    unsigned width = phase == 3 ? 64 : 256;
    DeviceArray<unsigned> sums(threads);
    unsigned steps = 0;
    auto end = Clock::now() + std::chrono::milliseconds(150);
    for (unsigned step = 1; step <= 40 || Clock::now() < end; ++step) {
      accumulate<<<threads / width, width>>>(sums.get(), shape, step);
      CUDA(cudaDeviceSynchronize());
      steps += step;
    }
    CHECK_EACH(sums.read(),
               [&](size_t index) { return term(index, shape, width) * steps; });
  }
}
