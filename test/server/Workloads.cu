#include "test/server/Workloads.h"

#include <vector>

namespace wis::test {
namespace {

using Words = std::vector<unsigned>;

/// The data is a square of words, and a block has one row.
constexpr unsigned side = 64;
constexpr unsigned count = side * side;

__device__ unsigned self() { return blockIdx.x * side + threadIdx.x; }

__global__ void scale(const unsigned *in, unsigned *out) {
  out[self()] = 3 * in[self()] + 1;
}

__global__ void sumRows(const unsigned *in, unsigned *out) {
  __shared__ unsigned partial[side];
  partial[threadIdx.x] = in[self()];
  for (unsigned step = side / 2; step != 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = partial[0];
}

__global__ void histogram(const unsigned *in, unsigned *out) {
  atomicAdd(&out[in[self()] % 97], 1);
}

__global__ void transpose(const unsigned *in, unsigned *out) {
  out[threadIdx.x * side + blockIdx.x] = in[self()];
}

__global__ void scanWarps(const unsigned *in, unsigned *out) {
  unsigned sum = in[self()];
  for (unsigned step = 1; step < 32; step *= 2) {
    unsigned below = __shfl_up_sync(~0U, sum, step);
    sum += threadIdx.x % 32 >= step ? below : 0;
  }
  out[self()] = sum;
}

__host__ __device__ unsigned productAt(const unsigned *in, unsigned i) {
  unsigned sum = 0;
  for (unsigned k = 0; k < side; ++k)
    sum += in[i / side * side + k] * in[k * side + i % side];
  return sum;
}

__host__ __device__ unsigned collatzSteps(const unsigned *in, unsigned i) {
  unsigned steps = 0;
  for (unsigned n = in[i] % 1000 + 1; n != 1; ++steps)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

__host__ __device__ unsigned blurAt(const unsigned *in, unsigned i) {
  return (double(in[(i + count - 1) % count]) + in[(i + 1) % count]) / 2;
}

using Function = unsigned(const unsigned *, unsigned);

template <Function function>
__global__ void apply(const unsigned *in, unsigned *out) {
  out[self()] = function(in, self());
}

template <Function function>
void applyOnHost(const unsigned *in, unsigned *out, unsigned i) {
  out[i] = function(in, i);
}

struct Workload {
  void (*kernel)(const unsigned *in, unsigned *out);
  /// What element `i` of the input does to the output, when taken in order.
  void (*reference)(const unsigned *in, unsigned *out, unsigned i);
};

const Workload workloads[workloadCount] = {
    {scale, [](auto in, auto out, auto i) { out[i] = 3 * in[i] + 1; }},
    {sumRows, [](auto in, auto out, auto i) { out[i / side] += in[i]; }},
    {histogram, [](auto in, auto out, auto i) { ++out[in[i] % 97]; }},
    {transpose, [](auto in, auto out,
                   auto i) { out[i % side * side + i / side] = in[i]; }},
    {scanWarps, [](auto in, auto out,
                   auto i) { out[i] = in[i] + (i % 32 ? out[i - 1] : 0); }},
    {apply<productAt>, applyOnHost<productAt>},
    {apply<collatzSteps>, applyOnHost<collatzSteps>},
    {apply<blurAt>, applyOnHost<blurAt>},
};

} // namespace

bool runWorkload(unsigned workload, unsigned seed) {
  constexpr size_t bytes = count * sizeof(unsigned);
  Words input(count), expected(count), result(count);
  for (unsigned &word : input)
    word = seed = seed * 1664525 + 1013904223;
  for (unsigned i = 0; i < count; ++i)
    workloads[workload].reference(input.data(), expected.data(), i);

  unsigned *in = nullptr;
  check(cudaMalloc(&in, 2 * bytes));
  unsigned *out = in + count;
  check(cudaMemcpy(in, input.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(out, 0, bytes));
  workloads[workload].kernel<<<side, side>>>(in, out);
  check(cudaGetLastError());
  check(cudaMemcpy(result.data(), out, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(in));
  return result == expected;
}

} // namespace wis::test
