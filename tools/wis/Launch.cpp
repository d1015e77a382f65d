#include "tools/wis/Launch.h"

#include "runtime/options/Options.h"
#include "runtime/protocol/Server.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace wis::cli {
namespace {

/// The loader skips an audit library with a longer path, and says nothing.
constexpr size_t maxAuditPathBytes = 254;

Expected<std::string> auditLibrary() {
  std::filesystem::path folder = installRoot() / "lib/wis";
  for (const char *name : {WIS_AUDIT_NAME, "libcudart.so.13", "libcuda.so.1"})
    if (access((folder / name).c_str(), R_OK) != 0)
      return createStringError(
          "the installation is incomplete: " + (folder / name).string() + ": " +
          sys::StrError());
  std::string path = folder / WIS_AUDIT_NAME;
  if (StringRef(path).contains(':') || path.size() > maxAuditPathBytes)
    return createStringError(
        "LD_AUDIT cannot hold " + path +
        "; move WIS to a shorter path that has no colon in it");
  return path;
}

/// Another installation's library is dropped, and other tools' are kept.
std::string withAuditLibrary(StringRef list, StringRef library) {
  SmallVector<StringRef> entries;
  list.split(entries, ':', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  erase_if(entries, [](StringRef entry) {
    return sys::path::filename(entry) == WIS_AUDIT_NAME;
  });
  entries.push_back(library);
  return join(entries, ":");
}

std::string withSharedRuntime(StringRef nvccFlags) {
  constexpr StringLiteral flag = "-cudart shared";
  if (nvccFlags.contains(flag))
    return nvccFlags.str();
  return StringRef((nvccFlags + " " + flag).str()).ltrim().str();
}

std::string shellQuoted(StringRef text) {
  return "'" + join(split(text, '\''), R"('\'')") + "'";
}

} // namespace

Expected<Variables> launchVariables(const Variables &flags) {
  Variables variables;
  for (const OptionSpec &spec : clientOptionSpecs()) {
    auto flag = flags.find(spec.name.str());
    const char *text = flag == flags.end()
                           ? std::getenv(spec.variable().c_str())
                           : flag->second.c_str();
    if (!text || (!*text && flag == flags.end()))
      continue;
    if (Error error = spec.parse(text).moveInto(variables[spec.variable()]))
      return createStringError(
          (flag == flags.end() ? spec.variable() : "--" + flag->first) + ": " +
          toString(std::move(error)));
  }
  Expected<std::string> library = auditLibrary();
  if (!library)
    return library.takeError();
  variables["LD_AUDIT"] = withAuditLibrary(std::getenv("LD_AUDIT"), *library);
  variables["NVCC_APPEND_FLAGS"] =
      withSharedRuntime(std::getenv("NVCC_APPEND_FLAGS"));
  return variables;
}

Error enterEnvironment(const Variables &flags) {
  Expected<Variables> variables = launchVariables(flags);
  if (!variables)
    return variables.takeError();
  for (const auto &[name, value] : *variables)
    setenv(name.c_str(), value.c_str(), /*replace=*/1);
  return Error::success();
}

Expected<int> run(const Variables &flags, char **command) {
  bool nested = StringRef(std::getenv("LD_AUDIT")).contains(WIS_AUDIT_NAME);
  if (Error error = enterEnvironment(flags))
    return error;
  Expected<ClientOptions> options = loadClientOptions();
  if (!options)
    return options.takeError();

  // Each process adds its counts to the file, so a run starts it afresh, unless
  // the file belongs to a run that this one is part of.
  if (!options->stats.empty() && (!nested || flags.contains("stats"))) {
    if (open(options->stats.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
             0666) < 0)
      return createFileError(options->stats, errnoAsErrorCode());
    setenv("WIS_STATS", options->stats.c_str(), /*replace=*/1);
  }

  execvp(command[0], command);
  int failure = errno;
  errs() << "wis: cannot run " << command[0] << ": " << sys::StrError(failure)
         << "\n";
  return failure == ENOENT ? 127 : 126;
}

Error printEnvironment(const Variables &flags) {
  Expected<Variables> variables = launchVariables(flags);
  if (!variables)
    return variables.takeError();
  for (const auto &[name, value] : *variables)
    outs() << "export " << name << "=" << shellQuoted(value) << "\n";
  return Error::success();
}

} // namespace wis::cli
