// wisd: the WIS server, and the executors that it starts.

#include "runtime/executor/Executor.h"
#include "runtime/options/SettingsFile.h"
#include "runtime/protocol/Server.h"
#include "runtime/server/Daemon.h"
#include "runtime/server/Domain.h"

#include "llvm/Support/Threading.h"

#include <CLI/CLI.hpp>

using namespace wis;

static llvm::Error runExecutor(const std::string &kind, unsigned cpuDevices,
                               uid_t user, gid_t group) {
  if (auto error = server::becomeExecutor(user, group))
    return error;
  executor::serve(FileDescriptor(server::executorSocket),
                  kind == "cpu" ? device::openCpuDevices(cpuDevices)
                                : device::openCudaDevices());
}

/// Gives the file's value to each option that the command line left out.
static llvm::Error applySettings(CLI::App &app,
                                 const std::filesystem::path &file) {
  std::vector<std::string> keys;
  for (const CLI::Option *option : app.get_options())
    if (option->get_configurable())
      keys.push_back(option->get_single_name());
  auto settings = readSettings(file, keys);
  if (!settings)
    return settings.takeError();
  for (const Setting &setting : *settings) {
    CLI::Option *option = app.get_option("--" + setting.key);
    try {
      if (option->empty())
        option->add_result(setting.value)->run_callback();
    } catch (const CLI::Error &error) {
      llvm::StringRef cause = error.what();
      cause.consume_front(option->get_name() + ": ");
      return llvm::createStringError(setting.origin + ": " + cause);
    }
  }
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  server::Config config{.stateFolder = stateFolder()};
  config.compiler = {.compiler = installRoot() / "bin" / "wisc",
                     .cacheFolder = cacheFolder() / "code",
                     .workers =
                         llvm::hardware_concurrency().compute_thread_count()};
  auto compileSeconds = config.compiler.timeLimit.count();

  CLI::App app(
      "The WIS server. `wis run` starts one on demand; run it yourself "
      "to keep it up, or as root to serve several users.",
      "wisd");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", "wisd " WIS_VERSION);
  std::filesystem::path settings = configFolder() / "wisd.toml";
  app.add_option("--config", settings,
                 "A TOML file whose keys are these options' names")
      ->check(CLI::ExistingFile)
      ->configurable(false);
  app.add_option("--state", config.stateFolder,
                 "The folder for the socket, which clients name in WIS_STATE");
  app.add_option("--device", config.device, "Serve this kind of device alone")
      ->transform(CLI::IsMember({"auto", "cpu", "cuda"}, CLI::ignore_case));
  app.add_option("--cpu-devices", config.cpuDevices,
                 "How many devices the CPU appears as")
      ->check(CLI::Range(1U, maxDevices));
  app.add_option("--cache-size", config.compiler.cacheBytes,
                 "The bound on the code cache")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  app.add_option("--compile-workers", config.compiler.workers,
                 "How many kernels may be compiled at once")
      ->check(CLI::Range(1, 1024));
  app.add_option("--compile-seconds", compileSeconds,
                 "The time limit of one kernel's compile")
      ->check(CLI::Range(1, 86400));
  app.add_option("--compile-memory", config.compiler.memoryLimit,
                 "The memory limit of a compile worker")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  app.add_option("--specialise", config.specialise,
                 "Whether to compile hot kernels again for their arguments")
      ->default_str("true");
  app.add_flag("--on-demand", config.onDemand,
               "Run in the background, log to the state folder, and leave when "
               "idle");
  app.add_option("--idle-seconds", config.idleSeconds,
                 "How long an on-demand server stays without clients")
      ->check(CLI::Range(1, 86400 * 365));

  std::string kind;
  uid_t user = 0;
  gid_t group = 0;
  CLI::App *asExecutor = app.add_subcommand("executor")->group("");
  asExecutor->add_option("kind", kind)->required();
  asExecutor->add_option("user", user)->required();
  asExecutor->add_option("group", group)->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  llvm::ExitOnError check("wisd: ");
  // An executor has its settings from wisd, whatever the file says by now.
  if (*asExecutor) {
    check(runExecutor(kind, config.cpuDevices, user, group));
    return EXIT_SUCCESS;
  }
  check(applySettings(app, settings));
  config.stateFolder = std::filesystem::absolute(config.stateFolder);
  config.compiler.timeLimit = std::chrono::seconds(compileSeconds);
  check(server::runServer(config));
  return EXIT_SUCCESS;
}
