#include "runtime/protocol/Channel.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace wis {

/// A record starts with its ticket, mixed with this. What an earlier lap left
/// in the ring, small integers included, then does not pass for a record, and
/// nobody has to clear the ring.
static constexpr uint64_t ticketSalt = 0x9d2c'5680'e7b1'43f5;

llvm::Expected<FileDescriptor> Channel::create() {
  return createSharedMemory("wis-channel", sizeof(ChannelHeader) + ringBytes);
}

llvm::Expected<Channel> Channel::map(int file) {
  // The ring is mapped twice in a row, so that no record wraps.
  constexpr uint64_t fileBytes = sizeof(ChannelHeader) + ringBytes;
  auto reservation = AddressReservation::create({0, fileBytes + ringBytes});
  if (!reservation)
    return reservation.takeError();
  uint64_t base = reservation->range().base;
  if (auto error = mapShared({base, fileBytes}, file))
    return error;
  if (auto error =
          mapShared({base + fileBytes, ringBytes}, file, sizeof(ChannelHeader)))
    return error;
  Channel channel;
  channel.mapping = std::move(*reservation);
  return channel;
}

uint64_t *Channel::wordAt(uint64_t position) const {
  // The header's `consumed` is the client's to spoil, so align it too.
  return pointerTo<uint64_t>(headerRange().end() +
                             llvm::alignDown(position % ringBytes, 8));
}

void Channel::put(uint64_t position, llvm::ArrayRef<uint64_t> command) const {
  uint64_t *record = wordAt(position);
  std::ranges::copy(command, record + 1);
  std::atomic_ref(*record).store((position + recordBytes(command.size())) ^
                                 ticketSalt);
  wakeExecutor();
}

llvm::ArrayRef<uint64_t> Channel::peek(uint64_t position) const {
  uint64_t *record = wordAt(position);
  uint64_t bytes = (std::atomic_ref(*record).load() ^ ticketSalt) - position;
  if (bytes < recordBytes(1) || bytes > maxCommandBytes + sizeof(uint64_t))
    return {};
  return {record + 1, bytes / sizeof(uint64_t) - 1};
}

void Channel::wakeExecutor() const {
  auto &doorbell = header().doorbell;
  if (doorbell.load() != 0 && doorbell.exchange(0) != 0)
    futexWakeAll(doorbell);
}

void Channel::fail(const Failure &failure) const {
  ChannelHeader &shared = header();
  if (!shared.messageClaimed.test_and_set())
    failure.message.copy(shared.message.data(), shared.message.size() - 1);
  Status none = Status::Ok;
  shared.status.compare_exchange_strong(none, failure.status);
}

bool Channel::idle() const {
  return std::ranges::all_of(header().streams, &StreamSlot::idle);
}

} // namespace wis
