#include "jit/cache/Messages.h"

#include "jit/cache/Messages.capnp.h"

#include <capnp/message.h>
#include <capnp/serialize.h>

using namespace llvm;

namespace wis::jit {
namespace {

capnp::Data::Reader asData(StringRef bytes) {
  return {bytes.bytes_begin(), bytes.size()};
}

std::string asString(kj::ArrayPtr<const kj::byte> data) {
  return {data.asChars().begin(), data.size()};
}

std::string flatten(capnp::MessageBuilder &message) {
  return asString(capnp::messageToFlatArray(message).asBytes());
}

template <typename Schema, typename Value>
Expected<Value> decode(StringRef bytes, Value read(typename Schema::Reader)) {
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  copy(bytes.take_front(words.asBytes().size()), words.asBytes().begin());
  try {
    capnp::FlatArrayMessageReader message(
        words, {.traversalLimitInWords = 2 * words.size()});
    return read(message.getRoot<Schema>());
  } catch (const kj::Exception &failure) {
    return createStringError(Twine("malformed compile message: ") +
                             failure.getDescription().cStr());
  }
}

Request readRequest(schema::Request::Reader in) {
  Request request;
  request.options.target = in.getTarget();
  request.options.fence = in.getFence();
  request.options.lineInfo = in.getLineInfo();
  request.options.specialisation =
      abi::Specialisation::unflatten(in.getSpecialisation());
  if (in.hasBlob())
    request.blob = asString(in.getBlob());
  return request;
}

Reply readReply(schema::Reply::Reader in) {
  Reply reply{.toolchain = in.getToolchain()};
  if (in.isError()) {
    reply.error = in.getError();
    return reply;
  }
  auto kernel = in.getKernel();
  reply.kernel = {.entry = kernel.getEntry(),
                  .image = asString(kernel.getImage()),
                  .paramBytes = kernel.getParamBytes(),
                  .staticSharedBytes = kernel.getStaticSharedBytes(),
                  .localBytes = kernel.getLocalBytes(),
                  .spillBytes = kernel.getSpillBytes(),
                  .registers = kernel.getRegisters(),
                  .overlaps = kernel.getOverlaps()};
  return reply;
}

} // namespace

std::string encode(const Request &request) {
  capnp::MallocMessageBuilder message;
  auto out = message.initRoot<schema::Request>();
  // Binding every member makes a new one that is not encoded a compile error.
  const auto &[target, fence, lineInfo, specialisation] = request.options;
  out.setTarget(target);
  out.setFence(fence);
  out.setLineInfo(lineInfo);
  if (specialisation) {
    std::vector<uint32_t> flat = specialisation->flatten();
    out.setSpecialisation({flat.data(), flat.size()});
  }
  if (request.blob)
    out.setBlob(asData(*request.blob));
  return flatten(message);
}

std::string encode(const Reply &reply) {
  capnp::MallocMessageBuilder message;
  auto out = message.initRoot<schema::Reply>();
  out.setToolchain(reply.toolchain);
  if (!reply.kernel) {
    out.setError(reply.error);
    return flatten(message);
  }
  const auto &[entry, image, paramBytes, staticSharedBytes, localBytes,
               spillBytes, registers, overlaps] = *reply.kernel;
  auto kernel = out.initKernel();
  kernel.setEntry(entry);
  kernel.setImage(asData(image));
  kernel.setParamBytes(paramBytes);
  kernel.setStaticSharedBytes(staticSharedBytes);
  kernel.setLocalBytes(localBytes);
  kernel.setSpillBytes(spillBytes);
  kernel.setRegisters(registers);
  kernel.setOverlaps(overlaps);
  return flatten(message);
}

Expected<Request> decodeRequest(StringRef bytes) {
  return decode<schema::Request>(bytes, readRequest);
}

Expected<Reply> decodeReply(StringRef bytes) {
  return decode<schema::Reply>(bytes, readReply);
}

} // namespace wis::jit
