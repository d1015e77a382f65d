// CUDA graphs. They live in the client, which replays one through a stream in
// an order that keeps its edges; the executor batches the launches as usual.

#ifndef WIS_RUNTIME_CLIENT_GRAPH_H
#define WIS_RUNTIME_CLIENT_GRAPH_H

#include "runtime/client/Event.h"
#include "runtime/client/Launch.h"
#include "runtime/client/Transfer.h"

#include "llvm/ADT/DenseMap.h"

#include <variant>

namespace wis::client {

class Graph;

struct HostWork {
  cudaHostFn_t function;
  void *data;
};
struct ChildWork {
  std::shared_ptr<Graph> graph;
};
struct EmptyWork {};
struct WaitWork {
  Event *event;
};
struct RecordWork {
  Event *event;
};

/// In the order of cudaGraphNodeType.
using Work = std::variant<KernelWork, CopyWork, Fill, HostWork, ChildWork,
                          EmptyWork, WaitWork, RecordWork>;

class GraphNode
    : public Handle<GraphNode, cudaGraphNode_t, HandleKind::GraphNode> {
public:
  GraphNode(Graph &graph, Work work) : graph(graph), work(std::move(work)) {}

  /// The new work must be of the same type.
  Result update(Work changed);

  Graph &graph;
  Work work;
  std::vector<GraphNode *> dependencies;
  uint64_t serial = nextSerial();
  /// The serial number of the node that this is a copy of.
  uint64_t original = 0;
  bool enabled = true;
};

/// As in CUDA, one thread at a time may use a graph.
class Graph : public Handle<Graph, cudaGraph_t, HandleKind::Graph> {
public:
  GraphNode &add(Work work, llvm::ArrayRef<GraphNode *> dependencies);
  Result add(Work work, llvm::ArrayRef<cudaGraphNode_t> dependencies,
             cudaGraphNode_t &handle);
  void remove(GraphNode &node);
  Result changeEdges(const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                     size_t count, bool present);

  std::unique_ptr<Graph> clone() const;
  Result findCopy(const GraphNode &original, GraphNode *&copy) const;

  /// The nodes that these handles stand for, each once and all of this graph.
  Result findNodes(llvm::ArrayRef<cudaGraphNode_t> handles,
                   std::vector<GraphNode *> &found) const;

  /// In the order in which they were added.
  std::vector<std::unique_ptr<GraphNode>> nodes;
  /// Whether a node or a capture owns it, rather than the program.
  bool borrowed = false;
};

/// A node's own copy of a graph.
ChildWork childOf(const Graph &graph);

class GraphExec
    : public Handle<GraphExec, cudaGraphExec_t, HandleKind::GraphExec> {
public:
  static Result instantiate(Context &context, const Graph &graph,
                            uint64_t flags, cudaGraphExec_t &handle);
  ~GraphExec();

  Result launch(Stream &stream);

  /// `node` is of the graph that this was made from.
  Result updateNode(const GraphNode &node, Work work);
  Result setEnabled(const GraphNode &node, bool enabled);
  Result getEnabled(const GraphNode &node, unsigned &enabled) const;
  /// Takes the work of a graph of the same shape.
  Result update(const Graph &changed, cudaGraphExecUpdateResultInfo &outcome);

  uint64_t flags = 0;

private:
  Result findNode(const GraphNode &original, GraphNode *&node) const;
  Result schedule();

  std::unique_ptr<Graph> graph;
  llvm::DenseMap<uint64_t, GraphNode *> byOriginal;
  /// With the nodes of child graphs in their places.
  std::vector<const GraphNode *> order;

  std::mutex launchMutex;
  /// Keeps a launch in one stream behind the last in another.
  Event *finished = nullptr;
  uint64_t contextSerial = 0;
  uint64_t lastStream = 0;
};

/// Answers a query as CUDA does: with no array, only the count.
void listNodes(llvm::ArrayRef<GraphNode *> nodes, cudaGraphNode_t *handles,
               size_t &count);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_GRAPH_H
