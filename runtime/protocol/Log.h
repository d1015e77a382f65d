// The log of wisd and its executors, which is their standard error.

#ifndef WIS_RUNTIME_PROTOCOL_LOG_H
#define WIS_RUNTIME_PROTOCOL_LOG_H

#include "llvm/ADT/Twine.h"

namespace wis {

/// Writes one line, with the time and the process.
void log(const llvm::Twine &message);

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_LOG_H
