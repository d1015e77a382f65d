// A program's events.

#ifndef WIS_RUNTIME_CLIENT_EVENT_H
#define WIS_RUNTIME_CLIENT_EVENT_H

#include "runtime/client/Stream.h"

namespace wis::client {

class Event : public Handle<Event, cudaEvent_t, HandleKind::Event> {
public:
  /// With `external`, a capture records the event itself rather than an edge.
  Result record(Stream &stream, bool external = false);
  Result makeWait(Stream &stream, bool external = false);
  Result query();
  Result synchronize();
  Result millisecondsSince(Event &start, float &milliseconds);

  Context *context = nullptr;
  EventId id = 0;
  bool timed = false;

  /// Set if the latest record was captured, with the nodes that it follows.
  std::weak_ptr<Capture> capture;
  std::vector<GraphNode *> frontier;

private:
  friend class Events;
  StreamPoint point() const;

  /// The latest record, in one word so that threads see it whole.
  std::atomic<uint64_t> recorded = 0;
};

class Events {
public:
  explicit Events(CommandQueue &queue) : queue(queue) {}

  Result create(Context &context, unsigned flags, Event *&event);
  void destroy(Event &event);
  void destroyAll(const Context &context);

private:
  CommandQueue &queue;
  std::recursive_mutex mutex;
  Recycler<Event> objects;
  EventId nextId = 0;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_EVENT_H
