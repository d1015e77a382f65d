// What a client's connection can ask of the server.

#ifndef WIS_RUNTIME_SERVER_ADMISSION_H
#define WIS_RUNTIME_SERVER_ADMISSION_H

#include "runtime/server/Domain.h"

#include <functional>
#include <sys/socket.h>

namespace wis::server {

/// By user and kind of device.
using Domains = std::map<std::pair<uid_t, std::string>, Domain>;

/// The service for the client with the credentials `peer`.
wire::Daemon::Client admit(Host &host, Domains &domains, const ucred &peer,
                           std::function<void()> stopServer);

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_ADMISSION_H
