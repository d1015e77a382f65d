#include "runtime/protocol/RingQueue.h"

#include "runtime/protocol/Commands.capnp.h"
#include "runtime/protocol/Spin.h"

#include <capnp/message.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

using namespace std::chrono_literals;

namespace wis {
namespace {

using Builder = wire::Command::Builder;

void raiseTo(std::atomic<Ticket> &value, Ticket ticket) {
  for (Ticket seen = value.load(std::memory_order_relaxed);
       seen < ticket && !value.compare_exchange_weak(seen, ticket);) {
  }
}

capnp::Data::Reader asData(llvm::ArrayRef<std::byte> bytes) {
  return {reinterpret_cast<const kj::byte *>(bytes.data()), bytes.size()};
}

void encode(wire::Strided::Builder out, const Strided &side) {
  out.setAddress(side.address);
  out.setRowPitch(side.rowPitch);
  out.setSlicePitch(side.slicePitch);
}

void encode(wire::Extent::Builder out, const Extent &extent) {
  out.setRowBytes(extent.rowBytes);
  out.setRows(extent.rows);
  out.setSlices(extent.slices);
}

/// A size that does not fit becomes zero, which the executor refuses.
uint16_t narrow(uint32_t size) { return size > UINT16_MAX ? 0 : size; }

Status statusOf(abi::Fault fault) {
  switch (fault) {
  case abi::Fault::IllegalAddress:
    return Status::IllegalAddress;
  case abi::Fault::MisalignedAddress:
    return Status::MisalignedAddress;
  case abi::Fault::Trap:
    return Status::Trap;
  case abi::Fault::Assert:
    return Status::Assert;
  case abi::Fault::InvalidCall:
    return Status::InvalidCall;
  case abi::Fault::StackOverflow:
    return Status::StackOverflow;
  default:
    return Status::DeviceLost;
  }
}

class RingQueue final : public CommandQueue {
public:
  RingQueue(const Channel &channel, llvm::ArrayRef<DeviceInfo> devices)
      : channel(channel), shared(channel.header()), deviceCount(devices.size()),
        sharesCores(devices.front().kind == "cpu") {}

  void createStream(StreamId stream, uint32_t device, StreamKind kind,
                    int priority) override {
    shared.streams[stream].record.store(
        {static_cast<uint8_t>(device), kind,
         static_cast<int8_t>(std::clamp(priority, mostUrgentPriority, 0)), 1});
  }

  void destroyStream(StreamId stream) override { flush(stream); }

  void launch(StreamId stream, const LaunchCommand &launch) override {
    queueWork(stream, launch.params.size(), [&](Builder command) {
      auto out = command.initLaunch();
      out.setKernel(launch.kernel);
      out.setGridX(launch.grid[0]);
      out.setGridY(narrow(launch.grid[1]));
      out.setGridZ(narrow(launch.grid[2]));
      out.setBlockX(narrow(launch.block[0]));
      out.setBlockY(narrow(launch.block[1]));
      out.setBlockZ(narrow(launch.block[2]));
      out.setDynamicSharedBytes(launch.dynamicSharedBytes);
      out.setCooperative(launch.cooperative);
      out.setGlobals(launch.globals);
      out.setGridWorkspace(launch.gridWorkspace);
      out.setParams(asData(launch.params));
    });
  }

  void copy(StreamId stream, const Copy &copy) override {
    queueWork(stream, 0, [&](Builder command) {
      auto out = command.initCopy();
      encode(out.initTo(), copy.to);
      encode(out.initFrom(), copy.from);
      encode(out.initExtent(), copy.extent);
    });
  }

  void fill(StreamId stream, const Fill &fill) override {
    queueWork(stream, 0, [&](Builder command) {
      auto out = command.initFill();
      encode(out.initTo(), fill.to);
      encode(out.initExtent(), fill.extent);
      out.setPattern(fill.pattern);
      out.setPatternBytes(fill.patternBytes);
    });
  }

  void write(StreamId stream, uint64_t to,
             llvm::ArrayRef<std::byte> bytes) override {
    queueWork(stream, bytes.size(), [&](Builder command) {
      auto out = command.initWrite();
      out.setTo(to);
      out.setBytes(asData(bytes));
    });
  }

  Ticket signal(StreamId stream) override {
    return queueSignal(stream, [](Builder command) { command.setSignal(); });
  }

  Ticket record(StreamId stream, EventId event, bool timed) override {
    return queueSignal(stream, [&](Builder command) {
      auto out = command.initRecord();
      out.setEvent(event);
      out.setTimed(timed);
    });
  }

  void waitEvent(StreamId stream, EventId event) override {
    queueWork(stream, 0, [&](Builder command) { command.setWaitEvent(event); });
  }

  void destroyEvent(EventId event) override {
    queue(0, 0, [&](Builder command) { command.setDestroyEvent(event); });
  }

  llvm::Expected<float> elapsedMilliseconds(EventId start,
                                            EventId end) override {
    std::scoped_lock lock(replyMutex);
    wait(shared.reply, queue(0, 0, [&](Builder command) {
           auto out = command.initElapsed();
           out.setStart(start);
           out.setEnd(end);
         }));
    if (failed()) {
      Failure failure = fault().failure;
      return makeError(failure.status, failure.message);
    }
    float milliseconds = shared.replyMilliseconds.load();
    if (std::isnan(milliseconds))
      return makeError(Status::InvalidValue,
                       "the executor has no time for one of the events");
    return milliseconds;
  }

