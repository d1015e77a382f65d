// How a server is set up.

#ifndef WIS_RUNTIME_SERVER_CONFIG_H
#define WIS_RUNTIME_SERVER_CONFIG_H

#include "jit/cache/CompileService.h"

#include <filesystem>
#include <string>

namespace wis::server {

struct Config {
  std::filesystem::path stateFolder;
  /// "cpu" or "cuda" to serve that kind alone, or "auto" for both.
  std::string device = "auto";
  unsigned cpuDevices = 1;
  /// Whether hot kernels get variants.
  bool specialise = true;
  /// Runs in the background, logs to the state folder, and leaves when idle.
  bool onDemand = false;
  unsigned idleSeconds = 600;
  jit::CompileService::Config compiler;
};

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_CONFIG_H
