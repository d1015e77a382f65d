// Runs against a server of its own, on the device that WIS_DEVICE names.

#include "runtime/protocol/Session.h"
#include "runtime/protocol/SharedMemory.h"
#include "runtime/protocol/Spawn.h"
#include "test/Scratch.h"
#include "test/runtime/Checked.h"

#include <catch2/generators/catch_generators.hpp>

#include <csignal>
#include <deque>
#include <random>
#include <sys/wait.h>
#include <thread>

using namespace wis;
using namespace wis::test;
using namespace std::chrono_literals;

namespace {

struct OwnServer {
  OwnServer() {
    setenv("WIS_STATE", (scratch / "state").c_str(), 1);
    setenv("XDG_CACHE_HOME", (scratch / "cache").c_str(), 1);
    std::string wisd = installRoot().parent_path() / "bin" / "wisd";
    waitpid(must(spawn(wisd, {wisd, "--on-demand", "--idle-seconds", "5"}, {})),
            nullptr, 0);
  }
  ~OwnServer() { llvm::consumeError(stopServer().takeError()); }

  Scratch scratch;
};

/// A tenant with a null stream, a page of device memory and a pinned one.
struct Tenant {
  Tenant() {
    must(session->openDevice(0));
    must(session->map({device, abi::pageSize}));
    must(session->map({host, abi::pageSize}));
    queue.createStream(0, 0, StreamKind::Legacy, 0);
  }

  static std::unique_ptr<Session> attach() {
    const char *kind = std::getenv("WIS_DEVICE");
    return must(Session::attach(kind ? kind : "auto",
                                [](auto) { return std::vector<uint32_t>{0}; }));
  }

  void sync(StreamId stream = 0) { queue.wait(stream, queue.flush(stream)); }
  void set(StreamId stream, unsigned cell, uint32_t value) {
    queue.fill(stream, {{device + 4 * cell}, {4}, value, 4});
  }
  std::vector<uint32_t> read(size_t cells) {
    queue.copy(0, {{host}, {device}, {4 * cells}});
    sync();
    REQUIRE(queue.fault().failure.message.empty());
    return {pointerTo<uint32_t>(host), pointerTo<uint32_t>(host) + cells};
  }

  std::unique_ptr<Session> session = attach();
  CommandQueue &queue = session->commands();
  uint64_t device = session->arena(0).base;
  uint64_t host = session->hostArea().base;
};

ServerStatus currentStatus() { return must(serverStatus()).value(); }

} // namespace

TEST_CASE_METHOD(OwnServer, "streams keep CUDA's order, held or not") {
  constexpr StreamId streams = 5;
  constexpr unsigned cells = 8;
  Tenant tenant;
  CommandQueue &queue = tenant.queue;
  auto blocks = [](StreamId stream) { return stream < 3; };
  for (StreamId stream = 1; stream < streams; ++stream)
    queue.createStream(
        stream, 0,
        blocks(stream) ? StreamKind::Blocking : StreamKind::NonBlocking, 0);

  // Each step depends on the one before, on whichever stream that was.
  std::mt19937 random(GENERATE(1, 2, 3));
  std::vector<uint32_t> expected(cells);
  std::deque<std::pair<StreamId, Ticket>> holds;
  auto releaseOldest = [&] {
    queue.wait(holds.front().first, holds.front().second);
    queue.release(holds.front().first);
    holds.pop_front();
  };
  StreamId previous = 0;
  auto follow = [&](StreamId stream) {
    bool implicit =
        (stream == 0 && blocks(previous)) || (previous == 0 && blocks(stream));
    if (stream != previous && !implicit) {
      EventId event = random() % 2;
      queue.record(previous, event, false);
      queue.waitEvent(stream, event);
    }
    previous = stream;
  };
  for (int step = 0; step < 3000; ++step) {
    StreamId stream = random() % streams;
    follow(stream);
    if (random() % 20 == 0)
      holds.emplace_back(stream, queue.hold(stream));
    if (!holds.empty() && random() % 20 == 0)
      releaseOldest();
    unsigned to = random() % cells;
    unsigned from = (to + 1 + random() % (cells - 1)) % cells;
    if (step < 2900 && random() % 4 == 0) {
      tenant.set(stream, to, expected[to] = random());
    } else {
      expected[to] = expected[from];
      queue.copy(stream,
                 {{tenant.device + 4 * to}, {tenant.device + 4 * from}, {4}});
    }
    // Every step's result is kept.
    expected.push_back(expected[to]);
    queue.copy(stream, {{tenant.device + 4 * (expected.size() - 1)},
                        {tenant.device + 4 * to},
                        {4}});
  }
  while (!holds.empty())
    releaseOldest();
  follow(0);
  CHECK(tenant.read(expected.size()) == expected);
}

