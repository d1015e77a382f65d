#include "runtime/client/VisibleDevices.h"

#include <catch2/catch_test_macros.hpp>

using namespace wis;
using Indices = std::vector<uint32_t>;

static Indices visible(const char *setting) {
  std::vector<DeviceInfo> devices(4);
  devices[0].uuid = {0xab, 0xcd, 0x01, 0x02, 0x03};
  devices[1].uuid = {0xab, 0xcd, 0x01, 0x02, 0x04};
  devices[2].uuid = {0x12};
  devices[3].uuid = {0xff};
  return client::visibleDevices(setting, devices);
}

TEST_CASE("no setting shows all devices, and an empty one none") {
  CHECK(visible(nullptr) == Indices{0, 1, 2, 3});
  CHECK(visible("").empty());
}

TEST_CASE("indices choose and order devices") {
  CHECK(visible("2,1") == Indices{2, 1});
  CHECK(visible(" 2, +3 ,-0,\r\n") == Indices{2, 3, 0});
  CHECK(visible("1gpu,02") == Indices{1, 2});
}

TEST_CASE("an invalid entry ends the list") {
  CHECK(visible("0,2,-1,1") == Indices{0, 2});
  CHECK(visible("3,4,1") == Indices{3});
  CHECK(visible("1,,2") == Indices{1});
  CHECK(visible("1,GPU-12") == Indices{1});
  CHECK(visible("GPU-12,1") == Indices{2});
  CHECK(visible("all").empty());
  CHECK(visible("99999999999999999999").empty());
}

TEST_CASE("a device that is named twice hides all") {
  CHECK(visible("0,1,0").empty());
  CHECK(visible("GPU-12,GPU-120").empty());
}

TEST_CASE("a UUID may be cut to a prefix that only one device has") {
  CHECK(visible("GPU-abcd0102-0400-0000-0000-000000000000,GPU-F") ==
        Indices{1, 3});
  CHECK(visible("GPU-abcd0102-03") == Indices{0});
  CHECK(visible("GPU-12,GPU-abcd,GPU-ff") == Indices{2});
  CHECK(visible("GPU-").empty());
}
