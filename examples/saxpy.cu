// An ordinary CUDA program, which knows nothing of WIS:
//
//   nvcc -cudart shared saxpy.cu -o saxpy
//   wis run ./saxpy

#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = a * x[i] + y[i];
}

static void check(cudaError_t error) {
  if (error == cudaSuccess)
    return;
  std::fprintf(stderr, "saxpy: %s\n", cudaGetErrorString(error));
  std::exit(EXIT_FAILURE);
}

int main() {
  constexpr int n = 1 << 20;
  constexpr int threads = 256;
  constexpr size_t bytes = n * sizeof(float);
  std::vector<float> x(n), y(n);
  for (int i = 0; i < n; ++i) {
    x[i] = i;
    y[i] = n - i;
  }

  float *deviceX, *deviceY;
  check(cudaMalloc(&deviceX, bytes));
  check(cudaMalloc(&deviceY, bytes));
  check(cudaMemcpy(deviceX, x.data(), bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(deviceY, y.data(), bytes, cudaMemcpyHostToDevice));
  saxpy<<<(n + threads - 1) / threads, threads>>>(n, 3, deviceX, deviceY);
  check(cudaGetLastError());
  check(cudaMemcpy(y.data(), deviceY, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(deviceX));
  check(cudaFree(deviceY));

  // Every value is an integer below 2^24, so the results are exact.
  for (int i = 0; i < n; ++i) {
    if (y[i] != 2 * i + n) {
      std::fprintf(stderr, "saxpy: y[%d] is %g, not %d\n", i, y[i], 2 * i + n);
      return EXIT_FAILURE;
    }
  }
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("saxpy: all %d results from %s are correct\n", n, device.name);
}
