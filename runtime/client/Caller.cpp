#include "runtime/client/Caller.h"

namespace wis::client {

Result Caller::find(Client *&client) const {
  if (api == Api::Runtime)
    return Client::attach(client);
  client = Client::current();
  return client ? cudaSuccess : cudaErrorInitializationError;
}

Result Caller::find(Device *&device, int ordinal) const {
  Client *client = nullptr;
  WIS_TRY(find(client));
  if (static_cast<size_t>(ordinal) >= client->devices.size())
    return cudaErrorInvalidDevice;
  device = &client->devices[ordinal];
  return cudaSuccess;
}

Result Caller::currentDevice(Device *&device) const {
  if (!thread.context)
    return find(device, 0);
  device = &thread.context->device;
  return cudaSuccess;
}

Result Caller::select(Device &device) const {
  WIS_TRY(device.primary.activate());
  device.heldByRuntime = true;
  thread.context = &device.primary;
  return cudaSuccess;
}

Result Caller::find(Context *&context) const {
  if (!thread.context || !thread.context->active()) [[unlikely]] {
    Device *device = nullptr;
    WIS_TRY(currentDevice(device));
    if (thread.context &&
        (api == Api::Driver || thread.context != &device->primary))
      return cudaErrorContextIsDestroyed;
    if (api == Api::Driver)
      return cudaErrorDeviceUninitialized;
    WIS_TRY(select(*device));
  }
  // A call that waited there would wait for the host function itself.
  if (thread.inHostFunction) [[unlikely]]
    return cudaErrorNotPermitted;
  context = thread.context;
  return context->device.client.stickyError();
}

Result Caller::find(Context *&context, CUcontext handle) const {
  Client *client = nullptr;
  WIS_TRY(find(client));
  context = Context::from(handle);
  return context ? cudaSuccess : cudaErrorDeviceUninitialized;
}

Result Caller::ownStream(Context &context, Stream *&stream) const {
  for (const ThreadState::OwnStream &own : thread.streams) {
    if (own.contextSerial == context.serial) {
      stream = own.stream;
      return cudaSuccess;
    }
  }
  WIS_TRY(
      context.device.client.streams.create(context, 0, leastPriority, stream));
  thread.streams.push_back({context.serial, stream, stream->serial});
  return cudaSuccess;
}

Result Caller::findStream(Stream *&stream, cudaStream_t handle) const {
  if (handle && handle != cudaStreamLegacy && handle != cudaStreamPerThread) {
    stream = Stream::from(handle);
    if (!stream)
      return cudaErrorInvalidResourceHandle;
    return thread.inHostFunction ? cudaErrorNotPermitted
                                 : stream->client().stickyError();
  }
  Context *context = nullptr;
  WIS_TRY(find(context));
  if (handle ? handle == cudaStreamPerThread : perThread)
    return ownStream(*context, stream);
  stream = &context->legacy;
  return cudaSuccess;
}

Result Caller::find(Stream *&stream, cudaStream_t handle) const {
  WIS_TRY(findStream(stream, handle));
  if (stream->kind == StreamKind::Legacy &&
      stream->context->blockingCaptures.load(std::memory_order_relaxed) != 0)
    return refuseCaptures(*stream->context, true);
  return cudaSuccess;
}

Result Caller::find(const Stream *&stream, cudaStream_t handle) const {
  Stream *found = nullptr;
  WIS_TRY(findStream(found, handle));
  stream = found;
  return cudaSuccess;
}

Result Caller::find(Function *&function, const void *handle) const {
  if (Function *given = Function::from(handle))
    return findFunction(given->module.context, handle, function);
  Context *context = nullptr;
  WIS_TRY(find(context));
  return findFunction(*context, handle, function);
}

void Caller::explain() const {
  if (!thread.message.empty())
    warn(std::exchange(thread.message, {}));
}

} // namespace wis::client
