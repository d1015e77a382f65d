// What the entries of Runtime.calls are written in: the runtime's structures in
// the core's terms.

#ifndef WIS_RUNTIME_CLIENT_CUDA_RUNTIME_H
#define WIS_RUNTIME_CLIENT_CUDA_RUNTIME_H

#include "runtime/client/cuda/Face.h"

#include <cuda_runtime_api.h>

namespace wis::client {

constexpr Api api = Api::Runtime;
using Code = cudaError_t;

Code finishFailed(const Caller &caller, Result result);
/// How every call ends: a failure is explained, and becomes the last error.
inline Code finish(const Caller &caller, Result result) {
  return result == cudaSuccess ? result : finishFailed(caller, result);
}
Code notImplemented(const char *name);

Result getDevice(const Caller &caller, int &ordinal);
Result initDevice(Device &device, unsigned deviceFlags, unsigned flags);
Result chooseDevice(Client &client, const cudaDeviceProp &wanted, int &ordinal);
Result resetDevice(const Caller &caller);
Result setDeviceFlags(const Caller &caller, unsigned flags);
Result getDeviceFlags(const Caller &caller, unsigned &flags);

Result allocate3D(Context &context, cudaExtent extent, cudaPitchedPtr &pointer);
void getPointerAttributes(Client &client, const void *pointer,
                          cudaPointerAttributes &attributes);

Result copy2D(Stream &stream, Strided to, Strided from, Extent extent,
              cudaMemcpyKind kind, Timing timing);
Result copy3D(Stream &stream, const cudaMemcpy3DParms &params, Timing timing);
Result copy3D(Stream &stream, const cudaMemcpy3DPeerParms &params,
              Timing timing);
Fill fill3D(cudaPitchedPtr to, int value, cudaExtent extent);

/// A copy to or from `bytes` at `offset` in a variable.
struct SymbolCopy {
  const void *symbol;
  size_t offset;
  const void *other;
  size_t bytes;
  cudaMemcpyKind kind;
};
enum class Direction : uint8_t { ToSymbol, FromSymbol };
CheckedWork symbolNode(Context &context, Direction direction,
                       const SymbolCopy &request);
Result copySymbol(Stream &stream, Direction direction,
                  const SymbolCopy &request, Timing timing);
Result describeSymbol(Context &context, const void *symbol, void **address,
                      size_t *size);

inline LaunchShape shapeOf(dim3 grid, dim3 block, size_t sharedBytes,
                           bool cooperative = false) {
  return {{grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          sharedBytes,
          cooperative};
}
Result kernelOf(const void *function, cudaKernel_t &kernel);
void getFunctionAttributes(const Function &function,
                           cudaFuncAttributes &attributes);

CheckedWork kernelNode(Context &context, const cudaKernelNodeParams &params);
CheckedWork copyNode(Client &client, const cudaMemcpy3DParms &params);
Result getKernelNode(GraphNode &node, cudaKernelNodeParams &params);
Result instantiateWith(Context &context, const Graph &graph,
                       cudaGraphInstantiateParams &params,
                       cudaGraphExec_t &exec);

Result driverEntryPoint(const Caller &caller, const char *name, int version,
                        uint64_t flags, void *&function,
                        cudaDriverEntryPointQueryResult *status);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CUDA_RUNTIME_H
