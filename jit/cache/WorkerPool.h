// The server's compile workers. They start when needed, serve one request at a
// time, and end when they have been idle for long.

#ifndef WIS_JIT_CACHE_WORKERPOOL_H
#define WIS_JIT_CACHE_WORKERPOOL_H

#include "jit/cache/CompileService.h"

#include <condition_variable>
#include <deque>
#include <kj/io.h>
#include <mutex>
#include <thread>

namespace wis::jit {

class WorkerPool {
public:
  /// `program` is the compiler's open file. Every worker runs that one, since a
  /// build that replaces it on disk may not agree with this server.
  WorkerPool(CompileService::Config config, kj::AutoCloseFd program);
  ~WorkerPool() noexcept;

  /// Waits for a free worker, and then for its reply. Any thread may call it.
  llvm::Expected<std::string> ask(llvm::StringRef request);

private:
  class Process;

  /// Takes a slot, with the worker that is idle in it, if any.
  std::unique_ptr<Process> acquire();
  void release(std::unique_ptr<Process> worker);
  llvm::Expected<std::string> ask(std::unique_ptr<Process> &worker,
                                  llvm::StringRef request) const;
  void endIdleWorkers(const std::stop_token &stop);

  const CompileService::Config config;
  const kj::AutoCloseFd program;
  std::mutex mutex;
  std::condition_variable_any changed;
  unsigned busy = 0;
  /// The longest idle comes first.
  std::deque<std::unique_ptr<Process>> idle;
  std::jthread janitor;
};

} // namespace wis::jit

#endif // WIS_JIT_CACHE_WORKERPOOL_H
