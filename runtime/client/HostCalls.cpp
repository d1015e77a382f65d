#include "runtime/client/HostCalls.h"

#include "runtime/client/Client.h"
#include "runtime/client/ThreadState.h"

#include <thread>

namespace wis::client {

void HostCalls::enqueue(StreamId stream, Function function) {
  std::lock_guard order(orderMutex);
  Ticket ticket = client.queue.hold(stream);
  {
    std::lock_guard lock(mutex);
    auto [entry, isNew] = lines.try_emplace(stream);
    Line &line = entry->second;
    line.waiting.emplace_back(ticket, std::move(function));
    if (isNew)
      std::thread([this, stream, &line] { serve(stream, line); }).detach();
    line.arrived.notify_one();
  }
  // The hold's own ticket is reached before the function runs, so it must not
  // be the one that stands for the end of the stream.
  client.queue.signal(stream);
}

bool HostCalls::busy() {
  std::lock_guard lock(mutex);
  return !lines.empty();
}

void HostCalls::serve(StreamId stream, Line &line) {
  constexpr std::chrono::milliseconds linger(200);
  ThreadState::get().inHostFunction = true;
  std::unique_lock lock(mutex);
  while (line.arrived.wait_for(lock, linger,
                               [&] { return !line.waiting.empty(); })) {
    auto [ticket, function] = std::move(line.waiting.front());
    line.waiting.pop_front();
    lock.unlock();
    function(client.wait(StreamPoint{stream, ticket}));
    client.shadows.mergeExposed();
    client.queue.release(stream);
    lock.lock();
  }
  lines.erase(stream);
}

Result launchHostFunction(Stream &stream, cudaHostFn_t function, void *data) {
  WIS_TRY(validIf(function));
  if (stream.capture)
    return captureWork(stream, HostWork{function, data});
  return addCallback(stream, [=](Result before) {
    if (before == cudaSuccess)
      function(data);
  });
}

Result addCallback(Stream &stream, HostCalls::Function function) {
  if (stream.capture)
    return refuseCapture(stream);
  stream.client().hostCalls.enqueue(stream.id, std::move(function));
  return cudaSuccess;
}

} // namespace wis::client
