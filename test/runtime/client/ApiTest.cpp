// The C interface of libwis. examples.test runs it, with a server.

#include <wis/wis.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <string_view>

using Catch::Matchers::ContainsSubstring;

static constexpr std::string_view ptx = R"(.version 8.0
.target sm_75
.address_size 64
.global .u32 total = 40;
.entry add(.param .u32 amount) {
  .reg .u32 %amount;
  ld.param.u32 %amount, [amount];
  red.global.add.u32 [total], %amount;
  ret;
})";

TEST_CASE("a stored blob runs in a stream, with its variables") {
  WisBlob blob = {};
  WisModule module = nullptr;
  WisKernel kernel = nullptr;
  WisStream stream = nullptr;
  REQUIRE(wisCompile(ptx.data(), ptx.size(), nullptr, &blob) == WIS_OK);
  CHECK(wisModuleLoad(blob.bytes, blob.size / 2, &module) == WIS_INVALID_CODE);
  REQUIRE(wisModuleLoad(blob.bytes, blob.size, &module) == WIS_OK);
  wisBlobFree(&blob);
  CHECK(wisModuleKernel(module, "subtract", &kernel) == WIS_NOT_FOUND);
  REQUIRE(wisModuleKernel(module, "add", &kernel) == WIS_OK);
  REQUIRE(wisStreamCreate(&stream) == WIS_OK);

  void *total = nullptr;
  void *result = nullptr;
  size_t size = 0;
  REQUIRE(wisModuleVariable(module, "total", &total, &size) == WIS_OK);
  REQUIRE(wisAllocate(WIS_MEMORY_PINNED, size, &result) == WIS_OK);
  CHECK(wisFree(total) == WIS_INVALID_ARGUMENT);

  uint32_t amount = 2;
  void *arguments[] = {&amount};
  WisShape shape = {{3, 1, 1}, {5, 1, 1}, 60 << 10};
  CHECK(wisLaunch(stream, kernel, &shape, arguments) == WIS_OK);
  shape.block[1] = 0;
  CHECK(wisLaunch(stream, kernel, &shape, arguments) == WIS_INVALID_ARGUMENT);
  CHECK_THAT(wisErrorMessage(), ContainsSubstring("block"));
  CHECK(wisCopy(stream, result, total, size) == WIS_OK);
  CHECK(wisStreamWait(stream) == WIS_OK);
  CHECK(*static_cast<uint32_t *>(result) == 70);

  CHECK(wisFree(result) == WIS_OK);
  CHECK(wisModuleUnload(module) == WIS_OK);
  CHECK(wisStreamDestroy(stream) == WIS_OK);
  CHECK(wisStreamWait(stream) == WIS_INVALID_ARGUMENT);
}

TEST_CASE("broken PTX is located") {
  std::string broken(ptx);
  broken.replace(broken.find("red."), 3, "rod");
  WisBlob blob = {};
  CHECK(wisCompile(broken.data(), broken.size(), "add.ptx", &blob) ==
        WIS_INVALID_CODE);
  CHECK_THAT(wisErrorMessage(), ContainsSubstring("add.ptx:8:3: error"));
}

TEST_CASE("devices are described, and memory runs out") {
  int count = 0;
  WisDeviceInfo info = {};
  REQUIRE(wisDeviceCount(&count) == WIS_OK);
  CHECK(wisDeviceSelect(count) == WIS_NO_DEVICE);
  REQUIRE(wisDeviceInfo(0, &info) == WIS_OK);
  CHECK(std::string_view(info.kind) == "cpu");
  void *memory = nullptr;
  CHECK(wisAllocate(WIS_MEMORY_DEVICE, 2 * info.memoryBytes, &memory) ==
        WIS_OUT_OF_MEMORY);
  CHECK(wisAllocate(WIS_MEMORY_DEVICE, 1, &memory) == WIS_OK);
  CHECK(wisFree(memory) == WIS_OK);
}
