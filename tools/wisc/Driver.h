// What one run of wisc does.

#ifndef WIS_TOOLS_WISC_DRIVER_H
#define WIS_TOOLS_WISC_DRIVER_H

#include "jit/Code.h"
#include "tools/wisc/Input.h"

namespace wis::wisc {

struct Invocation {
  InputOptions input;
  jit::CompileOptions compile;
  /// "mlir", "llvm", "ptx" or "asm". If empty, the result is the target's
  /// machine code, or a blob if there is no target.
  std::string emit;
  std::string kernel;
  std::string output;
  bool list = false;
  bool json = false;
  bool verbose = false;
  /// Zero means one for each core.
  unsigned jobs = 0;
};

/// Prints each error, and returns whether there was none. A kernel that fails
/// does not keep the others from being compiled.
bool run(Invocation invocation);

} // namespace wis::wisc

#endif // WIS_TOOLS_WISC_DRIVER_H
