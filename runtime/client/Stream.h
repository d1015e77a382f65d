// A program's streams, and the handles that the executor knows them by.

#ifndef WIS_RUNTIME_CLIENT_STREAM_H
#define WIS_RUNTIME_CLIENT_STREAM_H

#include "runtime/client/Handle.h"
#include "runtime/client/Result.h"
#include "runtime/protocol/CommandQueue.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <mutex>

namespace wis::client {

class Client;
class Context;
class GraphNode;
struct Capture;

constexpr int leastPriority = 0;

/// A place in a stream that the host can wait for.
struct StreamPoint {
  StreamId stream = 0;
  Ticket ticket = 0;
};

class Stream : public Handle<Stream, cudaStream_t, HandleKind::Stream> {
public:
  Client &client() const;
  StreamPoint flush() const;

  Result synchronize();
  Result query();

  /// Only the priority has an effect. The rest are hints, kept to be read back.
  Result getAttribute(int attribute, void *value) const;
  Result setAttribute(int attribute, const void *value);

  Context *context = nullptr;
  StreamId id = 0;
  StreamKind kind = StreamKind::Legacy;
  int priority = leastPriority;
  /// Unlike `id`, never used again.
  uint64_t serial = 0;
  std::map<int, cudaLaunchAttributeValue> hints;

  /// While this is set, work becomes nodes that depend on `frontier`.
  std::shared_ptr<Capture> capture;
  std::vector<GraphNode *> frontier;

private:
  /// What must be reached before the stream is idle.
  llvm::SmallVector<StreamPoint> pending() const;
};

class Streams {
public:
  explicit Streams(CommandQueue &queue) : queue(queue) {}

  Result create(Context &context, unsigned flags, int priority,
                Stream *&stream);
  /// Its work still runs.
  void destroy(Stream &stream);
  void destroyAll(const Context &context);

  /// A handle for a stream that has no Stream of its own.
  Result open(uint32_t device, StreamKind kind, int priority, StreamId &id);

  /// The ends of the chosen streams, destroyed ones with work left among them.
  using Filter = llvm::function_ref<bool(const Context &, StreamKind)>;
  llvm::SmallVector<StreamPoint> flush(Filter chosen);

  void forEach(const Context &context,
               llvm::function_ref<void(Stream &)> visit);

private:
  struct Closing {
    const Context *context;
    StreamKind kind;
    StreamPoint end;
    bool destroyed = false;
  };
  void collect();

  CommandQueue &queue;
  std::recursive_mutex mutex;
  Recycler<Stream> objects;
  std::vector<Closing> closing;
  std::vector<StreamId> spareIds;
  StreamId nextId = 0;
};

/// A number that no other stream or context of this process has had.
uint64_t nextSerial();

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_STREAM_H
