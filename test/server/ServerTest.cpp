// What the server promises to programs that share it, seen from outside.

#include "test/server/Harness.h"

#include "llvm/Support/JSON.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <thread>

using namespace wis;
using namespace wis::test;
using Catch::Matchers::StartsWith;
namespace fs = std::filesystem;

namespace {

/// Device memory lives as long as any of these: descriptors and shared mappings
/// in the server and its executors.
size_t heldHandles() {
  ServerStatus status = PrivateServer::status();
  std::vector<int32_t> processes = {status.pid};
  for (const ServerStatus::Executor &executor : status.executors)
    processes.push_back(executor.pid);
  size_t count = 0;
  for (int32_t pid : processes) {
    fs::path process = "/proc/" + std::to_string(pid);
    std::error_code gone;
    for (const auto &file : fs::directory_iterator(process / "fd", gone)) {
      std::string target = fs::read_symlink(file, gone);
      count += target.starts_with("/memfd:") ||
               (pid == status.pid && target.starts_with("/dev/nvidia"));
    }
    count += llvm::StringRef(readFile(process / "maps")).count("rw-s");
  }
  return count;
}

bool tenantsAre(size_t count) {
  return eventually(
      [&] { return PrivateServer::status().tenants.size() == count; });
}

int64_t statistic(const fs::path &file, llvm::StringRef name) {
  auto json = llvm::json::parse(readFile(file));
  REQUIRE(static_cast<bool>(json));
  return json->getAsObject()->getInteger(name).value();
}

} // namespace

TEST_CASE_METHOD(PrivateServer, "eight different programs run at once") {
  std::array<Tenant, 8> tenants;
  for (int round = 0; round < 2; ++round) {
    for (size_t i = 0; i < tenants.size(); ++i)
      tenants[i].tell("work", (i + round) % tenants.size());
    for (Tenant &tenant : tenants)
      CHECK(tenant.readLine() == "ok");
  }
  CHECK(status().tenants.size() == tenants.size());
  CHECK(status().executors.size() == 1);
  for (Tenant &tenant : tenants)
    CHECK(tenant.finish() == 0);
}

TEST_CASE_METHOD(PrivateServer, "a wild pointer fails only its own program") {
  Tenant neighbour;
  REQUIRE(neighbour.ask("keep", 2) == "ok");
  int32_t executor = status().executors.at(0).pid;
  uint64_t theirs = std::stoull(neighbour.ask("address"));

  for (uint64_t address : {theirs, uint64_t{0}, ~uint64_t{3}}) {
    Tenant wild;
    neighbour.tell("work", 1);
    CHECK(wild.ask("store", address) == "cudaErrorIllegalAddress");
    CHECK(wild.ask("work") == "cudaErrorIllegalAddress");
    CHECK(neighbour.readLine() == "ok");
    CHECK(neighbour.ask("verify") == "ok");
  }
  CHECK(status().executors.at(0).pid == executor);
}

TEST_CASE_METHOD(PrivateServer, "a killed program gives its memory back") {
  std::string lastCommand = GENERATE("sync", "spin");
  CAPTURE(lastCommand);
  Tenant neighbour;
  REQUIRE(neighbour.ask("keep", 2) == "ok");
  REQUIRE(neighbour.ask("verify") == "ok");

  // The first victim also makes the server load what it keeps for everybody.
  size_t handles = 0;
  for (int round = 0; round < 3; ++round) {
    Tenant victim;
    REQUIRE(victim.ask("keep", 64) == "ok");
    REQUIRE(victim.ask(lastCommand) == "ok");
    size_t withVictim = heldHandles();
    victim.kill();
    REQUIRE(tenantsAre(1));
    CHECK(neighbour.ask("verify") == "ok");
    CHECK(status().tenants.at(0).deviceBytes < 64 << 20);
    if (round == 0)
      handles = withVictim - 1;
    CHECK(withVictim <= handles + 1);
    CHECK(eventually([&] { return heldHandles() <= handles; }));
  }
}

TEST_CASE_METHOD(PrivateServer, "a load behind an endless kernel waits alone") {
  Tenant bystander;
  Tenant spinner;
  Tenant newcomer;
  REQUIRE(bystander.ask("keep", 2) == "ok");
  REQUIRE(bystander.ask("verify") == "ok");
  REQUIRE(spinner.ask("spin") == "ok");
  newcomer.tell("work", 1);
  // Long enough for its compile to end and its load to begin.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));

  CHECK(bystander.ask("verify") == "ok");
  if (GENERATE(true, false))
    CHECK(spinner.ask("release") == "ok");
  else
    spinner.kill();
  CHECK(newcomer.readLine() == "ok");
}

