// One user's executor for one kind of device, and its replacements.

#ifndef WIS_RUNTIME_SERVER_DOMAIN_H
#define WIS_RUNTIME_SERVER_DOMAIN_H

#include "runtime/protocol/Rpc.h"
#include "runtime/server/Config.h"
#include "runtime/server/Windows.h"

#include <set>

namespace wis::server {

class Tenant;

/// What every part of the server uses.
struct Host {
  const Config &config;
  kj::LowLevelAsyncIoProvider &io;
  jit::CompileService &compiler;
  /// For work that goes on after the call that began it.
  kj::TaskSet &background;
};

/// The descriptor on which an executor finds its socket to wisd.
constexpr int executorSocket = 3;

class Domain {
public:
  Domain(Host &host, std::string kind, uid_t user, gid_t group);

  Host &host;
  const std::string kind;
  const uid_t user;
  Windows windows;
  std::set<Tenant *> tenants;

  /// Starts an executor if none runs.
  wire::Executor::Client executor();
  /// Zero if no executor runs.
  pid_t executorPid() const { return process ? process->pid : 0; }
  kj::Promise<std::vector<DeviceInfo>> describe(bool retry = true);

  /// Ends the executor `pid`, if it is still the present one, and moves its
  /// tenants to a new one.
  void replace(pid_t pid);
  /// Ends the executor and waits until it has gone.
  void shutDown();

private:
  struct Process {
    pid_t pid;
    kj::Own<rpc::Link> link;
    wire::Executor::Client executor;
  };

  gid_t group;
  std::optional<Process> process;
};

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_DOMAIN_H
