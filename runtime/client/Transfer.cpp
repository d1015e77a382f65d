#include "runtime/client/Transfer.h"

#include "runtime/client/Client.h"

#include "llvm/Support/MathExtras.h"

namespace wis::client {
namespace {

/// What one side of a transfer is.
struct Side {
  /// From its first byte to its last.
  Range span;
  /// Set for memory in the window.
  std::optional<MemoryKind> kind;
  uint32_t device = 0;
  /// Set for registered memory.
  std::shared_ptr<Shadow> shadow;

  bool onDevice() const { return kind == MemoryKind::Device; }
  bool pageable() const { return !kind && !shadow; }
};

bool isEmpty(const Extent &extent) {
  return extent.rowBytes == 0 || extent.rows == 0 || extent.slices == 0;
}

Result inspect(Client &client, const Strided &place, const Extent &extent,
               Side &side) {
  auto [rowBytes, rows, slices] = extent;
  uint64_t sliceBytes =
      llvm::SaturatingMultiplyAdd(rows - 1, place.rowPitch, rowBytes);
  if ((rows > 1 && place.rowPitch < rowBytes) ||
      (slices > 1 && place.slicePitch < sliceBytes))
    return cudaErrorInvalidPitchValue;
  side.span = {place.address, llvm::SaturatingMultiplyAdd(
                                  slices - 1, place.slicePitch, sliceBytes)};
  WIS_TRY(validIf(place.address != 0 && side.span.end() > side.span.base));

  if (client.memory.inWindow(place.address)) {
    std::optional<Allocation> allocation = client.memory.find(place.address);
    WIS_TRY(validIf(allocation && allocation->range.contains(side.span.base,
                                                             side.span.size)));
    side.kind = allocation->kind;
    side.device = allocation->device;
    return cudaSuccess;
  }
  side.shadow = client.shadows.find(place.address);
  return validIf(!side.shadow || side.shadow->registered.range.contains(
                                     side.span.base, side.span.size));
}

Result inspect(Client &client, const CopyWork &work, Side &to, Side &from) {
  if (static_cast<unsigned>(work.kind) > cudaMemcpyDefault)
    return cudaErrorInvalidMemcpyDirection;
  if (isEmpty(work.copy.extent))
    return cudaSuccess;
  WIS_TRY(inspect(client, work.copy.to, work.copy.extent, to));
  WIS_TRY(inspect(client, work.copy.from, work.copy.extent, from));
  // Addresses are unified, so the direction matters only where it claims that
  // the device can reach ordinary memory.
  bool both = work.kind == cudaMemcpyDeviceToDevice;
  return validIf(
      !(to.pageable() && (both || work.kind == cudaMemcpyHostToDevice)) &&
      !(from.pageable() && (both || work.kind == cudaMemcpyDeviceToHost)));
}

Result inspect(Client &client, const Fill &work, Side &to) {
  WIS_TRY(validIf(llvm::is_contained({1, 2, 4}, work.patternBytes)));
  if (isEmpty(work.extent))
    return cudaSuccess;
  uint64_t pitches = (work.extent.rows > 1 ? work.to.rowPitch : 0) |
                     (work.extent.slices > 1 ? work.to.slicePitch : 0);
  return validIf(inspect(client, work.to, work.extent, to) == cudaSuccess &&
                 !to.pageable() &&
                 (work.to.address | pitches) % work.patternBytes == 0);
}

/// Joins rows, and slices, that follow each other on both sides.
Copy simplified(Copy copy) {
  auto &[to, from, extent] = copy;
  for (int pass = 0; pass != 2; ++pass) {
    if (to.rowPitch == extent.rowBytes && from.rowPitch == extent.rowBytes)
      extent.rowBytes *= std::exchange(extent.rows, 1);
    if (extent.rows == 1) {
      extent.rows = std::exchange(extent.slices, 1);
      to.rowPitch = to.slicePitch;
      from.rowPitch = from.slicePitch;
    }
  }
  return copy;
}

enum class Toward : uint8_t { Shadow, Program };

/// Brings registered memory and its shadow together at this point of the
/// stream.
void reconcile(Stream &stream, const Side &side, Strided place, Extent extent,
               Toward toward) {
  stream.client().hostCalls.enqueue(stream.id, [=](Result before) {
    if (before != cudaSuccess)
      return;
    Strided shadow = {side.shadow->shadowOf(place.address), place.rowPitch,
                      place.slicePitch};
    // Every host function merges the shadows that are exposed.
    if (!side.shadow->exposed())
      copyOnHost(toward == Toward::Shadow ? Copy{shadow, place, extent}
                                          : Copy{place, shadow, extent});
  });
}

/// The place that the device uses for a side, made ready in stream order.
Strided enter(Stream &stream, const Side &side, Strided place, Extent extent,
              bool read) {
  if (!side.shadow)
    return place;
  if (read || side.shadow->exposed())
    reconcile(stream, side, place, extent, Toward::Shadow);
  place.address = side.shadow->shadowOf(place.address);
  return place;
}

/// A transfer needs no peer access, so freeing must learn of it here.
void noteUse(const Stream &stream, const Side &side) {
  const Device &user = stream.context->device;
  if (side.onDevice() && side.device != user.index)
    user.client.devices[side.device].users |= user.bit();
}

Result enqueueCopy(Stream &stream, const Copy &copy, const Side &to,
                   const Side &from) {
  Client &client = stream.client();
  if (to.pageable() || from.pageable()) {
    if (to.onDevice())
      return client.staging.upload(stream.id, copy);
    if (from.onDevice())
      return client.staging.download(stream.id, copy);
    WIS_TRY(stream.synchronize());
    copyOnHost(copy);
    return cudaSuccess;
  }
  client.queue.copy(stream.id,
                    {enter(stream, to, copy.to, copy.extent, false),
                     enter(stream, from, copy.from, copy.extent, true),
                     copy.extent});
  if (to.shadow)
    reconcile(stream, to, copy.to, copy.extent, Toward::Program);
  return cudaSuccess;
}

} // namespace

Result checkCopy(Client &client, const CopyWork &work) {
  Side to;
  Side from;
  return inspect(client, work, to, from);
}

Result checkFill(Client &client, const Fill &work) {
  Side to;
  return inspect(client, work, to);
}

Result copy(Stream &stream, const CopyWork &work, Timing timing) {
  Client &client = stream.client();
  Side to;
  Side from;
  WIS_TRY(inspect(client, work, to, from));
  const Extent &extent = work.copy.extent;
  if (isEmpty(extent))
    return cudaSuccess;
  if (stream.capture)
    return timing == Timing::Async ? captureWork(stream, work)
                                   : refuseCapture(stream);

  noteUse(stream, to);
  noteUse(stream, from);
  Counter counter = to.onDevice() == from.onDevice() ? Counter::OtherBytes
                    : to.onDevice()                  ? Counter::BytesToDevice
                                                     : Counter::BytesToHost;
  client.stats.add(counter, extent.rowBytes * extent.rows * extent.slices);

  bool waits = timing == Timing::Sync && !(to.onDevice() && from.onDevice());
  // The host reads a pageable source at once, so earlier work must not still be
  // writing it. For a caller who waits anyway, registered memory is pageable
  // too, which several threads stage.
  if (waits && (to.shadow || from.shadow ||
                (from.pageable() && client.hostCalls.busy()))) {
    WIS_TRY(stream.synchronize());
    to.shadow = from.shadow = nullptr;
  }
  client.shadows.mergeExposed();
  WIS_TRY(enqueueCopy(stream, simplified(work.copy), to, from));
  return waits || to.pageable() ? client.wait(stream.flush()) : cudaSuccess;
}

Result fill(Stream &stream, const Fill &work, Timing timing) {
  Client &client = stream.client();
  Side to;
  WIS_TRY(inspect(client, work, to));
  if (isEmpty(work.extent))
    return cudaSuccess;
  if (stream.capture)
    return timing == Timing::Async ? captureWork(stream, work)
                                   : refuseCapture(stream);

  client.shadows.mergeExposed();
  noteUse(stream, to);
  Fill queued = work;
  queued.to = enter(stream, to, work.to, work.extent, false);
  client.queue.fill(stream.id, queued);
  if (to.shadow)
    reconcile(stream, to, work.to, work.extent, Toward::Program);
  return timing == Timing::Sync && !to.onDevice() ? client.wait(stream.flush())
                                                  : cudaSuccess;
}

} // namespace wis::client
