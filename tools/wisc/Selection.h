// Chooses among the kernels of wisc's input, and names them for people and for
// files.

#ifndef WIS_TOOLS_WISC_SELECTION_H
#define WIS_TOOLS_WISC_SELECTION_H

#include "tools/wisc/Input.h"

namespace wis::wisc {

struct Kernel {
  /// An index into the input's modules.
  size_t module;
  std::string name;
};

/// All kernels if `wanted` is empty. Otherwise the one whose symbol it is, or
/// its C++ name, with or without the parameters and template arguments.
llvm::Expected<std::vector<Kernel>>
selectKernels(llvm::ArrayRef<std::unique_ptr<Module>> modules,
              llvm::StringRef wanted);

void listKernels(llvm::ArrayRef<Kernel> kernels, bool demangled, bool json);

/// `symbol` if that is safe and short enough, and otherwise a part of it with
/// its hash.
std::string fileNameOf(llvm::StringRef symbol);

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_SELECTION_H
