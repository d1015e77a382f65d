// A private server and programs to attach to it, started as a user starts them.
// WIS_DEVICE chooses the device.

#ifndef WIS_TEST_SERVER_HARNESS_H
#define WIS_TEST_SERVER_HARNESS_H

#include "runtime/protocol/Server.h"
#include "runtime/protocol/SharedMemory.h"
#include "test/Scratch.h"

#include <functional>

namespace wis::test {

/// A process that is killed when this goes out of scope.
class Child {
public:
  /// `command` starts with a program in the tree's `bin`. `variables` are of
  /// the form NAME=VALUE.
  explicit Child(std::vector<std::string> command,
                 const std::vector<std::string> &variables = {});
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { kill(); }

  void writeLine(const std::string &line);
  /// Throws if the process ends or hangs instead.
  std::string readLine();
  /// Closes its input, and gives its wait status.
  int finish();
  void kill();

private:
  pid_t pid = 0;
  FileDescriptor socket;
};

/// The program of Tenant.cu, under `wis run`.
class Tenant : public Child {
public:
  explicit Tenant(const std::vector<std::string> &variables = {});

  void tell(const std::string &command, uint64_t number = 0) {
    writeLine(command + " " + std::to_string(number));
  }
  std::string ask(const std::string &command, uint64_t number = 0) {
    tell(command, number);
    return readLine();
  }
};

/// Gives a test its own state, cache and settings, and stops its server.
struct PrivateServer {
  PrivateServer();
  PrivateServer(const PrivateServer &) = delete;
  PrivateServer &operator=(const PrivateServer &) = delete;
  ~PrivateServer();

  static bool running();
  static ServerStatus status();

  Scratch scratch;
};

/// Whether `condition` comes true before the test must be taken to hang.
bool eventually(const std::function<bool()> &condition);

} // namespace wis::test

#endif // WIS_TEST_SERVER_HARNESS_H
