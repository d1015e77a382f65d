// The one object behind all of the client's interfaces: a process's session
// with its server, and what it has made there.

#ifndef WIS_RUNTIME_CLIENT_CLIENT_H
#define WIS_RUNTIME_CLIENT_CLIENT_H

#include "runtime/client/Capture.h"
#include "runtime/client/Context.h"
#include "runtime/client/Event.h"
#include "runtime/client/HostCalls.h"
#include "runtime/client/Memory.h"
#include "runtime/client/Pool.h"
#include "runtime/client/Shadow.h"
#include "runtime/client/Staging.h"
#include "runtime/client/Stats.h"
#include "runtime/options/Options.h"

namespace wis::client {

/// It is never destroyed, since programs call CUDA from their static
/// destructors. A forked child leaves its parent's alone and attaches anew.
class Client {
public:
  /// Null until `attach` has succeeded.
  static Client *current();
  /// Only the first call does any work, and later ones repeat its result.
  static Result attach(Client *&client);

  /// The error that ended the tenant's use of its devices, if one has.
  Result stickyError() { return queue.failed() ? reportFault() : cudaSuccess; }

  bool reached(StreamPoint point) const {
    return point.ticket == 0 || queue.reached(point.stream, point.ticket);
  }
  /// A synchronisation: afterwards the host sees what kernels wrote and
  /// printed.
  Result wait(llvm::ArrayRef<StreamPoint> points);
  /// The same if it need not block, and otherwise cudaErrorNotReady.
  Result poll(llvm::ArrayRef<StreamPoint> points);
  /// Waits for every stream of the devices whose bits are set.
  Result synchronize(uint32_t deviceBits = ~0U);

  /// A handle under which to load the kernel that a fault should call `name`.
  Result mintKernel(llvm::StringRef name, uint32_t &kernel);

  const ClientOptions options;
  const std::unique_ptr<Session> session;
  CommandQueue &queue;
  Stats stats;
  std::deque<Device> devices;
  Memory memory;
  Shadows shadows;
  Staging staging;
  Pools pools;
  Streams streams;
  Events events;
  HostCalls hostCalls;
  /// Guards every Capture, and the streams' and events' links to them.
  std::recursive_mutex captureMutex;
  std::atomic<unsigned> capturedStreams = 0;
  /// Guards every Library::managed.
  std::mutex managedMutex;

private:
  Client(ClientOptions options, std::unique_ptr<Session> session);
  static Result connect();
  Result reportFault();

  std::mutex mutex;
  std::vector<std::string> kernelNames;
  std::atomic<Result> faultResult = cudaSuccess;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CLIENT_H
