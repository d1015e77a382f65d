#include "runtime/device/cuda/Launcher.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace wis::device::cuda {
namespace {

constexpr size_t chainsPerPool = 8;

const CudaKernel &kernelOf(const Launch &launch) {
  return static_cast<const CudaKernel &>(*launch.kernel);
}

/// A kernel that starts early holds its place on the GPU while it waits, so
/// only launches too small to be in another tenant's way may do that.
bool mayOverlap(const Launch &launch) {
  return kernelOf(launch).overlaps &&
         uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2] <=
             jit::maxOverlappingBlocks;
}

/// A launch in the driver's terms. It points into itself and into the launch.
struct NodeParams : CUDA_KERNEL_NODE_PARAMS {
  explicit NodeParams(const Launch &launch)
      : CUDA_KERNEL_NODE_PARAMS{kernelOf(launch).function,
                                launch.grid[0],
                                launch.grid[1],
                                launch.grid[2],
                                launch.block[0],
                                launch.block[1],
                                launch.block[2],
                                launch.dynamicSharedBytes,
                                &argument},
        argument(const_cast<std::byte *>(launch.arguments.data())) {}
  NodeParams(const NodeParams &) = delete;

  void *argument;
};

} // namespace

llvm::Error Launcher::launch(llvm::ArrayRef<Launch> launches) {
  while (!launches.empty()) {
    // A node cannot become cooperative. Lengths are powers of two so that a few
    // chains serve every backlog.
    size_t plain =
        launches.take_until([](auto &launch) { return launch.cooperative; })
            .size();
    size_t count = std::bit_floor(std::max<size_t>(plain, 1));
    if (auto error = count == 1 ? launchDirectly(launches.front())
                                : launchAsChain(launches.take_front(count)))
      return error;
    launches = launches.drop_front(count);
  }
  return llvm::Error::success();
}

llvm::Error Launcher::launchDirectly(const Launch &launch) {
  NodeParams params(launch);
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  CUlaunchConfig config{params.gridDimX,       params.gridDimY,
                        params.gridDimZ,       params.blockDimX,
                        params.blockDimY,      params.blockDimZ,
                        params.sharedMemBytes, stream,
                        &cooperative,          launch.cooperative ? 1U : 0U};
  return WIS_CU(cuLaunchKernelEx, &config, params.func, params.kernelParams,
                nullptr);
}

llvm::Error Launcher::launchAsChain(llvm::ArrayRef<Launch> launches) {
  bool overlapping = llvm::all_of(launches, mayOverlap);
  Pool &pool = pools[{launches.size(), overlapping}];
  if (auto error = prepare(pool, launches, overlapping)) {
    // Chains need device memory, and the driver refuses some changes of kernel.
    // Nothing has run yet, and a launch that is itself at fault fails below.
    llvm::consumeError(std::move(error));
    pool.pop_front();
    for (const Launch &launch : launches)
      if (auto error = launchDirectly(launch))
        return error;
    return llvm::Error::success();
  }
  return WIS_CU(cuGraphLaunch, pool.front().executable.get(), stream);
}

llvm::Error Launcher::prepare(Pool &pool, llvm::ArrayRef<Launch> launches,
                              bool overlapping) {
  // Changing a node's kernel costs five times as much as changing its
  // arguments, and programs repeat their sequences. The front chain is passed
  // over, since it may still be running.
  auto best = pool.end();
  size_t bestMatches = launches.size() / 2;
  for (auto chain = pool.begin(); chain != pool.end(); ++chain) {
    size_t matches = 0;
    for (auto [node, launch] : llvm::zip(chain->nodes, launches))
      matches += node.kernel == launch.kernel;
    if (chain != pool.begin() && matches > bestMatches) {
      best = chain;
      bestMatches = matches;
    }
  }
  if (bestMatches < launches.size() && pool.size() < chainsPerPool)
    return build(pool.emplace_front(), launches, overlapping);

  pool.splice(pool.begin(), pool, best == pool.end() ? std::prev(best) : best);
  Chain &chain = pool.front();
  for (auto [node, launch] : llvm::zip(chain.nodes, launches)) {
    NodeParams params(launch);
    WIS_CU_TRY(cuGraphExecKernelNodeSetParams, chain.executable.get(),
               node.handle, &params);
    node.kernel = launch.kernel;
  }
  return llvm::Error::success();
}

llvm::Error Launcher::build(Chain &chain, llvm::ArrayRef<Launch> launches,
                            bool overlapping) {
  CUgraph graph = nullptr;
  WIS_CU_TRY(cuGraphCreate, &graph, 0);
  chain.graph = {graph, {context}};

  CUgraphEdgeData edge{};
  if (overlapping) {
    edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  }
  for (const Launch &launch : launches) {
    NodeParams params(launch);
    CUgraphNode node = nullptr;
    WIS_CU_TRY(cuGraphAddKernelNode, &node, graph, nullptr, 0, &params);
    if (!chain.nodes.empty())
      WIS_CU_TRY(cuGraphAddDependencies, graph, &chain.nodes.back().handle,
                 &node, &edge, 1);
    chain.nodes.push_back({node, launch.kernel});
  }

  CUgraphExec executable = nullptr;
  WIS_CU_TRY(cuGraphInstantiate, &executable, graph, 0);
  chain.executable = {executable, {context}};
  return llvm::Error::success();
}

} // namespace wis::device::cuda
