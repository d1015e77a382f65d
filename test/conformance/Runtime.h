// What the cases of the runtime's interface share.

#ifndef WIS_TEST_CONFORMANCE_RUNTIME_H
#define WIS_TEST_CONFORMANCE_RUNTIME_H

#include "test/conformance/Harness.h"

#include <atomic>
#include <numeric>
#include <thread>

/// The call fails with `expected`, which is then the last error, once.
#define REFUSED(call, expected)                                                \
  do {                                                                         \
    CHECK_EQ(call, expected);                                                  \
    CHECK_EQ(cudaGetLastError(), expected);                                    \
    CHECK_EQ(cudaGetLastError(), cudaSuccess);                                 \
  } while (false)

using namespace wis::conformance;

namespace {

__global__ void addTo(int *values, int count, int amount) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    values[i] += amount;
}

/// Appends a decimal digit, so that a value spells the order of the launches.
__global__ void appendDigit(int *value, int digit) {
  *value = *value * 10 + digit;
}

[[maybe_unused]] std::vector<int> counting(size_t count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

struct OwnedStream {
  explicit OwnedStream(unsigned flags = cudaStreamDefault) {
    CUDA(cudaStreamCreateWithFlags(&handle, flags));
  }
  OwnedStream(const OwnedStream &) = delete;
  ~OwnedStream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }

  cudaStream_t handle;
};

struct OwnedEvent {
  explicit OwnedEvent(unsigned flags = cudaEventDefault) {
    CUDA(cudaEventCreateWithFlags(&handle, flags));
  }
  OwnedEvent(const OwnedEvent &) = delete;
  ~OwnedEvent() { cudaEventDestroy(handle); }
  operator cudaEvent_t() const { return handle; }

  cudaEvent_t handle;
};

/// Holds a stream still until it is opened.
class Gate {
public:
  explicit Gate(cudaStream_t stream) {
    // NVIDIA's driver would wait for the gate to load a kernel.
    cudaFuncAttributes attributes;
    CUDA(cudaFuncGetAttributes(&attributes, addTo));
    CUDA(cudaFuncGetAttributes(&attributes, appendDigit));
    CUDA(cudaLaunchHostFunc(
        stream, [](void *self) { static_cast<Gate *>(self)->hold(); }, this));
  }
  ~Gate() {
    open();
    while (!passed)
      std::this_thread::yield();
  }
  void open() { opened = true; }

private:
  void hold() {
    while (!opened)
      std::this_thread::yield();
    passed = true;
  }

  std::atomic<bool> opened = false;
  std::atomic<bool> passed = false;
};

} // namespace

#endif // WIS_TEST_CONFORMANCE_RUNTIME_H
