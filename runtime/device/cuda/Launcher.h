// Gives a stream's launches to the driver. A launch costs the driver about 3 us
// and rewriting a node of a graph about 0.3 us, so a backlog goes into
// ready-made chains of kernel nodes.

#ifndef WIS_RUNTIME_DEVICE_CUDA_LAUNCHER_H
#define WIS_RUNTIME_DEVICE_CUDA_LAUNCHER_H

#include "runtime/device/Device.h"
#include "runtime/device/cuda/Driver.h"

#include <list>
#include <map>

namespace wis::device::cuda {

struct CudaKernel final : Kernel {
  Owned<CUmodule, &Driver::cuModuleUnload> module;
  CUfunction function = nullptr;
  bool overlaps = false;
};

class Launcher {
public:
  Launcher(CUcontext context, CUstream stream)
      : context(context), stream(stream) {}

  llvm::Error launch(llvm::ArrayRef<Launch> launches);

private:
  struct Node {
    CUgraphNode handle = nullptr;
    const Kernel *kernel = nullptr;
  };
  struct Chain {
    Owned<CUgraph, &Driver::cuGraphDestroy> graph;
    Owned<CUgraphExec, &Driver::cuGraphExecDestroy> executable;
    std::vector<Node> nodes;
  };
  /// Chains of one length and kind of edge, most recently used first.
  using Pool = std::list<Chain>;

  llvm::Error launchDirectly(const Launch &launch);
  llvm::Error launchAsChain(llvm::ArrayRef<Launch> launches);
  /// Puts a chain that holds `launches` at the front of the pool.
  llvm::Error prepare(Pool &pool, llvm::ArrayRef<Launch> launches,
                      bool overlapping);
  llvm::Error build(Chain &chain, llvm::ArrayRef<Launch> launches,
                    bool overlapping);

  CUcontext context;
  CUstream stream;
  std::map<std::pair<size_t, bool>, Pool> pools;
};

} // namespace wis::device::cuda

#endif // WIS_RUNTIME_DEVICE_CUDA_LAUNCHER_H
