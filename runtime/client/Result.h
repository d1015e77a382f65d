// How the client's calls end: with one of CUDA's codes, and a message where the
// code alone would not say what to do.

#ifndef WIS_RUNTIME_CLIENT_RESULT_H
#define WIS_RUNTIME_CLIENT_RESULT_H

#include "runtime/protocol/Status.h"

#include <driver_types.h>

namespace wis::client {

/// The runtime's codes, which include nearly all of the driver's by number.
using Result = cudaError_t;

/// Returns from the calling function unless `call` succeeds.
#define WIS_TRY(call)                                                          \
  do {                                                                         \
    if (::wis::client::Result failure = (call)) [[unlikely]]                   \
      return failure;                                                          \
  } while (false)

inline Result validIf(bool condition) {
  return condition ? cudaSuccess : cudaErrorInvalidValue;
}

/// Keeps `message` for the interface that this thread called to pass on.
Result fail(Result result, const llvm::Twine &message);
/// The same for an error from below. One without a Status becomes `other`.
Result fail(llvm::Error error, Result other = cudaErrorUnknown);
inline Result check(llvm::Error error) {
  return error ? fail(std::move(error)) : cudaSuccess;
}

Result resultOf(Status status);

/// Prints the name of something that is not implemented, the first time.
Result unsupported(const char *feature);

/// Writes a line to the standard error.
void warn(const llvm::Twine &message);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_RESULT_H
