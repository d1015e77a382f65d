#include "runtime/device/cpu/WorkerPool.h"

#include <csignal>
#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

namespace wis::device::cpu {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Long enough to catch the next launch of a busy program.
constexpr auto spinTime = 15us;
constexpr auto idleLifetime = 5s;
/// Kernels run on stacks of their own.
constexpr size_t threadStackBytes = 256 << 10;

unsigned countCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
    return CPU_SETSIZE;
  return CPU_COUNT(&allowed);
}

} // namespace

WorkerPool::WorkerPool() : coreCount(countCores()) {}

WorkerPool::~WorkerPool() {
  std::unique_lock lock(mutex);
  closing = true;
  posted.notify_all();
  retired.wait(lock, [&] { return threads == 0; });
}

void WorkerPool::post(Task task) {
  std::lock_guard lock(mutex);
  tasks.push_back(std::move(task));
  hasTasks = true;
  if (tasks.size() > idle)
    spawn();
  else if (tasks.size() > spinning)
    posted.notify_one();
}

/// If the host refuses a thread, the task waits for one that is running.
void WorkerPool::spawn() {
  // A fiber's stack has no room for a signal handler.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, threadStackBytes);
  auto body = [](void *pool) -> void * {
    static_cast<WorkerPool *>(pool)->serve();
    return nullptr;
  };
  pthread_t thread;
  if (pthread_create(&thread, &attributes, body, this) == 0) {
    ++threads;
    ++idle;
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void WorkerPool::serve() {
  pthread_setname_np(pthread_self(), "wis-cpu");
  auto worker = std::make_unique<Worker>();
  while (Task task = take()) {
    task(*worker);
    task = nullptr;
    std::lock_guard lock(mutex);
    ++idle;
  }
}

/// Gives nothing once the thread has left the pool.
WorkerPool::Task WorkerPool::take() {
  std::unique_lock lock(mutex);
  if (tasks.empty() && threads - idle + spinning < coreCount) {
    ++spinning;
    lock.unlock();
    for (auto end = Clock::now() + spinTime; !hasTasks && Clock::now() < end;)
      _mm_pause();
    lock.lock();
    --spinning;
  }
  posted.wait_for(lock, idleLifetime,
                  [&] { return !tasks.empty() || closing; });
  --idle;
  if (tasks.empty()) {
    --threads;
    retired.notify_all();
    return nullptr;
  }
  Task task = std::move(tasks.front());
  tasks.pop_front();
  hasTasks = !tasks.empty();
  return task;
}

} // namespace wis::device::cpu
