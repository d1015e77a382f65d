// Streams and events of an NVIDIA GPU.

#ifndef WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H
#define WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H

#include "runtime/device/Device.h"
#include "runtime/device/cuda/Driver.h"

namespace wis::device::cuda {

using OwnedStream = Owned<CUstream, &Driver::cuStreamDestroy>;

/// A stream that is ordered with no other.
llvm::Expected<OwnedStream> createDriverStream(CUcontext context, int priority);

Created<Stream> createStream(CUcontext context, int priority);
Created<Event> createEvent(CUcontext context, bool timed);

} // namespace wis::device::cuda

#endif // WIS_RUNTIME_DEVICE_CUDA_CUDASTREAM_H
