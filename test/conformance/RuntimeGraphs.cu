// Graphs, built node by node and captured, through the runtime.

#include "test/conformance/Runtime.h"

namespace {

/// The node for one launch of appendDigit.
struct Append {
  Append(int *value, int digit) : value(value), digit(digit) {}

  int *value;
  int digit;
  void *arguments[2] = {&value, &digit};
  cudaKernelNodeParams params = {reinterpret_cast<void *>(appendDigit), 1, 1, 0,
                                 arguments};
};

size_t nodeCount(cudaGraph_t graph) {
  size_t count = 0;
  CUDA(cudaGraphGetNodes(graph, nullptr, &count));
  return count;
}

cudaGraph_t captureDigits(cudaStream_t stream, int *value,
                          std::initializer_list<int> digits) {
  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int digit : digits)
    appendDigit<<<1, 1, 0, stream>>>(value, digit);
  CUDA(cudaStreamEndCapture(stream, &graph));
  return graph;
}

} // namespace

CASE("runtime/graphs/edges-give-the-order") {
  DeviceArray<int> value(std::vector{99});
  int *result = nullptr;
  CUDA(cudaMallocHost(&result, sizeof(int)));
  cudaGraph_t graph;
  cudaGraphNode_t nodes[5];
  CUDA(cudaGraphCreate(&graph, 0));

  // They are added last first, and joined afterwards.
  cudaHostNodeParams negate = {
      [](void *data) { *static_cast<int *>(data) *= -1; }, result};
  cudaMemsetParams clear = {value.get(), 0, 0, sizeof(int), 1, 1};
  Append one(value.get(), 1), two(value.get(), 2);
  CUDA(cudaGraphAddHostNode(&nodes[4], graph, nullptr, 0, &negate));
  CUDA(cudaGraphAddMemcpyNode1D(&nodes[3], graph, nullptr, 0, result,
                                value.get(), sizeof(int),
                                cudaMemcpyDeviceToHost));
  CUDA(cudaGraphAddKernelNode(&nodes[2], graph, nullptr, 0, &two.params));
  CUDA(cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &one.params));
  CUDA(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &clear));
  CUDA(cudaGraphAddDependencies(graph, nodes, nodes + 1, nullptr, 4));
  one.digit = 9;

  cudaGraphExec_t exec;
  CUDA(cudaGraphInstantiate(&exec, graph));
  auto run = [&] {
    CUDA(cudaGraphLaunch(exec, nullptr));
    CUDA(cudaDeviceSynchronize());
    return *result;
  };
  CHECK_EQ(run(), -12);
  CUDA(cudaGraphExecKernelNodeSetParams(exec, nodes[1], &one.params));
  CHECK_EQ(run(), -92);
  CUDA(cudaGraphNodeSetEnabled(exec, nodes[2], 0));
  CUDA(cudaGraphDestroy(graph));
  CHECK_EQ(run(), -9);
  CUDA(cudaGraphExecDestroy(exec));
  CUDA(cudaFreeHost(result));
}

CASE("runtime/graphs/capture-across-streams") {
  DeviceArray<int> value(std::vector{0});
  OwnedStream origin, side;
  OwnedEvent forked, joined;
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  CUDA(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  appendDigit<<<1, 1, 0, origin>>>(value.get(), 1);
  CUDA(cudaEventRecord(forked, origin));
  CUDA(cudaStreamWaitEvent(side, forked));
  CUDA(cudaStreamIsCapturing(side, &status));
  CHECK(status == cudaStreamCaptureStatusActive);
  appendDigit<<<1, 1, 0, side>>>(value.get(), 2);
  CUDA(cudaEventRecord(joined, side));
  CUDA(cudaStreamWaitEvent(origin, joined));
  appendDigit<<<1, 1, 0, origin>>>(value.get(), 3);
  CUDA(cudaStreamEndCapture(origin, &graph));
  CHECK_EQ(nodeCount(graph), 3U);
  CHECK_EQ(value.read()[0], 0);

  // Launches of one graph are in order, even in different streams.
  cudaGraphExec_t exec;
  CUDA(cudaGraphInstantiate(&exec, graph));
  CUDA(cudaGraphLaunch(exec, origin));
  CUDA(cudaGraphLaunch(exec, side));
  CHECK_EQ(value.read()[0], 123123);
  CUDA(cudaGraphExecDestroy(exec));
  CUDA(cudaGraphDestroy(graph));
}

CASE("runtime/graphs/children-and-updates") {
  DeviceArray<int> value(std::vector{0});
  OwnedStream stream;
  cudaGraph_t first = captureDigits(stream, value.get(), {1, 2});
  cudaGraph_t second = captureDigits(stream, value.get(), {3, 4});
  cudaGraph_t shorter = captureDigits(stream, value.get(), {5});
  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo outcome;
  CUDA(cudaGraphInstantiate(&exec, first));
  CUDA(cudaGraphExecUpdate(exec, second, &outcome));
  REFUSED(cudaGraphExecUpdate(exec, shorter, &outcome),
          cudaErrorGraphExecUpdateFailure);
  CHECK(outcome.result == cudaGraphExecUpdateErrorTopologyChanged);
  CUDA(cudaGraphLaunch(exec, stream));
  CUDA(cudaGraphExecDestroy(exec));

  cudaGraphNode_t root, child;
  size_t one = 1;
  CUDA(cudaGraphGetRootNodes(shorter, &root, &one));
  CUDA(cudaGraphAddChildGraphNode(&child, shorter, &root, 1, first));
  CUDA(cudaGraphInstantiate(&exec, shorter));
  for (cudaGraph_t graph : {first, second, shorter})
    CUDA(cudaGraphDestroy(graph));
  CUDA(cudaGraphLaunch(exec, stream));
  CHECK_EQ(value.read()[0], 34512);
  CUDA(cudaGraphExecDestroy(exec));
}

CASE("runtime/graphs/a-wait-spoils-a-capture") {
  OwnedStream stream;
  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  REFUSED(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  REFUSED(cudaStreamEndCapture(stream, &graph),
          cudaErrorStreamCaptureInvalidated);
  CUDA(cudaStreamSynchronize(stream));
}
