// The CPU device, under kernels that are written in C++ to its ABI.

#include "runtime/device/cpu/HostKernel.h"
#include "test/runtime/Checked.h"

#include <catch2/generators/catch_generators.hpp>

#include <bit>
#include <deque>
#include <numeric>
#include <random>
#include <thread>

using namespace wis;
using namespace wis::device;
using namespace wis::test;
using abi::cpu::Thread;

namespace {

constexpr uint32_t allLanes = ~0U;
constexpr uint32_t sharedBytes = 4096;
constexpr uint32_t localBytes = 64;

using Body = std::function<void(Thread *, const abi::cpu::Calls &)>;

struct Arguments {
  abi::LaunchHeader header;
  const Body *body;
};

[[clang::preserve_none]] void enter(Thread *self) {
  const Body &body =
      *reinterpret_cast<const Arguments *>(self->block->header)->body;
  body(self, self->block->calls);
  self->block->calls.exit(self);
}

class Tenant {
public:
  explicit Tenant(Device &device) : stream(must(device.createStream(0))) {
    kernel.entry = enter;
    kernel.perThread = true;
    kernel.stackBytes = 16 << 10;
    kernel.resources = {.staticSharedBytes = sharedBytes,
                        .localBytes = localBytes};
  }

  llvm::Error tryLaunch(abi::Dim3 grid, abi::Dim3 block, Body body,
                        bool cooperative = false) {
    Arguments arguments = {{.tenant = addressOf(&state)},
                           &bodies.emplace_back(std::move(body))};
    return stream->launch(Launch{
        &kernel,
        grid,
        block,
        0,
        cooperative,
        {reinterpret_cast<const std::byte *>(&arguments), sizeof(arguments)}});
  }
  void launch(uint32_t blocks, uint32_t threads, Body body) {
    must(tryLaunch({blocks, 1, 1}, {threads, 1, 1}, std::move(body)));
  }
  void run(uint32_t blocks, uint32_t threads, Body body) {
    launch(blocks, threads, std::move(body));
    must(stream->synchronize());
  }

  cpu::HostKernel kernel;
  std::deque<Body> bodies;
  abi::ErrorRecord record = {};
  abi::TenantBlock state = {.errorRecord = addressOf(&record)};
  std::unique_ptr<Stream> stream;
};

struct OneDevice {
  std::unique_ptr<Device> device = std::move(must(openCpuDevices(1))[0]);
  Tenant tenant{*device};
};

using Words = std::vector<uint32_t>;

} // namespace

TEST_CASE_METHOD(OneDevice, "Every thread of every block runs once") {
  tenant.kernel.perThread = GENERATE(false, true);
  Words runs(3 * 2 * 2 * 70);
  must(tenant.tryLaunch({3, 2, 2}, {7, 5, 2}, [&](Thread *self, auto &) {
    auto [x, y, z] = self->id;
    const abi::Dim3 &block = self->block->id;
    runs[((block[2] * 2 + block[1]) * 3 + block[0]) * 70 + self->index] +=
        (z * 5 + y) * 7 + x == self->index;
  }));
  must(tenant.stream->synchronize());
  CHECK(runs == Words(runs.size(), 1));
}

TEST_CASE_METHOD(OneDevice, "Barriers count the threads that have not exited") {
  constexpr uint32_t rounds = 6;
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6, 7, 8));
  Words lifetimes(random() % abi::maxThreadsPerBlock + 1);
  for (size_t index = 0; index < lifetimes.size(); ++index)
    lifetimes[index] = random() % (index / abi::warpSize % rounds + 2);

  std::vector<Words> tallies(lifetimes.size());
  tenant.run(1, lifetimes.size(), [&](Thread *self, auto &calls) {
    for (uint32_t round = 0; round < lifetimes[self->index]; ++round)
      tallies[self->index].push_back(calls.count(self, round % 2, 0, 1));
  });

  std::vector<Words> expected(lifetimes.size());
  for (uint32_t round = 0; round < rounds; ++round) {
    auto lives = [&](uint32_t lifetime) { return round < lifetime; };
    uint32_t alive = std::ranges::count_if(lifetimes, lives);
    for (size_t index = 0; index < lifetimes.size(); ++index)
      if (lives(lifetimes[index]))
        expected[index].push_back(alive);
  }
  CHECK(tallies == expected);
}

