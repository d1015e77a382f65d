#include "runtime/options/Options.h"

#include "test/Scratch.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace wis;
using namespace wis::test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Fixture {
  Fixture() {
    for (const OptionSpec &spec : clientOptionSpecs())
      unsetenv(spec.variable().c_str());
  }

  llvm::Expected<ClientOptions> load(std::string_view text) {
    writeFile(scratch / "client.toml", text);
    return loadClientOptions(scratch / "client.toml");
  }
  std::string errorOf(std::string_view text) {
    return toString(load(text).takeError());
  }

  Scratch scratch;
};

} // namespace

TEST_CASE_METHOD(Fixture,
                 "a variable overrides the file, and that the default") {
  CHECK(cantFail(loadClientOptions(scratch / "absent")).device == "auto");
  setenv("WIS_DEVICE", "cuda", 1);
  setenv("WIS_NATIVE", "", 1);
  auto options =
      cantFail(load("device = 'cpu'\nnative = 'never'\nstats = 'a b'"));
  CHECK(options.device == "cuda");
  CHECK(options.native == "never");
  CHECK(options.stats == std::filesystem::current_path() / "a b");
}

TEST_CASE_METHOD(Fixture, "the file may be saved as Windows saves it") {
  CHECK(cantFail(load("\xef\xbb\xbf# mine\r\ndevice\t=\"CPU\" \r\n")).device ==
        "cpu");
  CHECK_THAT(errorOf("\xff\xfe"
                     "d"),
             ContainsSubstring("save it as UTF-8"));
}

TEST_CASE_METHOD(Fixture, "a mistake is named with its place") {
  CHECK_THAT(errorOf("\ndevise = 'cpu'"),
             ContainsSubstring("client.toml:2:1: unknown key 'devise'"));
  CHECK_THAT(errorOf("device = 'gpu'"),
             ContainsSubstring(":1:10: device: 'gpu' is not one of"));
  CHECK_THAT(errorOf("native = []"), ContainsSubstring("expected a string"));
  CHECK_THAT(errorOf("device = cpu"), ContainsSubstring("client.toml:1:10: "));
  CHECK_THAT(errorOf(std::string(1 << 20, '[')), ContainsSubstring("64 KiB"));
}
