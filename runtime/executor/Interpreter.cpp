#include "runtime/executor/Interpreter.h"

#include "llvm/Support/MathExtras.h"

#include <capnp/message.h>

namespace wis::executor {
namespace {

using Command = wire::Command;

llvm::Error invalid(const llvm::Twine &message) {
  return makeError(Status::InvalidValue, message);
}

Lane::Bytes asBytes(capnp::Data::Reader data) {
  return {reinterpret_cast<const std::byte *>(data.begin()), data.size()};
}

Strided decode(wire::Strided::Reader in) {
  return {in.getAddress(), in.getRowPitch(), in.getSlicePitch()};
}

Extent decode(wire::Extent::Reader in) {
  return {in.getRowBytes(), in.getRows(), in.getSlices()};
}

bool isEmpty(const Extent &extent) {
  return extent.rowBytes == 0 || extent.rows == 0 || extent.slices == 0;
}

llvm::Error signal(Lane &lane, Ticket ticket) {
  return lane.run({},
                  [&lane, ticket](Lane::Bytes) { return lane.signal(ticket); });
}

llvm::Error checkShape(const device::Launch &launch, const DeviceInfo &info) {
  const KernelResources &resources = launch.kernel->resources;
  uint64_t threads =
      uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
  if (threads == 0 || launch.block[2] > 64 ||
      llvm::is_contained(launch.grid, 0U) || launch.grid[0] > INT32_MAX)
    return invalid("a launch has an invalid grid or block");
  if (threads > resources.maxThreads ||
      uint64_t{launch.dynamicSharedBytes} + resources.staticSharedBytes >
          info.maxSharedBytes)
    return makeError(Status::LaunchOutOfResources,
                     "a launch needs more threads or shared memory in a block "
                     "than its kernel can have");
  return llvm::Error::success();
}

} // namespace

llvm::Error Interpreter::execute(llvm::ArrayRef<uint64_t> words,
                                 Ticket ticket) {
  try {
    kj::ArrayPtr<const capnp::word> segment(
        reinterpret_cast<const capnp::word *>(words.data()), words.size());
    capnp::SegmentArrayMessageReader message(kj::arrayPtr(&segment, 1));
    return dispatch(message.getRoot<Command>(), ticket);
  } catch (const kj::Exception &exception) {
    return invalid(llvm::Twine("a command is damaged: ") +
                   exception.getDescription().cStr());
  }
}

llvm::Error Interpreter::dispatch(Command::Reader command, Ticket ticket) {
  if (command.isDestroyEvent()) {
    consume(ticket);
    return streams.destroyEvent(command.getDestroyEvent());
  }
  if (command.isElapsed()) {
    llvm::Expected<float> time = streams.elapsed(
        command.getElapsed().getStart(), command.getElapsed().getEnd());
    if (!time)
      return time.takeError();
    channel.header().replyMilliseconds.store(*time);
    channel.header().reply.publish(ticket);
    consume(ticket);
    return llvm::Error::success();
  }

  llvm::Expected<Lane &> lane = streams.find(command.getStream());
  if (!lane)
    return lane.takeError();
  // If the executor dies, each command is then either still in the ring or
  // seen to be in flight. A hold is in flight past its own signal.
  if (!command.isRelease())
    lane->accept(command.isHold() ? ticket + 1 : ticket);
  consume(ticket);

  if (command.isRelease())
    return streams.release(*lane);
  if (command.isSignal())
    return signal(*lane, ticket);
  if (auto error = streams.orderNextWork(*lane))
    return error;
  return runOn(*lane, command, ticket);
}

llvm::Error Interpreter::runOn(Lane &lane, Command::Reader command,
                               Ticket ticket) {
  switch (command.which()) {
  case Command::LAUNCH:
    return launch(lane, command.getLaunch());
  case Command::COPY: {
    auto in = command.getCopy();
    return copy(lane, {decode(in.getTo()), decode(in.getFrom()),
                       decode(in.getExtent())});
  }
  case Command::FILL: {
    auto in = command.getFill();
    return fill(lane, {decode(in.getTo()), decode(in.getExtent()),
                       in.getPattern(), in.getPatternBytes()});
  }
  case Command::WRITE:
    return write(lane, command.getWrite().getTo(),
                 asBytes(command.getWrite().getBytes()));
  case Command::RECORD:
    if (auto error = streams.record(lane, command.getRecord().getEvent(),
                                    command.getRecord().getTimed()))
      return error;
    return signal(lane, ticket);
  case Command::WAIT_EVENT:
    return streams.waitEvent(lane, command.getWaitEvent());
  case Command::HOLD:
    return lane.run({}, [&lane, ticket](Lane::Bytes) {
      lane.hold();
      return lane.signal(ticket);
    });
  default:
    return invalid("a command is of no known kind");
  }
}

llvm::Error Interpreter::launch(Lane &lane, Command::Launch::Reader in) {
  uint32_t handle = in.getKernel();
  device::Device &device = memory.device(lane.record.device);
  const LoadedKernel *general = kernels.find(handle);
  if (!general || general->device != &device)
    return invalid("the stream's device has no kernel " + llvm::Twine(handle));
  Lane::Bytes params = asBytes(in.getParams());
  if (params.size() != general->paramBytes)
    return invalid("a launch has parameters of the wrong size");

  device::Launch launch{general->kernel.get(),
                        {in.getGridX(), in.getGridY(), in.getGridZ()},
                        {in.getBlockX(), in.getBlockY(), in.getBlockZ()},
                        in.getDynamicSharedBytes(),
                        in.getCooperative()};
  if (auto error = checkShape(launch, device.info()))
    return error;

  // A cooperative grid was sized for the general code's registers.
  if (const LoadedKernel *variant =
          launch.cooperative
              ? nullptr
              : kernels.findVariant(handle,
                                    {launch.grid, launch.block, params})) {
    launch.kernel = variant->kernel.get();
    channel.header().specialisedLaunches.fetch_add(1,
                                                   std::memory_order_relaxed);
  }

  streams.gathering(lane);
  return lane.run(
      params, [this, &lane, launch, handle, globals = in.getGlobals(),
               workspace = in.getGridWorkspace()](Lane::Bytes params) {
        abi::LaunchHeader header = memory.launchHeader(lane.record.device);
        header.globals = globals;
        header.gridDim = launch.grid;
        header.dynamicSharedBytes = launch.dynamicSharedBytes;
        header.kernel = handle;
        header.serial = ++launches | 1U << 31;
        header.gridWorkspace = workspace;
        return lane.launch(launch, header, params);
      });
}

// Addresses are checked when the work runs, since memory can be unmapped while
// a stream is held.

llvm::Error Interpreter::copy(Lane &lane, const Copy &copy) {
  if (isEmpty(copy.extent))
    return llvm::Error::success();
  return lane.run({}, [this, &lane, copy](Lane::Bytes) {
    for (const Strided &side : {copy.to, copy.from})
      if (auto error = memory.checkMapped(side, copy.extent))
        return error;
    return lane.submit([&](auto &stream) { return stream.copy(copy); });
  });
}

llvm::Error Interpreter::fill(Lane &lane, const Fill &fill) {
  if (isEmpty(fill.extent))
    return llvm::Error::success();
  uint64_t offsets = fill.to.address | fill.extent.rowBytes |
                     (fill.extent.rows > 1 ? fill.to.rowPitch : 0) |
                     (fill.extent.slices > 1 ? fill.to.slicePitch : 0);
  if (!llvm::isPowerOf2_32(fill.patternBytes) || fill.patternBytes > 4 ||
      offsets % fill.patternBytes != 0)
    return invalid("a fill is not aligned to its pattern");
  return lane.run({}, [this, &lane, fill](Lane::Bytes) {
    if (auto error = memory.checkMapped(fill.to, fill.extent))
      return error;
    return lane.submit([&](auto &stream) { return stream.fill(fill); });
  });
}

llvm::Error Interpreter::write(Lane &lane, uint64_t to, Lane::Bytes bytes) {
  if (bytes.empty())
    return llvm::Error::success();
  return lane.run(bytes, [this, &lane, to](Lane::Bytes bytes) {
    if (auto error = memory.checkMapped({to}, {bytes.size()}))
      return error;
    return lane.submit([&](auto &stream) { return stream.write(to, bytes); });
  });
}

} // namespace wis::executor
