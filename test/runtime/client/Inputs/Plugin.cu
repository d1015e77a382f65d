// A library with a variable that is large enough to show in the free memory.

__device__ int values[1 << 20];

__global__ void increment() { ++values[0]; }

extern "C" int bump() {
  int value = -1;
  increment<<<1, 1>>>();
  cudaMemcpyFromSymbol(&value, values, sizeof(value));
  return value;
}
