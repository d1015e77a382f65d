#include "runtime/client/Client.h"

#include "runtime/client/Library.h"
#include "runtime/client/ThreadState.h"
#include "runtime/client/VisibleDevices.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

#include <pthread.h>

namespace wis::client {

uint64_t forkDepth = 0;

namespace {

struct Attachment {
  std::mutex mutex;
  std::atomic<Client *> client = nullptr;
  Result failure = cudaSuccess;
};
constinit Attachment attachment;

[[gnu::constructor]] void watchForks() {
  pthread_atfork([] { libraryMutex().lock(); }, [] { libraryMutex().unlock(); },
                 [] {
                   libraryMutex().unlock();
                   ++forkDepth;
                   // Another thread may have held its mutex.
                   std::construct_at(&attachment);
                   ThreadState::resetAfterFork();
                 });
}

[[gnu::destructor]] void finishProcess() {
  Client *client = Client::current();
  if (!client)
    return;
  for (Device &device : client->devices)
    device.console.drain();
  client->stats.add(Counter::Processes);
  client->stats.add(Counter::SpecialisedLaunches,
                    client->session->commands().specialisedLaunches());
  client->stats.add(Counter::RoundTrips, client->session->roundTrips());
  if (llvm::Error error = client->stats.save())
    warn(llvm::toString(std::move(error)));
}

std::string describe(const abi::ErrorRecord &record) {
  switch (record.fault) {
  case abi::Fault::IllegalAddress:
    return llvm::formatv("illegal access to address {0:x}", record.address);
  case abi::Fault::MisalignedAddress:
    return llvm::formatv("misaligned access to address {0:x}", record.address);
  case abi::Fault::Assert:
    return "failed assertion";
  case abi::Fault::InvalidCall:
    return "call through an invalid function pointer";
  case abi::Fault::StackOverflow:
    return "stack overflow";
  default:
    return "trap";
  }
}

} // namespace

Client::Client(ClientOptions settings, std::unique_ptr<Session> attached)
    : options(std::move(settings)), session(std::move(attached)),
      queue(session->commands()), stats(options.stats), memory(*session),
      shadows(memory), staging(*this), pools(*this), streams(queue),
      events(queue), hostCalls(*this) {
  for (const DeviceInfo &info : session->devices())
    devices.emplace_back(*this, devices.size(), info);
}

Client *Client::current() {
  return attachment.client.load(std::memory_order_acquire);
}

Result Client::connect() {
  llvm::Expected<ClientOptions> options = loadClientOptions();
  if (!options)
    return fail(options.takeError(), cudaErrorInitializationError);
  bool noneVisible = false;
  auto session =
      Session::attach(options->device, [&](llvm::ArrayRef<DeviceInfo> all) {
        std::vector<uint32_t> visible =
            visibleDevices(std::getenv("CUDA_VISIBLE_DEVICES"), all);
        noneVisible = visible.empty();
        return visible;
      });
  // Hiding every device is a usual way to turn CUDA off, and needs no message.
  if (noneVisible) {
    llvm::consumeError(session.takeError());
    return cudaErrorNoDevice;
  }
  if (!session)
    return fail(session.takeError(), cudaErrorInitializationError);
  attachment.client = new Client(std::move(*options), std::move(*session));
  return cudaSuccess;
}

Result Client::attach(Client *&client) {
  client = current();
  if (client) [[likely]]
    return cudaSuccess;
  std::lock_guard lock(attachment.mutex);
  if (!current() && attachment.failure == cudaSuccess)
    attachment.failure = connect();
  client = current();
  return attachment.failure;
}

Result Client::reportFault() {
  std::lock_guard lock(mutex);
  if (faultResult != cudaSuccess)
    return faultResult;
  // What the kernel printed, such as the failed assertion, comes first.
  for (Device &device : devices)
    device.console.drain();
  auto [failure, record] = queue.fault();
  if (record && record->kernel < kernelNames.size()) {
    auto triple = [](const abi::Dim3 &index) {
      return llvm::formatv("({0},{1},{2})", index[0], index[1], index[2]).str();
    };
    failure.message = llvm::formatv(
        "{0} in kernel {1}{2}, block {3}, thread {4}", describe(*record),
        llvm::demangle(kernelNames[record->kernel]),
        record->line ? ", line " + std::to_string(record->line) : "",
        triple(record->block), triple(record->thread));
  }
  // Whichever thread sees it first may be one of ours, with nobody to tell.
  warn(failure.message);
  faultResult = failure.status == Status::Ok ? cudaErrorUnknown
                                             : resultOf(failure.status);
  return faultResult;
}

Result Client::wait(llvm::ArrayRef<StreamPoint> points) {
  for (StreamPoint point : points)
    if (point.ticket != 0)
      queue.wait(point.stream, point.ticket);
  for (Device &device : devices)
    device.console.drain();
  shadows.mergeExposed();
  pools.trimToThresholds();
  return stickyError();
}

Result Client::poll(llvm::ArrayRef<StreamPoint> points) {
  if (llvm::all_of(points, [&](StreamPoint point) { return reached(point); }))
    return wait({});
  WIS_TRY(stickyError());
  return cudaErrorNotReady;
}

Result Client::synchronize(uint32_t deviceBits) {
  auto chosen = [&](const Device &device) {
    return device.opened && (deviceBits & device.bit()) != 0;
  };
  llvm::SmallVector<StreamPoint> points =
      streams.flush([&](const Context &context, StreamKind) {
        return chosen(context.device);
      });
  for (const Device &device : devices)
    if (chosen(device))
      points.push_back({device.legacyId, queue.flush(device.legacyId)});
  return wait(points);
}

Result Client::mintKernel(llvm::StringRef name, uint32_t &kernel) {
  std::lock_guard lock(mutex);
  if (kernelNames.size() == maxKernels)
    return fail(cudaErrorMemoryAllocation, "a program can load at most " +
                                               llvm::Twine(maxKernels) +
                                               " kernels");
  kernel = kernelNames.size();
  kernelNames.push_back(name.str());
  return cudaSuccess;
}

} // namespace wis::client
