// The life of the wisd process.

#ifndef WIS_RUNTIME_SERVER_DAEMON_H
#define WIS_RUNTIME_SERVER_DAEMON_H

#include "runtime/server/Config.h"

#include <sys/types.h>

namespace wis::server {

/// Serves until it is stopped, and then ends the process. With `onDemand` it
/// returns as soon as a server holds the state folder, this one or another.
llvm::Error runServer(const Config &config);

/// Turns a process that wisd started into an executor that runs as `user`.
llvm::Error becomeExecutor(uid_t user, gid_t group);

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_DAEMON_H
