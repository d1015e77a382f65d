// Compiles CUDA C++ to PTX with NVIDIA's NVRTC, which is opened on first use.

#ifndef WIS_TOOLS_WISC_NVRTC_H
#define WIS_TOOLS_WISC_NVRTC_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace wis::wisc {

/// Headers are looked for beside `path`, and in NVRTC's own toolkit. Warnings
/// go to standard error.
llvm::Expected<std::string> compileCuda(llvm::StringRef source,
                                        const std::string &path,
                                        std::vector<std::string> flags);

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_NVRTC_H
