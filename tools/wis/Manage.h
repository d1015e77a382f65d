// `wis devices`, `wis cache` and `wis stop`.

#ifndef WIS_TOOLS_WIS_MANAGE_H
#define WIS_TOOLS_WIS_MANAGE_H

#include "llvm/Support/Error.h"

namespace wis::cli {

/// An empty `kind` means the one that programs would get.
llvm::Error printDevices(llvm::StringRef kind, bool json);
llvm::Error printCache(bool json);
llvm::Error clearCache();
llvm::Error stop();

} // namespace wis::cli

#endif // WIS_TOOLS_WIS_MANAGE_H
