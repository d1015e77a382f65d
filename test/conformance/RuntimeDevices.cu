// Devices, errors and threads, through the runtime.

#include "test/conformance/Runtime.h"

#include <omp.h>

#include <cstring>

namespace {

__device__ int counter = 7;

__global__ void bumpCounter() { ++counter; }
__global__ void storeAt(int *address) { *address = 1; }

int attribute(cudaDeviceAttr which) {
  int value = -1;
  CUDA(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

int deviceCount() {
  int count = 0;
  CUDA(cudaGetDeviceCount(&count));
  return count;
}

int readCounter() {
  int value = 0;
  CUDA(cudaMemcpyFromSymbol(&value, counter, sizeof(value)));
  return value;
}

} // namespace

CASE("runtime/devices/properties") {
  cudaDeviceProp device;
  CUDA(cudaGetDeviceProperties(&device, 0));
  CHECK(std::strlen(device.name) > 0);
  CHECK_EQ(device.warpSize, 32);
  CHECK_EQ(device.maxThreadsPerBlock, 1024);
  CHECK_EQ(device.maxGridSize[0], INT32_MAX);
  CHECK_EQ(device.major, attribute(cudaDevAttrComputeCapabilityMajor));
  CHECK_EQ(device.multiProcessorCount,
           attribute(cudaDevAttrMultiProcessorCount));
  CHECK(device.sharedMemPerBlockOptin >= device.sharedMemPerBlock);
  CHECK(device.unifiedAddressing && device.managedMemory &&
        device.canMapHostMemory);

  char busId[32];
  int found = -1;
  CUDA(cudaDeviceGetPCIBusId(busId, sizeof(busId), 0));
  CUDA(cudaDeviceGetByPCIBusId(&found, busId));
  CHECK_EQ(found, 0);
}

CASE("runtime/errors/last") {
  CHECK_EQ(cudaSetDevice(deviceCount()), cudaErrorInvalidDevice);
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  cudaError_t elsewhere = cudaErrorUnknown;
  std::thread([&] { elsewhere = cudaGetLastError(); }).join();
  CHECK_EQ(elsewhere, cudaSuccess);
  CHECK_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  CHECK_EQ(cudaGetLastError(), cudaSuccess);
}

CASE("runtime/errors/names") {
  CHECK(std::strcmp(cudaGetErrorName(cudaErrorIllegalAddress),
                    "cudaErrorIllegalAddress") == 0);
  CHECK(std::strcmp(cudaGetErrorString(cudaErrorMemoryAllocation),
                    "out of memory") == 0);
  CHECK(std::strcmp(cudaGetErrorString(cudaSuccess), "no error") == 0);
  CHECK(std::strstr(cudaGetErrorName(static_cast<cudaError_t>(12345)),
                    "unrecognized"));
}

ISOLATED_CASE("runtime/errors/sticky") {
  int *memory = nullptr;
  CUDA(cudaMalloc(&memory, sizeof(int)));
  storeAt<<<1, 1>>>(reinterpret_cast<int *>(0x1000));
  CHECK_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  CHECK_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
  int value = 0;
  CHECK_EQ(cudaMemcpy(&value, memory, sizeof(int), cudaMemcpyDeviceToHost),
           cudaErrorIllegalAddress);
  CHECK_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

ISOLATED_CASE("runtime/devices/reset") {
  for (int round = 0; round != 3; ++round) {
    void *memory = nullptr;
    CUDA(cudaMalloc(&memory, 64 << 20));
    CHECK_EQ(readCounter(), 7);
    bumpCounter<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK_EQ(readCounter(), 8);
    CUDA(cudaDeviceReset());
    cudaPointerAttributes attributes;
    CUDA(cudaPointerGetAttributes(&attributes, memory));
    CHECK(attributes.type == cudaMemoryTypeUnregistered);
  }
}

ISOLATED_CASE("runtime/devices/several") {
  if (deviceCount() < 2)
    SKIP("it needs two devices");
  std::vector<int> values = counting(1000);
  size_t bytes = values.size() * sizeof(int);
  int *memory[2];
  for (int device : {0, 1}) {
    CUDA(cudaSetDevice(device));
    CUDA(cudaMalloc(&memory[device], bytes));
  }
  bumpCounter<<<1, 1>>>();
  CHECK_EQ(readCounter(), 8);
  CUDA(cudaMemcpy(memory[1], values.data(), bytes, cudaMemcpyHostToDevice));
  addTo<<<4, 256>>>(memory[1], 1000, 1);
  CUDA(cudaMemcpyPeer(memory[0], 0, memory[1], 1, bytes));

  CUDA(cudaSetDevice(0));
  CHECK_EQ(readCounter(), 7);
  CUDA(cudaMemcpy(values.data(), memory[0], bytes, cudaMemcpyDeviceToHost));
  CHECK(values == counting(1000, 1));

  int reachable = 0;
  CUDA(cudaDeviceCanAccessPeer(&reachable, 0, 1));
  if (!reachable)
    return;
  CUDA(cudaDeviceEnablePeerAccess(1, 0));
  REFUSED(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessAlreadyEnabled);
  addTo<<<4, 256>>>(memory[1], 1000, 5);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaMemcpy(values.data(), memory[1], bytes, cudaMemcpyDeviceToHost));
  CHECK(values == counting(1000, 6));
  CUDA(cudaDeviceDisablePeerAccess(1));
  REFUSED(cudaDeviceDisablePeerAccess(1), cudaErrorPeerAccessNotEnabled);
}

// In a process of its own, so that the threads also race to be the first user.
ISOLATED_CASE("runtime/threads/openmp") {
  constexpr int threads = 8;
  constexpr int count = 20000;
  constexpr int launches = 100;
  constexpr size_t bytes = count * sizeof(int);
  int right = 0;
#pragma omp parallel num_threads(threads) reduction(+ : right)
  for (cudaStream_t stream : {cudaStreamPerThread, cudaStreamLegacy}) {
    int self = omp_get_thread_num();
    std::vector<int> values = counting(count, self);
    int *memory = nullptr;
    cudaMalloc(&memory, bytes);
    cudaMemcpyAsync(memory, values.data(), bytes, cudaMemcpyHostToDevice,
                    stream);
    for (int launch = 0; launch != launches; ++launch)
      addTo<<<count / 500, 500, 0, stream>>>(memory, count, self);
    cudaMemcpyAsync(values.data(), memory, bytes, cudaMemcpyDeviceToHost,
                    stream);
    cudaStreamSynchronize(stream);
    cudaFree(memory);
    right += cudaGetLastError() == cudaSuccess &&
             values == counting(count, self + launches * self);
  }
  CHECK_EQ(right, 2 * threads);
}
