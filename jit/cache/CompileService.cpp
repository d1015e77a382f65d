#include "jit/cache/CompileService.h"

#include "jit/cache/DiskCache.h"
#include "jit/cache/Messages.h"
#include "jit/cache/WorkerPool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"

#include <future>

using namespace llvm;

namespace wis::jit {
namespace {

class Service final : public CompileService {
public:
  explicit Service(const Config &config)
      : cache(config.cacheFolder), cacheBytes(config.cacheBytes), pool(config) {
  }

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
      promise.set_value(produce(key, request, options.target));
    }

    const Outcome &outcome = future.get();
    if (!outcome.reply.kernel)
      return createStringError(outcome.reply.error);
    return Result{outcome.digest, *outcome.reply.kernel,
                  outcome.cacheHit || !first};
  }

private:
  struct Outcome {
    std::string digest;
    Reply reply;
    bool cacheHit = false;
  };

  static Reply readReply(Expected<std::string> bytes) {
    Expected<Reply> reply = bytes ? decodeReply(*bytes) : bytes.takeError();
    if (!reply)
      return {.error = toString(reply.takeError())};
    return std::move(*reply);
  }

  /// Only a worker knows which libraries it loads, so one is asked, once.
  Expected<std::string> toolchainFor(const std::string &target) {
    {
      std::scoped_lock lock(mutex);
      if (auto known = toolchains.find(target); known != toolchains.end())
        return known->second;
    }
    Reply reply = readReply(pool.ask(encode(Request{{.target = target}})));
    if (reply.toolchain.empty())
      return createStringError(reply.error);
    remember(target, reply.toolchain);
    return reply.toolchain;
  }

  void remember(StringRef target, const std::string &toolchain) {
    std::scoped_lock lock(mutex);
    toolchains[target] = toolchain;
  }

  Outcome produce(const std::string &key, StringRef request, StringRef target) {
    if (std::optional<std::string> entry = cache.load(key))
      if (Reply reply = readReply(std::move(*entry)); reply.kernel)
        return {key, std::move(reply), /*cacheHit=*/true};

    Reply reply = readReply(pool.ask(request));
    if (!reply.kernel)
      return {.reply = std::move(reply)};
    // The compiler may have been replaced on disk since `key` was made.
    remember(target, reply.toolchain);
    std::string digest = digestOf({reply.toolchain, request});
    // A full or read-only disk costs time, and no program fails for it.
    if (Error error = cache.store(digest, encode(reply), cacheBytes))
      errs() << "cannot cache a kernel: " + toString(std::move(error)) + "\n";
    return {std::move(digest), std::move(reply)};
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
  config.workers = std::max(config.workers, 1U);
  return std::make_unique<Service>(config);
}

} // namespace wis::jit
