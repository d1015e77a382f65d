#include "runtime/client/Result.h"

#include "runtime/client/ThreadState.h"

#include "llvm/ADT/Hashing.h"

#include <atomic>
#include <cstdio>

namespace wis::client {

Result resultOf(Status status) {
  switch (status) {
  case Status::Ok:
    return cudaSuccess;
  case Status::InvalidValue:
    return cudaErrorInvalidValue;
  case Status::OutOfMemory:
    return cudaErrorMemoryAllocation;
  case Status::NoDevice:
    return cudaErrorNoDevice;
  case Status::NotSupported:
    return cudaErrorNotSupported;
  case Status::CompileFailed:
    return cudaErrorInvalidPtx;
  case Status::LaunchOutOfResources:
    return cudaErrorLaunchOutOfResources;
  case Status::IllegalAddress:
    return cudaErrorIllegalAddress;
  case Status::MisalignedAddress:
    return cudaErrorMisalignedAddress;
  case Status::Trap:
    return cudaErrorLaunchFailure;
  case Status::Assert:
    return cudaErrorAssert;
  case Status::InvalidCall:
    return cudaErrorInvalidPc;
  case Status::StackOverflow:
    return cudaErrorHardwareStackError;
  case Status::DeviceLost:
  case Status::ServerUnavailable:
    return cudaErrorDevicesUnavailable;
  case Status::VersionMismatch:
    return cudaErrorSystemDriverMismatch;
  default:
    return cudaErrorUnknown;
  }
}

Result fail(Result result, const llvm::Twine &message) {
  ThreadState::get().message = message.str();
  return result;
}

Result fail(llvm::Error error, Result other) {
  Failure failure = takeFailure(std::move(error));
  return fail(failure.status == Status::Internal ? other
                                                 : resultOf(failure.status),
              failure.message);
}

Result unsupported(const char *feature) {
  // An open hash set with no lock, which a fork could leave held. It has room
  // for every name that the libraries export.
  static std::array<std::atomic<size_t>, 2048> seen;
  size_t hash = size_t{llvm::hash_value(llvm::StringRef(feature))} | 1;
  for (size_t probe = 0; probe != seen.size(); ++probe) {
    size_t found = 0;
    if (seen[(hash + probe) % seen.size()].compare_exchange_strong(found, hash))
      warn(llvm::Twine(feature) + " is not supported");
    if (found == 0 || found == hash)
      break;
  }
  return cudaErrorNotSupported;
}

void warn(const llvm::Twine &message) {
  std::fputs(("wis: " + message + "\n").str().c_str(), stderr);
}

} // namespace wis::client
