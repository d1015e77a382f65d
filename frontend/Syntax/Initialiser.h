// Parses the initial value of a global or constant variable.

#ifndef WIS_FRONTEND_SYNTAX_INITIALISER_H
#define WIS_FRONTEND_SYNTAX_INITIALISER_H

#include "frontend/Syntax/Parser.h"

namespace wis::frontend {

struct Initialiser {
  /// A 64-bit word to which the address of `symbol` is still to be added.
  struct Reference {
    uint64_t offset;
    llvm::StringRef symbol;
  };
  /// The variable's first bytes; the rest are zero.
  std::string bytes;
  std::vector<Reference> references;
};

/// Parses what follows `=`, and sets the size of an array of open length. More
/// than `maxBytes` is an error.
Initialiser parseInitialiser(Parser &parser, Variable &variable,
                             Parser::Dimensions dimensions, uint64_t maxBytes);

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_INITIALISER_H
