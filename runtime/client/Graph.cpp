#include "runtime/client/Graph.h"

#include "runtime/client/Client.h"

#include "llvm/ADT/DenseSet.h"

namespace wis::client {

Result GraphNode::update(Work changed) {
  WIS_TRY(validIf(changed.index() == work.index()));
  work = std::move(changed);
  return cudaSuccess;
}

GraphNode &Graph::add(Work work, llvm::ArrayRef<GraphNode *> dependencies) {
  GraphNode &node =
      *nodes.emplace_back(std::make_unique<GraphNode>(*this, std::move(work)));
  node.dependencies = dependencies;
  return node;
}

Result Graph::findNodes(llvm::ArrayRef<cudaGraphNode_t> handles,
                        std::vector<GraphNode *> &found) const {
  WIS_TRY(validIf(handles.empty() || handles.data()));
  llvm::SmallDenseSet<GraphNode *> seen;
  for (cudaGraphNode_t handle : handles) {
    GraphNode *node = GraphNode::from(handle);
    WIS_TRY(validIf(node && &node->graph == this && seen.insert(node).second));
    found.push_back(node);
  }
  return cudaSuccess;
}

Result Graph::add(Work work, llvm::ArrayRef<cudaGraphNode_t> dependencies,
                  cudaGraphNode_t &handle) {
  std::vector<GraphNode *> found;
  WIS_TRY(findNodes(dependencies, found));
  handle = add(std::move(work), found).handle();
  return cudaSuccess;
}

void Graph::remove(GraphNode &node) {
  for (const auto &other : nodes)
    std::erase(other->dependencies, &node);
  std::erase_if(nodes, [&](const auto &other) { return other.get() == &node; });
}

Result Graph::changeEdges(const cudaGraphNode_t *from,
                          const cudaGraphNode_t *to, size_t count,
                          bool present) {
  WIS_TRY(validIf(count == 0 || (from && to)));
  for (size_t edge = 0; edge != count; ++edge) {
    std::vector<GraphNode *> ends;
    WIS_TRY(findNodes({from[edge], to[edge]}, ends));
    std::vector<GraphNode *> &dependencies = ends[1]->dependencies;
    WIS_TRY(validIf(llvm::is_contained(dependencies, ends[0]) != present));
    if (present)
      dependencies.push_back(ends[0]);
    else
      std::erase(dependencies, ends[0]);
  }
  return cudaSuccess;
}

ChildWork childOf(const Graph &graph) {
  ChildWork child = {graph.clone()};
  child.graph->borrowed = true;
  return child;
}

/// A copy that shares no child graph with the original.
static Work copyOf(const Work &work) {
  const auto *child = std::get_if<ChildWork>(&work);
  return child ? childOf(*child->graph) : work;
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>();
  llvm::DenseMap<const GraphNode *, GraphNode *> copies;
  for (const auto &node : nodes) {
    GraphNode &made = copy->add(copyOf(node->work), node->dependencies);
    made.original = node->serial;
    copies[node.get()] = &made;
  }
  for (const auto &node : copy->nodes)
    for (GraphNode *&dependency : node->dependencies)
      dependency = copies[dependency];
  return copy;
}

Result Graph::findCopy(const GraphNode &original, GraphNode *&copy) const {
  auto found = llvm::find_if(nodes, [&](const auto &node) {
    return node->original == original.serial;
  });
  WIS_TRY(validIf(found != nodes.end()));
  copy = found->get();
  return cudaSuccess;
}

void listNodes(llvm::ArrayRef<GraphNode *> nodes, cudaGraphNode_t *handles,
               size_t &count) {
  if (!handles) {
    count = nodes.size();
    return;
  }
  for (size_t index = 0; index != count; ++index)
    handles[index] = index < nodes.size() ? nodes[index]->handle() : nullptr;
  count = std::min(count, nodes.size());
}

/// Appends the nodes after their dependencies, and otherwise as they were
/// added. Fails for a cycle.
static Result appendInOrder(const Graph &graph,
                            std::vector<const GraphNode *> &order) {
  enum class Mark : uint8_t { New, Open, Done };
  llvm::DenseMap<const GraphNode *, Mark> marks;
  // A stack of our own, since a chain can be a million nodes long.
  std::vector<std::pair<const GraphNode *, size_t>> path;
  auto enter = [&](const GraphNode *node) {
    Mark &mark = marks[node];
    WIS_TRY(validIf(mark != Mark::Open));
    if (mark == Mark::New) {
      mark = Mark::Open;
      path.emplace_back(node, 0);
    }
    return cudaSuccess;
  };
  for (const auto &root : graph.nodes) {
    WIS_TRY(enter(root.get()));
    while (!path.empty()) {
      const GraphNode *node = path.back().first;
      if (size_t next = path.back().second++;
          next != node->dependencies.size()) {
        WIS_TRY(enter(node->dependencies[next]));
        continue;
      }
      path.pop_back();
      marks[node] = Mark::Done;
      if (const auto *child = std::get_if<ChildWork>(&node->work))
        WIS_TRY(appendInOrder(*child->graph, order));
      else
        order.push_back(node);
    }
  }
  return cudaSuccess;
}

Result GraphExec::schedule() {
  order.clear();
  return appendInOrder(*graph, order);
}

Result GraphExec::instantiate(Context &context, const Graph &graph,
                              uint64_t flags, cudaGraphExec_t &handle) {
  if (flags & cudaGraphInstantiateFlagDeviceLaunch)
    return unsupported("launching a graph from a kernel");
  auto exec = std::make_unique<GraphExec>();
  exec->flags = flags;
  exec->graph = graph.clone();
  for (const auto &node : exec->graph->nodes)
    exec->byOriginal[node->original] = node.get();
  WIS_TRY(exec->schedule());
  WIS_TRY(context.device.client.events.create(context, cudaEventDisableTiming,
                                              exec->finished));
  exec->contextSerial = context.serial;
  handle = exec.release()->handle();
  return cudaSuccess;
}

GraphExec::~GraphExec() {
  if (finished && finished->alive() &&
      finished->context->serial == contextSerial)
    finished->context->device.client.events.destroy(*finished);
}

namespace {
struct Replay {
  Result operator()(const KernelWork &work) const {
    return launch(stream, work);
  }
  Result operator()(const CopyWork &work) const {
    return copy(stream, work, Timing::Async);
  }
  Result operator()(const Fill &work) const {
    return fill(stream, work, Timing::Async);
  }
  Result operator()(const HostWork &work) const {
    return launchHostFunction(stream, work.function, work.data);
  }
  Result operator()(const WaitWork &work) const {
    return work.event->alive() ? work.event->makeWait(stream)
                               : cudaErrorInvalidResourceHandle;
  }
  Result operator()(const RecordWork &work) const {
    return work.event->alive() ? work.event->record(stream)
                               : cudaErrorInvalidResourceHandle;
  }
  Result operator()(const ChildWork &) const { return cudaSuccess; }
  Result operator()(const EmptyWork &) const { return cudaSuccess; }

