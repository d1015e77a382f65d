// Runs functions on the host in stream order.

#ifndef WIS_RUNTIME_CLIENT_HOSTCALLS_H
#define WIS_RUNTIME_CLIENT_HOSTCALLS_H

#include "runtime/client/Stream.h"

#include <condition_variable>
#include <functional>

namespace wis::client {

/// A stream that has functions to run gets a thread, so that one stream's wait
/// never holds up another's. The thread ends soon after the last of them.
class HostCalls {
public:
  /// Told whether the work before it succeeded.
  using Function = std::function<void(Result)>;

  explicit HostCalls(Client &client) : client(client) {}

  void enqueue(StreamId stream, Function function);
  /// Whether any function may be waiting to run.
  bool busy();

private:
  struct Line {
    std::deque<std::pair<Ticket, Function>> waiting;
    std::condition_variable arrived;
  };
  void serve(StreamId stream, Line &line);

  Client &client;
  /// Keeps a stream's holds and its line in the same order. Queueing can wait
  /// for room in the ring, so the threads must not need this one.
  std::mutex orderMutex;
  std::mutex mutex;
  std::map<StreamId, Line> lines;
};

/// As cudaLaunchHostFunc: it is skipped after a failure, and can be captured.
Result launchHostFunction(Stream &stream, cudaHostFn_t function, void *data);
/// As cudaStreamAddCallback: neither.
Result addCallback(Stream &stream, HostCalls::Function function);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_HOSTCALLS_H
