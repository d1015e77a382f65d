// Names this build of the compiler, for the code cache's keys.

#ifndef WIS_TOOLS_WISC_TOOLCHAIN_H
#define WIS_TOOLS_WISC_TOOLCHAIN_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace wis::wisc {

/// The build id of this program, which holds the assemblers too, and for "cpu"
/// the host's processor and its features.
llvm::Expected<std::string> describeToolchain(llvm::StringRef target);

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_TOOLCHAIN_H