  Stream &stream;
};
} // namespace

Result GraphExec::launch(Stream &stream) {
  if (stream.capture)
    return refuseCapture(stream);
  if (!finished->alive() || finished->context->serial != contextSerial)
    return cudaErrorContextIsDestroyed;
  if (&finished->context->device != &stream.context->device)
    return unsupported("launching a graph on a device other than its own");
  std::lock_guard lock(launchMutex);
  if (std::exchange(lastStream, stream.serial) != stream.serial)
    WIS_TRY(finished->makeWait(stream));
  for (const GraphNode *node : order)
    if (node->enabled)
      WIS_TRY(std::visit(Replay{stream}, node->work));
  return finished->record(stream);
}

Result GraphExec::findNode(const GraphNode &original, GraphNode *&node) const {
  node = byOriginal.lookup(original.serial);
  return validIf(node);
}

Result GraphExec::updateNode(const GraphNode &node, Work work) {
  GraphNode *own = nullptr;
  WIS_TRY(findNode(node, own));
  WIS_TRY(own->update(std::move(work)));
  return std::holds_alternative<ChildWork>(own->work) ? schedule()
                                                      : cudaSuccess;
}

Result GraphExec::setEnabled(const GraphNode &node, bool enabled) {
  GraphNode *own = nullptr;
  WIS_TRY(findNode(node, own));
  WIS_TRY(validIf(own->work.index() <= cudaGraphNodeTypeMemset));
  own->enabled = enabled;
  return cudaSuccess;
}

Result GraphExec::getEnabled(const GraphNode &node, unsigned &enabled) const {
  GraphNode *own = nullptr;
  WIS_TRY(findNode(node, own));
  enabled = own->enabled;
  return cudaSuccess;
}

Result GraphExec::update(const Graph &changed,
                         cudaGraphExecUpdateResultInfo &outcome) {
  auto refuse = [&](cudaGraphExecUpdateResult why, const GraphNode *node) {
    outcome = {why, node ? node->handle() : nullptr};
    return cudaErrorGraphExecUpdateFailure;
  };
  if (changed.nodes.size() != graph->nodes.size())
    return refuse(cudaGraphExecUpdateErrorTopologyChanged, nullptr);
  // Nodes are paired by the order in which they were added.
  llvm::DenseMap<const GraphNode *, const GraphNode *> paired;
  for (auto [theirs, own] : llvm::zip(changed.nodes, graph->nodes))
    paired[theirs.get()] = own.get();
  for (auto [theirs, own] : llvm::zip(changed.nodes, graph->nodes)) {
    if (!std::ranges::equal(
            theirs->dependencies, own->dependencies, {},
            [&](const GraphNode *node) { return paired[node]; }))
      return refuse(cudaGraphExecUpdateErrorTopologyChanged, theirs.get());
    if (theirs->work.index() != own->work.index())
      return refuse(cudaGraphExecUpdateErrorNodeTypeChanged, theirs.get());
  }
  for (auto [theirs, own] : llvm::zip(changed.nodes, graph->nodes))
    own->work = copyOf(theirs->work);
  outcome = {cudaGraphExecUpdateSuccess};
  return schedule();
}

} // namespace wis::client
