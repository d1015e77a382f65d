#include "tools/wis/Doctor.h"

#include "frontend/Container/Elf.h"
#include "runtime/options/Options.h"
#include "runtime/protocol/Server.h"
#include "tools/wis/Launch.h"
#include "tools/wis/Obstacles.h"
#include "tools/wis/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>
#include <set>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace wis::cli {
namespace {

class Report {
public:
  void ok(const Twine &subject, const Twine &detail) {
    add("ok", subject, detail);
  }
  void note(const Twine &subject, const Twine &detail) {
    add("note", subject, detail);
  }
  void problem(const Twine &subject, const Twine &detail) {
    healthy = false;
    add("problem", subject, detail);
  }
  void check(const Twine &subject, Error error, const Twine &detail) {
    if (error)
      problem(subject, toString(std::move(error)));
    else
      ok(subject, detail);
  }

  json::Array rows;
  bool healthy = true;

private:
  void add(StringRef result, const Twine &subject, const Twine &detail) {
    rows.push_back(json::Object{{"result", result},
                                {"subject", subject.str()},
                                {"detail", detail.str()}});
  }
};

Error checkInstallation() {
  for (const char *program : {"bin/wisd", "bin/wisc"})
    if (fs::path path = installRoot() / program; access(path.c_str(), X_OK))
      return createFileError(path.string(), errnoAsErrorCode());
  return launchVariables({}).takeError();
}

Error checkWritable(const fs::path &folder) {
  std::error_code failure = sys::fs::create_directories(
      folder.string(), /*IgnoreExisting=*/true, sys::fs::owner_all);
  if (!failure && access(folder.c_str(), W_OK) != 0)
    failure = errnoAsErrorCode();
  return failure ? createFileError(folder.string(), failure) : Error::success();
}

/// This program looks for it where wisc does.
void checkNvrtc(Report &report) {
  constexpr const char *name = "libnvrtc.so.13";
  std::unique_ptr<void, int (*)(void *)> library(dlopen(name, RTLD_LAZY),
                                                 dlclose);
  if (library)
    report.ok(name, "found, so wisc takes .cu files");
  else
    report.note(
        name,
        "missing, so wisc takes no .cu files; it comes with CUDA 13's toolkit");
}

void checkDevices(Report &report, StringRef kind) {
  auto devices = listDevices(kind);
  if (!devices) {
    report.problem("devices", toString(devices.takeError()));
    return;
  }
  for (auto [index, device] : enumerate(*devices))
    report.ok("device " + Twine(index), device.name + ", " + device.target);
  bool gpu =
      is_contained(map_range(*devices, std::mem_fn(&DeviceInfo::kind)), "cuda");
  if (!gpu && kind == "auto")
    report.note("devices", "no usable GPU, so programs run on the CPU; `wis "
                           "devices --device cuda` says why");
}

void checkServer(Report &report) {
  auto status = serverStatus();
  if (!status || !*status) {
    report.problem("server",
                   status ? "it is not running" : toString(status.takeError()));
    return;
  }
  const ServerStatus &server = **status;
  if (server.version != WIS_VERSION)
    report.problem("server", "it is version " + server.version +
                                 "; `wis stop` lets this one start");
  else
    report.ok("server",
              formatv("process {0} in {1}, with {2} attached", server.pid,
                      stateFolder().string(), server.tenants.size()));
}

void checkHost(Report &report) {
  report.check("installation", checkInstallation(), installRoot().string());
  ClientOptions options;
  report.check("settings", loadClientOptions().moveInto(options),
               (configFolder() / "client.toml").string());
  report.check("cache", checkWritable(cacheFolder()), cacheFolder().string());
  checkDevices(report, options.device);
  checkServer(report);
  checkNvrtc(report);
}

/// Returns whether `file` is a program or library.
bool checkFile(Report &report, const fs::path &file) {
  auto buffer = MemoryBuffer::getFile(file.string(), /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer) {
    report.problem(file.string(), buffer.getError().message());
    return false;
  }
  StringRef bytes = (*buffer)->getBuffer();
  if (!frontend::isElf(bytes))
    return false;
  // These are the libraries that WIS replaces, or WIS's own.
  for (const char *replaced : {"libcudart.so", "libcuda.so", "libwis.so"})
    if (file.filename().string().starts_with(replaced))
      return true;
  auto obstacles = findObstacles(bytes);
  if (!obstacles)
    report.note(file.string(),
                "not checked: " + toString(obstacles.takeError()));
  else
    for (const std::string &obstacle : *obstacles)
      report.problem(file.string(), obstacle);
  return true;
}

/// The loader resolves them as `wis run` would have it do, and runs nothing.
Expected<std::set<fs::path>> librariesOf(const fs::path &program) {
  constexpr StringLiteral loader = "/lib64/ld-linux-x86-64.so.2";
  if (Error error = enterEnvironment({}))
    return error;
  SmallString<128> listing;
  if (std::error_code failure =
          sys::fs::createTemporaryFile("wis-doctor", "txt", listing))
    return errorCodeToError(failure);
  FileRemover remover(listing);
  // The loader ends in a crash on some static programs, which have no
  // libraries.
  int status =
      sys::ExecuteAndWait(loader, {loader, "--list", program.c_str()},
                          std::nullopt, {"", listing.str(), listing.str()});
  auto text = MemoryBuffer::getFile(listing);
  if (!text)
    return errorCodeToError(text.getError());

  std::set<fs::path> libraries;
  for (StringRef line : split((*text)->getBuffer(), '\n')) {
    StringRef missing =
        line.split("error while loading shared libraries: ").second;
    if (status != 0 && missing.contains("cannot open"))
      return createStringError(missing);
    if (StringRef path = line.split(" => ").second; !path.empty())
      libraries.insert(path.rsplit(" (0x").first.str());
  }
  return libraries;
}

size_t checkProgram(Report &report, const fs::path &program) {
  if (!checkFile(report, program)) {
    if (report.healthy)
      report.problem(program.string(),
                     "is not a program or library; for a Python script, name "
                     "the folder of its environment");
    return 0;
  }
  auto libraries = librariesOf(fs::weakly_canonical(program));
  if (!libraries) {
    report.problem(program.string(), toString(libraries.takeError()));
    return 1;
  }
  return 1 + count_if(*libraries, [&](const fs::path &library) {
           return checkFile(report, library);
         });
}

size_t checkFolder(Report &report, const fs::path &folder) {
  // Links are common in environments, so each file is taken by its real path.
  std::set<fs::path> files;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::skip_permission_denied, failure);
       !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code broken;
    if (entry->is_regular_file(broken) && entry->path().extension() != ".o")
      files.insert(fs::canonical(entry->path(), broken));
  }
  if (failure)
    report.problem(folder.string(), failure.message());
  return count_if(
      files, [&](const fs::path &file) { return checkFile(report, file); });
}

void checkSubject(Report &report, StringRef subject) {
  fs::path path = subject.str();
  if (!sys::fs::exists(subject))
    if (ErrorOr<std::string> found = sys::findProgramByName(subject))
      path = *found;
  size_t checked = sys::fs::is_directory(path.string())
                       ? checkFolder(report, path)
                       : checkProgram(report, path);
  if (report.healthy)
    report.ok(path.string(),
              formatv("no obstacle in {0} programs and libraries", checked));
}

} // namespace

bool doctor(StringRef subject, bool json) {
  Report report;
  if (subject.empty())
    checkHost(report);
  else
    checkSubject(report, subject);
  printTable({"result", "subject", "detail"}, std::move(report.rows), json);
  return report.healthy;
}

} // namespace wis::cli