TEST_CASE_METHOD(OneDevice, "Named barriers join a producer and a consumer") {
  Words received;
  uint32_t slot = 0;
  tenant.run(1, 96, [&](Thread *self, auto &calls) {
    for (uint32_t item = 1; item <= 3; ++item) {
      if (self->index >= 64) {
        slot = item;
        calls.arrive(self, 1, 64);
        calls.sync(self, 2, 64);
      } else if (self->index < 32) {
        calls.sync(self, 1, 64);
        if (self->index == 0)
          received.push_back(slot);
        calls.arrive(self, 2, 64);
      }
    }
    calls.sync(self, 0, 0);
  });
  CHECK(received == Words{1, 2, 3});
}

TEST_CASE_METHOD(OneDevice, "Lanes exchange within the groups that they name") {
  constexpr uint32_t rounds = 20;
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6, 7, 8));
  // Each round splits the warp anew, so lanes wait in different rounds at once.
  std::vector<Words> groups(abi::warpSize);
  for (uint32_t round = 0; round < rounds; ++round) {
    uint32_t halves = random();
    uint32_t quarters = round % 2 != 0 ? random() : 0;
    for (uint32_t lane = 0; lane < abi::warpSize; ++lane) {
      auto side = [&](uint32_t of) { return (of >> lane & 1) != 0 ? of : ~of; };
      groups[lane].push_back(side(halves) & side(quarters));
    }
  }
  Words right(2 * abi::warpSize);
  tenant.run(1, right.size(), [&](Thread *self, auto &calls) {
    uint32_t lane = self->index % abi::warpSize;
    for (uint32_t round = 0; round < rounds; ++round) {
      uint32_t group = groups[lane][round];
      uint32_t first = std::countr_zero(group);
      right[self->index] += calls.shuffle(self, group, round * 100 + lane,
                                          first) == round * 100 + first;
      right[self->index] +=
          calls.ballot(self, group, lane % 2) == (group & 0xaaaaaaaa);
    }
  });
  CHECK(right == Words(right.size(), 2 * rounds));
}

TEST_CASE_METHOD(OneDevice, "An exchange does not wait for lanes that exit") {
  Words ballots(20);
  tenant.run(1, 30, [&](Thread *self, auto &calls) {
    if (self->index < ballots.size())
      ballots[self->index] = calls.ballot(self, allLanes, 1);
  });
  CHECK(ballots == Words(ballots.size(), 0xfffff));
}

TEST_CASE_METHOD(OneDevice, "Lanes come together again after branches") {
  Words inside(16);
  Words after(32);
  tenant.run(1, 32, [&](Thread *self, auto &calls) {
    if (self->index % 2 != 0)
      inside[self->index / 2] = calls.converge(self, 0);
    for (uint32_t turn = 0; turn < self->index; ++turn)
      calls.giveWay(self);
    after[self->index] = calls.converge(self, 1);
  });
  CHECK(inside == Words(16, 0xaaaaaaaa));
  CHECK(after == Words(32, allLanes));
}

TEST_CASE_METHOD(OneDevice, "No way of looping keeps the last thread out") {
  uint32_t threads = GENERATE(2, 33, 100);
  int way = GENERATE(0, 1, 2);
  bool released = false;
  tenant.run(1, threads, [&](Thread *self, auto &calls) {
    if (self->index == threads - 1) {
      calls.pause(self);
      calls.converge(self, 1);
      released = true;
    }
    while (!released)
      way == 0   ? calls.pause(self)
      : way == 1 ? calls.converge(self, 0)
                 : calls.ballot(self, 1U << self->index % abi::warpSize, 0);
  });
  CHECK(released);
}

TEST_CASE_METHOD(OneDevice, "Blocks that a GPU would keep resident can meet") {
  bool cooperative = GENERATE(false, true);
  uint32_t blocks = device->info().multiprocessors * 2;
  std::atomic<uint32_t> arrived = 0;
  Body meet = [&](Thread *self, auto &calls) {
    if (self->index == 0)
      for (++arrived; arrived < blocks;)
        calls.pause(self);
  };
  must(tenant.tryLaunch({blocks, 1, 1}, {1024, 1, 1}, meet, cooperative));
  must(tenant.stream->synchronize());
  CHECK(arrived == blocks);
  CHECK(statusOf(tenant.tryLaunch({blocks + 1, 1, 1}, {1024, 1, 1}, meet,
                                  /*cooperative=*/true)) ==
        Status::LaunchOutOfResources);
}

