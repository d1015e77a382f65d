// Starts the server's processes with nothing inherited by accident.

#ifndef WIS_RUNTIME_PROTOCOL_SPAWN_H
#define WIS_RUNTIME_PROTOCOL_SPAWN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>
#include <sys/types.h>

namespace wis {

/// Runs `program` with default signal handling. `files` maps the child's
/// descriptors to this process's, and `unset` names variables to leave out.
llvm::Expected<pid_t> spawn(const std::string &program,
                            llvm::ArrayRef<std::string> arguments,
                            const std::map<int, int> &files,
                            llvm::ArrayRef<llvm::StringRef> unset = {});

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SPAWN_H
