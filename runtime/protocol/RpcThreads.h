// Work that blocks, done on another thread and seen by the event loop as a
// promise. The work fails as a call does, by throwing.

#ifndef WIS_RUNTIME_PROTOCOL_RPCTHREADS_H
#define WIS_RUNTIME_PROTOCOL_RPCTHREADS_H

#include <kj/async.h>

#include <memory>
#include <thread>
#include <type_traits>

namespace wis::rpc {

template <typename Result, typename Task>
struct Job {
  kj::Promise<Result> promise;
  /// Any thread may call it, once.
  Task task;
};

template <typename... Arguments, typename Work>
auto promiseFor(Work work) {
  using Result = std::invoke_result_t<Work, Arguments...>;
  auto pair = kj::newPromiseAndCrossThreadFulfiller<Result>();
  // kj's owners may throw when destroyed, which std::thread does not accept.
  auto owner =
      std::make_shared<decltype(pair.fulfiller)>(kj::mv(pair.fulfiller));
  auto task = [work = std::move(work), owner,
               fulfiller = owner->get()](Arguments... arguments) mutable {
    try {
      if constexpr (std::is_void_v<Result>) {
        work(std::forward<Arguments>(arguments)...);
        fulfiller->fulfill();
      } else {
        fulfiller->fulfill(work(std::forward<Arguments>(arguments)...));
      }
    } catch (...) {
      fulfiller->reject(kj::getCaughtExceptionAsKj());
    }
  };
  return Job<Result, decltype(task)>{kj::mv(pair.promise), std::move(task)};
}

/// The work goes on even if the promise is dropped.
template <typename Work>
kj::Promise<std::invoke_result_t<Work>> inThread(Work work) {
  auto job = promiseFor(std::move(work));
  std::thread(std::move(job.task)).detach();
  return kj::mv(job.promise);
}

} // namespace wis::rpc

#endif // WIS_RUNTIME_PROTOCOL_RPCTHREADS_H
