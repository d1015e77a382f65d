// `wis run` and `wis env`: the environment in which a program uses WIS.

#ifndef WIS_TOOLS_WIS_LAUNCH_H
#define WIS_TOOLS_WIS_LAUNCH_H

#include "llvm/Support/Error.h"

#include <map>
#include <string>

namespace wis::cli {

using Variables = std::map<std::string, std::string>;

/// What must change in this process's environment for a program to use WIS.
/// `flags` has the text of each option that was given, by the option's name.
llvm::Expected<Variables> launchVariables(const Variables &flags);

/// Makes those changes, for every program that this process starts.
llvm::Error enterEnvironment(const Variables &flags);

/// Replaces this process with `command`, which ends in a null. If that fails it
/// gives the status that a shell would.
llvm::Expected<int> run(const Variables &flags, char **command);

llvm::Error printEnvironment(const Variables &flags);

} // namespace wis::cli

#endif // WIS_TOOLS_WIS_LAUNCH_H
