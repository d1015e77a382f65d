#include "runtime/client/Event.h"

#include "runtime/client/Client.h"

namespace wis::client {

StreamPoint Event::point() const {
  uint64_t word = recorded.load(std::memory_order_acquire);
  return {static_cast<StreamId>(word % maxStreams), word / maxStreams};
}

Result Event::record(Stream &stream, bool external) {
  if (&stream.context->device != &context->device)
    return cudaErrorInvalidResourceHandle;
  if (stream.capture)
    return external ? captureWork(stream, RecordWork{this})
                    : captureRecord(stream, *this);
  if (!capture.expired())
    capture.reset();
  Client &client = stream.client();
  recorded.store(client.queue.record(stream.id, id, timed) * maxStreams +
                     stream.id,
                 std::memory_order_release);
  return cudaSuccess;
}

Result Event::makeWait(Stream &stream, bool external) {
  if (stream.capture && external)
    return captureWork(stream, WaitWork{this});
  if (stream.capture || !capture.expired())
    return captureWait(stream, *this);
  Client &client = stream.client();
  if (!client.reached(point()))
    client.queue.waitEvent(stream.id, id);
  return cudaSuccess;
}

Result Event::query() {
  return capture.expired() ? context->device.client.poll(point())
                           : cudaErrorCapturedEvent;
}

Result Event::synchronize() {
  return capture.expired() ? context->device.client.wait(point())
                           : cudaErrorCapturedEvent;
}

Result Event::millisecondsSince(Event &start, float &milliseconds) {
  if (!timed || !start.timed || !recorded || !start.recorded ||
      &context->device != &start.context->device)
    return cudaErrorInvalidResourceHandle;
  WIS_TRY(start.query());
  WIS_TRY(query());
  return check(context->device.client.queue.elapsedMilliseconds(start.id, id)
                   .moveInto(milliseconds));
}

Result Events::create(Context &context, unsigned flags, Event *&event) {
  if (flags & cudaEventInterprocess)
    return unsupported("sharing an event between processes");
  WIS_TRY(validIf((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming)) ==
                  0));
  std::lock_guard lock(mutex);
  if (objects.liveCount() == maxEvents)
    return fail(cudaErrorMemoryAllocation, "a program can have at most " +
                                               llvm::Twine(maxEvents) +
                                               " events");
  event = &objects.take();
  // An object keeps its id from one life to the next.
  if (!event->context)
    event->id = nextId++;
  event->context = &context;
  event->timed = (flags & cudaEventDisableTiming) == 0;
  return cudaSuccess;
}

void Events::destroy(Event &event) {
  std::lock_guard lock(mutex);
  if (event.recorded.exchange(0) != 0)
    queue.destroyEvent(event.id);
  event.capture.reset();
  objects.give(event);
}

void Events::destroyAll(const Context &context) {
  std::lock_guard lock(mutex);
  for (Event &event : objects.all)
    if (event.alive() && event.context == &context)
      destroy(event);
}

} // namespace wis::client
