// Loads PTX text through the driver API, for cases that a CUDA C++ compiler
// would not write.

#pragma once

#include <cuda.h>

#include <string>

namespace wis::conformance {

class PtxModule {
public:
  /// `text` is what follows the header of a module.
  explicit PtxModule(const std::string &text,
                     const std::string &target = "sm_80");
  PtxModule(const PtxModule &) = delete;
  PtxModule &operator=(const PtxModule &) = delete;
  ~PtxModule();

  /// Starts one block of a kernel whose only parameter is a pointer.
  void launch(const char *kernel, unsigned threads, void *pointer,
              unsigned sharedBytes = 0) const;

private:
  CUmodule module = nullptr;
};

} // namespace wis::conformance
