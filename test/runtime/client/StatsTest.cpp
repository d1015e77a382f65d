#include "runtime/client/Stats.h"

#include "test/Scratch.h"

#include "llvm/Support/JSON.h"

#include <catch2/catch_test_macros.hpp>

#include <thread>

using namespace wis::client;

TEST_CASE("writers that save at once add up") {
  wis::test::Scratch scratch;
  std::string file = scratch / "stats.json";
  // Something else left a text that is longer than the counts.
  wis::test::writeFile(file, std::string(999, '.'));
  {
    std::vector<std::jthread> writers;
    for (uint64_t writer = 1; writer <= 8; ++writer)
      writers.emplace_back([&file, writer] {
        Stats stats(file);
        stats.add(Counter::Processes);
        stats.add(Counter::WisLaunches, writer);
        stats.add(Counter::BytesToHost, uint64_t{1} << 55 | 1);
        llvm::cantFail(stats.save());
      });
  }
  llvm::json::Object totals =
      *llvm::cantFail(llvm::json::parse(wis::test::readFile(file)))
           .getAsObject();
  CHECK(totals.getInteger("processes") == 8);
  CHECK(totals.getObject("launches")->getInteger("wis") == 36);
  CHECK(totals.getObject("launches")->getInteger("native") == 0);
  CHECK(totals.getObject("bytesMoved")->getInteger("toHost") ==
        (int64_t{1} << 58 | 8));
}

TEST_CASE("a file that cannot be written is named") {
  CHECK(llvm::StringRef(
            llvm::toString(Stats("/no/such/folder/stats.json").save()))
            .contains("/no/such/folder/stats.json"));
}
