// One of a tenant's streams on its device. It gathers launches into batches,
// and keeps back the work that must wait for the client.

#ifndef WIS_RUNTIME_EXECUTOR_LANE_H
#define WIS_RUNTIME_EXECUTOR_LANE_H

#include "runtime/device/Device.h"
#include "runtime/protocol/Channel.h"

#include <deque>
#include <functional>

namespace wis::executor {

/// One record of an event.
struct Mark {
  std::unique_ptr<device::Event> event;
  uint32_t device = 0;
  bool timed = false;
  /// Whether the device has been given the record, so that it can be waited
  /// for.
  bool submitted = false;
};

/// The device is never left waiting for a client, because a module load would
/// then wait for that client too, and every tenant for the load. So a stream
/// that is held, or that waits for one, keeps its later work on the host.
class Lane {
public:
  using Bytes = llvm::ArrayRef<std::byte>;

  Lane(std::unique_ptr<device::Stream> stream, StreamSlot &slot,
       StreamRecord record)
      : record(record), stream(std::move(stream)), slot(slot) {}

  const StreamRecord record;

  /// Calls `action(bytes)` now if the stream can go on, and otherwise when it
  /// can, with a copy of the bytes. Actions use the methods below.
  template <typename Action>
  llvm::Error run(Bytes bytes, Action action) {
    if (!blocked())
      return action(bytes);
    return defer(bytes, std::move(action));
  }

  llvm::Error launch(device::Launch launch, const abi::LaunchHeader &header,
                     Bytes params);
  /// Calls `work(stream)` after the launches that have been gathered.
  template <typename Work>
  llvm::Error submit(Work work) {
    if (auto error = flush())
      return error;
    return work(*stream);
  }
  llvm::Error signal(Ticket ticket);
  llvm::Error recordMark(Mark &mark);
  llvm::Error waitFor(std::shared_ptr<Mark> mark);
  void hold() { ++holds; }

  /// Notes that the stream has work up to `ticket`, before that work starts.
  void accept(Ticket ticket);
  llvm::Error release();
  /// Runs kept work as far as it can go, and says whether any ran.
  llvm::Expected<bool> resume();
  /// Gives the gathered launches to the device.
  llvm::Error flush();
  /// Signals the work that has no signal after it, so that `idle` comes true.
  llvm::Error settle();
  llvm::Error synchronize();
  /// Forgets the work that the device has not been given.
  void abandon();

  bool blocked() const { return stalled() || !backlog.empty(); }
  bool idle() const { return slot.progress.done.load() >= accepted; }
  /// Whether the client may be waiting for a signal that is on the device.
  bool signalPending() const { return slot.progress.done.load() < signalled; }
  size_t gathered() const { return batch.size(); }

private:
  struct Deferred {
    std::vector<std::byte> bytes;
    std::function<llvm::Error(Bytes)> action;
  };

  bool stalled() const { return holds > 0 || awaited; }
  llvm::Error defer(Bytes bytes, std::function<llvm::Error(Bytes)> action);

  std::unique_ptr<device::Stream> stream;
  StreamSlot &slot;
  Ticket accepted = 0;
  Ticket signalled = 0;

  std::vector<device::Launch> batch;
  /// The batch's arguments, each padded to a word.
  std::vector<uint64_t> arguments;

  unsigned holds = 0;
  std::shared_ptr<Mark> awaited;
  std::deque<Deferred> backlog;
  size_t backlogBytes = 0;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_LANE_H
