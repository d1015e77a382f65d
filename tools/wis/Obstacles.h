// Finds what in a program or library would keep it from running through WIS.

#ifndef WIS_TOOLS_WIS_OBSTACLES_H
#define WIS_TOOLS_WIS_OBSTACLES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace wis::cli {

/// One sentence for each obstacle in the ELF file `bytes`, with its remedy.
llvm::Expected<std::vector<std::string>> findObstacles(llvm::StringRef bytes);

} // namespace wis::cli

#endif // WIS_TOOLS_WIS_OBSTACLES_H
