#include "jit/cache/WorkerPool.h"

#include "jit/cache/Channel.h"
#include "jit/cache/Worker.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace wis::jit {
namespace {

/// LLVM recurses over long chains of instructions.
constexpr uint64_t stackBytes = 64 << 20;

/// Starts the worker with `socket` as its input, and with none of the server's
/// other descriptors, blocked signals or ignored signals.
Expected<pid_t> spawn(std::string path, int program, int socket) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  auto destroy = make_scope_exit([&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  });
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, program, workerProgramFile);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY,
                                   0);
  posix_spawn_file_actions_addclosefrom_np(&files, workerProgramFile + 1);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::string flag = workerFlag.str();
  char *arguments[] = {path.data(), flag.data(), nullptr};
  std::string pinned = "/proc/self/fd/" + std::to_string(workerProgramFile);
  pid_t pid = 0;
  if (int failure = posix_spawn(&pid, pinned.c_str(), &files, &attributes,
                                arguments, environ))
    return createStringError("cannot start " + path + ": " +
                             sys::StrError(failure));
  return pid;
}

void setLimit(pid_t pid, __rlimit_resource resource, uint64_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min<rlim_t>(value, limit.rlim_max);
  prlimit(pid, resource, &limit, nullptr);
}

} // namespace

class WorkerPool::Process {
public:
  static Expected<std::unique_ptr<Process>>
  start(const CompileService::Config &config, int program) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return createStringError("cannot start a compiler: " + sys::StrError());
    auto process = std::make_unique<Process>();
    process->socket = kj::AutoCloseFd(ends[0]);
    kj::AutoCloseFd theirs(ends[1]);
    if (Error error =
            spawn(config.compiler, program, theirs).moveInto(process->pid))
      return error;
    setLimit(process->pid, RLIMIT_DATA, config.memoryLimit);
    setLimit(process->pid, RLIMIT_STACK, stackBytes);
    setLimit(process->pid, RLIMIT_CORE, 0);
    return process;
  }

  ~Process() { end(); }

  std::optional<std::string> ask(StringRef request, Deadline deadline) {
    if (!sendMessage(socket, request, deadline))
      return std::nullopt;
    return receiveMessage(socket, deadline);
  }

  /// Gives the wait status. A process that the server has already reaped is
  /// not signalled, since its number may be another's by now.
  int end() {
    int status = 0;
    if (pid != 0 && waitpid(pid, &status, WNOHANG) == 0) {
      kill(pid, SIGKILL);
      sys::RetryAfterSignal(-1, waitpid, pid, &status, 0);
    }
    pid = 0;
    return status;
  }

  Clock::time_point idleSince;

private:
  pid_t pid = 0;
  kj::AutoCloseFd socket;
};

WorkerPool::WorkerPool(CompileService::Config config, kj::AutoCloseFd program)
    : config(std::move(config)), program(std::move(program)) {}

WorkerPool::~WorkerPool() noexcept = default;

Expected<std::string> WorkerPool::ask(StringRef request) {
  std::unique_ptr<Process> worker = acquire();
  auto giveBack = make_scope_exit([&] { release(std::move(worker)); });
  return ask(worker, request);
}

Expected<std::string> WorkerPool::ask(std::unique_ptr<Process> &worker,
                                      StringRef request) const {
  bool fresh = !worker;
  if (fresh)
    if (Error error = Process::start(config, program).moveInto(worker))
      return error;
  Deadline deadline = Clock::now() + config.timeLimit;
  if (std::optional<std::string> reply = worker->ask(request, deadline))
    return std::move(*reply);

  int status = std::exchange(worker, nullptr)->end();
  if (Clock::now() >= deadline)
    return createStringError(formatv(
        "the compiler ran past its time limit of {0}", config.timeLimit));
  // A used worker may have died of something other than this request.
  if (!fresh)
    return ask(worker, request);
  std::string cause = WIFSIGNALED(status)
                          ? std::string(strsignal(WTERMSIG(status)))
                          : formatv("status {0}", WEXITSTATUS(status)).str();
  return createStringError(
      formatv("the compiler crashed ({0}) or ran past its memory limit of {1} "
              "MiB; the server's log may say more",
              cause, config.memoryLimit >> 20));
}

std::unique_ptr<WorkerPool::Process> WorkerPool::acquire() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return busy < config.workers; });
  ++busy;
  // Not in the constructor, since the server may yet fork or block signals.
  if (!janitor.joinable())
    janitor = std::jthread(
        [this](const std::stop_token &stop) { endIdleWorkers(stop); });
  if (idle.empty())
    return nullptr;
  std::unique_ptr<Process> worker = std::move(idle.back());
  idle.pop_back();
  return worker;
}

void WorkerPool::release(std::unique_ptr<Process> worker) {
  std::scoped_lock lock(mutex);
  --busy;
  if (worker) {
    worker->idleSince = Clock::now();
    idle.push_back(std::move(worker));
  }
  changed.notify_all();
}

void WorkerPool::endIdleWorkers(const std::stop_token &stop) {
  std::unique_lock lock(mutex);
  while (changed.wait(lock, stop, [&] { return !idle.empty(); }) &&
         !stop.stop_requested()) {
    Deadline expiry = idle.front()->idleSince + config.idleLimit;
    if (Clock::now() >= expiry)
      idle.pop_front();
    else
      changed.wait_until(lock, stop, expiry, [] { return false; });
  }
}

} // namespace wis::jit
