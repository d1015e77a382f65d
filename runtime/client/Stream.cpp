#include "runtime/client/Stream.h"

#include "runtime/client/Client.h"

#include <algorithm>

namespace wis::client {

uint64_t nextSerial() {
  static std::atomic<uint64_t> last;
  return ++last;
}

Client &Stream::client() const { return context->device.client; }

StreamPoint Stream::flush() const { return {id, client().queue.flush(id)}; }

llvm::SmallVector<StreamPoint> Stream::pending() const {
  llvm::SmallVector<StreamPoint> points;
  if (kind == StreamKind::Legacy)
    points =
        client().streams.flush([&](const Context &owner, StreamKind other) {
          return &owner == context && other == StreamKind::Blocking;
        });
  points.push_back(flush());
  return points;
}

Result Stream::synchronize() {
  if (capture)
    return refuseCapture(*this);
  return client().wait(pending());
}

Result Stream::query() {
  if (capture)
    return refuseCapture(*this);
  return client().poll(pending());
}

Result Stream::getAttribute(int attribute, void *value) const {
  WIS_TRY(validIf(value));
  auto hint = hints.find(attribute);
  cudaLaunchAttributeValue found =
      hint == hints.end() ? cudaLaunchAttributeValue{} : hint->second;
  if (attribute == cudaLaunchAttributePriority)
    found.priority = priority;
  std::memcpy(value, &found, sizeof(found));
  return cudaSuccess;
}

Result Stream::setAttribute(int attribute, const void *value) {
  if (attribute == cudaLaunchAttributePriority)
    return unsupported("changing the priority of a stream");
  WIS_TRY(validIf(value &&
                  llvm::is_contained({cudaLaunchAttributeAccessPolicyWindow,
                                      cudaLaunchAttributeSynchronizationPolicy,
                                      cudaLaunchAttributeMemSyncDomainMap,
                                      cudaLaunchAttributeMemSyncDomain},
                                     attribute)));
  std::memcpy(&hints[attribute], value, sizeof(cudaLaunchAttributeValue));
  return cudaSuccess;
}

void Streams::collect() {
  // The executor hears of a stream's end once its work is done, because a host
  // function that is still to run needs the handle to release it.
  std::erase_if(closing, [&](Closing &stream) {
    StreamId id = stream.end.stream;
    if (!stream.destroyed && queue.reached(id, stream.end.ticket)) {
      queue.destroyStream(id);
      stream.destroyed = true;
    }
    if (!stream.destroyed || !queue.idle(id))
      return false;
    spareIds.push_back(id);
    return true;
  });
}

Result Streams::open(uint32_t device, StreamKind kind, int priority,
                     StreamId &id) {
  std::lock_guard lock(mutex);
  collect();
  while (spareIds.empty() && nextId == maxStreams) {
    if (closing.empty())
      return fail(cudaErrorMemoryAllocation, "a program can have at most " +
                                                 llvm::Twine(maxStreams) +
                                                 " streams");
    StreamId oldest = closing.front().end.stream;
    queue.wait(oldest, queue.flush(oldest));
    if (queue.failed())
      return resultOf(queue.fault().failure.status);
    collect();
  }
  if (spareIds.empty())
    spareIds.push_back(nextId++);
  id = spareIds.back();
  spareIds.pop_back();
  queue.createStream(id, device, kind, priority);
  return cudaSuccess;
}

Result Streams::create(Context &context, unsigned flags, int priority,
                       Stream *&stream) {
  WIS_TRY(validIf((flags & ~cudaStreamNonBlocking) == 0));
  StreamKind kind = flags ? StreamKind::NonBlocking : StreamKind::Blocking;
  priority = std::clamp(priority, mostUrgentPriority, leastPriority);
  std::lock_guard lock(mutex);
  StreamId id = 0;
  WIS_TRY(open(context.device.index, kind, priority, id));
  stream = &objects.take();
  stream->context = &context;
  stream->id = id;
  stream->kind = kind;
  stream->priority = priority;
  stream->serial = nextSerial();
  return cudaSuccess;
}

void Streams::destroy(Stream &stream) {
  abandonCapture(stream);
  std::lock_guard lock(mutex);
  closing.push_back({stream.context, stream.kind, stream.flush()});
  stream.hints.clear();
  objects.give(stream);
  collect();
}

void Streams::forEach(const Context &context,
                      llvm::function_ref<void(Stream &)> visit) {
  std::lock_guard lock(mutex);
  for (Stream &stream : objects.all)
    if (stream.alive() && stream.context == &context)
      visit(stream);
}

void Streams::destroyAll(const Context &context) {
  forEach(context, [&](Stream &stream) { destroy(stream); });
}

llvm::SmallVector<StreamPoint> Streams::flush(Filter chosen) {
  llvm::SmallVector<StreamPoint> points;
  std::lock_guard lock(mutex);
  for (const Stream &stream : objects.all)
    if (stream.alive() && chosen(*stream.context, stream.kind))
      points.push_back(stream.flush());
  for (const Closing &stream : closing)
    if (!stream.destroyed && chosen(*stream.context, stream.kind))
      points.push_back(stream.end);
  return points;
}

} // namespace wis::client
