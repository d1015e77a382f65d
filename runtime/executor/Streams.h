// A tenant's streams and events, and the order among them. The null stream is
// the tenant's own, so its ordering is made here and not by the device.

#ifndef WIS_RUNTIME_EXECUTOR_STREAMS_H
#define WIS_RUNTIME_EXECUTOR_STREAMS_H

#include "runtime/executor/AddressSpace.h"
#include "runtime/executor/Lane.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace wis::executor {

class Streams {
public:
  Streams(const AddressSpace &memory, const Channel &channel)
      : memory(memory), channel(channel) {}

  /// Makes the stream from its creation record if need be.
  llvm::Expected<Lane &> find(StreamId stream);
  /// Makes the stream's next work follow what the null stream says it must.
  llvm::Error orderNextWork(Lane &lane);

  llvm::Error record(Lane &lane, EventId event, bool timed);
  llvm::Error waitEvent(Lane &lane, EventId event);
  llvm::Error destroyEvent(EventId event);
  /// Not a number unless both events have a time.
  llvm::Expected<float> elapsed(EventId start, EventId end);
  llvm::Error release(Lane &lane);

  /// Notes that the lane has launches that `flush` must not miss.
  void gathering(Lane &lane) { unflushed.insert(&lane); }
  /// Whether the latest launches came in a burst, so that more are likely.
  bool inBurst() const {
    return !unflushed.empty() && unflushed.back()->gathered() != 1;
  }
  llvm::Error flush();
  llvm::Error settle();
  llvm::Error synchronize();
  /// Drops the work that no device has been given.
  void abandon();
  bool idle() const;
  bool signalPending() const;

private:
  /// The state of one device's null stream.
  struct Legacy {
    Lane *lane = nullptr;
    /// Blocking streams with work that the null stream has not waited for.
    llvm::SmallSetVector<Lane *, 4> ahead;
    /// Those that have waited for the null stream's latest work.
    llvm::SmallSetVector<Lane *, 4> behind;
  };

  llvm::Error retire(std::unique_ptr<Lane> lane);
  llvm::Error order(Lane &later, Lane &earlier);
  llvm::Error record(Lane &lane, std::shared_ptr<Mark> &mark, bool timed);
  llvm::Error forEach(llvm::Error (Lane::*step)());

  const AddressSpace &memory;
  const Channel &channel;
  llvm::DenseMap<EventId, std::shared_ptr<Mark>> events;
  llvm::DenseMap<StreamId, std::unique_ptr<Lane>> lanes;
  std::array<Legacy, maxDevices> legacies;
  llvm::SmallSetVector<Lane *, 8> unflushed;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_STREAMS_H
