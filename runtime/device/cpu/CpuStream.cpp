#include "runtime/device/cpu/CpuStream.h"

#include "runtime/device/cpu/Grid.h"

#include <cstring>

namespace wis::device::cpu {

namespace {

using Clock = std::chrono::steady_clock;

/// Queueing waits while a stream has this many steps to run.
constexpr size_t maxSteps = 4096;

/// One recording of an event.
class Mark {
public:
  void reach() {
    std::vector<std::function<void()>> woken;
    {
      std::lock_guard lock(mutex);
      time = Clock::now();
      woken.swap(waiters);
    }
    for (auto &wake : woken)
      wake();
  }

  /// Whether it has been reached. If not, `wake` is called when it is.
  bool reachedOrElse(std::function<void()> wake) {
    std::lock_guard lock(mutex);
    if (!time)
      waiters.push_back(std::move(wake));
    return time.has_value();
  }

  std::optional<Clock::time_point> reachedAt() {
    std::lock_guard lock(mutex);
    return time;
  }

private:
  std::mutex mutex;
  std::optional<Clock::time_point> time;
  std::vector<std::function<void()>> waiters;
};

class CpuEvent : public Event {
public:
  llvm::Expected<float> millisecondsSince(Event &start) override {
    auto from = static_cast<CpuEvent &>(start).reachedAt();
    auto to = reachedAt();
    if (!from || !to)
      return makeError(Status::InvalidValue, "an event has not been reached");
    return std::chrono::duration<float, std::milli>(*to - *from).count();
  }

  std::shared_ptr<Mark> renew() {
    std::lock_guard lock(mutex);
    return mark = std::make_shared<Mark>();
  }

  /// Null if it was never recorded.
  std::shared_ptr<Mark> latest() {
    std::lock_guard lock(mutex);
    return mark;
  }

private:
  std::optional<Clock::time_point> reachedAt() {
    std::shared_ptr<Mark> recorded = latest();
    return recorded ? recorded->reachedAt() : std::nullopt;
  }

  std::mutex mutex;
  std::shared_ptr<Mark> mark;
};

template <typename Function>
void forEachRow(const Extent &extent, Function function) {
  for (uint64_t slice = 0; slice < extent.slices; ++slice)
    for (uint64_t row = 0; row < extent.rows; ++row)
      function([&](const Strided &side) {
        return pointerTo(side.address + slice * side.slicePitch +
                         row * side.rowPitch);
      });
}

void copyRows(const Copy &copy) {
  forEachRow(copy.extent, [&](auto rowOf) {
    std::memmove(rowOf(copy.to), rowOf(copy.from), copy.extent.rowBytes);
  });
}

template <typename Word>
void fillRows(const Fill &fill) {
  forEachRow(fill.extent, [&](auto rowOf) {
    std::fill_n(static_cast<Word *>(rowOf(fill.to)),
                fill.extent.rowBytes / sizeof(Word),
                static_cast<Word>(fill.pattern));
  });
}

class CpuStream : public Stream {
public:
  explicit CpuStream(std::shared_ptr<WorkerPool> pool)
      : pool(std::move(pool)) {}
  ~CpuStream() override { waitUntilDrained(); }

  llvm::Error launch(llvm::ArrayRef<Launch> launches) override {
    for (const Launch &launch : launches) {
      if (llvm::Error error = Grid::check(launch, pool->cores()))
        return error;
      push([this, grid = std::make_shared<Grid>(launch, *pool)](Worker &own) {
        return grid->run(own, drainer());
      });
    }
    return llvm::Error::success();
  }

  llvm::Error copy(const Copy &copy) override {
    return perform([copy] { copyRows(copy); });
  }

  llvm::Error fill(const Fill &fill) override {
    auto *rows = fill.patternBytes == 1   ? fillRows<uint8_t>
                 : fill.patternBytes == 2 ? fillRows<uint16_t>
                                          : fillRows<uint32_t>;
    return perform([rows, fill] { rows(fill); });
  }

  llvm::Error write(uint64_t to, llvm::ArrayRef<std::byte> bytes) override {
    return perform([to, bytes = bytes.vec()] {
      std::ranges::copy(bytes, pointerTo<std::byte>(to));
    });
  }

  llvm::Error record(Event &event) override {
    return perform(
        [mark = static_cast<CpuEvent &>(event).renew()] { mark->reach(); });
  }

  llvm::Error wait(Event &event) override {
    if (std::shared_ptr<Mark> mark = static_cast<CpuEvent &>(event).latest())
      push([this, mark](Worker &) {
        return mark->reachedOrElse([this] { pool->post(drainer()); });
      });
    return llvm::Error::success();
  }

  llvm::Error signal(Progress &progress, uint64_t ticket) override {
    return perform([&progress, ticket] { progress.publish(ticket); });
  }

  llvm::Error synchronize() override {
    waitUntilDrained();
    return llvm::Error::success();
  }

private:
  /// Returns false if it has arranged for `drainer` to run when it is done.
  using Step = std::function<bool(Worker &)>;

  template <typename Action>
  llvm::Error perform(Action action) {
    push([action = std::move(action)](Worker &) {
      action();
      return true;
    });
    return llvm::Error::success();
  }

  void push(Step step) {
    std::unique_lock lock(mutex);
    shortened.wait(lock, [&] { return steps.size() < maxSteps; });
    steps.push_back(std::move(step));
    if (std::exchange(active, true))
      return;
    lock.unlock();
    pool->post(drainer());
  }

  WorkerPool::Task drainer() {
    return [this](Worker &worker) {
      while (Step step = pop())
        if (!step(worker))
          return;
    };
  }

  Step pop() {
    std::lock_guard lock(mutex);
    if (steps.empty()) {
      active = false;
      shortened.notify_all();
      return nullptr;
    }
    Step step = std::move(steps.front());
    steps.pop_front();
    if (steps.size() == maxSteps / 2)
      shortened.notify_all();
    return step;
  }

  void waitUntilDrained() {
    std::unique_lock lock(mutex);
    shortened.wait(lock, [&] { return !active; });
  }

  std::shared_ptr<WorkerPool> pool;
  std::mutex mutex;
  std::condition_variable shortened;
  std::deque<Step> steps;
  /// Whether some worker runs a step, or will be made to run the next.
  bool active = false;
};

} // namespace

std::unique_ptr<Stream> makeStream(std::shared_ptr<WorkerPool> pool) {
  return std::make_unique<CpuStream>(std::move(pool));
}

std::unique_ptr<Event> makeEvent() { return std::make_unique<CpuEvent>(); }

} // namespace wis::device::cpu
