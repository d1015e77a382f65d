#include "runtime/client/Capture.h"

#include "runtime/client/Client.h"

#include "llvm/ADT/DenseSet.h"

namespace wis::client {

static void join(Stream &stream, const std::shared_ptr<Capture> &capture) {
  capture->streams.push_back(&stream);
  stream.capture = capture;
  stream.frontier.clear();
  stream.context->blockingCaptures += stream.kind == StreamKind::Blocking;
  ++stream.client().capturedStreams;
}

static void leave(Stream &stream) {
  std::erase(stream.capture->streams, &stream);
  stream.capture.reset();
  stream.context->blockingCaptures -= stream.kind == StreamKind::Blocking;
  --stream.client().capturedStreams;
}

static void leaveAll(const std::shared_ptr<Capture> &capture) {
  while (!capture->streams.empty())
    leave(*capture->streams.back());
}

static void extendFrontier(Stream &stream, llvm::ArrayRef<GraphNode *> nodes) {
  for (GraphNode *node : nodes)
    if (!llvm::is_contained(stream.frontier, node))
      stream.frontier.push_back(node);
}

Result beginCapture(Stream &stream, int mode) {
  WIS_TRY(validIf(mode >= cudaStreamCaptureModeGlobal &&
                  mode <= cudaStreamCaptureModeRelaxed));
  if (stream.kind == StreamKind::Legacy)
    return cudaErrorStreamCaptureUnsupported;
  std::lock_guard lock(stream.client().captureMutex);
  if (stream.capture)
    return cudaErrorIllegalState;
  auto capture = std::make_shared<Capture>();
  capture->graph->borrowed = true;
  if (mode != cudaStreamCaptureModeRelaxed)
    capture->thread = std::this_thread::get_id();
  join(stream, capture);
  return cudaSuccess;
}

/// Whether the first stream has waited for all the work of the others.
static bool isJoined(const Capture &capture) {
  std::vector<GraphNode *> open = capture.streams.front()->frontier;
  llvm::DenseSet<GraphNode *> before(open.begin(), open.end());
  while (!open.empty()) {
    GraphNode *node = open.back();
    open.pop_back();
    for (GraphNode *dependency : node->dependencies)
      if (before.insert(dependency).second)
        open.push_back(dependency);
  }
  return llvm::all_of(capture.streams, [&](const Stream *stream) {
    return llvm::all_of(stream->frontier,
                        [&](GraphNode *node) { return before.contains(node); });
  });
}

Result endCapture(Stream &stream, cudaGraph_t *graph) {
  setIfWanted(graph, nullptr);
  std::lock_guard lock(stream.client().captureMutex);
  std::shared_ptr<Capture> capture = stream.capture;
  if (!capture)
    return cudaErrorIllegalState;
  if (capture->streams.front() != &stream) {
    capture->invalid = true;
    return cudaErrorStreamCaptureUnmatched;
  }
  if (capture->thread && capture->thread != std::this_thread::get_id())
    return cudaErrorStreamCaptureWrongThread;
  bool joined = isJoined(*capture);
  leaveAll(capture);
  if (capture->invalid)
    return cudaErrorStreamCaptureInvalidated;
  if (!joined)
    return cudaErrorStreamCaptureUnjoined;
  capture->graph->borrowed = false;
  if (graph)
    *graph = capture->graph.release()->handle();
  return cudaSuccess;
}

Result describeCapture(const Stream &stream, cudaStreamCaptureStatus &status,
                       unsigned long long *serial, cudaGraph_t *graph,
                       const cudaGraphNode_t **frontier,
                       const cudaGraphEdgeData **edges, size_t *count) {
  if (stream.kind == StreamKind::Legacy &&
      stream.context->blockingCaptures != 0)
    return cudaErrorStreamCaptureImplicit;
  status = cudaStreamCaptureStatusNone;
  if (!stream.capture)
    return cudaSuccess;
  std::lock_guard lock(stream.client().captureMutex);
  Capture &capture = *stream.capture;
  status = capture.invalid ? cudaStreamCaptureStatusInvalidated
                           : cudaStreamCaptureStatusActive;
  setIfWanted(serial, capture.serial);
  setIfWanted(graph, capture.graph->handle());
  // A node's handle is its address.
  setIfWanted(frontier, reinterpret_cast<const cudaGraphNode_t *>(
                            stream.frontier.data()));
  if (edges) {
    capture.plainEdges.resize(stream.frontier.size());
    *edges = capture.plainEdges.data();
  }
  setIfWanted(count, stream.frontier.size());
  return cudaSuccess;
}

Result changeFrontier(Stream &stream, llvm::ArrayRef<cudaGraphNode_t> nodes,
                      unsigned flags) {
  WIS_TRY(validIf(flags <= cudaStreamSetCaptureDependencies));
  std::lock_guard lock(stream.client().captureMutex);
  if (!stream.capture)
    return cudaErrorIllegalState;
  std::vector<GraphNode *> found;
  WIS_TRY(stream.capture->graph->findNodes(nodes, found));
  if (flags == cudaStreamSetCaptureDependencies)
    stream.frontier.clear();
  extendFrontier(stream, found);
  return cudaSuccess;
}

static Result checkValid(const Stream &stream) {
  return stream.capture && !stream.capture->invalid
             ? cudaSuccess
             : cudaErrorStreamCaptureInvalidated;
}

Result captureWork(Stream &stream, Work work) {
  std::lock_guard lock(stream.client().captureMutex);
  WIS_TRY(checkValid(stream));
  stream.frontier = {
      &stream.capture->graph->add(std::move(work), stream.frontier)};
  return cudaSuccess;
}

Result captureRecord(Stream &stream, Event &event) {
  std::lock_guard lock(stream.client().captureMutex);
  WIS_TRY(checkValid(stream));
  event.capture = stream.capture;
  event.frontier = stream.frontier;
  return cudaSuccess;
}

Result captureWait(Stream &stream, Event &event) {
  std::lock_guard lock(stream.client().captureMutex);
  std::shared_ptr<Capture> capture = event.capture.lock();
  if (!capture) {
    // An event that stands for no work, or for work that is done, adds nothing.
    if (event.query() == cudaSuccess)
      return cudaSuccess;
    refuseCapture(stream);
    return cudaErrorStreamCaptureIsolation;
  }
  if (stream.kind == StreamKind::Legacy) {
    capture->invalid = true;
    return cudaErrorStreamCaptureImplicit;
  }
  if (!stream.capture)
    join(stream, capture);
  if (stream.capture != capture) {
    capture->invalid = stream.capture->invalid = true;
    return cudaErrorStreamCaptureMerge;
  }
  extendFrontier(stream, event.frontier);
  return checkValid(stream);
}

Result refuseCapture(Stream &stream, const char *feature) {
  if (feature)
    unsupported(feature);
  std::lock_guard lock(stream.client().captureMutex);
  if (stream.capture)
    stream.capture->invalid = true;
  return cudaErrorStreamCaptureUnsupported;
}

Result refuseCaptures(Context &context, bool onlyBlocking) {
  Client &client = context.device.client;
  if (client.capturedStreams.load(std::memory_order_relaxed) == 0)
    return cudaSuccess;
  Result result = cudaSuccess;
  client.streams.forEach(context, [&](Stream &stream) {
    if (stream.capture &&
        (!onlyBlocking || stream.kind == StreamKind::Blocking))
      result = refuseCapture(stream);
  });
  return result != cudaSuccess && onlyBlocking ? cudaErrorStreamCaptureImplicit
                                               : result;
}

void abandonCapture(Stream &stream) {
  if (!stream.capture)
    return;
  std::lock_guard lock(stream.client().captureMutex);
  if (std::shared_ptr<Capture> capture = stream.capture;
      capture->streams.front() == &stream)
    leaveAll(capture);
  else
    leave(stream);
}

} // namespace wis::client
