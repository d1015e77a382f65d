// Turns a position in PTX text and a cause into an error that a user can act
// on.

#ifndef WIS_FRONTEND_SYNTAX_DIAGNOSTICS_H
#define WIS_FRONTEND_SYNTAX_DIAGNOSTICS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace wis::frontend {

struct Source {
  std::string name;
  /// The lexer relies on the NUL after it.
  std::string text;
};

/// Keeps the first error. Callers carry on with harmless values and test
/// `failed` once per statement, which keeps error paths out of their logic.
class Diagnostics {
public:
  explicit Diagnostics(const Source &source) : source(source) {}

  /// `at` points into the source's text.
  void error(const char *at, const llvm::Twine &cause);
  bool failed() const { return position != nullptr; }
  /// Success if nothing failed.
  llvm::Error toError() const;

private:
  const Source &source;
  const char *position = nullptr;
  std::string cause;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_DIAGNOSTICS_H
