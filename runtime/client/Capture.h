// Turns the work that is given to streams into a graph.

#ifndef WIS_RUNTIME_CLIENT_CAPTURE_H
#define WIS_RUNTIME_CLIENT_CAPTURE_H

#include "runtime/client/Graph.h"

#include <thread>

namespace wis::client {

struct Capture {
  uint64_t serial = nextSerial();
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  /// The first is the one where it began.
  std::vector<Stream *> streams;
  /// The thread that must end it, unless any may.
  std::optional<std::thread::id> thread;
  bool invalid = false;
  /// For a program that asks what kind its edges are.
  std::vector<cudaGraphEdgeData> plainEdges;
};

Result beginCapture(Stream &stream, int mode);
Result endCapture(Stream &stream, cudaGraph_t *graph);

/// Any of the results may be null. The arrays last until the stream's next
/// call.
Result describeCapture(const Stream &stream, cudaStreamCaptureStatus &status,
                       unsigned long long *serial = nullptr,
                       cudaGraph_t *graph = nullptr,
                       const cudaGraphNode_t **frontier = nullptr,
                       const cudaGraphEdgeData **edges = nullptr,
                       size_t *count = nullptr);
Result changeFrontier(Stream &stream, llvm::ArrayRef<cudaGraphNode_t> nodes,
                      unsigned flags);

/// What the calls of a stream that is being captured do in their place.
Result captureWork(Stream &stream, Work work);
Result captureRecord(Stream &stream, Event &event);
/// Also for a stream that joins the capture by this wait.
Result captureWait(Stream &stream, Event &event);

/// Spoils the stream's capture, for a call that cannot be captured. `feature`
/// names one that CUDA could capture.
Result refuseCapture(Stream &stream, const char *feature = nullptr);
/// The same for every capture in a context, or else for those that the legacy
/// stream would wait for. Succeeds if there is none.
Result refuseCaptures(Context &context, bool onlyBlocking);
/// The stream is about to be destroyed.
void abandonCapture(Stream &stream);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CAPTURE_H
