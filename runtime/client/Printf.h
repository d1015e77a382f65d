// Turns the records that a kernel's `printf` leaves into text.

#ifndef WIS_RUNTIME_CLIENT_PRINTF_H
#define WIS_RUNTIME_CLIENT_PRINTF_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace wis::client {

/// `record` is the format and then the arguments, laid out as abi::Services
/// says. A kernel wrote it, so it may hold anything: a conversion that is
/// unknown or has no argument is copied as it stands.
std::string formatRecord(llvm::StringRef record);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_PRINTF_H
