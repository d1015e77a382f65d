#include "runtime/client/ThreadState.h"

#include "runtime/client/Client.h"

#include <pthread.h>

namespace wis::client {

// A thread_local object would be destroyed before the main thread's static
// destructors, which often free device memory.
static constinit thread_local ThreadState *current = nullptr;

[[gnu::noinline]] static ThreadState &create() {
  static pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void *state) {
      delete static_cast<ThreadState *>(state);
      current = nullptr;
    });
    return made;
  }();
  current = new ThreadState;
  pthread_setspecific(key, current);
  return *current;
}

ThreadState &ThreadState::get() { return current ? *current : create(); }

void ThreadState::resetAfterFork() {
  if (!current)
    return;
  current->context = nullptr;
  current->pushed.clear();
  current->streams.clear();
  current->lastError = cudaSuccess;
}

ThreadState::~ThreadState() {
  for (const OwnStream &own : streams)
    if (own.stream->alive() && own.stream->serial == own.streamSerial)
      own.stream->client().streams.destroy(*own.stream);
}

} // namespace wis::client
