// Where wisc's results go.

#ifndef WIS_TOOLS_WISC_OUTPUT_H
#define WIS_TOOLS_WISC_OUTPUT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <filesystem>

namespace wis::wisc {

class Output {
public:
  struct Plan {
    std::filesystem::path input;
    /// As the user gave it: a file, a folder, "-", or nothing.
    std::string destination;
    std::string extension;
    /// Texts can share a file, with `separator` between them.
    bool text = false;
    std::string separator;
    size_t count = 0;
    /// What there are `count` of, in the plural.
    std::string things;
  };

  /// Refuses, before any work is done, a plan that cannot be carried out.
  static llvm::Expected<Output> create(Plan plan);

  /// `name` is for the file, if the destination is a folder.
  llvm::Error add(llvm::StringRef name, llvm::StringRef bytes);

  /// A single file is written here, so that a failed run leaves it as it was.
  llvm::Error finish();

private:
  enum class Kind { Discard, Stream, File, Folder };

  Output(Kind kind, Plan plan) : kind(kind), plan(std::move(plan)) {}
  llvm::Error writeFile(const std::string &path, llvm::StringRef bytes) const;

  Kind kind;
  Plan plan;
  bool started = false;
  std::string collected;
};

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_OUTPUT_H
