#include "runtime/executor/Lane.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace wis::executor {
namespace {

/// Longer batches leave the device idle while the first one is gathered.
constexpr size_t maxBatch = 32;

constexpr size_t maxBacklogBytes = size_t{1} << 30;
constexpr size_t backlogEntryBytes = 256;

size_t wordsFor(size_t bytes) { return llvm::divideCeil(bytes, 8); }

} // namespace

llvm::Error Lane::launch(device::Launch launch, const abi::LaunchHeader &header,
                         Bytes params) {
  size_t bytes = sizeof header + params.size();
  size_t start = arguments.size();
  arguments.resize(start + wordsFor(bytes));
  auto *out = reinterpret_cast<std::byte *>(&arguments[start]);
  std::memcpy(out, &header, sizeof header);
  llvm::copy(params, out + sizeof header);
  launch.arguments = {out, bytes};
  batch.push_back(launch);
  return batch.size() < maxBatch ? llvm::Error::success() : flush();
}

llvm::Error Lane::flush() {
  if (batch.empty())
    return llvm::Error::success();
  // The buffer may have moved while it grew.
  const uint64_t *next = arguments.data();
  for (device::Launch &launch : batch) {
    launch.arguments = {reinterpret_cast<const std::byte *>(next),
                        launch.arguments.size()};
    next += wordsFor(launch.arguments.size());
  }
  llvm::Error error = stream->launch(batch);
  batch.clear();
  arguments.clear();
  return error;
}

llvm::Error Lane::signal(Ticket ticket) {
  signalled = ticket;
  return submit([&](auto &on) { return on.signal(slot.progress, ticket); });
}

llvm::Error Lane::recordMark(Mark &mark) {
  mark.submitted = true;
  return submit([&](auto &on) { return on.record(*mark.event); });
}

llvm::Error Lane::waitFor(std::shared_ptr<Mark> mark) {
  if (mark->submitted)
    return submit([&](auto &on) { return on.wait(*mark->event); });
  awaited = std::move(mark);
  return flush();
}

void Lane::accept(Ticket ticket) {
  accepted = ticket;
  slot.accepted.store(ticket, std::memory_order_release);
}

llvm::Error Lane::defer(Bytes bytes, std::function<llvm::Error(Bytes)> action) {
  backlogBytes += backlogEntryBytes + bytes.size();
  if (backlogBytes > maxBacklogBytes)
    return makeError(Status::OutOfMemory,
                     "more than 1 GiB of commands wait for a host callback");
  backlog.push_back({bytes.vec(), std::move(action)});
  return llvm::Error::success();
}

llvm::Error Lane::release() {
  if (holds == 0)
    return makeError(Status::InvalidValue, "the stream is not held");
  --holds;
  return llvm::Error::success();
}

llvm::Expected<bool> Lane::resume() {
  bool moved = false;
  if (awaited && awaited->submitted) {
    moved = true;
    if (auto error = waitFor(std::exchange(awaited, nullptr)))
      return error;
  }
  while (!stalled() && !backlog.empty()) {
    moved = true;
    Deferred next = std::move(backlog.front());
    backlog.pop_front();
    backlogBytes -= backlogEntryBytes + next.bytes.size();
    if (auto error = next.action(next.bytes))
      return error;
  }
  if (auto error = flush())
    return error;
  return moved;
}

llvm::Error Lane::settle() {
  if (blocked() || signalled >= accepted)
    return llvm::Error::success();
  return signal(accepted);
}

llvm::Error Lane::synchronize() {
  return submit([](auto &on) { return on.synchronize(); });
}

void Lane::abandon() {
  batch.clear();
  arguments.clear();
  backlog.clear();
}

} // namespace wis::executor
