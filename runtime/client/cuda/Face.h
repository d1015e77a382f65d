// What the runtime's and the driver's entry points have in common.

#ifndef WIS_RUNTIME_CLIENT_CUDA_FACE_H
#define WIS_RUNTIME_CLIENT_CUDA_FACE_H

#include "runtime/client/Allocate.h"
#include "runtime/client/Caller.h"
#include "runtime/client/Images.h"
#include "runtime/client/Registry.h"

/// Exports a function of the library that is being replaced.
#define WIS_ENTRY extern "C" [[gnu::visibility("default")]]

namespace wis::client {

constexpr int cudaVersion = CUDA_VERSION;

struct ErrorText {
  int code;
  const char *name;
  const char *description;
};
/// Generated from the toolkit's header.
llvm::ArrayRef<ErrorText> errorTexts();
/// Nothing for a code that the interface does not have.
std::optional<ErrorText> errorText(int code);

/// A window into an array of rows and slices.
struct Region {
  Address base;
  uint64_t pitch;
  /// The rows in a slice.
  uint64_t height;
  cudaPos start;

  Strided strided() const {
    return {base + (start.z * height + start.y) * pitch + start.x, pitch,
            pitch * height};
  }
};

/// Copies as much of `text` as fits, and a NUL.
Result copyText(llvm::StringRef text, char *buffer, int size);
Result deviceByBusId(Client &client, const char *busId, int &ordinal);

Result createStream(Context &context, unsigned flags, int priority,
                    cudaStream_t &handle);
Result destroyStream(Stream &stream, const ThreadState &thread);
Result createEvent(Context &context, unsigned flags, cudaEvent_t &handle);
Result recordEvent(Event &event, Stream &stream, unsigned flags);
Result waitForEvent(Stream &stream, Event &event, unsigned flags);

/// A copy in the default stream that is also in order with both contexts' work.
Result copyBetweenDevices(Stream &stream, Context &to, Context &from,
                          const CopyWork &work);

/// These use the current context if it is of `device`, or else the primary one.
Result getKernelAttribute(const Caller &caller, Device &device,
                          cudaKernel_t kernel, int attribute, int &value);
Result setKernelAttribute(const Caller &caller, Device &device,
                          cudaKernel_t kernel, int attribute, int value);

Result launchWith(const Caller &caller, cudaStream_t stream,
                  const void *function, LaunchShape shape,
                  llvm::ArrayRef<cudaLaunchAttribute> attributes,
                  Arguments arguments);

/// The two interfaces' structures that have one layout under two names.
template <typename To, typename From>
To *alike(From *from) {
  static_assert(sizeof(To) == sizeof(From));
  return reinterpret_cast<To *>(from);
}

/// A node's work once it has been checked, or else why it is not valid.
struct CheckedWork {
  Result result = cudaSuccess;
  Work work = EmptyWork{};
};
CheckedWork kernelNode(Context &context, const void *function,
                       const LaunchShape &shape, Arguments arguments);
CheckedWork copyNode(Client &client, const CopyWork &work);
CheckedWork fillNode(Client &client, const cudaMemsetParams &params);
CheckedWork hostNode(cudaHostFn_t function, void *data);

Result addNode(cudaGraphNode_t &node, Graph &graph,
               const cudaGraphNode_t *dependencies, size_t count,
               CheckedWork checked);
Result setNode(GraphNode &node, CheckedWork checked);
Result setNode(GraphExec &exec, const GraphNode &node, CheckedWork checked);

Result destroyGraph(Graph &graph);
Result findInClone(const Graph &clone, const GraphNode &original,
                   cudaGraphNode_t &node);
Result getChildGraph(const GraphNode &node, cudaGraph_t &graph);

enum class NodeSet : uint8_t { All, Roots };
void listNodes(const Graph &graph, NodeSet set, cudaGraphNode_t *nodes,
               size_t &count);
void listDependents(const GraphNode &node, cudaGraphNode_t *nodes,
                    size_t &count);
Result listEdges(const Graph &graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                 size_t &count);

/// Every edge is replayed as a full dependency, which is the kind that is zero.
template <typename EdgeData>
void plainEdges(EdgeData *edges, size_t count) {
  if (edges)
    std::fill_n(edges, count, EdgeData{});
}

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CUDA_FACE_H
