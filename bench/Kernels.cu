// Times ordinary kernels, to show what WIS's code and its fence cost. It prints
// a line for each: name, microseconds, and a sum that does not depend on who
// compiled the kernel.

#include "bench/Check.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace {

constexpr int side = 4096;
constexpr int count = side * side;
constexpr int tile = 32;
constexpr int threads = 256;

__device__ int threadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned scramble(unsigned value) {
  value *= 0x9e3779b1;
  return value ^ value >> 15;
}

/// Small whole numbers, so that sums are exact in any order.
__global__ void initialise(float *in) {
  in[threadIndex()] = static_cast<float>(scramble(threadIndex()) % 8);
}

__global__ void checksum(const float *out, unsigned *sum) {
  atomicAdd(sum, scramble(threadIndex()) *
                     static_cast<unsigned>(out[threadIndex()] + 0.5f));
}

__global__ void scale(const float *in, float *out, int n) {
  if (int i = threadIndex(); i < n)
    out[i] = 3 * in[i];
}

__global__ void vectorCopy(const float *in, float *out, int n) {
  for (int i = threadIndex(); i < n / 4; i += gridDim.x * blockDim.x)
    reinterpret_cast<float4 *>(out)[i] =
        reinterpret_cast<const float4 *>(in)[i];
}

__global__ void gather(const float *in, float *out, int n) {
  out[threadIndex()] = in[scramble(threadIndex()) % n];
}

__global__ void reduce(const float *in, float *out, int n) {
  __shared__ float partial[threads];
  float sum = 0;
  for (int i = threadIndex(); i < n; i += gridDim.x * blockDim.x)
    sum += in[i];
  partial[threadIdx.x] = sum;
  for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step)
      partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = partial[0];
}

__global__ void normaliseRows(const float *in, float *out, int n) {
  int row = threadIndex() / 32 * n;
  float least = 1e9f;
  for (int i = threadIdx.x % 32; i < n; i += 32)
    least = fminf(least, in[row + i]);
  for (int step = 16; step > 0; step /= 2)
    least = fminf(least, __shfl_xor_sync(~0U, least, step));
  for (int i = threadIdx.x % 32; i < n; i += 32)
    out[row + i] = in[row + i] - least;
}

__global__ void histogram(const float *in, float *out, int n) {
  __shared__ unsigned bins[threads];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = threadIndex(); i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&bins[(static_cast<int>(in[i]) * 32 + i) % threads], 1);
  __syncthreads();
  out[threadIndex()] = static_cast<float>(bins[threadIdx.x]);
}

__global__ void transpose(const float *in, float *out, int n) {
  __shared__ float block[tile][tile + 1];
  int x = blockIdx.x * tile;
  int y = blockIdx.y * tile;
  for (int row = threadIdx.y; row < tile; row += 8)
    block[row][threadIdx.x] = in[(y + row) * n + x + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < tile; row += 8)
    out[(x + row) * n + y + threadIdx.x] = block[threadIdx.x][row];
}

__global__ void stencil(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    out[y * n + x] = in[y * n + x - 1] + in[y * n + x + 1] +
                     in[(y - 1) * n + x] + in[(y + 1) * n + x];
}

__constant__ float weights[16] = {1, 2, 3, 4, 5, 6, 7, 8,
                                  8, 7, 6, 5, 4, 3, 2, 1};

__global__ void convolve(const float *in, float *out, int n) {
  if (threadIndex() + 16 > n)
    return;
  float sum = 0;
  for (int tap = 0; tap < 16; ++tap)
    sum += weights[tap] * in[threadIndex() + tap];
  out[threadIndex()] = sum;
}

__global__ void naiveProduct(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += in[y * n + k] * in[k * n + x];
  out[y * n + x] = sum;
}