TEST_CASE_METHOD(OneDevice,
                 "A stuck tenant holds up nobody, and can be ended") {
  int way = GENERATE(0, 1, 2);
  std::atomic<uint32_t> started = 0;
  std::atomic_ref fault(tenant.record.fault);
  tenant.launch(1U << 30, 64, [&](Thread *self, auto &calls) {
    ++started;
    while (way == 0 && fault == abi::Fault::None)
      ;
    while (way == 1)
      calls.pause(self);
    calls.sync(self, self->index / abi::warpSize, 0);
  });
  while (started < device->info().multiprocessors)
    std::this_thread::yield();

  std::atomic<uint32_t> ran = 0;
  Tenant(*device).run(100, 10, [&](Thread *, auto &) { ++ran; });
  CHECK(ran == 1000);
  fault = abi::Fault::Stopped;
  must(tenant.stream->synchronize());
}

TEST_CASE_METHOD(OneDevice, "No thread starts once the tenant is stopped") {
  tenant.kernel.perThread = GENERATE(false, true);
  uint32_t ran = 0;
  tenant.run(1, 100, [&](Thread *, auto &) { tenant.state.stop = ++ran == 3; });
  CHECK(ran == 3);
}

TEST_CASE_METHOD(OneDevice, "A launch sees nothing that another left behind") {
  uint32_t seen = 0;
  for (int round = 0; round < 20; ++round)
    Tenant(*device).run(1, 1, [&](Thread *self, auto &) {
      for (Range range : {Range{self->block->shared, sharedBytes},
                          Range{self->local, localBytes}})
        for (uint64_t address = range.base; address < range.end(); ++address)
          seen |= std::exchange(*pointerTo<uint8_t>(address), 0xff);
    });
  CHECK(seen == 0);
}

TEST_CASE_METHOD(OneDevice, "Events order a chain of many streams") {
  std::atomic<bool> open = false;
  Words order;
  auto event = must(device->createEvent(false));
  tenant.launch(1, 1, [&](Thread *self, auto &calls) {
    while (!open)
      calls.pause(self);
  });
  must(tenant.stream->record(*event));
  std::deque<Tenant> links;
  for (uint32_t index = 0; index < 2000; ++index) {
    Tenant &link = links.emplace_back(*device);
    must(link.stream->wait(*event));
    link.launch(1, 1, [&, index](Thread *, auto &) { order.push_back(index); });
    must(link.stream->record(*event));
  }
  event.reset();
  open = true;
  must(links.back().stream->synchronize());
  Words expected(links.size());
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(order == expected);
}

TEST_CASE_METHOD(OneDevice, "Memory is counted, and outlives its mapping") {
  uint64_t total = device->info().memoryBytes;
  auto window = must(AddressReservation::create({0, total + abi::pageSize}));
  Range page = {window.range().base, abi::pageSize};
  CHECK(statusOf(device->allocate(window.range()).takeError()) ==
        Status::OutOfMemory);

  auto memory = must(device->allocate(page));
  CHECK(must(device->memoryUse()).freeBytes == total - page.size);
  must(tenant.stream->fill({{page.base, 8}, {4, 2}, 0x1234, 2}));
  must(tenant.stream->synchronize());
  auto handle = must(FileDescriptor::duplicate(memory->handle.get()));
  memory.reset();
  CHECK(must(device->memoryUse()).freeBytes == total);

  memory = must(device->import(page, std::move(handle)));
  auto *words = pointerTo<uint32_t>(page.base);
  CHECK(Words(words, words + 4) == Words{0x12341234, 0, 0x12341234, 0});
}

TEST_CASE_METHOD(OneDevice, "Code that is not a kernel is refused") {
  CHECK(statusOf(device->load({"entry", "text"}).takeError()) ==
        Status::CompileFailed);
}
