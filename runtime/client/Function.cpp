#include "runtime/client/Client.h"
#include "runtime/client/Library.h"
#include "runtime/client/ThreadState.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

namespace wis::client {

/// Saves a blob for `wis run --dump`. The digest keeps namesakes apart.
static llvm::Error dump(const std::string &folder, llvm::StringRef kernel,
                        llvm::StringRef blob) {
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, error);
  std::string stem = kernel.take_front(160).str();
  std::ranges::replace_if(
      stem, [](char letter) { return !llvm::isAlnum(letter); }, '_');
  auto digest = static_cast<uint32_t>(llvm::xxh3_64bits(blob));
  return llvm::writeToOutput(
      llvm::formatv("{0}/{1}-{2:x-8}.wis", folder, stem, digest).str(),
      [&](llvm::raw_ostream &file) {
        file << blob;
        return llvm::Error::success();
      });
}

Result Function::compile() {
  Device &device = module.context.device;
  Client &client = device.client;
  if (!module.program->hasKernel(kernel.name))
    return fail(cudaErrorInvalidDeviceFunction,
                "the PTX of its module does not hold it");
  llvm::Expected<KernelBlob> blob = module.program->kernel(kernel.name);
  if (!blob)
    return fail(blob.takeError(), cudaErrorInvalidPtx);
  if (!client.options.dump.empty())
    if (llvm::Error error = dump(client.options.dump, kernel.name, blob->bytes))
      warn(llvm::toString(std::move(error)));

  WIS_TRY(client.mintKernel(kernel.name, id));
  Session::LoadedKernel loaded;
  WIS_TRY(check(client.session->loadKernel(device.index, id, blob->bytes)
                    .moveInto(loaded)));
  client.stats.add(loaded.cacheHit ? Counter::CacheHits : Counter::Compiles);
  signature = std::move(blob->signature);
  resources = loaded.resources;
  for (uint32_t bound : {signature.maxThreads, abi::maxThreadsPerBlock})
    if (bound != 0 &&
        (resources.maxThreads == 0 || bound < resources.maxThreads))
      resources.maxThreads = bound;
  compiled = true;
  return cudaSuccess;
}

Result Function::loadSlowly() {
  std::lock_guard lock(module.context.loadMutex);
  if (ready || failure != cudaSuccess)
    return failure;
  Result result = module.load();
  if (result == cudaSuccess && !compiled)
    result = compile();
  if (result != cudaSuccess) {
    if (result != cudaErrorMemoryAllocation)
      failure = result;
    const std::string &cause = ThreadState::get().message;
    return cause.empty()
               ? result
               : fail(result, "cannot load kernel " +
                                  llvm::demangle(kernel.name) + ": " + cause);
  }
  Device &device = module.context.device;
  if (signature.usesServices)
    WIS_TRY(device.console.prepare(device.client.memory, device.index));
  uint32_t plainLimit =
      device.attributes[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK];
  maxDynamicShared =
      plainLimit - std::min(plainLimit, resources.staticSharedBytes);
  ready.store(true, std::memory_order_release);
  return cudaSuccess;
}

Result Function::getAttribute(int attribute, int &value) const {
  WIS_TRY(validIf(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX));
  uint32_t architecture = module.context.device.info.architecture;
  std::array<uint64_t, CU_FUNC_ATTRIBUTE_MAX> values = {};
  values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = resources.maxThreads;
  values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = resources.staticSharedBytes;
  values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = resources.localBytes;
  values[CU_FUNC_ATTRIBUTE_NUM_REGS] = resources.registers;
  values[CU_FUNC_ATTRIBUTE_PTX_VERSION] = signature.sourceArchitecture
                                              ? signature.sourceArchitecture
                                              : architecture;
  values[CU_FUNC_ATTRIBUTE_BINARY_VERSION] = architecture;
  values[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = maxDynamicShared;
  values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = carveout;
  if (attribute == CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)
    for (const GlobalsLayout::Variable &variable :
         module.program->globals().variables)
      values[attribute] += variable.constant ? variable.size : 0;
  value = static_cast<int>(values[attribute]);
  return cudaSuccess;
}

Result Function::setAttribute(int attribute, int value) {
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    WIS_TRY(
        validIf(value >= 0 && uint64_t{resources.staticSharedBytes} + value <=
                                  module.context.device.info.maxSharedBytes));
    maxDynamicShared = value;
    return cudaSuccess;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    WIS_TRY(validIf(value >= cudaSharedmemCarveoutDefault &&
                    value <= cudaSharedmemCarveoutMaxShared));
    carveout = value;
    return cudaSuccess;
  default:
    if (attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
        attribute < CU_FUNC_ATTRIBUTE_MAX)
      return unsupported("a cluster of blocks");
    return cudaErrorInvalidValue;
  }
}

Result Function::getParam(size_t index, size_t *offset, size_t *size) const {
  WIS_TRY(validIf(index < signature.params.size()));
  setIfWanted(offset, signature.params[index].offset);
  setIfWanted(size, signature.params[index].size);
  return cudaSuccess;
}

} // namespace wis::client
