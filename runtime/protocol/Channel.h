// The memory that a tenant shares with its executor: the command ring, and how
// far each stream has run. wisd holds it too, so it outlives an executor. The
// client can write to all of it, so the others trust none of it.

#ifndef WIS_RUNTIME_PROTOCOL_CHANNEL_H
#define WIS_RUNTIME_PROTOCOL_CHANNEL_H

#include "runtime/protocol/CommandQueue.h"
#include "runtime/protocol/Futex.h"
#include "runtime/protocol/SharedMemory.h"

namespace wis {

/// A stream's creation record. The executor makes the stream from it when a
/// command first names the stream, and again if the record has changed.
struct alignas(4) StreamRecord {
  uint8_t device;
  StreamKind kind;
  int8_t priority;
  uint8_t exists;

  bool operator==(const StreamRecord &) const = default;
};

struct StreamSlot {
  Progress progress;
  /// Stored before the executor acts on a command, so that the stream has work
  /// in flight exactly when `progress` is behind it.
  alignas(64) std::atomic<Ticket> accepted;
  std::atomic<StreamRecord> record;

  bool idle() const { return progress.done.load() >= accepted.load(); }
};

struct alignas(4096) ChannelHeader {
  /// The ticket of the last command that the executor took from the ring.
  alignas(64) std::atomic<Ticket> consumed;
  std::atomic<uint64_t> specialisedLaunches;
  /// Not zero while the executor sleeps.
  alignas(64) std::atomic<uint32_t> doorbell;

  /// Why the tenant has failed, unless a kernel was the cause.
  alignas(64) std::atomic<Status> status;
  std::atomic_flag messageClaimed;
  std::array<char, 508> message;
  std::array<abi::ErrorRecord, maxDevices> errors;

  /// The answer to an `elapsed` command; not a number if there is none.
  Progress reply;
  std::atomic<float> replyMilliseconds;

  std::array<StreamSlot, maxStreams> streams;
};

class Channel {
public:
  static constexpr uint64_t ringBytes = 1 << 20;
  static constexpr uint64_t maxCommandBytes = maxInlineBytes + 256;

  static llvm::Expected<FileDescriptor> create();
  static llvm::Expected<Channel> map(int file);

  ChannelHeader &header() const {
    return *pointerTo<ChannelHeader>(mapping.range().base);
  }
  Range headerRange() const {
    return {mapping.range().base, sizeof(ChannelHeader)};
  }

  /// The bytes of ring that a command of `words` takes. A command's ticket is
  /// its position plus this.
  static constexpr uint64_t recordBytes(size_t words) {
    return (words + 1) * sizeof(uint64_t);
  }
  /// Writes a command at a position that the caller alone has claimed and that
  /// the executor has left behind, and wakes the executor.
  void put(uint64_t position, llvm::ArrayRef<uint64_t> command) const;
  /// The command at `position`, or nothing if it is not written yet. The words
  /// can change at any time: copy them before checking them.
  llvm::ArrayRef<uint64_t> peek(uint64_t position) const;
  void wakeExecutor() const;

  /// The first failure is kept.
  void fail(const Failure &failure) const;
  /// Whether an executor that died now would leave no work half done.
  bool idle() const;
  std::atomic_ref<abi::Fault> faultOf(uint32_t device) const {
    return std::atomic_ref(header().errors[device].fault);
  }

private:
  uint64_t *wordAt(uint64_t position) const;

  AddressReservation mapping;
};

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_CHANNEL_H
