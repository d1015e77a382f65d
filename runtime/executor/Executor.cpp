#include "runtime/executor/Executor.h"

#include "runtime/executor/TenantThread.h"
#include "runtime/protocol/Rpc.h"
#include "runtime/protocol/RpcThreads.h"

#include <poll.h>

namespace wis::executor {
namespace {

/// What tenants share.
class Shared {
public:
  device::Devices devices;
  KernelStore kernels;

  // A window stays reserved, and wisd gives it out again with the same layout.
  // A driver may keep addresses that it is told to free, so they never are.

  llvm::Error reserveOnHost(const Window &window) {
    std::scoped_lock lock(mutex);
    Reservation &reservation = reservations[window.base];
    if (reservation.host.range().size != 0)
      return llvm::Error::success();
    return AddressReservation::create(window.whole())
        .moveInto(reservation.host);
  }

  llvm::Error reserveOnDevices(const Window &window, device::Device &any) {
    std::scoped_lock lock(mutex);
    Reservation &reservation = reservations[window.base];
    if (reservation.device)
      return llvm::Error::success();
    return any.reserve(window.devicePart()).moveInto(reservation.device);
  }

private:
  struct Reservation {
    AddressReservation host;
    std::unique_ptr<device::Resource> device;
  };

  std::mutex mutex;
  std::map<uint64_t, Reservation> reservations;
};

/// wisd has checked every device index that it passes on.
class Guest final : public wire::Guest::Server {
public:
  Guest(Shared &shared, const Window &window,
        std::vector<device::Device *> devices, Channel channel)
      : shared(shared), window(window), devices(std::move(devices)),
        tenant(std::make_unique<TenantThread>(
            window, this->devices, std::move(channel), shared.kernels)) {}

private:
  kj::Promise<void> start(StartContext) override {
    tenant->start();
    return kj::READY_NOW;
  }

  kj::Promise<void> close(CloseContext) override {
    return rpc::inThread(
        [tenant = std::move(tenant), &kernels = shared.kernels]() mutable {
          tenant.reset();
          kernels.trim();
        });
  }

  kj::Promise<void> openDevice(OpenDeviceContext context) override {
    uint32_t index = context.getParams().getDevice();
    return run([&shared = shared, window = window, device = devices[index],
                index](Interpreter &tenant) {
      rpc::check(shared.reserveOnDevices(window, *device));
      rpc::check(tenant.memory.openDevice(index));
    });
  }

  kj::Promise<void> memoryUse(MemoryUseContext context) override {
    return run([device = devices[context.getParams().getDevice()]](
                   Interpreter &) { return rpc::check(device->memoryUse()); })
        .then([context](MemoryUse use) mutable {
          context.getResults().setFreeBytes(use.freeBytes);
          context.getResults().setTotalBytes(use.totalBytes);
        });
  }

  kj::Promise<void> allocate(AllocateContext context) override {
    return run([slab = rpc::decode(context.getParams().getSlab())](
                   Interpreter &tenant) {
             return rpc::check(tenant.memory.allocate(slab));
           })
        .then([context](FileDescriptor handle) mutable {
          context.getResults().setMemory(rpc::sendFile(std::move(handle)));
        });
  }

  kj::Promise<void> import(ImportContext context) override {
    Range slab = rpc::decode(context.getParams().getSlab());
    return rpc::receiveFile(context.getParams().getMemory())
        .then([this, slab](FileDescriptor file) {
          return run(
              [slab, file = std::move(file)](Interpreter &tenant) mutable {
                rpc::check(tenant.memory.import(slab, std::move(file)));
              });
        });
  }

  kj::Promise<void> unmap(UnmapContext context) override {
    return run([slab = rpc::decode(context.getParams().getSlab())](
                   Interpreter &tenant) {
      rpc::check(tenant.streams.synchronize());
      rpc::check(tenant.memory.unmap(slab));
    });
  }

  kj::Promise<void> enablePeerAccess(EnablePeerAccessContext context) override {
    return run([device = context.getParams().getDevice(),
                peer = context.getParams().getPeer()](Interpreter &tenant) {
      rpc::check(tenant.memory.enablePeerAccess(device, peer));
    });
  }

  kj::Promise<void> loadKernel(LoadKernelContext context) override {
    auto in = context.getParams();
    return run([device = devices[in.getDevice()], handle = in.getKernel(),
                code = decode(in.getCode())](Interpreter &tenant) {
             return rpc::check(tenant.kernels.add(handle, *device, code));
           })
        .then([context](KernelResources resources) mutable {
          auto out = context.getResults();
          out.setRegisters(resources.registers);
          out.setStaticSharedBytes(resources.staticSharedBytes);
          out.setLocalBytes(resources.localBytes);
          out.setMaxThreads(resources.maxThreads);
        });
  }

