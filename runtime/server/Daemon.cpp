#include "runtime/server/Daemon.h"

#include "runtime/protocol/Log.h"
#include "runtime/protocol/Socket.h"
#include "runtime/server/Admission.h"

#include "llvm/ADT/STLExtras.h"

#include <kj/async-unix.h>

#include <csignal>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace wis::server {
namespace {

class Daemon final : private kj::TaskSet::ErrorHandler {
public:
  Daemon(const Config &config, jit::CompileService &compiler)
      : host{config, *io.lowLevelProvider, compiler, background} {}

  [[noreturn]] void serve(FileDescriptor listener) {
    for (int signal : {SIGINT, SIGTERM})
      background.add(
          io.unixEventPort.onSignal(signal).then([this](auto) { stop(); }));
    leaveWhenIdle();
    auto receiver = io.lowLevelProvider->wrapListenSocketFd(
        listener.release(), kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP);
    for (;;) {
      try {
        serveClient(*receiver->accept().wait(io.waitScope));
      } catch (kj::Exception &exception) {
        // Out of descriptors, most likely, until some client leaves.
        taskFailed(kj::mv(exception));
        io.provider->getTimer().afterDelay(kj::SECONDS).wait(io.waitScope);
      }
    }
  }

private:
  void serveClient(kj::AsyncIoStream &accepted) {
    // An accepted stream cannot carry descriptors, so it is wrapped anew.
    FileDescriptor socket =
        rpc::check(FileDescriptor::duplicate(accepted.getFd().orDefault(-1)));
    ucred peer = rpc::check(peerOf(socket));
    auto link =
        kj::heap<rpc::Link>(rpc::wrapSocket(host.io, std::move(socket)),
                            admit(host, domains, peer, [this] { stop(); }));
    ++clients;
    idle = nullptr;
    auto disconnected = link->onDisconnect();
    background.add(disconnected.attach(kj::mv(link)).then([this] {
      if (--clients == 0)
        leaveWhenIdle();
    }));
  }

  /// An executor's context takes device memory that others could use.
  void leaveWhenIdle() {
    if (host.config.onDemand)
      idle = io.provider->getTimer()
                 .afterDelay(host.config.idleSeconds * kj::SECONDS)
                 .then([this] { stop(); })
                 .eagerlyEvaluate(nullptr);
  }

  [[noreturn]] void stop() {
    unlink((host.config.stateFolder / socketName).c_str());
    for (Domain &domain : llvm::make_second_range(domains))
      domain.shutDown();
    log("stopped");
    std::_Exit(EXIT_SUCCESS);
  }

  void taskFailed(kj::Exception &&exception) override {
    log(exception.getDescription().cStr());
  }

  kj::AsyncIoContext io = kj::setupAsyncIo();
  kj::TaskSet background{*this};
  Host host;
  Domains domains;
  unsigned clients = 0;
  kj::Promise<void> idle = nullptr;
};

/// No descriptor if another server has the lock.
llvm::Expected<FileDescriptor> lockFolder(const fs::path &folder) {
  fs::path path = folder / "wisd.lock";
  FileDescriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock)
    return systemError("cannot open " + path.string());
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    return FileDescriptor();
  return lock;
}

/// Only a child returns from this, with its output going to the log.
llvm::Error detach(const fs::path &folder) {
  fs::path path = folder / logName;
  FileDescriptor output(open(
      path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  if (!output || daemon(/*nochdir=*/0, /*noclose=*/0) != 0)
    return systemError("cannot start logging to " + path.string());
  dup2(output.get(), STDERR_FILENO);
  return llvm::Error::success();
}

/// The server must not keep the pipes and files of the program that started it.
void closeInheritedFiles() {
  std::vector<int> inherited;
  for (const auto &entry : fs::directory_iterator("/proc/self/fd"))
    inherited.push_back(std::stoi(entry.path().filename()));
  for (int file : inherited)
    if (file > STDERR_FILENO)
      close(file);
  // Nor may a file of its own get the number of a standard one that is closed.
  int file = 0;
  while ((file = open("/dev/null", O_RDWR)) >= 0 && file <= STDERR_FILENO) {
  }
  close(file);
}

} // namespace

llvm::Error runServer(const Config &config) {
  if (config.onDemand)
    closeInheritedFiles();
  // Each slab of each tenant is a descriptor.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  if (auto error = claimStateFolder(config.stateFolder))
    return error;
  auto lock = lockFolder(config.stateFolder);
  if (!lock)
    return lock.takeError();
  if (!*lock && config.onDemand)
    return llvm::Error::success();
  if (!*lock)
    return makeError(Status::InvalidValue, "a server already runs in " +
                                               config.stateFolder.string() +
                                               "; `wis stop` ends it");

  // Before any thread starts, so that every thread leaves these to the loop.
  kj::UnixEventPort::captureSignal(SIGINT);
  kj::UnixEventPort::captureSignal(SIGTERM);
  auto compiler = jit::CompileService::create(config.compiler);
  if (!compiler)
    return compiler.takeError();
  auto listener = listenIn(config.stateFolder);
  if (!listener)
    return listener.takeError();
  if (config.onDemand)
    if (auto error = detach(config.stateFolder))
      return error;
  log("WIS " WIS_VERSION " serves in " + config.stateFolder.string());
  Daemon(config, **compiler).serve(std::move(*listener));
}

llvm::Error becomeExecutor(uid_t user, gid_t group) {
  prctl(PR_SET_NAME, "wis-executor");
  // Ctrl-C at the server's terminal is for wisd, which ends its executors.
  std::signal(SIGINT, SIG_IGN);
  if (user != geteuid()) {
    // The user's other groups may be what gives access to the GPU.
    const passwd *entry = getpwuid(user);
    if ((entry ? initgroups(entry->pw_name, group) : setgroups(0, nullptr)) ||
        setgid(group) || setuid(user))
      return systemError("cannot become user " + llvm::Twine(user));
  }
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return llvm::Error::success();
}

} // namespace wis::server
