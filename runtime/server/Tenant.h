// One attached program. wisd keeps a creation record of everything that the
// program has in its executor, and the handles of its memory, so that another
// executor can take the program over.

#ifndef WIS_RUNTIME_SERVER_TENANT_H
#define WIS_RUNTIME_SERVER_TENANT_H

#include "runtime/protocol/Channel.h"
#include "runtime/server/Domain.h"

namespace wis::server {

class Tenant final : public wire::Tenant::Server {
public:
  struct Attachment {
    pid_t pid;
    /// Indices among the executor's devices, and their compiler targets.
    std::vector<uint32_t> devices;
    std::vector<std::string> targets;
    FileDescriptor channelFile;
    Channel channel;
    /// Goes back to the domain when the tenant has ended.
    Window window;
  };

  Tenant(Domain &domain, Attachment attachment);
  ~Tenant() noexcept(false);

  /// The executor has died. If none of the tenant's work was in flight when it
  /// is `gone`, the tenant goes on in a new one. Otherwise it fails.
  void recover(kj::Promise<void> gone);
  void report(wire::ServerStatus::Tenant::Builder out) const;

private:
  struct Slab {
    uint64_t size;
    FileDescriptor handle;
  };
  struct KernelRecord {
    uint32_t device;
    std::string blob;
  };
  /// The streams' records are in the channel. Events and modules need none: an
  /// idle tenant's events are all reached, and variables are ordinary memory.
  struct Records {
    std::set<uint32_t> openDevices;
    std::map<uint64_t, Slab> slabs;
    std::set<std::pair<uint32_t, uint32_t>> peers;
    std::map<uint32_t, KernelRecord> kernels;
  };
  using Guest = wire::Guest::Client;

  kj::Promise<void> openDevice(OpenDeviceContext context) override;
  kj::Promise<void> memoryUse(MemoryUseContext context) override;
  kj::Promise<void> map(MapContext context) override;
  kj::Promise<void> unmap(UnmapContext context) override;
  kj::Promise<void> enablePeerAccess(EnablePeerAccessContext context) override;
  kj::Promise<void> loadKernel(LoadKernelContext context) override;

  /// Makes the tenant in the present executor from its records.
  kj::Promise<Guest> replay();
  void adopt(kj::Promise<Guest> next);
  /// Runs `call`, and once more if the executor dies under it.
  kj::Promise<void>
  withGuest(const std::function<kj::Promise<void>(Guest)> &call,
            bool retry = true);
  kj::Promise<jit::CompileService::Result>
  compile(const KernelRecord &kernel,
          std::optional<abi::Specialisation> specialisation = std::nullopt);
  /// Compiles the variants that the executor asks for, one at a time, for as
  /// long as it runs. They need no record, since a new executor asks again.
  kj::Promise<void> specialise(Guest guest);
  uint32_t checkDevice(uint32_t device) const;

  Domain &domain;
  Attachment attachment;
  Records records;
  /// The executor that `guest` is in, and `guest` itself before its replay
  /// ends.
  pid_t executorPid = 0;
  Guest admitted = nullptr;
  Guest guest = nullptr;
  kj::Promise<void> specialising = nullptr;
  kj::Canceler replaying;
};

} // namespace wis::server

#endif // WIS_RUNTIME_SERVER_TENANT_H
