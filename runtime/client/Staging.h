// Moves pageable memory to and from a device, through pinned buffers.

#ifndef WIS_RUNTIME_CLIENT_STAGING_H
#define WIS_RUNTIME_CLIENT_STAGING_H

#include "runtime/client/Stream.h"

namespace wis::client {

class Staging {
public:
  explicit Staging(Client &client) : client(client) {}

  /// Returns once the source has been read.
  Result upload(StreamId stream, const Copy &copy);
  /// Returns once the destination has been written.
  Result download(StreamId stream, const Copy &copy);

private:
  struct Buffer {
    Range range;
    /// It can be written once this is reached.
    StreamPoint busyUntil;
  };
  class Pieces;

  Result acquire(StreamId stream, uint64_t bytes, Buffer &buffer);
  void release(const Buffer &buffer);
  Result uploadPieces(StreamId stream, Pieces &pieces);
  Result downloadPieces(StreamId stream, Pieces &pieces);

  Client &client;
  std::mutex mutex;
  /// Oldest first.
  std::deque<Buffer> idle;
  uint64_t totalBytes = 0;
};

/// Copies between two places that the host can address.
void copyOnHost(const Copy &copy);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_STAGING_H
