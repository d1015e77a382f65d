// Where this user's server is, and what the command line asks of it.

#ifndef WIS_RUNTIME_PROTOCOL_SERVER_H
#define WIS_RUNTIME_PROTOCOL_SERVER_H

#include "runtime/protocol/Status.h"
#include "runtime/protocol/Types.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace wis {

/// The folder above the `bin` or `lib` that this code was loaded from.
std::filesystem::path installRoot();

/// The server's socket, lock and log are here: WIS_STATE, or else `wis` in
/// XDG_RUNTIME_DIR, or else /tmp/wis-UID.
std::filesystem::path stateFolder();

/// `wis` in XDG_CACHE_HOME and in XDG_CONFIG_HOME.
std::filesystem::path cacheFolder();
std::filesystem::path configFolder();

struct ServerStatus {
  struct Executor {
    std::string kind;
    int32_t pid = 0;
  };
  struct Tenant {
    int32_t pid = 0;
    std::string kind;
    uint64_t deviceBytes = 0;
    uint64_t pinnedBytes = 0;
  };
  int32_t pid = 0;
  std::string version;
  std::vector<Executor> executors;
  std::vector<Tenant> tenants;
};

/// The devices of a kind, as in Session::attach. Starts the server if need be.
llvm::Expected<std::vector<DeviceInfo>> listDevices(llvm::StringRef kind);

/// Nothing if no server runs.
llvm::Expected<std::optional<ServerStatus>> serverStatus();

/// Returns once the server has gone, and says whether one ran.
llvm::Expected<bool> stopServer();

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SERVER_H
