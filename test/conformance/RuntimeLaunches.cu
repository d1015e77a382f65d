// The forms of launch, what is checked at one, and what is said of a kernel.

#include "test/conformance/Runtime.h"

namespace {

struct Large {
  char tag;
  double values[400];
};

__global__ void mixed(char a, Large b, short c, double *out, float d) {
  *out = a + b.tag + b.values[399] + c + d;
}

__global__ void __launch_bounds__(64) bounded(int *out) { *out = blockDim.x; }

__global__ void sharing(int *out, int last) {
  extern __shared__ int words[];
  words[last] = last;
  __syncthreads();
  *out = words[last];
}

__global__ void architecture(int *out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__ / 10;
#endif
}

/// Versions of the runtime differ in which of two codes they give.
bool shapeRefused() {
  cudaError_t error = cudaGetLastError();
  return error == cudaErrorInvalidConfiguration ||
         error == cudaErrorInvalidValue;
}

} // namespace

CASE("runtime/launch/parameters") {
  DeviceArray<double> out(1);
  Large large = {20};
  large.values[399] = 300;
  mixed<<<1, 1>>>(1, large, 4000, out.get(), 0.5F);
  CHECK_EQ(out.read()[0], 4321.5);
}

CASE("runtime/launch/forms") {
  DeviceArray<int> value(std::vector{0});
  int *pointer = value.get();
  int digit = 1;
  void *arguments[] = {&pointer, &digit};
  CUDA(cudaLaunchKernel(appendDigit, 1, 1, arguments));
  digit = 2;
  CUDA(cudaLaunchCooperativeKernel(appendDigit, 1, 1, arguments));
  cudaLaunchConfig_t config = {1, 1};
  CUDA(cudaLaunchKernelEx(&config, appendDigit, pointer, 3));
  cudaKernel_t kernel;
  CUDA(cudaGetKernel(&kernel, appendDigit));
  digit = 4;
  CUDA(cudaLaunchKernel(static_cast<const void *>(kernel), 1, 1, arguments));
  // An argument may itself launch.
  appendDigit<<<1, 1>>>(pointer, (appendDigit<<<1, 1>>>(pointer, 5), 6));
  CHECK_EQ(value.read()[0], 123456);
}

CASE("runtime/launch/shapes-are-checked") {
  DeviceArray<int> out(std::vector{0});
  for (auto [grid, block] : {std::pair<dim3, dim3>{0, 1},
                             {1, 0},
                             {1, 1025},
                             {1, {32, 32, 2}},
                             {1, {1, 1, 65}},
                             {{1, 65536}, 1}}) {
    appendDigit<<<grid, block>>>(out.get(), 1);
    CHECK(shapeRefused());
  }
  bounded<<<1, 65>>>(out.get());
  CHECK(shapeRefused());
  CHECK_EQ(out.read()[0], 0);
  bounded<<<1, 64>>>(out.get());
  CHECK_EQ(out.read()[0], 64);

  int *pointer = out.get();
  void *arguments[] = {&pointer};
  REFUSED(cudaLaunchCooperativeKernel(bounded, 1 << 20, 64, arguments),
          cudaErrorCooperativeLaunchTooLarge);
}

CASE("runtime/launch/large-shared-memory-is-asked-for") {
  constexpr int bytes = 60 << 10;
  constexpr int last = bytes / sizeof(int) - 1;
  DeviceArray<int> out(1);
  sharing<<<1, 1, bytes>>>(out.get(), last);
  CHECK(shapeRefused());
  REFUSED(cudaFuncSetAttribute(
              sharing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
          cudaErrorInvalidValue);
  CUDA(cudaFuncSetAttribute(
      sharing, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  sharing<<<1, 1, bytes>>>(out.get(), last);
  CHECK_EQ(out.read()[0], last);
}

CASE("runtime/launch/attributes") {
  cudaFuncAttributes attributes;
  CUDA(cudaFuncGetAttributes(&attributes, bounded));
  CHECK_EQ(attributes.maxThreadsPerBlock, 64);
  CHECK_EQ(attributes.maxDynamicSharedSizeBytes, 48 << 10);

  // CUB chooses on the host, by this number, the tuning that its kernels have.
  DeviceArray<int> compiledFor(1);
  architecture<<<1, 1>>>(compiledFor.get());
  CHECK_EQ(attributes.ptxVersion, compiledFor.read()[0]);
}

CASE("runtime/launch/occupancy") {
  cudaDeviceProp device;
  CUDA(cudaGetDeviceProperties(&device, 0));
  int blocks, withShared, grid = 0, threads = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, addTo, 256, 0));
  CHECK_EQ(blocks, device.maxThreadsPerMultiProcessor / 256);
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&withShared, addTo, 256,
                                                     48 << 10));
  CHECK(withShared > 0 && withShared < blocks);
  CUDA(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, addTo));
  CHECK_EQ(grid * threads,
           device.multiProcessorCount * device.maxThreadsPerMultiProcessor);
}
