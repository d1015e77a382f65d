#include "runtime/protocol/Connection.h"

#include "runtime/protocol/Server.h"
#include "runtime/protocol/Socket.h"
#include "runtime/protocol/Spawn.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <pthread.h>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace wis {
namespace {

/// The server sees a client's end when its socket closes, so a forked child
/// must not keep the socket open.
class OpenSockets {
public:
  static OpenSockets &get() {
    static auto *sockets = new OpenSockets;
    return *sockets;
  }
  void add(int socket) {
    std::scoped_lock lock(mutex);
    numbers.insert(socket);
  }
  void remove(int socket) {
    std::scoped_lock lock(mutex);
    numbers.erase(socket);
  }

private:
  OpenSockets() {
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                   [] {
                     for (int socket : std::exchange(get().numbers, {}))
                       close(socket);
                     get().mutex.unlock();
                   });
  }

  std::mutex mutex;
  std::set<int> numbers;
};

/// Returns when a server listens in `folder`, or is about to.
llvm::Error startServer(const fs::path &folder) {
  if (auto error = claimStateFolder(folder))
    return error;
  auto complaints = createSharedMemory("wisd-errors", 4096);
  if (!complaints)
    return complaints.takeError();
  // The server is for all of this user's programs, not only for this one.
  std::string program = installRoot() / "bin" / "wisd";
  auto child = spawn(program, {program, "--on-demand", "--state", folder},
                     {{STDERR_FILENO, complaints->get()}},
                     {"LD_AUDIT", "LD_PRELOAD", "CUDA_VISIBLE_DEVICES"});
  if (!child)
    return child.takeError();
  llvm::sys::RetryAfterSignal(-1, waitpid, *child, nullptr, 0);

  // The program may reap children itself, so the exit status cannot be relied
  // on.
  std::array<char, 4096> text{};
  if (pread(complaints->get(), text.data(), text.size() - 1, 0) > 0 && text[0])
    return makeError(Status::ServerUnavailable,
                     "the server did not start: " +
                         llvm::StringRef(text.data()).trim());
  return llvm::Error::success();
}

llvm::Expected<FileDescriptor> connectOrStart(const fs::path &folder) {
  // Another client may be starting a server, or an old one may be leaving.
  for (unsigned attempt = 0; attempt < 100; ++attempt) {
    auto socket = connectIn(folder);
    if (!socket || *socket)
      return socket;
    std::this_thread::sleep_for(std::chrono::milliseconds(2 * attempt));
    if (auto error = startServer(folder))
      return error;
  }
  return makeError(Status::ServerUnavailable,
                   "the server does not answer; see " +
                       (folder / logName).string());
}

} // namespace

llvm::Expected<std::unique_ptr<Connection>> Connection::open(Start start) {
  auto socket = start == Start::Never ? connectIn(stateFolder())
                                      : connectOrStart(stateFolder());
  if (!socket)
    return makeError(Status::ServerUnavailable, toString(socket.takeError()));
  if (!*socket)
    return nullptr;
  return std::unique_ptr<Connection>(new Connection(std::move(*socket)));
}

Connection::Connection(FileDescriptor socket) : socketNumber(socket.get()) {
  OpenSockets::get().add(socketNumber);

  // The program's signals are not for this thread, and kj's event loop would
  // make the whole process ignore SIGPIPE.
  sigset_t all;
  sigset_t mask;
  struct sigaction brokenPipe{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  sigaction(SIGPIPE, nullptr, &brokenPipe);

  std::promise<void> started;
  std::future<void> running = started.get_future();
  thread = std::thread([this, socket = std::move(socket),
                        started = std::move(started)]() mutable {
    runLoop(std::move(socket), started);
  });
  running.wait();

  sigaction(SIGPIPE, &brokenPipe, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

Connection::~Connection() {
  OpenSockets::get().remove(socketNumber);
  loop->executeSync([&] { quit->fulfill(); });
  thread.join();
}

void Connection::runLoop(FileDescriptor socket, std::promise<void> &started) {
  pthread_setname_np(pthread_self(), "wis-control");
  kj::AsyncIoContext io = kj::setupAsyncIo();
  rpc::Link link(rpc::wrapSocket(*io.lowLevelProvider, std::move(socket)));
  Remote state{link.bootstrap().castAs<wire::Daemon>()};
  auto lost = link.onDisconnect()
                  .then([&] {
                    if (state.onLost)
                      state.onLost();
                  })
                  .eagerlyEvaluate(nullptr);
  auto end = kj::newPromiseAndCrossThreadFulfiller<void>();

  loop = &kj::getCurrentThreadExecutor();
  remote = &state;
  quit = end.fulfiller.get();
  started.set_value();
  end.promise.wait(io.waitScope);
}

llvm::Error
Connection::call(llvm::function_ref<kj::Promise<void>(Remote &)> request) {
  try {
    loop->executeSync([&] { return request(*remote); });
    return llvm::Error::success();
  } catch (const kj::Exception &exception) {
    Failure failure = rpc::toFailure(exception, Status::ServerUnavailable);
    return makeError(failure.status, failure.message);
  }
}

llvm::Expected<std::vector<DeviceInfo>>
Connection::describe(llvm::StringRef kind) {
  std::vector<DeviceInfo> devices;
  if (auto error = call([&](Remote &remote) {
        auto request = remote.server.describeRequest();
        request.setVersion(wire::PROTOCOL_VERSION);
        request.setKind(kind.str().c_str());
        return request.send().then(
            [&](auto &&response) { devices = rpc::decode(response); });
      }))
    return error;
  return devices;
}

} // namespace wis
