#include "runtime/client/cuda/Face.h"

namespace wis::client {

std::optional<ErrorText> errorText(int code) {
  // Programs look for these very words in a description.
  constexpr std::pair<Result, const char *> customary[] = {
      {cudaSuccess, "no error"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorIllegalAddress, "illegal memory access"},
      {cudaErrorAssert, "device-side assert triggered"},
  };
  for (ErrorText text : errorTexts()) {
    if (text.code != code)
      continue;
    for (auto [result, words] : customary)
      if (result == code)
        text.description = words;
    return text;
  }
  return std::nullopt;
}

Result copyText(llvm::StringRef text, char *buffer, int size) {
  WIS_TRY(validIf(buffer && size > 0));
  *llvm::copy(text.take_front(size - 1), buffer) = '\0';
  return cudaSuccess;
}

Result deviceByBusId(Client &client, const char *busId, int &ordinal) {
  WIS_TRY(validIf(busId));
  // [domain:]bus:device[.function], in hexadecimal.
  std::array<unsigned, 3> wanted = {};
  llvm::SmallVector<llvm::StringRef, 3> fields;
  llvm::StringRef(busId).split('.').first.split(fields, ':');
  WIS_TRY(validIf(fields.size() == 2 || fields.size() == 3));
  for (auto [field, number] : llvm::zip(llvm::reverse(fields), wanted))
    WIS_TRY(validIf(!field.getAsInteger(16, number)));
  for (const Device &device : client.devices) {
    const cudaDeviceProp &own = device.properties;
    if (std::ranges::equal(wanted, std::array{own.pciDeviceID, own.pciBusID,
                                              own.pciDomainID})) {
      ordinal = device.index;
      return cudaSuccess;
    }
  }
  return cudaErrorInvalidDevice;
}

Result createStream(Context &context, unsigned flags, int priority,
                    cudaStream_t &handle) {
  Stream *stream = nullptr;
  WIS_TRY(
      context.device.client.streams.create(context, flags, priority, stream));
  handle = stream->handle();
  return cudaSuccess;
}

Result destroyStream(Stream &stream, const ThreadState &thread) {
  auto isIt = [&](const ThreadState::OwnStream &own) {
    return own.streamSerial == stream.serial;
  };
  if (stream.kind == StreamKind::Legacy || llvm::any_of(thread.streams, isIt))
    return cudaErrorInvalidResourceHandle;
  stream.client().streams.destroy(stream);
  return cudaSuccess;
}

Result createEvent(Context &context, unsigned flags, cudaEvent_t &handle) {
  Event *event = nullptr;
  WIS_TRY(context.device.client.events.create(context, flags, event));
  handle = event->handle();
  return cudaSuccess;
}

Result recordEvent(Event &event, Stream &stream, unsigned flags) {
  WIS_TRY(validIf(flags <= cudaEventRecordExternal));
  return event.record(stream, flags != 0);
}

Result waitForEvent(Stream &stream, Event &event, unsigned flags) {
  WIS_TRY(validIf(flags <= cudaEventWaitExternal));
  return event.makeWait(stream, flags != 0);
}

Result copyBetweenDevices(Stream &stream, Context &to, Context &from,
                          const CopyWork &work) {
  for (Context *side : {&to, &from})
    if (side->active())
      WIS_TRY(side->synchronize());
  WIS_TRY(copy(stream, work, Timing::Sync));
  return stream.synchronize();
}

static Result functionOn(const Caller &caller, Device &device,
                         cudaKernel_t kernel, Function *&function) {
  Context *current = caller.thread.context;
  Context &context = current && current->active() && &current->device == &device
                         ? *current
                         : device.primary;
  WIS_TRY(context.activate());
  return findFunction(context, kernel, function);
}

Result getKernelAttribute(const Caller &caller, Device &device,
                          cudaKernel_t kernel, int attribute, int &value) {
  Function *function = nullptr;
  WIS_TRY(functionOn(caller, device, kernel, function));
  return function->getAttribute(attribute, value);
}

Result setKernelAttribute(const Caller &caller, Device &device,
                          cudaKernel_t kernel, int attribute, int value) {
  Function *function = nullptr;
  WIS_TRY(functionOn(caller, device, kernel, function));
  return function->setAttribute(attribute, value);
}

Result launchWith(const Caller &caller, cudaStream_t stream,
                  const void *function, LaunchShape shape,
                  llvm::ArrayRef<cudaLaunchAttribute> attributes,
                  Arguments arguments) {
  Stream *found = nullptr;
  WIS_TRY(caller.find(found, stream));
  WIS_TRY(validIf(attributes.empty() || attributes.data()));
  WIS_TRY(applyAttributes(attributes, shape));
  return launch(*found, function, shape, arguments);
}

CheckedWork kernelNode(Context &context, const void *function,
                       const LaunchShape &shape, Arguments arguments) {
  KernelWork work;
  Result result = prepareLaunch(context, function, shape, arguments, work);
  return {result, std::move(work)};
}

CheckedWork copyNode(Client &client, const CopyWork &work) {
  return {checkCopy(client, work), work};
}

CheckedWork fillNode(Client &client, const cudaMemsetParams &params) {
  if (params.elementSize > sizeof(uint32_t) ||
      params.width > UINT64_MAX / sizeof(uint32_t))
    return {cudaErrorInvalidValue};
  Fill work = {{addressOf(params.dst), params.pitch},
               {params.width * params.elementSize, params.height},
               params.value,
               static_cast<uint8_t>(params.elementSize)};
  return {checkFill(client, work), work};
}

CheckedWork hostNode(cudaHostFn_t function, void *data) {
  return {validIf(function), HostWork{function, data}};
}

Result addNode(cudaGraphNode_t &node, Graph &graph,
               const cudaGraphNode_t *dependencies, size_t count,
               CheckedWork checked) {
  WIS_TRY(checked.result);
  return graph.add(std::move(checked.work), {dependencies, count}, node);
}

Result setNode(GraphNode &node, CheckedWork checked) {
  WIS_TRY(checked.result);
  return node.update(std::move(checked.work));
}

Result setNode(GraphExec &exec, const GraphNode &node, CheckedWork checked) {
  WIS_TRY(checked.result);
  return exec.updateNode(node, std::move(checked.work));
}

Result destroyGraph(Graph &graph) {
  WIS_TRY(validIf(!graph.borrowed));
  delete &graph;
  return cudaSuccess;
}

Result findInClone(const Graph &clone, const GraphNode &original,
                   cudaGraphNode_t &node) {
  GraphNode *copy = nullptr;
  WIS_TRY(clone.findCopy(original, copy));
  node = copy->handle();
  return cudaSuccess;
}

Result getChildGraph(const GraphNode &node, cudaGraph_t &graph) {
  const auto *child = std::get_if<ChildWork>(&node.work);
  WIS_TRY(validIf(child));
  graph = child->graph->handle();
  return cudaSuccess;
}

static void listWhere(const Graph &graph,
                      llvm::function_ref<bool(const GraphNode &)> wanted,
                      cudaGraphNode_t *nodes, size_t &count) {
  std::vector<GraphNode *> found;
  for (const auto &node : graph.nodes)
    if (wanted(*node))
      found.push_back(node.get());
  listNodes(found, nodes, count);
}

void listNodes(const Graph &graph, NodeSet set, cudaGraphNode_t *nodes,
               size_t &count) {
  listWhere(
      graph,
      [&](const GraphNode &node) {
        return set == NodeSet::All || node.dependencies.empty();
      },
      nodes, count);
}

void listDependents(const GraphNode &node, cudaGraphNode_t *nodes,
                    size_t &count) {
  listWhere(
      node.graph,
      [&](const GraphNode &other) {
        return llvm::is_contained(other.dependencies, &node);
      },
      nodes, count);
}

Result listEdges(const Graph &graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                 size_t &count) {
  WIS_TRY(validIf(!from == !to));
  std::vector<GraphNode *> sources;
  std::vector<GraphNode *> targets;
  for (const auto &node : graph.nodes) {
    llvm::append_range(sources, node->dependencies);
    targets.resize(sources.size(), node.get());
  }
  size_t room = count;
  listNodes(sources, from, room);
  listNodes(targets, to, count);
  return cudaSuccess;
}

} // namespace wis::client
