#include "jit/cache/CompileService.h"

#include "jit/cache/DiskCache.h"
#include "jit/cache/Messages.h"
#include "jit/cache/WorkerPool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"

#include <fcntl.h>
#include <future>

using namespace llvm;

namespace wis::jit {
namespace {

class Service final : public CompileService {
public:
  Service(const Config &config, kj::AutoCloseFd compiler)
      : cache(config.cacheFolder), cacheBytes(config.cacheBytes),
        pool(config, std::move(compiler)) {}

  Expected<Result> get(StringRef blob, const CompileOptions &options) override {
    Expected<std::string> toolchain = toolchainFor(options.target);
    if (!toolchain)
      return toolchain.takeError();
    std::string request = encode(Request{options, blob.str()});
    std::string key = digestOf({*toolchain, request});

    std::promise<Outcome> promise;
    std::unique_lock lock(mutex);
    auto [entry, first] = pending.try_emplace(key, promise.get_future());
    std::shared_future<Outcome> future = entry->second;
    lock.unlock();
    if (first) {
      auto forget = make_scope_exit([&] {
        std::scoped_lock relock(mutex);
        pending.erase(key);
      });
      promise.set_value(produce(key, request));
    }

    const Outcome &outcome = future.get();
    if (!outcome.reply.kernel)
      return createStringError(outcome.reply.error);
    return Result{key, *outcome.reply.kernel, outcome.cacheHit || !first};
  }

private:
  struct Outcome {
    Reply reply;
    bool cacheHit = false;
  };

  static Reply readReply(Expected<std::string> bytes) {
    Expected<Reply> reply = bytes ? decodeReply(*bytes) : bytes.takeError();
    if (!reply)
      return {.error = toString(reply.takeError())};
    return std::move(*reply);
  }

  /// A worker is asked, once for each target.
  Expected<std::string> toolchainFor(const std::string &target) {
    {
      std::scoped_lock lock(mutex);
      if (auto known = toolchains.find(target); known != toolchains.end())
        return known->second;
    }
    Reply reply = readReply(pool.ask(encode(Request{{.target = target}})));
    if (reply.toolchain.empty())
      return createStringError(reply.error);
    std::scoped_lock lock(mutex);
    return toolchains[target] = reply.toolchain;
  }

  Outcome produce(StringRef key, StringRef request) {
    if (std::optional<std::string> entry = cache.load(key))
      if (Reply reply = readReply(std::move(*entry)); reply.kernel)
        return {std::move(reply), /*cacheHit=*/true};

    Reply reply = readReply(pool.ask(request));
    // A full or read-only disk costs time, and no program fails for it.
    if (reply.kernel)
      if (Error error = cache.store(key, encode(reply), cacheBytes))
        errs() << "cannot cache a kernel: " + toString(std::move(error)) + "\n";
    return {std::move(reply)};
  }

  DiskCache cache;
  uint64_t cacheBytes;
  WorkerPool pool;
  std::mutex mutex;
  StringMap<std::string> toolchains;
  StringMap<std::shared_future<Outcome>> pending;
};

} // namespace

Expected<std::unique_ptr<CompileService>>
CompileService::create(Config config) {
  kj::AutoCloseFd compiler(open(config.compiler.c_str(), O_PATH | O_CLOEXEC));
  if (compiler.get() < 0)
    return createFileError(config.compiler.string(), errnoAsErrorCode());
  config.workers = std::max(config.workers, 1U);
  return std::make_unique<Service>(config, std::move(compiler));
}

} // namespace wis::jit
