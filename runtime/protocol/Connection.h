// A client's control connection. Its event loop runs on a thread of its own, so
// that any thread of the program can make a call.

#ifndef WIS_RUNTIME_PROTOCOL_CONNECTION_H
#define WIS_RUNTIME_PROTOCOL_CONNECTION_H

#include "runtime/protocol/Rpc.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>
#include <future>
#include <thread>

namespace wis {

class Connection {
public:
  /// What belongs to the loop's thread.
  struct Remote {
    wire::Daemon::Client server;
    wire::Tenant::Client tenant = nullptr;
    /// Called if the server goes.
    std::function<void()> onLost;
  };

  enum class Start { Never, IfNeeded };

  /// Null if no server runs and none was to be started.
  static llvm::Expected<std::unique_ptr<Connection>> open(Start start);
  ~Connection();

  /// Runs `request` on the loop's thread and waits for its promise.
  llvm::Error call(llvm::function_ref<kj::Promise<void>(Remote &)> request);

  llvm::Expected<std::vector<DeviceInfo>> describe(llvm::StringRef kind);

private:
  explicit Connection(FileDescriptor socket);
  void runLoop(FileDescriptor socket, std::promise<void> &started);

  int socketNumber;
  const kj::Executor *loop = nullptr;
  Remote *remote = nullptr;
  kj::CrossThreadPromiseFulfiller<void> *quit = nullptr;
  std::thread thread;
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_CONNECTION_H