  kj::Promise<void> nextHotKernel(NextHotKernelContext context) override {
    auto job = rpc::promiseFor<HotKernel>([](HotKernel hot) { return hot; });
    return run([report = std::move(job.task)](Interpreter &tenant) mutable {
             tenant.kernels.onHot(std::move(report));
           })
        .then([hot = kj::mv(job.promise)]() mutable { return kj::mv(hot); })
        .then([context](const HotKernel &hot) mutable {
          std::vector<uint32_t> flat = hot.launch.flatten();
          auto out = context.getResults();
          out.setKernel(hot.handle);
          out.setVariant(hot.variant);
          out.setSpecialisation({flat.data(), flat.size()});
        });
  }

  kj::Promise<void> offerVariant(OfferVariantContext context) override {
    auto in = context.getParams();
    return run([handle = in.getKernel(), variant = in.getVariant(),
                code = decode(in.getCode())](Interpreter &tenant) mutable {
      tenant.kernels.offer(handle, variant, std::move(code));
    });
  }

  static Code decode(wire::Code::Reader in) {
    return {in.getDigest().cStr(),
            {.entry = in.getEntry().cStr(),
             .image = rpc::asString(in.getImage()).str(),
             .paramBytes = in.getParamBytes(),
             .staticSharedBytes = in.getStaticSharedBytes(),
             .localBytes = in.getLocalBytes(),
             .registers = in.getRegisters(),
             .overlaps = in.getOverlaps()}};
  }

  /// Runs `work` on the tenant's thread.
  template <typename Work>
  kj::Promise<std::invoke_result_t<Work, Interpreter &>> run(Work work) {
    if (!tenant)
      rpc::raise(Status::InvalidValue, "the tenant has ended");
    auto job = rpc::promiseFor<Interpreter &>(std::move(work));
    tenant->post(std::move(job.task));
    return job.promise.catch_([](kj::Exception &&exception)
                                  -> std::invoke_result_t<Work, Interpreter &> {
      exitIfLost(rpc::toFailure(exception, Status::Internal));
      kj::throwFatalException(kj::mv(exception));
    });
  }

  Shared &shared;
  Window window;
  std::vector<device::Device *> devices;
  std::unique_ptr<TenantThread> tenant;
};

class Service final : public wire::Executor::Server {
public:
  explicit Service(device::Devices devices) {
    shared.devices = std::move(devices);
  }

private:
  kj::Promise<void> describe(DescribeContext context) override {
    std::vector<DeviceInfo> infos;
    infos.reserve(shared.devices.size());
    for (auto &device : shared.devices)
      infos.push_back(device->info());
    rpc::encode(context.getResults(), infos);
    return kj::READY_NOW;
  }

  kj::Promise<void> admit(AdmitContext context) override {
    return rpc::receiveFile(context.getParams().getChannel())
        .then([this, context](FileDescriptor file) mutable {
          Window window = rpc::decode(context.getParams().getWindow());
          std::vector<device::Device *> devices;
          for (uint32_t index : context.getParams().getDevices())
            devices.push_back(shared.devices.at(index).get());
          rpc::check(shared.reserveOnHost(window));
          context.getResults().setGuest(
              kj::heap<Guest>(shared, window, std::move(devices),
                              rpc::check(Channel::map(file.get()))));
        });
  }

  Shared shared;
};

wire::Executor::Client createService(llvm::Expected<device::Devices> devices) {
  if (!devices)
    return rpc::toException(takeFailure(devices.takeError()));
  return kj::heap<Service>(std::move(*devices));
}

} // namespace

void serve(FileDescriptor socket, llvm::Expected<device::Devices> devices) {
  kj::AsyncIoContext io = kj::setupAsyncIo();
  // Tidying up would wait for kernels, and the process's end frees everything.
  std::thread([number = socket.get()] {
    pollfd hangUp{number, POLLRDHUP};
    while (poll(&hangUp, 1, -1) <= 0) {
    }
    std::_Exit(EXIT_SUCCESS);
  }).detach();
  rpc::Link link(rpc::wrapSocket(*io.lowLevelProvider, std::move(socket)),
                 createService(std::move(devices)));
  kj::NEVER_DONE.wait(io.waitScope);
}

} // namespace wis::executor
