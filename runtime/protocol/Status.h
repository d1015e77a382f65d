// The kinds of failure that cross from a device or the server to a client.

#ifndef WIS_RUNTIME_PROTOCOL_STATUS_H
#define WIS_RUNTIME_PROTOCOL_STATUS_H

#include "llvm/Support/Error.h"

#include <string>

namespace wis {

/// The numbers are part of the protocol.
enum class Status : uint16_t {
  Ok,
  InvalidValue,
  OutOfMemory,
  NoDevice,
  NotSupported,
  CompileFailed,
  LaunchOutOfResources,
  IllegalAddress,
  MisalignedAddress,
  Trap,
  Assert,
  InvalidCall,
  StackOverflow,
  /// The executor or its context died while the tenant had work in it.
  DeviceLost,
  /// The server cannot be reached, or has gone.
  ServerUnavailable,
  VersionMismatch,
  Internal,
};

struct Failure {
  Status status = Status::Ok;
  std::string message;
};

llvm::Error makeError(Status status, const llvm::Twine &message);

/// An error from `errno`, which is OutOfMemory where that is what it says.
llvm::Error systemError(const llvm::Twine &what);

/// Consumes `error`. One that makeError did not make has the status `other`.
Failure takeFailure(llvm::Error error, Status other = Status::Internal);

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_STATUS_H
