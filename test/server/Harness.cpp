#include "test/server/Harness.h"

#include "runtime/protocol/Spawn.h"

#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;
namespace fs = std::filesystem;

namespace wis::test {
namespace {

constexpr std::chrono::seconds patience = 30s;

template <typename T>
T unwrap(llvm::Expected<T> value) {
  if (!value)
    throw std::runtime_error(toString(value.takeError()));
  return std::move(*value);
}

fs::path testPrograms() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

} // namespace

Child::Child(std::vector<std::string> command,
             const std::vector<std::string> &variables) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category());
  socket = FileDescriptor(ends[0]);
  FileDescriptor theirs(ends[1]);
  timeval limit{.tv_sec = patience.count()};
  setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);

  // `env` would take a program's path for a variable if it held a "=".
  command[0] = testPrograms() / "../../bin" / command[0];
  command.insert(command.begin(), {"sh", "-c", R"(exec "$0" "$@")"});
  command.insert(command.begin(), variables.begin(), variables.end());
  command.insert(command.begin(), "env");
  pid = unwrap(spawn("/usr/bin/env", command,
                     {{STDIN_FILENO, ends[1]}, {STDOUT_FILENO, ends[1]}}, {}));
}

void Child::writeLine(const std::string &line) {
  std::string bytes = line + "\n";
  if (send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0)
    throw std::runtime_error("the program has ended");
}

std::string Child::readLine() {
  std::string line;
  for (char next = 0;; line += next) {
    ssize_t count = recv(socket.get(), &next, 1, 0);
    if (count != 1)
      throw std::runtime_error(count == 0 ? "the program has ended"
                                          : "the program does not answer");
    if (next == '\n')
      return line;
  }
}

int Child::finish() {
  shutdown(socket.get(), SHUT_WR);
  int status = 0;
  if (!eventually([&] { return waitpid(pid, &status, WNOHANG) == pid; }))
    throw std::runtime_error("the program does not end");
  pid = 0;
  return status;
}

void Child::kill() {
  if (pid == 0)
    return;
  ::kill(pid, SIGKILL);
  waitpid(std::exchange(pid, 0), nullptr, 0);
}

Tenant::Tenant(const std::vector<std::string> &variables)
    : Child({"wis", "run", "--native=never", testPrograms() / "tenant"},
            variables) {}

PrivateServer::PrivateServer() {
  setenv("WIS_STATE", (scratch / "state").c_str(), 1);
  setenv("XDG_CACHE_HOME", (scratch / "cache").c_str(), 1);
  setenv("XDG_CONFIG_HOME", (scratch / "config").c_str(), 1);
}

PrivateServer::~PrivateServer() { consumeError(stopServer().takeError()); }

bool PrivateServer::running() { return unwrap(serverStatus()).has_value(); }

ServerStatus PrivateServer::status() { return unwrap(serverStatus()).value(); }

bool eventually(const std::function<bool()> &condition) {
  auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

} // namespace wis::test
