// Carries the source lines of ops into generated code, for profilers and
// debuggers.

#ifndef WIS_JIT_LOWERING_LINETABLE_H
#define WIS_JIT_LOWERING_LINETABLE_H

#include "mlir/IR/Location.h"
#include "llvm/IR/DIBuilder.h"

namespace wis::jit {

class LineTable {
public:
  explicit LineTable(llvm::Module &module);

  /// A location that is good in any function until `finish`.
  llvm::DebugLoc locate(mlir::Location location);

  /// Ties each location to the function that it is in by now.
  void finish();

private:
  llvm::DISubprogram *describe(llvm::StringRef name, llvm::DIFile *file);

  llvm::Module &module;
  llvm::DIBuilder builder;
  llvm::DICompileUnit *unit;
  llvm::DenseMap<mlir::StringAttr, llvm::DISubprogram *> files;
};

} // namespace wis::jit

#endif // WIS_JIT_LOWERING_LINETABLE_H
