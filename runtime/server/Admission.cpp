#include "runtime/server/Admission.h"

#include "runtime/server/Tenant.h"

#include "llvm/ADT/STLExtras.h"

#include <unistd.h>

namespace wis::server {
namespace {

using DeviceList = std::vector<DeviceInfo>;

class Service final : public wire::Daemon::Server {
public:
  Service(Host &host, Domains &domains, const ucred &peer,
          std::function<void()> stopServer)
      : host(host), domains(domains), peer(peer),
        stopServer(std::move(stopServer)) {}

private:
  kj::Promise<void> status(StatusContext context) override {
    std::vector<const Domain *> running;
    std::vector<const Tenant *> tenants;
    for (const Domain &domain : llvm::make_second_range(domains)) {
      if (domain.user != peer.uid && !isOperator())
        continue;
      if (domain.executorPid() != 0)
        running.push_back(&domain);
      llvm::append_range(tenants, domain.tenants);
    }

    auto out = context.getResults();
    out.setPid(getpid());
    out.setVersion(WIS_VERSION);
    auto executors = out.initExecutors(running.size());
    for (auto [index, domain] : llvm::enumerate(running)) {
      executors[index].setKind(domain->kind.c_str());
      executors[index].setPid(domain->executorPid());
    }
    auto reports = out.initTenants(tenants.size());
    for (auto [index, tenant] : llvm::enumerate(tenants))
      tenant->report(reports[index]);
    return kj::READY_NOW;
  }

  kj::Promise<void> stop(StopContext) override {
    if (!isOperator())
      rpc::raise(Status::NotSupported, "only its owner can stop this server");
    stopServer();
    return kj::NEVER_DONE;
  }

  kj::Promise<void> describe(DescribeContext context) override {
    checkVersion(context.getParams().getVersion());
    return findDevices(context.getParams().getKind().cStr())
        .then([context](const DeviceList &devices) mutable {
          rpc::encode(context.getResults(), devices);
        });
  }

  kj::Promise<void> attach(AttachContext context) override {
    checkVersion(context.getParams().getVersion());
    Domain &domain = domainFor(context.getParams().getKind().cStr());
    return domain.describe().then(
        [this, &domain, context](const DeviceList &offered) {
          createTenant(domain, offered, context);
        });
  }

  void createTenant(Domain &domain, const DeviceList &offered,
                    AttachContext context) const {
    auto indices = context.getParams().getDevices();
    if (indices.size() == 0 || indices.size() > maxDevices)
      rpc::raise(Status::InvalidValue,
                 "a program can use 1 to " + llvm::Twine(maxDevices) +
                     " devices; choose them with CUDA_VISIBLE_DEVICES");
    Tenant::Attachment attachment{.pid = peer.pid};
    DeviceList chosen;
    for (uint32_t index : indices) {
      if (index >= offered.size())
        rpc::raise(Status::InvalidValue,
                   "there is no device " + llvm::Twine(index));
      chosen.push_back(offered[index]);
      attachment.devices.push_back(index);
      attachment.targets.push_back(offered[index].target);
    }
    attachment.channelFile = rpc::check(Channel::create());
    attachment.channel = rpc::check(Channel::map(attachment.channelFile.get()));

    auto out = context.getResults();
    out.setChannel(rpc::sendCopyOf(attachment.channelFile));
    attachment.window =
        rpc::check(domain.windows.take(chosen, context.getParams().getAbove()));
    rpc::encode(out.initWindow(), attachment.window);
    out.setTenant(kj::heap<Tenant>(domain, std::move(attachment)));
  }

  kj::Promise<DeviceList> findDevices(const std::string &kind) {
    if (kind != "auto")
      return domainFor(kind).describe();
    if (host.config.device != "auto")
      return domainFor(host.config.device).describe();
    // A GPU that is there and does not work is an error, not a slow run.
    return domainFor("cuda").describe().catch_(
        [this](kj::Exception &&exception) -> kj::Promise<DeviceList> {
          if (rpc::toFailure(exception, Status::DeviceLost).status !=
              Status::NoDevice)
            return kj::mv(exception);
          return domainFor("cpu").describe();
        });
  }

  Domain &domainFor(const std::string &kind) {
    if (peer.uid != geteuid() && geteuid() != 0)
      rpc::raise(
          Status::NotSupported,
          "this server is another user's, and only root's serves others");
    if (kind != "cpu" && kind != "cuda")
      rpc::raise(Status::NotSupported, "the server has no kind of device '" +
                                           kind + "'; it has cpu and cuda");
    if (host.config.device != "auto" && host.config.device != kind)
      rpc::raise(Status::NoDevice,
                 "the server was started with --device " + host.config.device);
    return domains.try_emplace({peer.uid, kind}, host, kind, peer.uid, peer.gid)
        .first->second;
  }

  static void checkVersion(uint32_t version) {
    if (version != wire::PROTOCOL_VERSION)
      rpc::raise(Status::VersionMismatch,
                 "the client speaks protocol " + llvm::Twine(version) +
                     " and the server, WIS " WIS_VERSION ", speaks " +
                     llvm::Twine(wire::PROTOCOL_VERSION) +
                     "; `wis stop` makes way for a matching server");
  }

  bool isOperator() const { return peer.uid == geteuid() || peer.uid == 0; }

  Host &host;
  Domains &domains;
  ucred peer;
  std::function<void()> stopServer;
};

} // namespace

wire::Daemon::Client admit(Host &host, Domains &domains, const ucred &peer,
                           std::function<void()> stopServer) {
  return kj::heap<Service>(host, domains, peer, std::move(stopServer));
}

} // namespace wis::server
