// Parses one function, when a kernel that reaches it is first needed.

#ifndef WIS_FRONTEND_SYNTAX_FUNCTIONPARSER_H
#define WIS_FRONTEND_SYNTAX_FUNCTIONPARSER_H

#include "frontend/Syntax/Ast.h"
#include "frontend/Syntax/Diagnostics.h"

namespace wis::frontend {

/// `start` points to the `.entry` or `.func` of a definition within `text`.
/// The result is incomplete if `diagnostics` has failed.
Function parseFunction(llvm::StringRef text, const char *start,
                       Diagnostics &diagnostics);

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_FUNCTIONPARSER_H
