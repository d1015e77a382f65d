#include "test/conformance/PtxModule.h"

#include "test/conformance/Harness.h"

#include <iterator>

namespace wis::conformance {

PtxModule::PtxModule(const std::string &text, const std::string &target) {
  CUDA(cudaSetDevice(0));
  std::string whole =
      ".version 8.0\n.target " + target + "\n.address_size 64\n" + text;
  char log[1024] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log)};
  if (CUresult result = cuModuleLoadDataEx(&module, whole.c_str(),
                                           std::size(options), options, values))
    fail(WIS_SITE("cuModuleLoadDataEx"), "error " + show(result) + ": " + log);
}

PtxModule::~PtxModule() { cuModuleUnload(module); }

void PtxModule::launch(const char *kernel, unsigned threads, void *pointer,
                       unsigned sharedBytes) const {
  CUfunction function = nullptr;
  CUDA(cuModuleGetFunction(&function, module, kernel));
  void *arguments[] = {&pointer};
  CUDA(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, sharedBytes, nullptr,
                      arguments, nullptr));
}

} // namespace wis::conformance
