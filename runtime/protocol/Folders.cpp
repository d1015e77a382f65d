#include "runtime/protocol/Server.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace wis {

static std::optional<fs::path> pathIn(const char *variable) {
  const char *value = std::getenv(variable);
  if (!value || !*value)
    return std::nullopt;
  return fs::absolute(value);
}

fs::path installRoot() {
  Dl_info symbol;
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(&installRoot), &symbol,
          reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP);
  // The loader gives the program itself no name.
  fs::path file = *object->l_name ? fs::weakly_canonical(object->l_name)
                                  : fs::read_symlink("/proc/self/exe");
  return file.parent_path().parent_path();
}

fs::path stateFolder() {
  if (auto state = pathIn("WIS_STATE"))
    return *state;
  if (auto runtime = pathIn("XDG_RUNTIME_DIR"))
    return *runtime / "wis";
  return "/tmp/wis-" + std::to_string(geteuid());
}

static fs::path xdgFolder(const char *variable, const char *belowHome) {
  if (auto base = pathIn(variable))
    return *base / "wis";
  llvm::SmallString<128> home;
  if (!llvm::sys::path::home_directory(home))
    return stateFolder() / belowHome;
  return fs::path(home.c_str()) / belowHome / "wis";
}

fs::path cacheFolder() { return xdgFolder("XDG_CACHE_HOME", ".cache"); }
fs::path configFolder() { return xdgFolder("XDG_CONFIG_HOME", ".config"); }

} // namespace wis
