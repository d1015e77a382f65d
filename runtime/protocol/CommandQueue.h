// The client's end of the command ring. Any thread may call it. Queueing takes
// no lock, allocates nothing and makes no system call, unless the executor is
// asleep or the ring is full.

#ifndef WIS_RUNTIME_PROTOCOL_COMMANDQUEUE_H
#define WIS_RUNTIME_PROTOCOL_COMMANDQUEUE_H

#include "runtime/protocol/Status.h"
#include "runtime/protocol/Types.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace wis {

/// A command's place in the tenant's order. Later commands have larger ones,
/// and zero is always reached.
using Ticket = uint64_t;

/// The client mints handles, and may use one again after destroying it.
using StreamId = uint32_t;
using EventId = uint32_t;

enum class StreamKind : uint8_t {
  /// A device's null stream, which waits for its Blocking streams as they wait
  /// for it. The executor keeps that order.
  Legacy,
  Blocking,
  NonBlocking,
};

struct LaunchCommand {
  uint32_t kernel = 0;
  abi::Dim3 grid = {};
  abi::Dim3 block = {};
  uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  /// The address of the module's variables, or zero.
  uint64_t globals = 0;
  llvm::ArrayRef<std::byte> params;
  /// As in abi::LaunchHeader.
  uint64_t gridWorkspace = 0;
};

/// The most that one `write` can carry.
constexpr size_t maxInlineBytes = 32 << 10;

/// Once the tenant has failed, commands are dropped and waits return at once.
/// The executor fails a tenant whose command is not valid.
class CommandQueue {
public:
  virtual ~CommandQueue() = default;

  virtual void createStream(StreamId stream, uint32_t device, StreamKind kind,
                            int priority) = 0;
  /// Work that is queued still runs, and its tickets are reached. Use the
  /// handle again only once `idle` says so.
  virtual void destroyStream(StreamId stream) = 0;

  virtual void launch(StreamId stream, const LaunchCommand &launch) = 0;
  /// Both sides are mapped memory in the window.
  virtual void copy(StreamId stream, const Copy &copy) = 0;
  virtual void fill(StreamId stream, const Fill &fill) = 0;
  /// Copies bytes that travel in the command.
  virtual void write(StreamId stream, uint64_t to,
                     llvm::ArrayRef<std::byte> bytes) = 0;

  /// Marks this point in the stream, so that the host can wait for it.
  virtual Ticket signal(StreamId stream) = 0;
  /// A `signal` that other streams can wait for. An event needs no creation.
  virtual Ticket record(StreamId stream, EventId event, bool timed) = 0;
  /// Waits for the latest `record`, if there was one.
  virtual void waitEvent(StreamId stream, EventId event) = 0;
  virtual void destroyEvent(EventId event) = 0;
  /// Both were recorded as timed on one device, and are reached.
  virtual llvm::Expected<float> elapsedMilliseconds(EventId start,
                                                    EventId end) = 0;

  /// A `signal` after which the stream stands still until `release`, for host
  /// callbacks. Holds of one stream are released in order.
  virtual Ticket hold(StreamId stream) = 0;
  virtual void release(StreamId stream) = 0;

  /// A ticket for all that is queued on the stream; signals only if needed.
  virtual Ticket flush(StreamId stream) = 0;
  /// For a ticket from one of the calls above.
  virtual bool reached(StreamId stream, Ticket ticket) const = 0;
  virtual void wait(StreamId stream, Ticket ticket) = 0;
  bool idle(StreamId stream) { return reached(stream, flush(stream)); }

  /// How many launches so far have run code of the second tier.
  virtual uint64_t specialisedLaunches() const = 0;

  /// Whether the tenant has failed, which is for good. Check it after a wait.
  /// It costs a few loads.
  virtual bool failed() const = 0;
  struct Fault {
    Failure failure;
    /// Set if a kernel was the cause.
    std::optional<abi::ErrorRecord> kernel;
  };
  virtual Fault fault() const = 0;
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_COMMANDQUEUE_H
