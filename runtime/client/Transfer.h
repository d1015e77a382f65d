// Copies and fills, checked as CUDA checks them and blocking where it does.

#ifndef WIS_RUNTIME_CLIENT_TRANSFER_H
#define WIS_RUNTIME_CLIENT_TRANSFER_H

#include "runtime/client/Address.h"
#include "runtime/client/Stream.h"

namespace wis::client {

/// Which of a pair of calls was made: cudaMemcpy or cudaMemcpyAsync.
enum class Timing : uint8_t { Sync, Async };

/// A copy with what the caller says of its direction.
struct CopyWork {
  Copy copy;
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

inline CopyWork linearCopy(Address to, Address from, uint64_t bytes,
                           cudaMemcpyKind kind = cudaMemcpyDefault) {
  return {{{to}, {from}, {bytes}}, kind};
}

/// A fill of `height` rows of `width` elements of type T.
template <typename T>
Fill fillOf(Address to, T value, uint64_t width, uint64_t height = 1,
            uint64_t pitch = 0) {
  uint64_t rowBytes =
      width > UINT64_MAX / sizeof(T) ? UINT64_MAX : width * sizeof(T);
  return {{to, pitch}, {rowBytes, height}, value, sizeof(T)};
}

Result checkCopy(Client &client, const CopyWork &work);
Result checkFill(Client &client, const Fill &work);

Result copy(Stream &stream, const CopyWork &work, Timing timing);
Result fill(Stream &stream, const Fill &work, Timing timing);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_TRANSFER_H
