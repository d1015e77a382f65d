// Streams and events of an NVIDIA GPU.

#ifndef WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H
#define WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H

#include "runtime/device/Device.h"
#include "runtime/device/cuda/Driver.h"

#include <mutex>

namespace wis::device::cuda {

using OwnedStream = Owned<CUstream, &Driver::cuStreamDestroy>;

/// A stream that is ordered with no other.
llvm::Expected<OwnedStream> createDriverStream(CUcontext context, int priority);

/// The streams of one context. Any thread may call it.
class StreamSet {
public:
  Created<Stream> create(CUcontext context, int priority);
  /// Waits for the work that the streams have now, and delays no later work.
  llvm::Error drain(CUcontext context);

private:
  std::mutex mutex;
  std::vector<std::weak_ptr<CUstream_st>> streams;
};

Created<Event> createEvent(CUcontext context, bool timed);

} // namespace wis::device::cuda

#endif // WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H
