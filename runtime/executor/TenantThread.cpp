#include "runtime/executor/TenantThread.h"

#include "runtime/protocol/Log.h"
#include "runtime/protocol/Spin.h"

#include <pthread.h>

using namespace std::chrono_literals;

namespace wis::executor {

void exitIfLost(const Failure &failure) {
  if (failure.status != Status::DeviceLost)
    return;
  log("the device is lost: " + failure.message);
  std::_Exit(EXIT_FAILURE);
}

TenantThread::TenantThread(const Window &window,
                           std::vector<device::Device *> devices,
                           Channel channel, KernelStore &store)
    : channel(std::move(channel)),
      interpreter(window, devices, this->channel, store),
      busy(store.busyLock()), deviceCount(devices.size()),
      sharesCores(devices.front()->info().kind == "cpu"),
      thread([this] { run(); }) {}

TenantThread::~TenantThread() {
  // The thread may be in a device call that waits for these kernels.
  for (uint32_t device = 0; device < deviceCount; ++device)
    channel.faultOf(device).store(abi::Fault::Stopped);
  closing = true;
  post([](Interpreter &) {});
  thread.join();
}

void TenantThread::post(Task task) {
  {
    std::scoped_lock lock(mutex);
    tasks.push_back(std::move(task));
    interrupted = true;
  }
  // Whatever the client has written over the doorbell.
  channel.header().doorbell.store(0);
  futexWakeAll(channel.header().doorbell);
}

void TenantThread::start() {
  post([this](Interpreter &) {
    position = channel.header().consumed.load();
    reading = true;
  });
}

void TenantThread::check(llvm::Error error) {
  if (!error)
    return;
  Failure failure = takeFailure(std::move(error));
  exitIfLost(failure);
  channel.fail(failure);
  reading = false;
  interpreter.streams.abandon();
  exitIfLost(takeFailure(interpreter.memory.stopKernels()));
}

void TenantThread::run() {
  pthread_setname_np(pthread_self(), "wis-tenant");
  while (!closing) {
    if (interrupted.load())
      runTasks();
    else if (!runCommands())
      waitForWork();
  }
  interpreter.streams.abandon();
  check(interpreter.memory.stopKernels());
  check(interpreter.streams.synchronize());
  busy = {};
}

bool TenantThread::runCommands() {
  // A launch waits for no more than this many commands on other streams.
  constexpr unsigned round = 128;
  // A client in a burst writes its next launch within this time.
  constexpr auto burstGap = 1500ns;

  unsigned count = 0;
  for (; count < round && reading; ++count) {
    llvm::ArrayRef<uint64_t> shared = channel.peek(position);
    if (shared.empty()) {
      if (!interpreter.streams.inBurst() ||
          !spinUntil(burstGap, [&] { return hasCommand(); }))
        break;
      continue;
    }
    if (!busy)
      busy.lock();
    llvm::copy(shared, command.begin());
    position += Channel::recordBytes(shared.size());
    check(interpreter.execute({command.data(), shared.size()}, position));
  }
  check(interpreter.streams.flush());
  return count != 0;
}

void TenantThread::runTasks() {
  std::vector<Task> due;
  {
    std::scoped_lock lock(mutex);
    due.swap(tasks);
    interrupted = false;
  }
  // What was queued before the tasks lies within one lap of the ring.
  uint64_t lapEnd = position + Channel::ringBytes;
  while (!closing && position < lapEnd && runCommands()) {
  }
  for (Task &task : due)
    if (!closing)
      task(interpreter);
}

bool TenantThread::restIfIdle() {
  // A tenant that has failed signals no more, and its kernels are on their way
  // out.
  if (reading && !interpreter.streams.idle())
    return false;
  if (busy)
    busy.unlock();
  if (reading)
    check(interpreter.kernels.loadVariants());
  return true;
}

void TenantThread::waitForWork() {
  // A client that waits for the device sends more as soon as that is over.
  auto ready = [&] { return hasWork(); };
  Clock::duration limit = sharesCores ? cpuDeviceSpin : 4ms;
  if (spinUntil(limit, [&] {
        return ready() || !interpreter.streams.signalPending();
      })) {
    restIfIdle();
    if (spinUntil(std::min<Clock::duration>(limit, 200us), ready))
      return;
  }

  check(interpreter.streams.settle());
  std::atomic<uint32_t> &doorbell = channel.header().doorbell;
  bool idle = restIfIdle();
  for (doorbell.store(1); !hasWork(); doorbell.store(1)) {
    futexWait(doorbell, 1, idle ? 10000ms : 100ms);
    idle = restIfIdle();
    // A device that faults stops signalling and tells nobody.
    if (!idle && !hasWork())
      check(interpreter.memory.checkHealth());
  }
  doorbell.store(0);
}

} // namespace wis::executor
