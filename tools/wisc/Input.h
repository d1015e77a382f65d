// Opens any of wisc's kinds of input as a list of modules.

#ifndef WIS_TOOLS_WISC_INPUT_H
#define WIS_TOOLS_WISC_INPUT_H

#include "wis/Blob/Program.h"

#include <optional>

namespace wis::wisc {

struct InputOptions {
  /// "-" is standard input.
  std::string path;
  /// "90" or "90a": what a .cu file is built for, and which PTX of a fatbin is
  /// taken.
  std::string architecture;
  std::vector<std::string> includeFolders;
  std::vector<std::string> macros;
};

enum class ModuleForm { Blob, Text, TextWithLocations };

class Module {
public:
  virtual ~Module() = default;

  virtual const Program &program() const = 0;
  /// The whole module, or else one kernel with what it needs.
  virtual llvm::Expected<std::string>
  write(ModuleForm form, const std::optional<std::string> &kernel) const = 0;
};

/// There are several only in programs, libraries and objects. Errors are ready
/// to print.
llvm::Expected<std::vector<std::unique_ptr<Module>>>
openInput(const InputOptions &options);

/// Makes sure that the message starts with a place, as a compiler's do.
std::string describeError(llvm::StringRef path, llvm::Error error);

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_INPUT_H
