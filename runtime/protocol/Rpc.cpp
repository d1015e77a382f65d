#include "runtime/protocol/Rpc.h"

#include "llvm/ADT/STLExtras.h"

#include <capnp/message.h>

namespace wis::rpc {
namespace {

using capnp::rpc::twoparty::Side;

constexpr unsigned filesPerMessage = 1;
constexpr capnp::ReaderOptions readerOptions{maxMessageBytes / 8};

/// An exception's text holds "[wis STATUS] MESSAGE".
constexpr llvm::StringLiteral statusMarker = "[wis ";

class FileHandle final : public wire::Handle::Server {
public:
  explicit FileHandle(FileDescriptor file) : file(std::move(file)) {}
  kj::Maybe<int> getFd() override { return file.get(); }

private:
  FileDescriptor file;
};

} // namespace

Link::Link(kj::Own<kj::AsyncCapabilityStream> socket,
           capnp::Capability::Client bootstrap)
    : socket(kj::mv(socket)),
      network(*this->socket, filesPerMessage, Side::SERVER, readerOptions),
      system(capnp::makeRpcServer(network, kj::mv(bootstrap))) {}

Link::Link(kj::Own<kj::AsyncCapabilityStream> socket)
    : socket(kj::mv(socket)),
      network(*this->socket, filesPerMessage, Side::CLIENT, readerOptions),
      system(capnp::makeRpcClient(network)) {}

capnp::Capability::Client Link::bootstrap() {
  capnp::MallocMessageBuilder message(8);
  auto server = message.getRoot<capnp::rpc::twoparty::VatId>();
  server.setSide(Side::SERVER);
  return system.bootstrap(server);
}

kj::Own<kj::AsyncCapabilityStream> wrapSocket(kj::LowLevelAsyncIoProvider &io,
                                              FileDescriptor socket) {
  return io.wrapUnixSocketFd(socket.release(),
                             kj::LowLevelAsyncIoProvider::TAKE_OWNERSHIP);
}

kj::Exception toException(const Failure &failure) {
  return {kj::Exception::Type::FAILED, __FILE__, __LINE__,
          kj::str(statusMarker.data(), static_cast<unsigned>(failure.status),
                  "] ", failure.message.c_str())};
}

Failure toFailure(const kj::Exception &exception, Status disconnected) {
  llvm::StringRef text = exception.getDescription().cStr();
  auto [number, message] = text.split(statusMarker).second.split("] ");
  if (uint16_t status = 0; !number.getAsInteger(10, status))
    return {static_cast<Status>(status), message.str()};
  if (isDisconnection(exception))
    return {disconnected, disconnected == Status::DeviceLost
                              ? "the executor has died"
                              : "the WIS server has gone"};
  return {Status::Internal, text.str()};
}

void raise(Status status, const llvm::Twine &message) {
  kj::throwFatalException(toException({status, message.str()}));
}

void check(llvm::Error error) {
  if (error)
    kj::throwFatalException(toException(takeFailure(std::move(error))));
}

wire::Handle::Client sendFile(FileDescriptor file) {
  return kj::heap<FileHandle>(std::move(file));
}

wire::Handle::Client sendCopyOf(const FileDescriptor &file) {
  return sendFile(check(FileDescriptor::duplicate(file.get())));
}

kj::Promise<FileDescriptor> receiveFile(wire::Handle::Client handle) {
  auto number = handle.getFd();
  return number.then([handle = kj::mv(handle)](const kj::Maybe<int> &number) {
    if (number == nullptr)
      raise(Status::OutOfMemory,
            "a process is out of file descriptors (see `ulimit -n`)");
    return check(FileDescriptor::duplicate(number.orDefault(-1)));
  });
}

void encode(wire::Range::Builder out, Range range) {
  out.setBase(range.base);
  out.setSize(range.size);
}

Range decode(wire::Range::Reader in) { return {in.getBase(), in.getSize()}; }

void encode(wire::Window::Builder out, const Window &window) {
  out.setBase(window.base);
  out.setHostBytes(window.hostBytes);
  out.setArenaBytes(window.arenaBytes);
  out.setDevices(window.devices);
}

Window decode(wire::Window::Reader in) {
  return {in.getBase(), in.getHostBytes(), in.getArenaBytes(), in.getDevices()};
}

void encode(wire::DeviceList::Builder out, llvm::ArrayRef<DeviceInfo> devices) {
  auto list = out.initDevices(devices.size());
  for (auto [index, info] : llvm::enumerate(devices)) {
    auto device = list[index];
    device.setKind(info.kind.c_str());
    device.setName(info.name.c_str());
    device.setTarget(info.target.c_str());
    device.setUuid({info.uuid.data(), info.uuid.size()});
    device.setMemoryBytes(info.memoryBytes);
    device.setArchitecture(info.architecture);
    device.setMultiprocessors(info.multiprocessors);
    device.setMaxSharedBytes(info.maxSharedBytes);
    device.setPeerGroup(info.peerGroup);
    auto attributes = device.initCudaAttributes(info.cudaAttributes.size());
    for (auto [position, attribute] : llvm::enumerate(info.cudaAttributes)) {
      attributes[position].setKey(attribute.first);
      attributes[position].setValue(attribute.second);
    }
  }
}

std::vector<DeviceInfo> decode(wire::DeviceList::Reader in) {
  std::vector<DeviceInfo> devices;
  for (auto device : in.getDevices()) {
    DeviceInfo &info = devices.emplace_back();
    info.kind = device.getKind().cStr();
    info.name = device.getName().cStr();
    info.target = device.getTarget().cStr();
    llvm::copy(asString(device.getUuid()).take_front(info.uuid.size()),
               info.uuid.begin());
    info.memoryBytes = device.getMemoryBytes();
    info.architecture = device.getArchitecture();
    info.multiprocessors = device.getMultiprocessors();
    info.maxSharedBytes = device.getMaxSharedBytes();
    info.peerGroup = device.getPeerGroup();
    for (auto attribute : device.getCudaAttributes())
      info.cudaAttributes[attribute.getKey()] = attribute.getValue();
  }
  return devices;
}

} // namespace wis::rpc
