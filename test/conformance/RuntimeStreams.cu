// Streams, events and host functions, through the runtime.

#include "test/conformance/Runtime.h"

CASE("runtime/streams/legacy-orders-blocking-streams") {
  DeviceArray<int> value(std::vector{0});
  OwnedStream first, second;
  Gate gate(first);
  appendDigit<<<1, 1, 0, first>>>(value.get(), 1);
  appendDigit<<<1, 1>>>(value.get(), 2);
  appendDigit<<<1, 1, 0, second>>>(value.get(), 3);
  CHECK_EQ(cudaStreamQuery(second), cudaErrorNotReady);
  gate.open();
  CHECK_EQ(value.read()[0], 123);
}

CASE("runtime/streams/non-blocking-runs-alone") {
  DeviceArray<int> value(std::vector{0});
  OwnedStream held(cudaStreamNonBlocking);
  Gate gate(held);
  appendDigit<<<1, 1, 0, held>>>(value.get(), 2);
  appendDigit<<<1, 1>>>(value.get(), 1);
  CUDA(cudaStreamSynchronize(nullptr));
  CHECK_EQ(cudaStreamQuery(held), cudaErrorNotReady);
  CHECK_EQ(cudaGetLastError(), cudaSuccess);
  gate.open();
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(value.read()[0], 12);
}

CASE("runtime/streams/work-outlives-its-stream") {
  DeviceArray<int> value(std::vector{0});
  cudaStream_t stream;
  CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  Gate gate(stream);
  appendDigit<<<1, 1, 0, stream>>>(value.get(), 7);
  CUDA(cudaStreamDestroy(stream));
  gate.open();
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(value.read()[0], 7);
}

CASE("runtime/streams/more-than-there-are-handles") {
  DeviceArray<int> value(std::vector{0});
  for (int i = 0; i != 5000; ++i) {
    OwnedStream stream;
    if (i % 100 == 0)
      addTo<<<1, 1, 0, stream>>>(value.get(), 1, 1);
    if (i % 100 == 99)
      CUDA(cudaDeviceSynchronize());
  }
  CHECK_EQ(value.read()[0], 50);
}

CASE("runtime/streams/priorities") {
  int least, greatest, priority;
  unsigned flags;
  cudaStream_t stream;
  CUDA(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  CHECK(least == 0 && greatest < 0);
  CUDA(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1000));
  CUDA(cudaStreamGetPriority(stream, &priority));
  CUDA(cudaStreamGetFlags(stream, &flags));
  CHECK(priority == greatest && flags == cudaStreamNonBlocking);
  CUDA(cudaStreamDestroy(stream));
}

CASE("runtime/streams/host-functions") {
  int *value = nullptr;
  CUDA(cudaMallocHost(&value, sizeof(int)));
  *value = 0;
  OwnedStream stream;
  appendDigit<<<1, 1, 0, stream>>>(value, 1);
  CUDA(cudaLaunchHostFunc(
      stream, [](void *data) { *static_cast<int *>(data) *= 2; }, value));
  appendDigit<<<1, 1, 0, stream>>>(value, 3);
  CUDA(cudaStreamAddCallback(
      stream,
      [](cudaStream_t, cudaError_t status, void *data) {
        *static_cast<int *>(data) += 100 + status;
      },
      value, 0));
  CUDA(cudaStreamSynchronize(stream));
  CHECK_EQ(*value, 123);
  CUDA(cudaFreeHost(value));
}

CASE("runtime/events/order-streams") {
  DeviceArray<int> value(std::vector{0});
  OwnedStream first(cudaStreamNonBlocking), second(cudaStreamNonBlocking),
      idle(cudaStreamNonBlocking);
  OwnedEvent event(cudaEventDisableTiming);
  CUDA(cudaEventQuery(event));
  CUDA(cudaStreamWaitEvent(second, event));

  Gate gate(first);
  appendDigit<<<1, 1, 0, first>>>(value.get(), 1);
  CUDA(cudaEventRecord(event, first));
  CUDA(cudaStreamWaitEvent(second, event));
  appendDigit<<<1, 1, 0, second>>>(value.get(), 2);
  CHECK_EQ(cudaEventQuery(event), cudaErrorNotReady);

  // A wait is for the record that came before it, and not for a later one.
  CUDA(cudaEventRecord(event, idle));
  CUDA(cudaEventSynchronize(event));
  CHECK_EQ(cudaStreamQuery(second), cudaErrorNotReady);
  gate.open();
  CUDA(cudaStreamSynchronize(second));
  CHECK_EQ(value.read()[0], 12);
}

CASE("runtime/events/elapsed") {
  OwnedStream stream;
  OwnedEvent start, end, untimed(cudaEventDisableTiming);
  float milliseconds = -1;
  REFUSED(cudaEventElapsedTime(&milliseconds, start, end),
          cudaErrorInvalidResourceHandle);
  CUDA(cudaEventRecord(start, stream));
  CUDA(cudaEventSynchronize(start));
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  Gate gate(stream);
  CUDA(cudaEventRecord(end, stream));
  CUDA(cudaEventRecord(untimed, stream));
  CHECK_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  gate.open();
  CUDA(cudaStreamSynchronize(stream));
  CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(milliseconds >= 4);
  REFUSED(cudaEventElapsedTime(&milliseconds, start, untimed),
          cudaErrorInvalidResourceHandle);
}
