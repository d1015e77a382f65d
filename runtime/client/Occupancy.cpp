#include "runtime/client/Launch.h"

#include <cuda_occupancy.h>

namespace wis::client {
namespace {

/// A function as the toolkit's calculator takes it.
struct Model {
  explicit Model(const Function &function)
      : device(function.module.context.device.properties) {
    kernel.maxThreadsPerBlock = function.resources.maxThreads;
    kernel.numRegs = function.resources.registers;
    kernel.sharedSizeBytes = function.resources.staticSharedBytes;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = function.maxDynamicShared;
    kernel.numBlockBarriers = 1;
    state.carveoutConfig = function.carveout;
  }

  cudaOccDeviceProp device;
  cudaOccFuncAttributes kernel;
  cudaOccDeviceState state;
};

Result resultOf(cudaOccError error) {
  if (error == CUDA_OCC_ERROR_UNKNOWN_DEVICE)
    return unsupported("occupancy on this architecture");
  return validIf(error == CUDA_OCC_SUCCESS);
}

} // namespace

Result blocksPerMultiprocessor(const Function &function, int blockThreads,
                               size_t sharedBytes, int &blocks) {
  Model model(function);
  cudaOccResult result;
  WIS_TRY(resultOf(cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &model.device, &model.kernel, &model.state, blockThreads,
      sharedBytes)));
  blocks = result.activeBlocksPerMultiprocessor;
  return cudaSuccess;
}

Result availableShared(const Function &function, int blocks, int blockThreads,
                       size_t &sharedBytes) {
  Model model(function);
  return resultOf(cudaOccAvailableDynamicSMemPerBlock(
      &sharedBytes, &model.device, &model.kernel, &model.state, blocks,
      blockThreads));
}

Result bestBlockSize(const Function &function, size_t (*sharedFor)(int),
                     size_t sharedBytes, int mostThreads, int &gridBlocks,
                     int &blockThreads) {
  WIS_TRY(validIf(mostThreads >= 0));
  Model model(function);
  if (mostThreads != 0)
    model.kernel.maxThreadsPerBlock =
        std::min(model.kernel.maxThreadsPerBlock, mostThreads);
  return resultOf(cudaOccMaxPotentialOccupancyBlockSize(
      &gridBlocks, &blockThreads, &model.device, &model.kernel, &model.state,
      sharedFor, sharedBytes));
}

} // namespace wis::client
