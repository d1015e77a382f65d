// The smallest program that launches a kernel and checks what it did.

#include <cstdio>

__global__ void fill(int *values) { values[threadIdx.x] = 3 * threadIdx.x; }

int main() {
  int *values = nullptr;
  int result[8] = {};
  cudaError_t status = cudaMalloc(&values, sizeof result);
  if (status == cudaSuccess) {
    fill<<<1, 8>>>(values);
    status = cudaMemcpy(result, values, sizeof result, cudaMemcpyDeviceToHost);
  }
  std::printf("%s: %d\n", cudaGetErrorName(status), result[7]);
  return result[7] != 21;
}