__global__ void tiledProduct(const float *in, float *out, int n) {
  __shared__ float left[tile][tile];
  __shared__ float right[tile][tile];
  int x = blockIdx.x * tile + threadIdx.x;
  int y = blockIdx.y * tile + threadIdx.y;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    left[threadIdx.y][threadIdx.x] = in[y * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = in[(start + threadIdx.y) * n + x];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[y * n + x] = sum;
}

__global__ void collatz(const float *in, float *out, int n) {
  unsigned long long value = threadIndex() + 1;
  int steps = 0;
  for (; value != 1 && steps < n; ++steps)
    value = value % 2 != 0 ? 3 * value + 1 : value / 2;
  out[threadIndex()] = static_cast<float>(steps);
}

struct Shape {
  int side;
  int radius;
};

/// Takes its shape as an argument, as library kernels do.
__global__ void blur(const float *in, float *out, Shape shape) {
  int x = threadIndex() % shape.side;
  int y = threadIndex() / shape.side;
  float sum = 0;
  for (int down = -shape.radius; down <= shape.radius; ++down)
    for (int right = -shape.radius; right <= shape.radius; ++right)
      sum += in[(y + down + shape.side) % shape.side * shape.side +
                (x + right + shape.side) % shape.side];
  out[threadIndex()] = sum;
}

__global__ void permute(const float *in, float *out, int3 sizes) {
  int x = threadIndex() % sizes.x;
  int y = threadIndex() / sizes.x % sizes.y;
  int z = threadIndex() / sizes.x / sizes.y % sizes.z;
  out[threadIndex()] = in[(y * sizes.z + z) * sizes.x + x];
}

struct Case {
  template <typename Argument>
  Case(const char *name, void (*kernel)(const float *, float *, Argument),
       dim3 grid, dim3 block, Argument argument)
      : name(name), launch([=](const float *in, float *out) {
          kernel<<<grid, block>>>(in, out, argument);
        }) {}

  const char *name;
  std::function<void(const float *, float *)> launch;
};

const Case cases[] = {
    {"scale", scale, count / threads, threads, count},
    {"vector-copy", vectorCopy, 2048, threads, count},
    {"gather", gather, count / threads, threads, count},
    {"reduce", reduce, 2048, threads, count},
    {"normalise-rows", normaliseRows, side * 32 / threads, threads, side},
    {"histogram", histogram, 2048, threads, count},
    {"transpose", transpose, {side / tile, side / tile}, {tile, 8}, side},
    {"stencil", stencil, {side / tile, side / 8}, {tile, 8}, side},
    {"convolve", convolve, count / threads, threads, count},
    {"naive-product", naiveProduct, {1024 / tile, 1024 / 8}, {tile, 8}, 1024},
    {"tiled-product",
     tiledProduct,
     {1024 / tile, 1024 / tile},
     {tile, tile},
     1024},
    {"collatz", collatz, 4096, threads, 1000},
    {"blur", blur, count / threads, threads, Shape{side, 2}},
    {"permute", permute, count / threads, threads, int3{96, 200, 800}},
};

/// The median over several rounds of back-to-back launches, after enough of
/// them for a second tier to be ready.
float microsecondsOf(const std::function<void()> &launch) {
  constexpr int launches = 10;
  using Clock = std::chrono::steady_clock;
  launch();
  for (auto warm = Clock::now() + std::chrono::milliseconds(400);
       Clock::now() < warm;) {
    launch();
    check(cudaDeviceSynchronize());
  }
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> rounds(9);
  for (float &milliseconds : rounds) {
    launch();
    check(cudaEventRecord(start));
    for (int i = 0; i < launches; ++i)
      launch();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(end));
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2] * 1000 / launches;
}

} // namespace

int main() {
  float *in = nullptr;
  float *out = nullptr;
  unsigned *sum = nullptr;
  check(cudaMalloc(&in, count * sizeof(float)));
  check(cudaMalloc(&out, count * sizeof(float)));
  check(cudaMalloc(&sum, sizeof(unsigned)));
  initialise<<<count / threads, threads>>>(in);

  for (const Case &test : cases) {
    check(cudaMemset(out, 0, count * sizeof(float)));
    check(cudaMemset(sum, 0, sizeof(unsigned)));
    float time = microsecondsOf([&] { test.launch(in, out); });
    checksum<<<count / threads, threads>>>(out, sum);
    unsigned result = 0;
    check(cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost));
    check(cudaGetLastError());
    std::printf("%s %.2f %u\n", test.name, time, result);
  }
}