TEST_CASE_METHOD(OwnServer, "a held stream is not idle, and holds no other") {
  Tenant tenant;
  tenant.queue.createStream(1, 0, StreamKind::NonBlocking, 0);
  tenant.queue.wait(1, tenant.queue.hold(1));
  tenant.set(1, 0, 7);
  tenant.set(0, 1, 8);
  CHECK(tenant.read(2) == std::vector<uint32_t>{0, 8});
  CHECK_FALSE(tenant.queue.idle(1));
  tenant.queue.release(1);
  tenant.sync(1);
  CHECK(tenant.read(2) == std::vector<uint32_t>{7, 8});
}

TEST_CASE_METHOD(OwnServer, "many threads share a ring that fills up") {
  constexpr unsigned threads = 8;
  constexpr unsigned cellsEach = 4096;
  constexpr uint32_t rounds = 200;
  Tenant tenant;
  std::vector<uint32_t> expected;
  {
    std::vector<std::jthread> writers;
    for (uint32_t id = 1; id <= threads; ++id) {
      expected.resize(expected.size() + cellsEach, id * rounds);
      writers.emplace_back([&, id] {
        tenant.queue.createStream(id, 0, StreamKind::Blocking, 0);
        for (uint32_t round = 1; round <= rounds; ++round) {
          std::vector<uint32_t> values(cellsEach, id * round);
          tenant.queue.write(id, tenant.device + 4 * cellsEach * (id - 1),
                             {reinterpret_cast<std::byte *>(values.data()),
                              4 * values.size()});
        }
      });
    }
  }
  CHECK(tenant.read(expected.size()) == expected);
}

TEST_CASE_METHOD(OwnServer, "a copy from a neighbour fails its sender alone") {
  Tenant owner;
  Tenant intruder;
  owner.set(0, 0, 42);
  owner.sync();
  intruder.queue.copy(0, {{intruder.host}, {owner.device}, {4}});
  intruder.sync();
  CHECK(intruder.queue.fault().failure.status == Status::InvalidValue);
  CHECK(*pointerTo<uint32_t>(intruder.host) == 0);
  CHECK(statusOf(intruder.session->map(
            {owner.device + abi::pageSize, abi::pageSize})) ==
        Status::InvalidValue);
  CHECK(owner.read(1).front() == 42);
}

TEST_CASE_METHOD(OwnServer, "memory that is mapped again is zero") {
  Tenant tenant;
  for (int round = 0; round < 3; ++round) {
    CHECK(*pointerTo<uint32_t>(tenant.host) == 0);
    CHECK(tenant.read(1).front() == 0);
    tenant.set(0, 0, 9);
    CHECK(tenant.read(1).front() == 9);
    for (uint64_t base : {tenant.device, tenant.host}) {
      CHECK(statusOf(tenant.session->map({base, abi::pageSize})) ==
            Status::InvalidValue);
      must(tenant.session->unmap({base, abi::pageSize}));
      must(tenant.session->map({base, abi::pageSize}));
    }
  }
}

TEST_CASE_METHOD(OwnServer, "when an executor dies, only the idle go on") {
  Tenant idle;
  Tenant busy;
  busy.queue.wait(0, busy.queue.hold(0));
  for (uint32_t round = 1; round <= 2; ++round) {
    idle.set(0, 0, round);
    idle.sync();
    pid_t executor = currentStatus().executors.at(0).pid;
    kill(executor, SIGKILL);
    while (kill(executor, 0) == 0)
      std::this_thread::sleep_for(1ms);
    must(idle.session->map(
        {idle.device + round * abi::pageSize, abi::pageSize}));
    CHECK(idle.read(1).front() == round);
  }
  busy.sync();
  CHECK(busy.queue.fault().failure.status == Status::DeviceLost);
  CHECK(Tenant().read(1).front() == 0);
}

TEST_CASE_METHOD(OwnServer, "when the server dies, a wait ends in an error") {
  Tenant tenant;
  tenant.queue.hold(0);
  kill(currentStatus().pid, SIGKILL);
  tenant.sync();
  CHECK(tenant.queue.fault().failure.status == Status::ServerUnavailable);
  CHECK(statusOf(tenant.session->memoryUse(0).takeError()) ==
        Status::ServerUnavailable);
}

TEST_CASE_METHOD(OwnServer,
                 "a window that the client has in use is passed over") {
  Range first = Tenant().session->hostArea();
  auto taken = must(AddressReservation::create({first.base, abi::pageSize}));
  Tenant tenant;
  CHECK(tenant.host > first.end());
  CHECK(tenant.read(1).front() == 0);
}

TEST_CASE_METHOD(OwnServer, "attaching leaves the program's signals alone") {
  std::signal(SIGPIPE, SIG_DFL);
  Tenant tenant;
  CHECK(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}
