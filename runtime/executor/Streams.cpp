#include "runtime/executor/Streams.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace wis::executor {

static llvm::Error checkHandle(const char *kind, uint32_t handle,
                               uint32_t limit) {
  if (handle < limit)
    return llvm::Error::success();
  return makeError(Status::InvalidValue, "there is no " + llvm::Twine(kind) +
                                             " " + llvm::Twine(handle));
}

llvm::Expected<Lane &> Streams::find(StreamId id) {
  if (auto error = checkHandle("stream", id, maxStreams))
    return error;
  StreamSlot &slot = channel.header().streams[id];
  StreamRecord record = slot.record.load(std::memory_order_acquire);
  auto found = lanes.find(id);
  if (found != lanes.end()) {
    if (found->second->record == record)
      return *found->second;
    std::unique_ptr<Lane> old = std::move(found->second);
    lanes.erase(found);
    if (auto error = retire(std::move(old)))
      return error;
  }

  if (!record.exists)
    return checkHandle("stream", id, 0);
  if (auto error = memory.checkOpen(record.device))
    return error;
  auto stream = memory.device(record.device)
                    .createStream(std::clamp<int>(record.priority,
                                                  mostUrgentPriority, 0));
  if (!stream)
    return stream.takeError();
  auto &lane = lanes[id];
  lane = std::make_unique<Lane>(std::move(*stream), slot, record);
  if (record.kind == StreamKind::Legacy)
    legacies[record.device].lane = lane.get();
  return *lane;
}

llvm::Error Streams::retire(std::unique_ptr<Lane> lane) {
  Legacy &legacy = legacies[lane->record.device];
  if (legacy.lane == lane.get())
    legacy.lane = nullptr;
  legacy.ahead.remove(lane.get());
  legacy.behind.remove(lane.get());
  unflushed.remove(lane.get());
  return lane->synchronize();
}

llvm::Error Streams::orderNextWork(Lane &lane) {
  Legacy &legacy = legacies[lane.record.device];
  if (&lane == legacy.lane) {
    for (Lane *other : legacy.ahead)
      if (auto error = order(lane, *other))
        return error;
    legacy.ahead.clear();
    legacy.behind.clear();
  } else if (lane.record.kind == StreamKind::Blocking) {
    legacy.ahead.insert(&lane);
    if (legacy.lane && legacy.behind.insert(&lane))
      return order(lane, *legacy.lane);
  }
  return llvm::Error::success();
}

static llvm::Error waitFor(Lane &lane, std::shared_ptr<Mark> mark) {
  return lane.run({}, [&lane, mark = std::move(mark)](Lane::Bytes) {
    return lane.waitFor(mark);
  });
}

llvm::Error Streams::order(Lane &later, Lane &earlier) {
  if (earlier.idle())
    return llvm::Error::success();
  std::shared_ptr<Mark> mark;
  if (auto error = record(earlier, mark, false))
    return error;
  return waitFor(later, std::move(mark));
}

llvm::Error Streams::record(Lane &lane, std::shared_ptr<Mark> &mark,
                            bool timed) {
  // A record that kept work still refers to must stay as it is.
  uint32_t device = lane.record.device;
  if (mark.use_count() != 1 || mark->device != device || mark->timed != timed) {
    auto event = memory.device(device).createEvent(timed);
    if (!event)
      return event.takeError();
    mark = std::make_shared<Mark>(std::move(*event), device, timed);
  }
  mark->submitted = false;
  return lane.run(
      {}, [&lane, mark](Lane::Bytes) { return lane.recordMark(*mark); });
}

llvm::Error Streams::record(Lane &lane, EventId event, bool timed) {
  if (auto error = checkHandle("event", event, maxEvents))
    return error;
  return record(lane, events[event], timed);
}

llvm::Error Streams::waitEvent(Lane &lane, EventId event) {
  if (auto error = checkHandle("event", event, maxEvents))
    return error;
  std::shared_ptr<Mark> mark = events.lookup(event);
  return mark ? waitFor(lane, std::move(mark)) : llvm::Error::success();
}

llvm::Error Streams::destroyEvent(EventId event) {
  if (auto error = checkHandle("event", event, maxEvents))
    return error;
  events.erase(event);
  return llvm::Error::success();
}

llvm::Expected<float> Streams::elapsed(EventId start, EventId end) {
  if (auto error = checkHandle("event", std::max(start, end), maxEvents))
    return error;
  std::shared_ptr<Mark> first = events.lookup(start);
  std::shared_ptr<Mark> last = events.lookup(end);
  auto hasTime = [](const std::shared_ptr<Mark> &mark) {
    return mark && mark->timed && mark->submitted;
  };
  if (!hasTime(first) || !hasTime(last) || first->device != last->device)
    return NAN;
  return last->event->millisecondsSince(*first->event);
}

llvm::Error Streams::release(Lane &released) {
  if (auto error = released.release())
    return error;
  // What one stream records may let others go on.
  for (bool moved = true; std::exchange(moved, false);) {
    for (auto &lane : llvm::make_second_range(lanes)) {
      if (!lane->blocked())
        continue;
      llvm::Expected<bool> ran = lane->resume();
      if (!ran)
        return ran.takeError();
      moved |= *ran;
    }
  }
  return llvm::Error::success();
}

llvm::Error Streams::flush() {
  for (Lane *lane : unflushed)
    if (auto error = lane->flush())
      return error;
  unflushed.clear();
  return llvm::Error::success();
}

llvm::Error Streams::forEach(llvm::Error (Lane::*step)()) {
  for (auto &lane : llvm::make_second_range(lanes))
    if (auto error = (*lane.*step)())
      return error;
  return llvm::Error::success();
}

llvm::Error Streams::settle() { return forEach(&Lane::settle); }
llvm::Error Streams::synchronize() { return forEach(&Lane::synchronize); }

void Streams::abandon() {
  for (auto &lane : llvm::make_second_range(lanes))
    lane->abandon();
}

bool Streams::idle() const {
  return llvm::all_of(lanes, [](auto &entry) { return entry.second->idle(); });
}

bool Streams::signalPending() const {
  return llvm::any_of(
      lanes, [](auto &entry) { return entry.second->signalPending(); });
}

} // namespace wis::executor
