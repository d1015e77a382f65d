// What CUDA keeps for each of a program's threads.

#ifndef WIS_RUNTIME_CLIENT_THREADSTATE_H
#define WIS_RUNTIME_CLIENT_THREADSTATE_H

#include "runtime/client/Result.h"

#include "llvm/ADT/SmallVector.h"

#include <vector_types.h>

#include <array>

namespace wis::client {

class Context;
class Kernel;
class Stream;

struct ThreadState {
  /// Made on first use. The main thread's outlives the static destructors.
  static ThreadState &get();
  /// Drops what refers to the parent's session.
  static void resetAfterFork();
  ~ThreadState();

  /// The top of the stack of contexts, and the rest of it.
  Context *context = nullptr;
  llvm::SmallVector<Context *, 2> pushed;

  Result lastError = cudaSuccess;
  /// Why the current call failed, if there is more to say than its code.
  std::string message;
  /// What wisErrorMessage gives.
  std::string lastMessage;
  bool inHostFunction = false;
  cudaStreamCaptureMode captureMode = cudaStreamCaptureModeGlobal;

  /// What stood between `<<<` and `>>>`. A launch's arguments may launch too.
  struct Configuration {
    dim3 grid;
    dim3 block;
    size_t sharedBytes;
    cudaStream_t stream;
  };
  llvm::SmallVector<Configuration, 4> configurations;

  /// This thread's default stream in each context.
  struct OwnStream {
    uint64_t contextSerial;
    Stream *stream;
    uint64_t streamSerial;
  };
  llvm::SmallVector<OwnStream, 1> streams;

  /// Spares a launch by host address the registry's lock.
  struct RecentKernel {
    const void *hostFunction = nullptr;
    Kernel *kernel = nullptr;
  };
  std::array<RecentKernel, 509> recentKernels;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_THREADSTATE_H
