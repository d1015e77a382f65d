// What expanded kernels write for the runtime: faults and print records.

#include "test/wis/Machine.h"

#include <catch2/catch_test_macros.hpp>

using namespace wis::test;
using namespace wis::abi;
using namespace std::string_literals;

namespace {

constexpr uint64_t tenantAt = 0x100, recordAt = 0x200, servicesAt = 0x300,
                   ringAt = 0x1000, ringSize = 256, paramsAt = 0;

/// A kernel with a tenant. Its parameters are words of 64 bits.
class Launch : public Machine {
public:
  explicit Launch(const std::string &module) : Machine(module) {
    header.tenant = tenantAt;
    header.kernel = 77;
    header.blockOffset = {4, 5, 6};
    write(tenantAt,
          TenantBlock{.errorRecord = recordAt, .services = servicesAt});
    write(servicesAt, Services{.printBuffer = ringAt, .printSize = ringSize});
  }

  Fault operator()(const std::vector<uint64_t> &params) {
    for (size_t i = 0; i < params.size(); ++i)
      write(paramsAt + 8 * i, params[i]);
    run({}, 1);
    return read<ErrorRecord>(recordAt).fault;
  }

  uint64_t place(const std::string &bytes) {
    uint64_t address = std::exchange(next, next + 256);
    std::ranges::copy(bytes, &memory[address]);
    return address;
  }

  /// Consumes what has been written.
  std::string drain() {
    auto services = read<Services>(servicesAt);
    std::string bytes;
    for (; services.printRead < services.printWritten; ++services.printRead)
      bytes += char(memory[ringAt + services.printRead % ringSize]);
    write(servicesAt, services);
    return bytes;
  }

private:
  uint64_t next = 0x2000;
};

template <typename T>
std::string bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

std::string word(int64_t value) { return bytesOf(value); }

std::string padded(const std::string &text) {
  return text + std::string(8 - text.size() % 8, '\0');
}

std::string record(PrintStream stream, const std::string &body) {
  return bytesOf(PrintRecord{uint32_t(body.size() + 8), stream}) + body;
}

/// `body` sees three parameters and can store its result at `%zero`.
std::string kernel(const std::string &body) {
  return R"(
    wis.func kernel @f() attributes {params = array<i32: 0, 32>} {
      %zero = arith.constant 0 : i32
      %a, %b, %c, %d = wis.load param %zero : i32 -> i64, i64, i64, i64
    )" + body +
         "}";
}

} // namespace

TEST_CASE("the first fault is recorded") {
  Launch launch(kernel(R"(wis.trap loc("a.cu":12:0))"));
  REQUIRE(launch({}) == Fault::Trap);
  auto fault = launch.read<ErrorRecord>(recordAt);
  CHECK(fault.kernel == 77);
  CHECK(fault.line == 12);
  CHECK(fault.block == Dim3{4, 5, 6});
  CHECK(launch.read<TenantBlock>(tenantAt).stop != 0);

  launch.header.kernel = 78;
  launch({});
  CHECK(launch.read<ErrorRecord>(recordAt).kernel == 77);
}

TEST_CASE("special registers come from the header") {
  Launch launch(kernel(R"(
    %0 = wis.special grid_workspace_low
    %1 = wis.special grid_workspace_high
    %2 = wis.special grid_dim_z
    %3 = wis.special total_shared_bytes
    wis.store shared %zero, %0, %1, %2, %3 : i32, i32, i32, i32, i32
    wis.return)"));
  launch.header.gridWorkspace = 0x200000001;
  launch.header.gridDim = {9, 9, 3};
  launch.header.dynamicSharedBytes = 4;
  launch({});
  CHECK(launch.read<std::array<uint32_t, 4>>(0) == std::array{1U, 2U, 3U, 4U});
}

TEST_CASE("print writes records around the ring, and drops what does not fit") {
  Launch launch(kernel(R"(
    %count = wis.print %a, %b
    wis.store shared %zero, %count : i32, i32
    wis.return)"));
  std::string format = "%d%% %5.*f %llx %s%s %hc";
  uint64_t text = launch.place("eight ch");
  uint64_t args = launch.place(bytesOf(-2) + bytesOf(3) + bytesOf(1.5) +
                               word(1LL << 40) + word(text) + word(0) + "x");
  std::string expected = record(
      PrintStream::Output, padded(format) + word(-2) + word(3) + bytesOf(1.5) +
                               word(1LL << 40) + padded("eight ch") +
                               padded("(null)") + word('x'));
  std::vector params = {launch.place(format), args};
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 3; ++i)
      CHECK(launch(params) == Fault::None);
    CHECK(launch.read<int32_t>(0) == 7);
    CHECK(launch.drain() == expected + expected);
  }
  CHECK(launch.read<Services>(servicesAt).printDropped == 3);

  launch({0, 0});
  CHECK(launch.read<int32_t>(0) == -1);
  CHECK(launch.drain().empty());
}

TEST_CASE("a failed assertion prints, then faults") {
  Launch launch(kernel(R"(
    %line = arith.constant 9 : i32
    wis.assert_fail %a, %b, %line, %c
    wis.trap)"));
  CHECK(launch({launch.place("x > 0"), launch.place("a.cu"),
                launch.place("void f()")}) == Fault::Assert);
  CHECK(launch.drain() ==
        record(PrintStream::Error,
               padded("%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] "
                      "Assertion `%s` failed.\n") +
                   padded("a.cu") + word(9) + padded("void f()") + word(4) +
                   word(5) + word(6) + word(0) + word(0) + word(0) +
                   padded("x > 0")));
}

TEST_CASE("recursion has a frame per call, and a bound") {
  Launch launch(kernel(R"(
    %sum = wis.call_indirect %a(%b) : (i64) -> i64
    wis.store shared %zero, %sum : i32, i64
    wis.return)") +
                R"(
    wis.func @sum(%n: i64) -> i64 attributes {index = 3 : i32} {
      %slot = wis.local size 8 align 8
      wis.store local %slot, %n : i32, i64
      %one = arith.constant 1 : i64
      %last = arith.cmpi eq, %n, %one : i64
      cf.cond_br %last, ^done(%one : i64), ^deeper
    ^deeper:
      %less = arith.subi %n, %one : i64
      %rest = wis.call @sum(%less) : (i64) -> i64
      %kept = wis.load local %slot : i32 -> i64
      %total = arith.addi %rest, %kept : i64
      cf.br ^done(%total : i64)
    ^done(%result: i64):
      wis.return %result : i64
    })");
  REQUIRE(launch({3, 40}) == Fault::None);
  CHECK(launch.read<uint64_t>(0) == 820);
  SECTION("too deep") { CHECK(launch({3, 1000}) == Fault::StackOverflow); }
  SECTION("a wild pointer") { CHECK(launch({4, 1}) == Fault::InvalidCall); }
}

TEST_CASE("alloca grows and shrinks the stack") {
  Launch launch(kernel(R"(
    %size = arith.trunci %a : i64 to i32
    %first = wis.alloca %size align 8
    %mark = wis.stack_save
    %second = wis.alloca %size align 64
    wis.stack_restore %mark
    %third = wis.alloca %size align 64
    wis.store shared %zero, %first, %second, %third, %third : i32, i32, i32, i32, i32
    wis.return)"));
  REQUIRE(launch({100}) == Fault::None);
  auto at = launch.read<std::array<uint32_t, 3>>(0);
  CHECK(at[1] >= at[0] + 100);
  CHECK(at[1] % 64 == 0);
  CHECK(at[2] == at[1]);
  CHECK(launch({0xfffffff0}) == Fault::StackOverflow);
}
