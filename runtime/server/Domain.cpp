#include "runtime/server/Domain.h"

#include "runtime/protocol/Log.h"
#include "runtime/protocol/RpcThreads.h"
#include "runtime/protocol/Spawn.h"
#include "runtime/server/Tenant.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace wis::server {

/// Returns when the process has let go of its devices.
static void endProcess(pid_t pid) {
  kill(pid, SIGKILL);
  llvm::sys::RetryAfterSignal(-1, waitpid, pid, nullptr, 0);
}

Domain::Domain(Host &host, std::string kind, uid_t user, gid_t group)
    : host(host), kind(std::move(kind)), user(user),
      windows(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), group(group) {}

wire::Executor::Client Domain::executor() {
  if (process)
    return process->executor;

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    rpc::check(systemError("cannot connect to an executor"));
  FileDescriptor ours(ends[0]);
  FileDescriptor theirs(ends[1]);
  pid_t pid = rpc::check(
      spawn("/proc/self/exe",
            {"wisd", "--cpu-devices", std::to_string(host.config.cpuDevices),
             "executor", kind, std::to_string(user), std::to_string(group)},
            {{executorSocket, theirs.get()}}, {"LD_AUDIT"}));

  auto link = kj::heap<rpc::Link>(rpc::wrapSocket(host.io, std::move(ours)));
  host.background.add(link->onDisconnect().then([this, pid] { replace(pid); }));
  auto client = link->bootstrap().castAs<wire::Executor>();
  process.emplace(pid, kj::mv(link), client);
  return client;
}

kj::Promise<std::vector<DeviceInfo>> Domain::describe(bool retry) {
  auto response = executor().describeRequest().send();
  using Result = kj::Promise<std::vector<DeviceInfo>>;
  return response.then(
      [](auto &&devices) -> Result { return rpc::decode(devices); },
      [this, retry, pid = executorPid()](kj::Exception &&exception) -> Result {
        // An executor without devices is of no use, and the next may find some.
        replace(pid);
        if (retry && rpc::isDisconnection(exception))
          return describe(false);
        return rpc::toException(rpc::toFailure(exception, Status::DeviceLost));
      });
}

void Domain::replace(pid_t pid) {
  if (!process || process->pid != pid)
    return;
  if (!tenants.empty())
    log("the " + kind + " executor " + llvm::Twine(pid) + " has died");
  // Until it has gone, its work may still be running.
  kj::ForkedPromise<void> gone =
      rpc::inThread([pid] { endProcess(pid); }).fork();
  host.background.add(gone.addBranch().attach(kj::mv(process->link)));
  process.reset();
  for (Tenant *tenant : tenants)
    tenant->recover(gone.addBranch());
}

void Domain::shutDown() {
  if (process)
    endProcess(process->pid);
}

} // namespace wis::server
