// `wis doctor`: says beforehand what would go wrong.

#ifndef WIS_TOOLS_WIS_DOCTOR_H
#define WIS_TOOLS_WIS_DOCTOR_H

#include "llvm/ADT/StringRef.h"

namespace wis::cli {

/// Checks a program and its libraries, or all files in a folder, or else the
/// host if `subject` is empty. Returns whether nothing is wrong.
bool doctor(llvm::StringRef subject, bool json);

} // namespace wis::cli

#endif // WIS_TOOLS_WIS_DOCTOR_H
