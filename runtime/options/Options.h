// What a user can set for a program that runs through WIS. Each option is a
// flag of `wis run`, a WIS_* variable and a key in client.toml, and they take
// effect in that order.

#ifndef WIS_RUNTIME_OPTIONS_OPTIONS_H
#define WIS_RUNTIME_OPTIONS_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <filesystem>
#include <string>

namespace wis {

struct ClientOptions {
  /// The kind of device, as Session::attach takes it.
  std::string device = "auto";
  /// "auto" or "never".
  std::string native = "auto";
  /// Absolute paths, or empty.
  std::string stats;
  std::string dump;
};

struct OptionSpec {
  /// The key in client.toml, and the flag without its dashes.
  llvm::StringLiteral name;
  std::string ClientOptions::*member;
  /// "FILE" or "DIR" for a path, or else the allowed words: "auto|never".
  llvm::StringLiteral values;
  llvm::StringLiteral help;

  std::string variable() const;
  /// Checks `text`, and gives the one spelling that `member` holds.
  llvm::Expected<std::string> parse(llvm::StringRef text) const;
};

llvm::ArrayRef<OptionSpec> clientOptionSpecs();

/// Reads the environment, and `file` if it exists. That is client.toml in
/// configFolder(). An error names the variable, or the file and line.
llvm::Expected<ClientOptions> loadClientOptions();
llvm::Expected<ClientOptions>
loadClientOptions(const std::filesystem::path &file);

} // namespace wis

#endif // WIS_RUNTIME_OPTIONS_OPTIONS_H
