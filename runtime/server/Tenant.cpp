#include "runtime/server/Tenant.h"

#include "runtime/protocol/RpcThreads.h"

#include "llvm/ADT/STLExtras.h"

namespace wis::server {
namespace {

using Guest = wire::Guest::Client;
using Compiled = jit::CompileService::Result;

kj::Promise<void> sendOpen(Guest guest, uint32_t device) {
  auto request = guest.openDeviceRequest();
  request.setDevice(device);
  return request.send().ignoreResult();
}

kj::Promise<void> sendImport(Guest guest, Range slab,
                             const FileDescriptor &memory) {
  auto request = guest.importRequest();
  rpc::encode(request.initSlab(), slab);
  request.setMemory(rpc::sendCopyOf(memory));
  return request.send().ignoreResult();
}

kj::Promise<void> sendPeer(Guest guest, uint32_t device, uint32_t peer) {
  auto request = guest.enablePeerAccessRequest();
  request.setDevice(device);
  request.setPeer(peer);
  return request.send().ignoreResult();
}

void encode(wire::Code::Builder out, const Compiled &compiled) {
  out.setDigest(compiled.digest.c_str());
  const jit::CompiledKernel &code = compiled.code;
  out.setEntry(code.entry.c_str());
  out.setImage(rpc::asData(code.image));
  out.setParamBytes(code.paramBytes);
  out.setStaticSharedBytes(code.staticSharedBytes);
  out.setLocalBytes(code.localBytes);
  out.setRegisters(code.registers);
  out.setOverlaps(code.overlaps);
}

auto sendKernel(Guest guest, uint32_t device, uint32_t kernel,
                const Compiled &compiled) {
  auto request = guest.loadKernelRequest();
  request.setDevice(device);
  request.setKernel(kernel);
  encode(request.initCode(), compiled);
  return request.send();
}

} // namespace

Tenant::Tenant(Domain &domain, Attachment attachment)
    : domain(domain), attachment(std::move(attachment)) {
  adopt(kj::evalNow([&] { return replay(); }));
  domain.tenants.insert(this);
}

Tenant::~Tenant() noexcept(false) {
  domain.tenants.erase(this);
  auto giveBack = [&windows = domain.windows, window = attachment.window] {
    windows.giveBack(window);
  };
  domain.host.background.add(admitted.closeRequest().send().then(
      [=](auto &&) { giveBack(); }, [=](kj::Exception &&) { giveBack(); }));
}

void Tenant::adopt(kj::Promise<Guest> next) {
  auto fail = [this](kj::Exception &&exception) -> Guest {
    // If the new executor has died too, there is another recovery.
    if (!rpc::isDisconnection(exception)) {
      attachment.channel.fail(rpc::toFailure(exception, Status::DeviceLost));
      records = {};
    }
    return kj::mv(exception);
  };
  guest = replaying.wrap(next.catch_(kj::mv(fail)));
  // The tenant's commands must run even if it makes no call.
  domain.host.background.add(guest.whenResolved().catch_([](auto &&) {}));
}

void Tenant::recover(kj::Promise<void> gone) {
  replaying.cancel(KJ_EXCEPTION(DISCONNECTED, "the executor has died"));
  adopt(gone.then([this] {
    const Channel &channel = attachment.channel;
    bool faulted = channel.header().status.load() != Status::Ok;
    for (uint32_t device : records.openDevices)
      faulted |= channel.faultOf(device).load() != abi::Fault::None;
    if (faulted || !channel.idle())
      rpc::raise(Status::DeviceLost,
                 "the executor died while this program had work in it");
    return replay();
  }));
}

kj::Promise<Guest> Tenant::replay() {
  auto request = domain.executor().admitRequest();
  rpc::encode(request.initWindow(), attachment.window);
  request.setDevices({attachment.devices.data(), attachment.devices.size()});
  request.setChannel(rpc::sendCopyOf(attachment.channelFile));
  auto response = request.send();
  executorPid = domain.executorPid();
  admitted = response.getGuest();

  return response
      .then([this](auto &&) {
        kj::Vector<kj::Promise<void>> steps;
        for (uint32_t device : records.openDevices)
          steps.add(sendOpen(admitted, device));
        for (auto &[base, slab] : records.slabs)
          steps.add(sendImport(admitted, {base, slab.size}, slab.handle));
        for (auto [device, peer] : records.peers)
          steps.add(sendPeer(admitted, device, peer));
        // One at a time, since each takes a thread.
        kj::Promise<void> loads = kj::READY_NOW;
        for (auto &[handle, kernel] : records.kernels)
          loads = loads
                      .then([this, handle, kernel] {
                        return compile(kernel).then(
                            [this, handle,
                             device = kernel.device](const Compiled &code) {
                              return sendKernel(admitted, device, handle, code)
                                  .ignoreResult();
                            });
                      })
                      .eagerlyEvaluate(nullptr);
        steps.add(kj::mv(loads));
        return kj::joinPromises(steps.releaseAsArray());
      })
      .then([this] { return admitted.startRequest().send(); })
      .then([this](auto &&) {
        if (domain.host.config.specialise)
          specialising = specialise(admitted).eagerlyEvaluate([](auto &&) {});
        return admitted;
      });
}

kj::Promise<void> Tenant::specialise(Guest guest) {
  return guest.nextHotKernelRequest()
      .send()
      .then([this, guest](auto &&hot) mutable {
        auto offer = guest.offerVariantRequest();
        offer.setKernel(hot.getKernel());
        offer.setVariant(hot.getVariant());
        return compile(records.kernels.at(hot.getKernel()),
                       abi::Specialisation::unflatten(hot.getSpecialisation()))
            .then(
                [offer = kj::mv(offer)](const Compiled &code) mutable {
                  encode(offer.initCode(), code);
                  return offer.send().ignoreResult();
                },
                // The general code goes on serving.
                [](kj::Exception &&) -> kj::Promise<void> {
                  return kj::READY_NOW;
                });
      })
      .then([this, guest]() mutable { return specialise(guest); });
}

kj::Promise<void>
Tenant::withGuest(const std::function<kj::Promise<void>(Guest)> &call,
                  bool retry) {
  return call(guest).catch_(
      [this, call = call,
       retry](kj::Exception &&exception) -> kj::Promise<void> {
        if (!rpc::isDisconnection(exception))
          return kj::mv(exception);
        if (!retry)
          return rpc::toException(
              rpc::toFailure(exception, Status::DeviceLost));
        domain.replace(executorPid);
        return withGuest(call, false);
      });
}

kj::Promise<Compiled>
Tenant::compile(const KernelRecord &kernel,
                std::optional<abi::Specialisation> specialisation) {
  jit::CompileOptions options{.target = attachment.targets[kernel.device],
                              .specialisation = std::move(specialisation)};
  return rpc::inThread(
      [&compiler = domain.host.compiler, blob = kernel.blob, options] {
        auto compiled = compiler.get(blob, options);
        if (!compiled)
          rpc::raise(Status::CompileFailed, toString(compiled.takeError()));
        return std::move(*compiled);
      });
}

uint32_t Tenant::checkDevice(uint32_t device) const {
  if (device >= attachment.devices.size())
    rpc::raise(Status::InvalidValue,
               "there is no device " + llvm::Twine(device));
  return device;
}

kj::Promise<void> Tenant::openDevice(OpenDeviceContext context) {
  uint32_t device = checkDevice(context.getParams().getDevice());
  return withGuest([this, device](Guest guest) {
    return sendOpen(guest, device).then([this, device] {
      records.openDevices.insert(device);
    });
  });
}

kj::Promise<void> Tenant::memoryUse(MemoryUseContext context) {
  uint32_t device = checkDevice(context.getParams().getDevice());
  return withGuest([context, device](Guest guest) mutable {
    auto request = guest.memoryUseRequest();
    request.setDevice(device);
    return request.send().then(
        [context](auto &&use) mutable { context.setResults(use); });
  });
}

kj::Promise<void> Tenant::map(MapContext context) {
  Range slab = rpc::decode(context.getParams().getSlab());
  if (attachment.window.hostArea().contains(slab.base, slab.size))
    return withGuest([this, context, slab](Guest guest) {
      FileDescriptor memory =
          rpc::check(createSharedMemory("wis-pinned", slab.size));
      auto imported = sendImport(guest, slab, memory);
      return imported.then(
          [this, context, slab, memory = std::move(memory)]() mutable {
            context.getResults().setPinned(rpc::sendCopyOf(memory));
            records.slabs[slab.base] = {slab.size, std::move(memory)};
          });
    });

  return withGuest([this, slab](Guest guest) {
    auto request = guest.allocateRequest();
    rpc::encode(request.initSlab(), slab);
    return request.send()
        .then([](auto &&response) {
          return rpc::receiveFile(response.getMemory());
        })
        .then([this, slab](FileDescriptor memory) {
          records.slabs[slab.base] = {slab.size, std::move(memory)};
        });
  });
}

kj::Promise<void> Tenant::unmap(UnmapContext context) {
  Range slab = rpc::decode(context.getParams().getSlab());
  return withGuest([this, slab](Guest guest) {
    auto request = guest.unmapRequest();
    rpc::encode(request.initSlab(), slab);
    return request.send().then(
        [this, slab](auto &&) { records.slabs.erase(slab.base); });
  });
}

kj::Promise<void> Tenant::enablePeerAccess(EnablePeerAccessContext context) {
  uint32_t device = checkDevice(context.getParams().getDevice());
  uint32_t peer = checkDevice(context.getParams().getPeer());
  return withGuest([this, device, peer](Guest guest) {
    return sendPeer(guest, device, peer).then([this, device, peer] {
      records.peers.emplace(device, peer);
    });
  });
}

kj::Promise<void> Tenant::loadKernel(LoadKernelContext context) {
  auto in = context.getParams();
  uint32_t handle = in.getKernel();
  KernelRecord kernel{checkDevice(in.getDevice()),
                      rpc::asString(in.getBlob()).str()};
  return compile(kernel).then([=, this](const Compiled &code) {
    return withGuest([=, this](Guest guest) {
      return sendKernel(guest, kernel.device, handle, code)
          .then([=, this, cacheHit = code.cacheHit](auto &&resources) mutable {
            context.getResults().setResources(resources);
            context.getResults().setCacheHit(cacheHit);
            records.kernels[handle] = std::move(kernel);
          });
    });
  });
}

void Tenant::report(wire::ServerStatus::Tenant::Builder out) const {
  out.setPid(attachment.pid);
  out.setKind(domain.kind.c_str());
  for (const auto &[base, slab] : records.slabs) {
    if (attachment.window.hostArea().contains(base))
      out.setPinnedBytes(out.getPinnedBytes() + slab.size);
    else
      out.setDeviceBytes(out.getDeviceBytes() + slab.size);
  }
}

} // namespace wis::server
