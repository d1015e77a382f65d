// What every end of the control protocol needs: values, errors and descriptors
// to and from their wire forms.

#ifndef WIS_RUNTIME_PROTOCOL_RPC_H
#define WIS_RUNTIME_PROTOCOL_RPC_H

#include "runtime/protocol/Control.capnp.h"
#include "runtime/protocol/SharedMemory.h"
#include "runtime/protocol/Status.h"
#include "runtime/protocol/Window.h"

#include "llvm/ADT/ArrayRef.h"

#include <capnp/rpc-twoparty.h>
#include <kj/async-io.h>

#include <memory>
#include <vector>

namespace wis::rpc {

/// The largest message, which bounds one kernel's blob and its code.
constexpr uint64_t maxMessageBytes = 256 << 20;

/// RPC over one connected Unix socket.
class Link {
public:
  /// The end that serves `bootstrap`.
  Link(kj::Own<kj::AsyncCapabilityStream> socket,
       capnp::Capability::Client bootstrap);
  /// The end that calls.
  explicit Link(kj::Own<kj::AsyncCapabilityStream> socket);

  capnp::Capability::Client bootstrap();
  kj::Promise<void> onDisconnect() { return network.onDisconnect(); }

private:
  kj::Own<kj::AsyncCapabilityStream> socket;
  capnp::TwoPartyVatNetwork network;
  capnp::RpcSystem<capnp::rpc::twoparty::VatId> system;
};

kj::Own<kj::AsyncCapabilityStream> wrapSocket(kj::LowLevelAsyncIoProvider &io,
                                              FileDescriptor socket);

inline bool isDisconnection(const kj::Exception &exception) {
  return exception.getType() == kj::Exception::Type::DISCONNECTED;
}
kj::Exception toException(const Failure &failure);
/// A broken connection has the status `disconnected`.
Failure toFailure(const kj::Exception &exception, Status disconnected);

/// Inside a call or a promise, where an exception is the way to fail.
[[noreturn]] void raise(Status status, const llvm::Twine &message);
void check(llvm::Error error);
template <typename T>
T check(llvm::Expected<T> value) {
  if (!value)
    check(value.takeError());
  return std::move(*value);
}

wire::Handle::Client sendFile(FileDescriptor file);
wire::Handle::Client sendCopyOf(const FileDescriptor &file);
kj::Promise<FileDescriptor> receiveFile(wire::Handle::Client handle);

inline llvm::StringRef asString(capnp::Data::Reader bytes) {
  return {bytes.asChars().begin(), bytes.size()};
}
inline capnp::Data::Reader asData(llvm::StringRef bytes) {
  return {bytes.bytes_begin(), bytes.size()};
}

void encode(wire::Range::Builder out, Range range);
void encode(wire::Window::Builder out, const Window &window);
void encode(wire::DeviceList::Builder out, llvm::ArrayRef<DeviceInfo> devices);
Range decode(wire::Range::Reader in);
Window decode(wire::Window::Reader in);
std::vector<DeviceInfo> decode(wire::DeviceList::Reader in);

} // namespace wis::rpc

#endif // WIS_RUNTIME_PROTOCOL_RPC_H
