#include "jit/cache/CompileService.h"

#include "test/Scratch.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <future>
#include <set>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono_literals;
using namespace wis::jit;
using namespace wis::test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Fixture {
  Fixture() { setenv("FAKE_BUILD", "one", 1); }

  void restart() { service = cantFail(CompileService::create(config)); }

  CompileService::Result get(llvm::StringRef blob,
                             const CompileOptions &options = {"cpu"}) {
    if (!service)
      restart();
    auto result = service->get(blob, options);
    if (!result)
      throw std::runtime_error(toString(result.takeError()));
    return *result;
  }

  Scratch scratch;
  CompileService::Config config{.compiler = FAKE_COMPILER,
                                .cacheFolder = scratch / "cache"};
  std::unique_ptr<CompileService> service;
};

pid_t workerOf(const CompileService::Result &result) {
  return static_cast<pid_t>(result.code.registers);
}

} // namespace

TEST_CASE_METHOD(Fixture, "code outlives the service that compiled it") {
  std::string blob = std::string(1 << 20, '\0') + "end";
  auto first = get(blob);
  CHECK(!first.cacheHit);
  restart();
  auto second = get(blob);
  CHECK(second.cacheHit);
  CHECK(second.digest == first.digest);
  CHECK(second.code.entry == "cpu fenced");
  CHECK((second.code.image == blob));
  CHECK(second.code.paramBytes == 1);
  CHECK(second.code.staticSharedBytes == 2);
  CHECK(second.code.localBytes == 3);
  CHECK(second.code.overlaps);
  CHECK(workerOf(second) == workerOf(first));
}

TEST_CASE_METHOD(Fixture, "the key covers the blob, options and compiler") {
  std::set<std::string> digests = {get("a").digest, get("b").digest,
                                   get("a", {"sm_90"}).digest,
                                   get("a", {"cpu", false}).digest};
  setenv("FAKE_BUILD", "two", 1);
  restart();
  digests.insert(get("a").digest);
  CHECK(digests.size() == 5);
}

TEST_CASE_METHOD(Fixture, "a service keeps the compiler that it started with") {
  config.compiler = scratch / "compiler";
  std::filesystem::create_symlink(FAKE_COMPILER, config.compiler);
  restart();
  std::filesystem::remove(config.compiler);
  writeFile(config.compiler, "another build");
  CHECK(get("a").code.image == "a");
}

TEST_CASE_METHOD(Fixture, "a damaged entry is compiled again and mended") {
  writeFile(config.cacheFolder / get("a").digest, "damaged");
  auto again = get("a");
  CHECK(!again.cacheHit);
  CHECK(again.code.image == "a");
  CHECK(get("a").cacheHit);
}

TEST_CASE_METHOD(Fixture, "a cache that cannot be written fails no compile") {
  writeFile(config.cacheFolder, "a file, not a folder");
  CHECK(get("a").code.image == "a");
}

TEST_CASE_METHOD(Fixture,
                 "threads that ask for the same code share a compile") {
  config.workers = 2;
  restart();
  std::vector<std::future<CompileService::Result>> futures(32);
  for (size_t i = 0; i < futures.size(); ++i)
    futures[i] = std::async([this, i] { return get(std::to_string(i % 4)); });
  std::set<pid_t> workers;
  int compiles = 0;
  for (size_t i = 0; i < futures.size(); ++i) {
    auto result = futures[i].get();
    CHECK(result.code.image == std::to_string(i % 4));
    workers.insert(workerOf(result));
    compiles += !result.cacheHit;
  }
  CHECK(compiles == 4);
  CHECK(workers.size() <= 2);
}

TEST_CASE_METHOD(Fixture, "a failure is one kernel's alone") {
  config.memoryLimit = 256 << 20;
  CHECK_THROWS_WITH(get("a", {"unknown"}), "no such target");
  CHECK_THROWS_WITH(get("refuse"), "refused");
  CHECK_THROWS_WITH(get("crash"), ContainsSubstring("Segmentation fault"));
  CHECK_THROWS_WITH(get("grow"), ContainsSubstring("memory limit of 256 MiB"));
  CHECK(get("a").code.image == "a");
}

TEST_CASE_METHOD(Fixture, "a compile that does not end is stopped") {
  config.timeLimit = 2s;
  CHECK_THROWS_WITH(get("hang"), ContainsSubstring("time limit"));
  CHECK(get("a").code.image == "a");
}

TEST_CASE_METHOD(Fixture, "a worker is kept, and replaced if it is killed") {
  pid_t worker = workerOf(get("a"));
  auto second = get("b");
  CHECK(workerOf(second) == worker);
  CHECK(second.code.spillBytes == 1);
  kill(worker, SIGKILL);
  CHECK(workerOf(get("c")) != worker);
}

TEST_CASE_METHOD(Fixture, "an idle worker ends") {
  config.idleLimit = 10ms;
  pid_t worker = workerOf(get("a"));
  while (kill(worker, 0) == 0)
    std::this_thread::sleep_for(5ms);
  CHECK(workerOf(get("b")) != worker);
}

TEST_CASE_METHOD(Fixture, "a worker inherits no descriptor or blocked signal") {
  std::ifstream leaked("/dev/null");
  auto blocking = std::async(std::launch::async, [this] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    return get("a");
  });
  CHECK(blocking.get().code.image == "a");
}

TEST_CASE_METHOD(Fixture, "a worker does not stay root") {
  bool hasOtherIds = readFile("/proc/self/uid_map").ends_with(" 4294967295\n");
  if (geteuid() == 0 && hasOtherIds)
    CHECK(get("user").code.image == "65533");
  else if (geteuid() != 0)
    CHECK(get("user").code.image == std::to_string(geteuid()));
}

TEST_CASE_METHOD(Fixture, "an unused service has no thread to lose in a fork") {
  auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                         {});
  };
  auto before = threads();
  restart();
  CHECK(threads() <= before);
}

TEST_CASE_METHOD(Fixture, "a busy worker ends when the server dies") {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  pid_t server = fork();
  if (server == 0) {
    get("a");
    alarm(1);
    _exit(get("hang").cacheHit);
  }
  int status = 0;
  REQUIRE(waitpid(server, &status, 0) == server);
  CHECK(WTERMSIG(status) == SIGALRM);
  REQUIRE(wait(&status) > 0);
  CHECK(status == 0);
}
