#include "runtime/protocol/Session.h"

#include "runtime/protocol/Connection.h"
#include "runtime/protocol/RingQueue.h"

#include "llvm/ADT/STLExtras.h"

namespace wis {
namespace {

using Remote = Connection::Remote;

class LocalSession final : public Session {
public:
  explicit LocalSession(std::unique_ptr<Connection> connection)
      : connection(std::move(connection)) {}

  llvm::Error attach(llvm::StringRef kind, const DeviceFilter &filter) {
    ++trips;
    auto offered = connection->describe(kind);
    if (!offered)
      return offered.takeError();
    std::vector<uint32_t> chosen = filter(*offered);
    if (chosen.empty())
      return makeError(Status::NoDevice,
                       "CUDA_VISIBLE_DEVICES names none of the server's "
                       "devices; `wis devices` lists them");
    for (uint32_t index : chosen)
      visible.push_back(offered->at(index));

    // The server ends the search when it has no window above the last.
    for (uint64_t above = 0;; above = window.whole().end()) {
      if (auto error = requestWindow(chosen, above))
        return error;
      auto reserved = AddressReservation::create(window.whole());
      if (reserved) {
        reservation = std::move(*reserved);
        break;
      }
      Failure failure = takeFailure(reserved.takeError());
      if (failure.status != Status::InvalidValue)
        return makeError(failure.status, failure.message);
    }
    queue = createRingQueue(channel, visible);
    return llvm::Error::success();
  }

  llvm::ArrayRef<DeviceInfo> devices() const override { return visible; }
  Range arena(uint32_t device) const override { return window.arena(device); }
  Range hostArea() const override { return window.hostArea(); }
  CommandQueue &commands() override { return *queue; }
  uint64_t roundTrips() const override { return trips; }

  llvm::Error openDevice(uint32_t device) override {
    return call([&](Remote &remote) {
      auto request = remote.tenant.openDeviceRequest();
      request.setDevice(device);
      return request.send().ignoreResult();
    });
  }

  llvm::Expected<MemoryUse> memoryUse(uint32_t device) override {
    MemoryUse use;
    if (auto error = call([&](Remote &remote) {
          auto request = remote.tenant.memoryUseRequest();
          request.setDevice(device);
          return request.send().then([&](auto &&response) {
            use = {response.getFreeBytes(), response.getTotalBytes()};
          });
        }))
      return error;
    return use;
  }

  llvm::Error map(Range slab) override {
    return call([&](Remote &remote) {
      auto request = remote.tenant.mapRequest();
      rpc::encode(request.initSlab(), slab);
      return request.send().then([&](auto &&response) -> kj::Promise<void> {
        if (!isPinned(slab))
          return kj::READY_NOW;
        return rpc::receiveFile(response.getPinned())
            .then([&](FileDescriptor file) {
              rpc::check(mapShared(slab, file.get()));
            });
      });
    });
  }

  llvm::Error unmap(Range slab) override {
    if (isPinned(slab))
      unmapShared(slab);
    return call([&](Remote &remote) {
      auto request = remote.tenant.unmapRequest();
      rpc::encode(request.initSlab(), slab);
      return request.send().ignoreResult();
    });
  }

  llvm::Error enablePeerAccess(uint32_t device, uint32_t peer) override {
    return call([&](Remote &remote) {
      auto request = remote.tenant.enablePeerAccessRequest();
      request.setDevice(device);
      request.setPeer(peer);
      return request.send().ignoreResult();
    });
  }

  llvm::Expected<LoadedKernel> loadKernel(uint32_t device, uint32_t kernel,
                                          llvm::StringRef blob) override {
    if (blob.size() > rpc::maxMessageBytes / 2)
      return makeError(Status::CompileFailed,
                       "the kernel's blob is larger than " +
                           llvm::Twine(rpc::maxMessageBytes >> 21) + " MiB");
    LoadedKernel loaded;
    if (auto error = call([&](Remote &remote) {
          auto request = remote.tenant.loadKernelRequest();
          request.setDevice(device);
          request.setKernel(kernel);
          request.setBlob(rpc::asData(blob));
          return request.send().then([&](auto &&response) {
            auto in = response.getResources();
            loaded = {{in.getRegisters(), in.getStaticSharedBytes(),
                       in.getLocalBytes(), in.getMaxThreads()},
                      response.getCacheHit()};
          });
        }))
      return error;
    return loaded;
  }

private:
  bool isPinned(Range slab) const {
    return hostArea().contains(slab.base, slab.size);
  }

  llvm::Error call(llvm::function_ref<kj::Promise<void>(Remote &)> request) {
    ++trips;
    return connection->call(request);
  }

  llvm::Error requestWindow(llvm::ArrayRef<uint32_t> chosen, uint64_t above) {
    return call([&](Remote &remote) {
      auto request = remote.server.attachRequest();
      request.setVersion(wire::PROTOCOL_VERSION);
      request.setKind(visible.front().kind.c_str());
      request.setDevices({chosen.data(), chosen.size()});
      request.setAbove(above);
      return request.send()
          .then([&](auto &&response) {
            remote.tenant = response.getTenant();
            window = rpc::decode(response.getWindow());
            return rpc::receiveFile(response.getChannel());
          })
          .then([&](FileDescriptor file) {
            channel = rpc::check(Channel::map(file.get()));
            remote.onLost = [this] {
              channel.fail(
                  {Status::ServerUnavailable, "the WIS server has gone"});
            };
          });
    });
  }

  std::vector<DeviceInfo> visible;
  Window window;
  AddressReservation reservation;
  Channel channel;
  std::unique_ptr<CommandQueue> queue;
  std::atomic<uint64_t> trips;
  /// Last, because its thread uses the channel.
  std::unique_ptr<Connection> connection;
};

} // namespace

llvm::Expected<std::unique_ptr<Session>>
Session::attach(llvm::StringRef kind, const DeviceFilter &filter) {
  // An idle server may leave just as this client connects.
  for (bool retry = true;; retry = false) {
    auto connection = Connection::open(Connection::Start::IfNeeded);
    if (!connection)
      return connection.takeError();
    auto session = std::make_unique<LocalSession>(std::move(*connection));
    Failure failure = takeFailure(session->attach(kind, filter));
    if (failure.status == Status::Ok)
      return session;
    if (!retry || failure.status != Status::ServerUnavailable)
      return makeError(failure.status, failure.message);
  }
}

} // namespace wis
