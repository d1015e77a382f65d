// The `wis` command line.

#include "runtime/options/Options.h"
#include "tools/wis/Doctor.h"
#include "tools/wis/Launch.h"
#include "tools/wis/Manage.h"

#include <CLI/CLI.hpp>

using namespace wis::cli;

namespace {

void addClientOptions(CLI::App &command, Variables &flags) {
  for (const wis::OptionSpec &spec : wis::clientOptionSpecs())
    command
        .add_option_function<std::string>(
            "--" + spec.name.str(),
            [&](const std::string &text) { flags[spec.name.str()] = text; },
            spec.help.str() + " [" + spec.variable() + "]")
        ->type_name(spec.values.str())
        ->take_last();
}

/// Takes the program and its arguments off the command line of `wis run`, so
/// that they reach it exactly as they are.
char **takeProgram(const CLI::App &run, int &argc, char **argv) {
  if (argc < 2 || argv[1] != run.get_name())
    return argv + argc;
  int end = 2;
  while (end < argc && argv[end][0] == '-') {
    if (llvm::StringRef(argv[end]) == "--")
      return argv + (argc = end) + 1;
    const CLI::Option *option = run.get_option_no_throw(argv[end]);
    end += option && option->get_items_expected_min() > 0 ? 2 : 1;
  }
  return argv + (argc = std::min(argc, end));
}

} // namespace

int main(int argc, char **argv) {
  llvm::ExitOnError check("wis: ");
  Variables flags;
  std::string kind;
  std::string subject;
  bool json = false;
  auto addJson = [&](CLI::App *command) {
    command->add_flag("--json", json, "Print JSON");
  };

  CLI::App app("Runs CUDA programs on whatever device there is, many at once.",
               "wis");
  app.set_version_flag("--version", "wis " WIS_VERSION);
  app.require_subcommand(0, 1);

  CLI::App *runCommand = app.add_subcommand("run", "Run a program through WIS");
  addClientOptions(*runCommand, flags);
  runCommand->usage("wis run [OPTIONS] [--] PROGRAM [ARGUMENTS...]");
  runCommand->footer(
      "Each option is also the variable in brackets, and a key in "
      "~/.config/wis/client.toml. The program needs CUDA 13's shared runtime: "
      "build it with `nvcc -cudart shared`, or under `wis run`.");

  CLI::App *env = app.add_subcommand(
      "env", "Print shell commands that make every program use WIS");
  addClientOptions(*env, flags);
  env->footer("Use it as: eval \"$(wis env)\"");

  CLI::App *devices =
      app.add_subcommand("devices", "List the server's devices");
  const wis::OptionSpec &device =
      *llvm::find_if(wis::clientOptionSpecs(),
                     [](const auto &spec) { return spec.name == "device"; });
  devices
      ->add_option_function<std::string>(
          "--device",
          [&](const std::string &text) { kind = check(device.parse(text)); },
          "The kind to list; by default, the one that programs get")
      ->type_name(device.values.str());
  addJson(devices);

  CLI::App *cache = app.add_subcommand(
      "cache", "Show or clear the cache of compiled kernels");
  addJson(cache);
  CLI::App *clear = cache->add_subcommand("clear", "Remove every entry");

  CLI::App *doctorCommand = app.add_subcommand(
      "doctor",
      "Check this host, or find what would keep a program from running");
  doctorCommand
      ->add_option("subject", subject,
                   "A program, or a folder such as a Python environment")
      ->type_name("PROGRAM|FOLDER");
  addJson(doctorCommand);

  CLI::App *stopCommand = app.add_subcommand(
      "stop", "Stop your server; programs that use it get an error");

  char **program = takeProgram(*runCommand, argc, argv);
  try {
    app.parse(argc, argv);
    if (*runCommand && !*program)
      throw CLI::RequiredError("PROGRAM");
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (*runCommand)
    return check(run(flags, program));
  if (*doctorCommand)
    return doctor(subject, json) ? 0 : 1;
  if (*env)
    check(printEnvironment(flags));
  else if (*devices)
    check(printDevices(kind, json));
  else if (*cache)
    check(*clear ? clearCache() : printCache(json));
  else if (*stopCommand)
    check(stop());
  else
    llvm::errs() << app.help();
  return app.get_subcommands().empty() ? 2 : 0;
}