TEST_CASE_METHOD(PrivateServer, "a killed executor is replaced") {
  Tenant idle;
  Tenant busy;
  REQUIRE(idle.ask("keep", 4) == "ok");
  REQUIRE(idle.ask("verify") == "ok");
  REQUIRE(busy.ask("spin") == "ok");
  busy.tell("sync");

  int32_t executor = status().executors.at(0).pid;
  kill(executor, SIGKILL);
  CHECK_THAT(busy.readLine(), StartsWith("cudaError"));
  CHECK(idle.ask("verify") == "ok");
  CHECK(idle.ask("work", 2) == "ok");
  CHECK(Tenant().ask("work", 3) == "ok");
  CHECK(status().executors.at(0).pid != executor);
  CHECK_THAT(busy.ask("work"), StartsWith("cudaError"));
}

TEST_CASE_METHOD(PrivateServer, "when the server goes, programs get an error") {
  bool killed = GENERATE(true, false);
  CAPTURE(killed);
  Tenant idle;
  Tenant busy;
  REQUIRE(idle.ask("keep", 2) == "ok");
  REQUIRE(idle.ask("verify") == "ok");
  REQUIRE(busy.ask("spin") == "ok");
  busy.tell("sync");

  ServerStatus before = status();
  if (killed)
    kill(before.pid, SIGKILL);
  else
    CHECK(Child({"wis", "stop"}).finish() == 0);
  CHECK_THAT(busy.readLine(), StartsWith("cudaError"));
  CHECK(eventually([&] {
    auto executor = std::to_string(before.executors.at(0).pid);
    return readFile("/proc/" + executor + "/cmdline").empty();
  }));
  CHECK_THAT(idle.ask("verify"), StartsWith("cudaError"));
  CHECK(busy.finish() == 0);
  CHECK(idle.finish() == 0);

  CHECK(Tenant().ask("work") == "ok");
  CHECK(status().pid != before.pid);
}

TEST_CASE_METHOD(PrivateServer, "a damaged cache entry is compiled again") {
  auto compilesOfFreshServer = [&] {
    Tenant tenant({"WIS_STATS=" + (scratch / "stats.json").string()});
    CHECK(tenant.ask("work", 5) == "ok");
    CHECK(tenant.finish() == 0);
    CHECK(Child({"wis", "stop"}).finish() == 0);
    return statistic(scratch / "stats.json", "compiles");
  };
  CHECK(compilesOfFreshServer() == 1);
  CHECK(compilesOfFreshServer() == 0);
  for (const auto &entry : fs::directory_iterator(scratch / "cache/wis/code")) {
    std::string bytes = readFile(entry);
    bytes[bytes.size() / 2] ^= 1;
    writeFile(entry, bytes);
  }
  CHECK(compilesOfFreshServer() == 1);
  CHECK(compilesOfFreshServer() == 0);
}

TEST_CASE_METHOD(PrivateServer, "CUDA_VISIBLE_DEVICES chooses among devices") {
  Child server({"wisd", "--state", scratch / "state", "--cpu-devices", "3"});
  REQUIRE(eventually(running));
  auto seeing = [](const std::string &devices) {
    return Tenant({"WIS_DEVICE=cpu", "CUDA_VISIBLE_DEVICES=" + devices});
  };

  Tenant all = seeing("0,1,2");
  Tenant some = seeing("2,0");
  CHECK(all.ask("count") == "3");
  CHECK(some.ask("count") == "2");
  CHECK(all.ask("identify", 0) != all.ask("identify", 2));
  CHECK(some.ask("identify", 0) == all.ask("identify", 2));
  CHECK(some.ask("identify", 1) == all.ask("identify", 0));
  for (uint64_t device : {0, 1}) {
    CHECK(some.ask("use", device) == "ok");
    CHECK(some.ask("work", device) == "ok");
  }
  CHECK(some.ask("use", 2) == "cudaErrorInvalidDevice");
  CHECK(seeing("1,7,2").ask("count") == "1");
  CHECK(seeing("").ask("count") == "cudaErrorNoDevice");
}
