// Checks a tenant's commands and carries them out.

#ifndef WIS_RUNTIME_EXECUTOR_INTERPRETER_H
#define WIS_RUNTIME_EXECUTOR_INTERPRETER_H

#include "runtime/executor/KernelTable.h"
#include "runtime/executor/Streams.h"
#include "runtime/protocol/Commands.capnp.h"

namespace wis::executor {

/// Everything that a tenant has in an executor. Used by the tenant's thread.
class Interpreter {
public:
  Interpreter(const Window &window, std::vector<device::Device *> devices,
              const Channel &channel, KernelStore &store)
      : memory(window, std::move(devices), channel),
        kernels(store, window.whole()), streams(memory, channel),
        channel(channel) {}

  /// `words` is a copy that the client cannot change, and may be anything.
  llvm::Error execute(llvm::ArrayRef<uint64_t> words, Ticket ticket);

  AddressSpace memory;
  KernelTable kernels;
  /// Last, because their work uses the rest.
  Streams streams;

private:
  llvm::Error dispatch(wire::Command::Reader command, Ticket ticket);
  llvm::Error runOn(Lane &lane, wire::Command::Reader command, Ticket ticket);
  llvm::Error launch(Lane &lane, wire::Command::Launch::Reader command);
  llvm::Error copy(Lane &lane, const Copy &copy);
  llvm::Error fill(Lane &lane, const Fill &fill);
  llvm::Error write(Lane &lane, uint64_t to, Lane::Bytes bytes);
  void consume(Ticket ticket) const {
    channel.header().consumed.store(ticket, std::memory_order_release);
  }

  const Channel &channel;
  uint32_t launches = 0;
};

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_INTERPRETER_H
