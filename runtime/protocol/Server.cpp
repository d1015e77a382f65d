#include "runtime/protocol/Server.h"

#include "runtime/protocol/Connection.h"

namespace wis {

llvm::Expected<std::vector<DeviceInfo>> listDevices(llvm::StringRef kind) {
  auto connection = Connection::open(Connection::Start::IfNeeded);
  if (!connection)
    return connection.takeError();
  return (*connection)->describe(kind);
}

llvm::Expected<std::optional<ServerStatus>> serverStatus() {
  auto connection = Connection::open(Connection::Start::Never);
  if (!connection)
    return connection.takeError();
  if (!*connection)
    return std::nullopt;

  ServerStatus status;
  auto read = [&](wire::ServerStatus::Reader in) {
    status.pid = in.getPid();
    status.version = in.getVersion().cStr();
    for (auto executor : in.getExecutors())
      status.executors.push_back(
          {executor.getKind().cStr(), executor.getPid()});
    for (auto tenant : in.getTenants())
      status.tenants.push_back({tenant.getPid(), tenant.getKind().cStr(),
                                tenant.getDeviceBytes(),
                                tenant.getPinnedBytes()});
  };
  if (auto error = (*connection)->call([&](Connection::Remote &remote) {
        return remote.server.statusRequest().send().then(
            [&](auto &&response) { read(response); });
      }))
    return error;
  return status;
}

llvm::Expected<bool> stopServer() {
  auto connection = Connection::open(Connection::Start::Never);
  if (!connection)
    return connection.takeError();
  if (!*connection)
    return false;

  // A server that stops does not answer: the connection ends with its process.
  Failure failure =
      takeFailure((*connection)->call([](Connection::Remote &remote) {
        return remote.server.stopRequest().send().ignoreResult();
      }));
  if (failure.status != Status::ServerUnavailable)
    return makeError(failure.status, failure.message);
  return true;
}

} // namespace wis
