#include "runtime/client/Printf.h"

#include <catch2/catch_test_macros.hpp>

#include <array>
#include <cstdio>
#include <random>

using wis::client::formatRecord;

namespace {

void append(std::string &record, const char *text) {
  record += text;
  record.resize((record.size() / 8 + 1) * 8);
}

/// Whatever is beyond a narrow argument's own bytes must not matter.
template <typename T>
void append(std::string &record, T value) {
  record.append(reinterpret_cast<const char *>(&value), sizeof(value));
  record.append(8 - sizeof(value), '\x5a');
}

template <typename... Arguments>
std::string print(const char *format, Arguments... arguments) {
  std::string record;
  append(record, format);
  (append(record, arguments), ...);
  return formatRecord(record);
}

template <typename T>
void checkLikeHost(const std::string &format, T value) {
  std::array<char, 1024> expected;
  std::snprintf(expected.data(), expected.size(), format.c_str(), value);
  CAPTURE(format);
  REQUIRE(print(format.c_str(), value) == expected.data());
}

} // namespace

TEST_CASE("arguments of every kind follow each other") {
  CHECK(print("%d%% of %s is %.2f, %c %llx %p\n", -5, "a long string", 0.125,
              int{'x'}, UINT64_MAX, uint64_t{0xbeef}) ==
        "-5% of a long string is 0.12, x ffffffffffffffff 0xbeef\n");
  CHECK(print("[%*d] [%-*.*s] [%*d]", 4, 7, 6, 2, "abc", -3, 1) ==
        "[   7] [ab    ] [1  ]");
}

TEST_CASE("what cannot be converted is copied") {
  CHECK(print("%d and %d and %s", 1) == "1 and %d and %s");
  CHECK(print("%n %y %d %", 3) == "%n %y 3 %");
}

TEST_CASE("a huge width is cut") {
  CHECK(print("%99999999999999999999d", 1).size() == 65536);
}

TEST_CASE("random conversions agree with the host's printf") {
  std::mt19937_64 random(1);
  auto pick = [&](std::initializer_list<const char *> choices) {
    return std::string(choices.begin()[random() % choices.size()]);
  };
  for (int round = 0; round != 2000; ++round) {
    std::string start = "<%" + pick({"", "-", "+", " ", "0", "#", "-+", "0#"}) +
                        pick({"", "1", "12", "40"}) +
                        pick({"", ".", ".0", ".3", ".20"});
    std::string integer = pick({"d>", "i>", "u>", "x>", "X>", "o>"});
    uint64_t bits = random() >> random() % 64;
    checkLikeHost(start + pick({"", "h", "hh"}).append(integer),
                  static_cast<int>(bits));
    checkLikeHost(start + pick({"l", "ll", "z"}).append(integer), bits);
    checkLikeHost(start + pick({"f>", "lf>", "e>", "G>", "a>"}),
                  std::bit_cast<double>(random()));
    checkLikeHost(start + "s>", pick({"", "seven..", "eight..."}).c_str());
  }
}

TEST_CASE("any bytes give bounded text") {
  std::mt19937_64 random(2);
  constexpr std::string_view alphabet("%%%*.sdfnlh019-\0\xff", 17);
  for (int round = 0; round != 2000; ++round) {
    std::string record(random() % 48, '\0');
    for (char &byte : record)
      byte = alphabet[random() % alphabet.size()];
    REQUIRE(formatRecord(record).size() <= record.size() * 65536);
  }
}
