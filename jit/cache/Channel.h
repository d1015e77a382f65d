// Whole messages over a stream socket, with a deadline.

#ifndef WIS_JIT_CACHE_CHANNEL_H
#define WIS_JIT_CACHE_CHANNEL_H

#include "llvm/ADT/StringRef.h"

#include <chrono>
#include <optional>

namespace wis::jit {

using Deadline = std::chrono::steady_clock::time_point;

/// Both fail when the peer has gone or the deadline has passed.
bool sendMessage(int socket, llvm::StringRef message,
                 Deadline deadline = Deadline::max());
std::optional<std::string> receiveMessage(int socket,
                                          Deadline deadline = Deadline::max());

} // namespace wis::jit

#endif // WIS_JIT_CACHE_CHANNEL_H
