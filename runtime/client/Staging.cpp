#include "runtime/client/Staging.h"

#include "runtime/client/Client.h"

#include "llvm/Support/MathExtras.h"

#include <sched.h>
#include <thread>

namespace wis::client {
namespace {

/// Buffers come in two sizes, so that reading a scalar back pins little.
constexpr uint64_t smallBuffer = 128 << 10;
constexpr uint64_t largeBuffer = 2 << 20;
/// One core copies at about a sixth of the speed of the bus.
constexpr unsigned maxWorkers = 8;
/// Less than this does not repay starting a thread.
constexpr uint64_t bytesPerWorker = 4 << 20;
/// Enough for each worker to fill one buffer while the device empties another.
constexpr uint64_t pinnedLimit = 2 * maxWorkers * largeBuffer;

uint64_t offsetOf(const Strided &side, uint64_t slice, uint64_t row) {
  return slice * side.slicePitch + row * side.rowPitch;
}

unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : maxWorkers;
}

/// Runs `work` on as many threads as `bytes` repay, this one among them.
Result inParallel(uint64_t bytes, llvm::function_ref<Result()> work) {
  uint64_t workers = std::min<uint64_t>(bytes / bytesPerWorker, maxWorkers);
  if (workers <= 1)
    return work();
  std::atomic<Result> result = cudaSuccess;
  auto run = [&] {
    if (Result failure = work())
      result = failure;
  };
  {
    std::vector<std::jthread> helpers;
    try {
      for (uint64_t count = std::min<uint64_t>(workers, usableCores());
           count > 1; --count)
        helpers.emplace_back(run);
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
      // At the limit on threads, fewer do the same work.
    }
    run();
  }
  return result;
}

} // namespace

void copyOnHost(const Copy &copy) {
  for (uint64_t slice = 0; slice != copy.extent.slices; ++slice)
    for (uint64_t row = 0; row != copy.extent.rows; ++row)
      std::memmove(
          pointerTo(copy.to.address + offsetOf(copy.to, slice, row)),
          pointerTo(copy.from.address + offsetOf(copy.from, slice, row)),
          copy.extent.rowBytes);
}

/// Deals out a copy in parts that fit a buffer: runs of rows, or parts of one.
class Staging::Pieces {
public:
  explicit Pieces(const Copy &whole)
      : totalBytes(whole.extent.rowBytes * whole.extent.rows *
                   whole.extent.slices),
        // Several pieces, so that even one thread overlaps with the device.
        bufferBytes(std::clamp(llvm::PowerOf2Ceil(totalBytes / 4), smallBuffer,
                               largeBuffer)),
        whole(whole), width(std::min(whole.extent.rowBytes, bufferBytes)),
        height(bufferBytes / width),
        across(llvm::divideCeil(whole.extent.rowBytes, width)),
        down(llvm::divideCeil(whole.extent.rows, height)) {}

  /// Any thread may call it.
  std::optional<Copy> next() {
    uint64_t index = dealt.fetch_add(1, std::memory_order_relaxed);
    uint64_t column = index % across * width;
    uint64_t row = index / across % down * height;
    uint64_t slice = index / across / down;
    if (slice >= whole.extent.slices)
      return std::nullopt;
    Copy piece = whole;
    piece.to.address += offsetOf(whole.to, slice, row) + column;
    piece.from.address += offsetOf(whole.from, slice, row) + column;
    piece.extent = {std::min(width, whole.extent.rowBytes - column),
                    std::min(height, whole.extent.rows - row), 1};
    return piece;
  }

  const uint64_t totalBytes;
  const uint64_t bufferBytes;

private:
  const Copy whole;
  const uint64_t width;
  const uint64_t height;
  const uint64_t across;
  const uint64_t down;
  std::atomic<uint64_t> dealt = 0;
};

Result Staging::acquire(StreamId stream, uint64_t bytes, Buffer &buffer) {
  bytes = bytes <= smallBuffer ? smallBuffer : largeBuffer;
  std::unique_lock lock(mutex);
  auto found = llvm::find_if(idle, [&](const Buffer &other) {
    return other.range.size == bytes && client.reached(other.busyUntil);
  });
  // Another stream's buffer is never waited for: that stream may itself be
  // waiting for something that the caller has yet to do.
  if (found == idle.end() && totalBytes >= pinnedLimit)
    found = llvm::find_if(idle, [&](const Buffer &other) {
      return other.range.size == bytes && other.busyUntil.stream == stream;
    });
  if (found == idle.end()) {
    buffer = {.range = {0, bytes}};
    WIS_TRY(client.memory.allocateInternal(bytes, buffer.range.base));
    totalBytes += bytes;
    return cudaSuccess;
  }
  buffer = *found;
  idle.erase(found);
  lock.unlock();
  client.queue.wait(buffer.busyUntil.stream, buffer.busyUntil.ticket);
  return cudaSuccess;
}

void Staging::release(const Buffer &buffer) {
  std::lock_guard lock(mutex);
  idle.push_back(buffer);
}

static Strided packed(Range buffer, const Copy &piece) {
  return {buffer.base, piece.extent.rowBytes};
}

Result Staging::uploadPieces(StreamId stream, Pieces &pieces) {
  while (std::optional<Copy> piece = pieces.next()) {
    Buffer buffer;
    WIS_TRY(client.stickyError());
    WIS_TRY(acquire(stream, pieces.bufferBytes, buffer));
    Strided staged = packed(buffer.range, *piece);
    copyOnHost({staged, piece->from, piece->extent});
    client.queue.copy(stream, {piece->to, staged, piece->extent});
    buffer.busyUntil = {stream, client.queue.signal(stream)};
    release(buffer);
  }
  return cudaSuccess;
}

Result Staging::downloadPieces(StreamId stream, Pieces &pieces) {
  Result result = cudaSuccess;
  std::optional<Copy> arriving;
  Buffer arrivingIn;
  do {
    // The next piece is asked for first, to travel while this one is emptied.
    std::optional<Copy> next =
        result == cudaSuccess ? pieces.next() : std::nullopt;
    Buffer nextIn;
    if (next)
      result = acquire(stream, pieces.bufferBytes, nextIn);
    if (result != cudaSuccess)
      next.reset();
    if (next) {
      client.queue.copy(
          stream, {packed(nextIn.range, *next), next->from, next->extent});
      nextIn.busyUntil = {stream, client.queue.signal(stream)};
    }
    if (arriving) {
      client.queue.wait(stream, arrivingIn.busyUntil.ticket);
      if (Result failure = client.stickyError())
        result = failure;
      else
        copyOnHost({arriving->to, packed(arrivingIn.range, *arriving),
                    arriving->extent});
      release(arrivingIn);
    }
    arriving = next;
    arrivingIn = nextIn;
  } while (arriving);
  return result;
}

Result Staging::upload(StreamId stream, const Copy &copy) {
  auto [rowBytes, rows, slices] = copy.extent;
  if (rows == 1 && slices == 1 && rowBytes <= maxInlineBytes) {
    client.queue.write(
        stream, copy.to.address,
        {pointerTo<const std::byte>(copy.from.address), rowBytes});
    return cudaSuccess;
  }
  Pieces pieces(copy);
  return inParallel(pieces.totalBytes,
                    [&] { return uploadPieces(stream, pieces); });
}

Result Staging::download(StreamId stream, const Copy &copy) {
  Pieces pieces(copy);
  return inParallel(pieces.totalBytes,
                    [&] { return downloadPieces(stream, pieces); });
}

} // namespace wis::client
