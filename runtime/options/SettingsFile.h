// Reads client.toml and wisd.toml, each of which is a flat list of settings.

#ifndef WIS_RUNTIME_OPTIONS_SETTINGSFILE_H
#define WIS_RUNTIME_OPTIONS_SETTINGSFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <filesystem>
#include <vector>

namespace wis {

struct Setting {
  std::string key;
  /// As it would be typed after a flag.
  std::string value;
  /// "file:line:column: key", for an error in the value.
  std::string origin;
};

/// A file that does not exist is empty. A key not among `keys` is an error.
llvm::Expected<std::vector<Setting>>
readSettings(const std::filesystem::path &file,
             llvm::ArrayRef<std::string> keys);

} // namespace wis

#endif // WIS_RUNTIME_OPTIONS_SETTINGSFILE_H
