// The CommandQueue of a client on the server's own host.

#ifndef WIS_RUNTIME_PROTOCOL_RINGQUEUE_H
#define WIS_RUNTIME_PROTOCOL_RINGQUEUE_H

#include "runtime/protocol/Channel.h"

#include <memory>

namespace wis {

/// `channel` must outlive the queue.
std::unique_ptr<CommandQueue>
createRingQueue(const Channel &channel, llvm::ArrayRef<DeviceInfo> devices);

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_RINGQUEUE_H
