// Finds the objects that a call's arguments, and its thread, stand for.

#ifndef WIS_RUNTIME_CLIENT_CALLER_H
#define WIS_RUNTIME_CLIENT_CALLER_H

#include "runtime/client/Client.h"
#include "runtime/client/Graph.h"
#include "runtime/client/Library.h"
#include "runtime/client/ThreadState.h"

namespace wis::client {

enum class Api : uint8_t {
  /// Attaches and makes a primary context current when a call needs one.
  Runtime,
  /// Leaves both to the program.
  Driver,
};

class Caller {
public:
  /// With `perThread`, the null stream is the thread's own.
  explicit Caller(Api api, bool perThread = false)
      : thread(ThreadState::get()), api(api), perThread(perThread) {}

  Result find(Client *&client) const;
  Result find(Device *&device, int ordinal) const;

  /// The current context.
  Result find(Context *&context) const;
  Result find(Context *&context, CUcontext handle) const;

  /// A stream to put work in, and one to ask about.
  Result find(Stream *&stream, cudaStream_t handle = nullptr) const;
  Result find(const Stream *&stream, cudaStream_t handle) const;

  /// A loaded function of the current context.
  Result find(Function *&function, const void *handle) const;

  template <typename T>
  Result find(T *&object, const void *handle) const {
    object = std::remove_const_t<T>::from(handle);
    if (object)
      return cudaSuccess;
    constexpr bool isValue =
        llvm::is_one_of<std::remove_const_t<T>, Pool, Graph, GraphNode,
                        GraphExec>::value;
    return isValue ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle;
  }

  /// Makes the device's primary context current.
  Result select(Device &device) const;
  /// The device of the current context, or else the first.
  Result currentDevice(Device *&device) const;

  /// Prints the message, if the call left one.
  void explain() const;

  ThreadState &thread;
  const Api api;
  const bool perThread;

private:
  Result findStream(Stream *&stream, cudaStream_t handle) const;
  Result ownStream(Context &context, Stream *&stream) const;
};

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CALLER_H
