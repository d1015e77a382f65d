// Allocations, copies, fills and variables, through the runtime.

#include "test/conformance/Runtime.h"

#include <algorithm>
#include <random>

namespace {

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int zeroed[100];
__device__ int *intoZeroed = &zeroed[40];

__global__ void weigh() { intoZeroed[threadIdx.x] = 10 * weights[threadIdx.x]; }

using Bytes = std::vector<unsigned char>;

Bytes randomBytes(size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Bytes bytes(count);
  for (unsigned char &byte : bytes)
    byte = random() >> 8;
  return bytes;
}

cudaMemoryType typeOf(const void *pointer) {
  cudaPointerAttributes attributes;
  CUDA(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

} // namespace

CASE("runtime/memory/allocate") {
  char *memory = nullptr;
  CUDA(cudaMalloc(&memory, 0));
  CHECK(memory == nullptr);
  CUDA(cudaFree(nullptr));
  REFUSED(cudaMalloc(&memory, size_t{1} << 60), cudaErrorMemoryAllocation);

  CUDA(cudaMalloc(&memory, 1000));
  CHECK(reinterpret_cast<uintptr_t>(memory) % 256 == 0);
  CHECK(typeOf(memory + 999) == cudaMemoryTypeDevice);
  CHECK(typeOf(&memory) == cudaMemoryTypeUnregistered);
  REFUSED(cudaFree(memory + 256), cudaErrorInvalidValue);
  CUDA(cudaFree(memory));
  REFUSED(cudaFree(memory), cudaErrorInvalidValue);
}

CASE("runtime/memory/bounds") {
  DeviceArray<char> memory(1024);
  std::vector<char> host(2048);
  REFUSED(cudaMemcpy(memory.get(), host.data(), 2048, cudaMemcpyHostToDevice),
          cudaErrorInvalidValue);
  REFUSED(
      cudaMemcpy(host.data(), memory.get() + 512, 1024, cudaMemcpyDeviceToHost),
      cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(nullptr, host.data(), 1, cudaMemcpyHostToDevice),
          cudaErrorInvalidValue);
  REFUSED(cudaMemset(memory.get(), 0, 2048), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy2D(memory.get(), 8, host.data(), 16, 16, 2,
                       cudaMemcpyHostToDevice),
          cudaErrorInvalidPitchValue);
  CUDA(cudaMemcpy(memory.get(), host.data(), 0, cudaMemcpyHostToDevice));
  CUDA(cudaDeviceSynchronize());
}

CASE("runtime/memory/pageable") {
  // The sizes lie on either side of each change in how a copy is staged.
  for (size_t size : {1, 32 << 10, (32 << 10) + 1, (128 << 10) + 1,
                      (3 << 20) + 7, (41 << 20) + 13}) {
    Bytes sent = randomBytes(size, size);
    Bytes received(size + 2);
    DeviceArray<unsigned char> first(size + 1), second(size);
    CUDA(
        cudaMemcpy(first.get() + 1, sent.data(), size, cudaMemcpyHostToDevice));
    CUDA(cudaMemcpy(second.get(), first.get() + 1, size,
                    cudaMemcpyDeviceToDevice));
    CUDA(
        cudaMemcpy(received.data() + 1, second.get(), size, cudaMemcpyDefault));
    CHECK(std::equal(sent.begin(), sent.end(), received.begin() + 1));
    CHECK(received.front() == 0 && received.back() == 0);
  }
}

CASE("runtime/memory/pageable-source-is-read-at-the-call") {
  constexpr int count = 300000;
  OwnedStream stream;
  DeviceArray<int> memory(20 * count);
  std::vector<int> values(count);
  for (int part = 0; part != 20; ++part) {
    std::iota(values.begin(), values.end(), part * count);
    CUDA(cudaMemcpyAsync(memory.get() + part * count, values.data(),
                         count * sizeof(int), cudaMemcpyHostToDevice, stream));
  }
  CHECK(memory.read() == counting(20 * count));
}

CASE("runtime/memory/regions") {
  std::mt19937 random(1);
  // Many narrow rows, and a few that are wider than a staging buffer.
  for (cudaExtent whole : {cudaExtent{37, 11, 5}, cudaExtent{1000, 700, 3},
                           cudaExtent{5 << 20, 2, 2}}) {
    size_t size = whole.width * whole.height * whole.depth;
    Bytes source = randomBytes(size, size);
    auto onHost = [&](Bytes &bytes) {
      return make_cudaPitchedPtr(bytes.data(), whole.width, whole.width,
                                 whole.height);
    };
    cudaPitchedPtr device;
    CUDA(cudaMalloc3D(&device, whole));
    CUDA(cudaMemset3D(device, 9, whole));

    cudaMemcpy3DParms up = {};
    up.srcPtr = onHost(source);
    up.dstPtr = device;
    up.srcPos = {random() % 9, random() % 2, random() % 2};
    up.dstPos = {random() % 9, random() % 2, random() % 2};
    up.extent = {whole.width - 9, whole.height - 1, whole.depth - 1};
    up.kind = cudaMemcpyHostToDevice;
    CUDA(cudaMemcpy3D(&up));

    Bytes expected(size, 9);
    auto at = [&](cudaPos start, size_t y, size_t z) {
      return ((start.z + z) * whole.height + start.y + y) * whole.width +
             start.x;
    };
    for (size_t z = 0; z != up.extent.depth; ++z)
      for (size_t y = 0; y != up.extent.height; ++y)
        std::copy_n(&source[at(up.srcPos, y, z)], up.extent.width,
                    &expected[at(up.dstPos, y, z)]);

    Bytes received(size);
    CUDA(cudaMemcpy2D(received.data(), whole.width, device.ptr, device.pitch,
                      whole.width, whole.height * whole.depth,
                      cudaMemcpyDeviceToHost));
    CHECK(received == expected);
    CUDA(cudaFree(device.ptr));
  }
}

CASE("runtime/memory/pinned") {
  int *host = nullptr;
  int *onDevice = nullptr;
  CUDA(cudaHostAlloc(&host, 256 * sizeof(int), cudaHostAllocMapped));
  CUDA(cudaHostGetDevicePointer(&onDevice, host, 0));
  CHECK(typeOf(host) == cudaMemoryTypeHost);
  std::iota(host, host + 256, 0);
  addTo<<<1, 256>>>(onDevice, 256, 3);
  CUDA(cudaDeviceSynchronize());
  CHECK(std::vector(host, host + 256) == counting(256, 3));

  // A pinned source is read when the copy runs, not when it is queued.
  DeviceArray<int> memory(256);
  OwnedStream stream;
  Gate gate(stream);
  CUDA(cudaMemcpyAsync(memory.get(), host, 256 * sizeof(int),
                       cudaMemcpyHostToDevice, stream));
  std::iota(host, host + 256, 50);
  gate.open();
  CHECK(memory.read() == counting(256, 50));
  CUDA(cudaFreeHost(host));
}

CASE("runtime/memory/managed") {
  int *values = nullptr;
  CUDA(cudaMallocManaged(&values, 256 * sizeof(int)));
  CHECK(typeOf(values) == cudaMemoryTypeManaged);
  std::iota(values, values + 256, 0);
  CUDA(cudaMemPrefetchAsync(values, 256 * sizeof(int),
                            {cudaMemLocationTypeDevice, 0}, 0));
  addTo<<<1, 256>>>(values, 256, 2);
  CUDA(cudaDeviceSynchronize());
  CHECK(std::vector(values, values + 256) == counting(256, 2));
  CUDA(cudaFree(values));
}

CASE("runtime/memory/registered-copies") {
  std::vector<int> values = counting(5000);
  size_t bytes = values.size() * sizeof(int);
  DeviceArray<int> memory(values.size());
  CUDA(cudaHostRegister(values.data(), bytes, cudaHostRegisterDefault));
  REFUSED(cudaHostRegister(values.data(), bytes, cudaHostRegisterDefault),
          cudaErrorHostMemoryAlreadyRegistered);

  OwnedStream stream;
  Gate gate(stream);
  CUDA(cudaMemcpyAsync(memory.get(), values.data(), bytes,
                       cudaMemcpyHostToDevice, stream));
  addTo<<<20, 256, 0, stream>>>(memory.get(), 5000, 1);
  CUDA(cudaMemcpyAsync(values.data(), memory.get(), bytes,
                       cudaMemcpyDeviceToHost, stream));
  std::iota(values.begin(), values.end(), 100);
  gate.open();
  CUDA(cudaStreamSynchronize(stream));
  CHECK(values == counting(5000, 101));
  CUDA(cudaHostUnregister(values.data()));
  REFUSED(cudaHostUnregister(values.data()), cudaErrorHostMemoryNotRegistered);
}

CASE("runtime/memory/registered-on-one-page") {
  alignas(4096) static int page[1024];
  int *halves[] = {page, page + 512};
  int *onDevice[2];
  for (int half : {0, 1}) {
    CUDA(cudaHostRegister(halves[half], 64 * sizeof(int),
                          cudaHostRegisterMapped));
    CUDA(cudaHostGetDevicePointer(&onDevice[half], halves[half], 0));
    std::iota(halves[half], halves[half] + 64, half);
  }
  addTo<<<1, 32>>>(onDevice[0], 32, 10);
  halves[0][63] = -1;
  CUDA(cudaDeviceSynchronize());
  CHECK(halves[0][31] == 41 && halves[0][32] == 32 && halves[0][63] == -1);
  CUDA(cudaHostUnregister(halves[0]));

  addTo<<<1, 64>>>(onDevice[1], 64, 20);
  CUDA(cudaDeviceSynchronize());
  CHECK(std::vector(halves[1], halves[1] + 64) == counting(64, 21));
  CUDA(cudaHostUnregister(halves[1]));
}

CASE("runtime/memory/symbols") {
  int five = 5;
  CUDA(cudaMemcpyToSymbol(weights, &five, sizeof(int), 2 * sizeof(int)));
  weigh<<<1, 4>>>();
  std::vector<int> values(6);
  CUDA(cudaMemcpyFromSymbol(values.data(), zeroed, 6 * sizeof(int),
                            39 * sizeof(int)));
  CHECK((values == std::vector{0, 10, 20, 50, 40, 0}));

  size_t size = 0;
  CUDA(cudaGetSymbolSize(&size, zeroed));
  CHECK_EQ(size, sizeof(zeroed));
  REFUSED(cudaMemcpyToSymbol(weights, &five, sizeof(int), sizeof(weights)),
          cudaErrorInvalidValue);
  REFUSED(cudaGetSymbolSize(&size, five), cudaErrorInvalidSymbol);
}

CASE("runtime/memory/stream-ordered") {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool;
  CUDA(cudaMemPoolCreate(&pool, &properties));
  auto gauge = [&](cudaMemPoolAttr attribute) {
    uint64_t value = 1;
    CUDA(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
  };

  constexpr size_t bytes = 1 << 20;
  OwnedStream held(cudaStreamNonBlocking), other(cudaStreamNonBlocking);
  DeviceArray<int> result(1);
  int *first, *again, *elsewhere;
  CUDA(cudaMallocFromPoolAsync(&first, bytes, pool, held));
  CUDA(cudaMemsetAsync(first, 0, bytes, held));
  CHECK_EQ(gauge(cudaMemPoolAttrUsedMemCurrent), bytes);
  {
    Gate gate(held);
    appendDigit<<<1, 1, 0, held>>>(first, 4);
    CUDA(cudaMemcpyAsync(result.get(), first, sizeof(int),
                         cudaMemcpyDeviceToDevice, held));
    CUDA(cudaFreeAsync(first, held));
    // The first block is still in use, so this must not land on it early.
    CUDA(cudaMallocFromPoolAsync(&elsewhere, bytes, pool, other));
    CUDA(cudaMemsetAsync(elsewhere, 1, bytes, other));
    CUDA(cudaMallocFromPoolAsync(&again, bytes, pool, held));
    if (underWis())
      CHECK(again == first && elsewhere != first);
  }
  CUDA(cudaFreeAsync(again, held));
  CUDA(cudaFreeAsync(elsewhere, other));
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(result.read()[0], 4);
  CHECK_EQ(gauge(cudaMemPoolAttrUsedMemCurrent), 0U);
  CHECK_EQ(gauge(cudaMemPoolAttrReservedMemCurrent), 0U);
  CUDA(cudaMemPoolDestroy(pool));
}
