#include "runtime/executor/TenantThread.h"
#include "runtime/protocol/RingQueue.h"
#include "test/runtime/Checked.h"

#include <random>

using namespace wis;
using namespace wis::test;

TEST_CASE("a record is read whole, and only once, lap after lap") {
  FileDescriptor file = must(Channel::create());
  Channel writer = must(Channel::map(file.get()));
  Channel reader = must(Channel::map(file.get()));
  std::mt19937 random(1);

  for (uint64_t position = 0; position < 4 * Channel::ringBytes;) {
    REQUIRE(reader.peek(position).empty());
    // Words that would be the tickets of the next lap, were they not salted.
    std::vector<uint64_t> words(1 + random() % (Channel::maxCommandBytes / 8));
    for (size_t index = 0; index < words.size(); ++index)
      words[index] = position + Channel::ringBytes + 8 * index + 64;
    writer.put(position, words);
    REQUIRE(reader.peek(position).vec() == words);
    position += Channel::recordBytes(words.size());
  }
}

TEST_CASE("a damaged command is refused or harmless") {
  Window window{0x2000'0000'0000, 1 << 30, 1 << 30, 1};
  auto reservation = must(AddressReservation::create(window.whole()));
  device::Devices devices = must(device::openCpuDevices(1));
  FileDescriptor file = must(Channel::create());
  Channel channel = must(Channel::map(file.get()));
  auto queue = createRingQueue(channel, devices.front()->info());

  executor::KernelStore store;
  executor::Interpreter interpreter(window, {devices.front().get()}, channel,
                                    store);
  must(interpreter.memory.openDevice(0));
  uint64_t base = window.arena(0).base;
  must(interpreter.memory.allocate({base, abi::pageSize}));

  std::array<std::byte, 24> bytes{};
  queue->createStream(0, 0, StreamKind::Legacy, 0);
  queue->copy(0, {{base, 64, 256}, {base + 4096, 64, 256}, {16, 2, 2}});
  queue->fill(0, {{base, 64, 256}, {16, 2, 2}, 7, 4});
  queue->write(0, base, bytes);
  queue->launch(0, {0, {1, 1, 1}, {1, 1, 1}, 0, false, 0, bytes});
  queue->record(0, 1, true);
  queue->waitEvent(0, 1);
  queue->destroyEvent(1);
  std::vector<std::vector<uint64_t>> commands;
  for (uint64_t position = 0; !channel.peek(position).empty();
       position += Channel::recordBytes(commands.back().size()))
    commands.push_back(channel.peek(position).vec());
  REQUIRE(commands.size() == 7);

  // An access outside the one page would crash this process.
  std::mt19937_64 random(2);
  unsigned refused = 0;
  constexpr unsigned trials = 20000;
  for (Ticket ticket = 1; ticket <= trials; ++ticket) {
    std::vector<uint64_t> words = commands[random() % commands.size()];
    uint64_t &word = words[random() % words.size()];
    word ^= ticket % 4 == 0 ? random() : uint64_t{1} << random() % 64;
    refused += statusOf(interpreter.execute(words, ticket)) != Status::Ok;
  }
  must(interpreter.streams.synchronize());
  CHECK(refused > trials / 4);
  CHECK(refused < trials);
}
