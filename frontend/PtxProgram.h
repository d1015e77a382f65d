// A module of PTX text, lowered to WIS a kernel at a time.

#ifndef WIS_FRONTEND_PTXPROGRAM_H
#define WIS_FRONTEND_PTXPROGRAM_H

#include "wis/Blob/Program.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace wis::frontend {

class PtxProgram : public Program {
public:
  /// The named kernels, what they reach, and the layout of the module's
  /// variables, as one verified module. Loads the dialects that it needs.
  virtual llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
  lower(mlir::MLIRContext &context,
        llvm::ArrayRef<std::string> kernels) const = 0;
};

/// Indexes `text` without parsing the bodies of its functions. `name` stands
/// for the file in errors, which have the form
/// "name:line:column: error: cause", then the source line and a caret.
llvm::Expected<std::unique_ptr<PtxProgram>> openPtx(std::string text,
                                                    llvm::StringRef name);

} // namespace wis::frontend

#endif // WIS_FRONTEND_PTXPROGRAM_H