  Ticket hold(StreamId stream) override {
    Ticket ticket =
        queueSignal(stream, [](Builder command) { command.setHold(); });
    // The callback is work that comes after the signal.
    if (ticket != 0)
      raiseTo(streams[stream].last, ticket + 1);
    return ticket;
  }

  void release(StreamId stream) override {
    queue(stream, 0, [](Builder command) { command.setRelease(); });
  }

  Ticket flush(StreamId stream) override {
    Ticket last = streams[stream].last.load();
    if (reached(stream, last))
      return last;
    Ticket signalled = streams[stream].signalled.load();
    return signalled >= last ? signalled : signal(stream);
  }

  bool reached(StreamId stream, Ticket ticket) const override {
    return shared.streams[stream].progress.done.load() >= ticket;
  }

  void wait(StreamId stream, Ticket ticket) override {
    wait(shared.streams[stream].progress, ticket);
  }

  uint64_t specialisedLaunches() const override {
    return shared.specialisedLaunches.load();
  }

  bool failed() const override { return lost() || faultyDevice(); }

  Fault fault() const override {
    std::optional<uint32_t> device = faultyDevice();
    if (device && channel.faultOf(*device).load() != abi::Fault::Stopped) {
      abi::ErrorRecord record = shared.errors[*device];
      return {{statusOf(record.fault), "a kernel faulted"}, record};
    }
    if (device && !lost())
      return {{Status::DeviceLost, "the server ended this program's work"}};
    return {{shared.status.load(), shared.message.data()}};
  }

private:
  bool lost() const { return shared.status.load() != Status::Ok; }

  std::optional<uint32_t> faultyDevice() const {
    for (uint32_t device = 0; device < deviceCount; ++device)
      if (channel.faultOf(device).load() != abi::Fault::None)
        return device;
    return std::nullopt;
  }

  /// Returns zero if the command was dropped.
  template <typename Build>
  Ticket queue(StreamId stream, size_t payloadBytes, Build build) {
    constexpr size_t fixedWords = 24;
    if (payloadBytes > maxInlineBytes)
      channel.fail({Status::InvalidValue, "a command is too large"});
    if (failed())
      return 0;

    std::array<uint64_t, Channel::maxCommandBytes / 8> buffer;
    size_t room = fixedWords + (payloadBytes + 7) / 8;
    std::memset(buffer.data(), 0, room * 8);
    capnp::FlatMessageBuilder message(
        {reinterpret_cast<capnp::word *>(buffer.data()), room});
    Builder command = message.initRoot<wire::Command>();
    command.setStream(stream);
    build(command);
    return push({buffer.data(), message.getSegmentsForOutput()[0].size()});
  }

  template <typename Build>
  Ticket queueWork(StreamId stream, size_t payloadBytes, Build build) {
    Ticket ticket = queue(stream, payloadBytes, build);
    raiseTo(streams[stream].last, ticket);
    return ticket;
  }

  template <typename Build>
  Ticket queueSignal(StreamId stream, Build build) {
    Ticket ticket = queueWork(stream, 0, build);
    raiseTo(streams[stream].signalled, ticket);
    return ticket;
  }

  Ticket push(llvm::ArrayRef<uint64_t> command) {
    uint64_t bytes = Channel::recordBytes(command.size());
    uint64_t position = claimed.fetch_add(bytes);
    Ticket ticket = position + bytes;
    // The executor writes `consumed` all the time, so reading it is a cache
    // miss.
    if (ticket > writableUpTo.load()) {
      auto hasRoom = [&] {
        raiseTo(writableUpTo, shared.consumed.load() + Channel::ringBytes);
        return ticket <= writableUpTo.load();
      };
      while (!hasRoom()) {
        if (lost())
          return 0;
        std::this_thread::sleep_for(100us);
      }
    }
    channel.put(position, command);
    return ticket;
  }

  void wait(Progress &progress, Ticket ticket) const {
    auto over = [&] { return progress.done.load() >= ticket || lost(); };
    Clock::time_point start = Clock::now();
    // NVIDIA's driver spins for the whole wait, and waking from a sleep would
    // cost a large copy several percent.
    if (spinUntil(sharesCores ? cpuDeviceSpin : 100ms, over))
      return;
    // A kernel that faulted has a moment to end, so that its output is whole.
    std::optional<Clock::time_point> deadline;
    for (;;) {
      progress.sleeping.store(1);
      Clock::time_point now = Clock::now();
      if (over() || (deadline && now > *deadline))
        return;
      if (!deadline && failed())
        deadline = now + 500ms;
      // A GPU wakes nobody. Polling adds under 1% to the wait.
      Clock::duration longest = 10ms;
      futexWait(progress.sleeping, 1,
                sharesCores ? longest : std::min((now - start) / 128, longest));
    }
  }

  struct StreamTickets {
    std::atomic<Ticket> last;
    std::atomic<Ticket> signalled;
  };

  const Channel &channel;
  ChannelHeader &shared;
  uint32_t deviceCount;
  bool sharesCores;
  std::mutex replyMutex;
  alignas(64) std::atomic<uint64_t> claimed;
  std::atomic<uint64_t> writableUpTo;
  std::array<StreamTickets, maxStreams> streams;
};

} // namespace

std::unique_ptr<CommandQueue>
createRingQueue(const Channel &channel, llvm::ArrayRef<DeviceInfo> devices) {
  return std::make_unique<RingQueue>(channel, devices);
}

} // namespace wis
