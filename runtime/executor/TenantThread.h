// The thread that reads one tenant's ring. Each tenant has its own, so that a
// device call that blocks holds up nobody else.

#ifndef WIS_RUNTIME_EXECUTOR_TENANTTHREAD_H
#define WIS_RUNTIME_EXECUTOR_TENANTTHREAD_H

#include "runtime/executor/Interpreter.h"

#include "llvm/ADT/FunctionExtras.h"

#include <thread>

namespace wis::executor {

/// Ends the process if `failure` says that a device is lost, since only a new
/// process can use it again. wisd then replaces the executor.
void exitIfLost(const Failure &failure);

class TenantThread {
public:
  using Task = llvm::unique_function<void(Interpreter &)>;

  TenantThread(const Window &window, std::vector<device::Device *> devices,
               Channel channel, KernelStore &store);
  /// Ends the tenant's kernels and frees all that it has, which can take long.
  ~TenantThread();

  /// Runs `task` on the thread, after the commands that are queued now.
  void post(Task task);
  /// Commands are left in the ring until this is called.
  void start();

private:
  void run();
  /// Returns whether there were any.
  bool runCommands();
  void runTasks();
  void waitForWork();
  /// Returns whether no work is in flight.
  bool restIfIdle();
  bool hasCommand() const { return reading && !channel.peek(position).empty(); }
  bool hasWork() const { return interrupted.load() || hasCommand(); }
  /// An error fails the tenant for good.
  void check(llvm::Error error);

  Channel channel;
  Interpreter interpreter;
  KernelStore::BusyLock busy;
  uint32_t deviceCount;
  bool sharesCores;
  bool reading = false;
  uint64_t position = 0;
  std::array<uint64_t, Channel::maxCommandBytes / 8> command;

  std::mutex mutex;
  std::vector<Task> tasks;
  std::atomic<bool> interrupted;
  std::atomic<bool> closing;
  std::thread thread;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_TENANTTHREAD_H
