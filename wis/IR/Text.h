// Reads and checks WIS modules, with MLIR's diagnostics as errors.

#ifndef WIS_IR_TEXT_H
#define WIS_IR_TEXT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace wis {

/// Runs `action`. If it fails, the error holds the diagnostics that it emitted
/// as "file:line:column: message". Other threads must not use `context`.
llvm::Error
captureDiagnostics(mlir::MLIRContext &context,
                   llvm::function_ref<mlir::LogicalResult()> action);

/// Runs the verifiers. Those of `wis.func` refuse every op and type that is not
/// part of WIS; this also refuses any other op at the top of the module.
llvm::Error verifyModule(mlir::ModuleOp module);

/// `text` without a byte-order mark, unless its brackets nest too deep for
/// MLIR's parser, which recurses on them.
llvm::Expected<llvm::StringRef> checkedText(llvm::StringRef text,
                                            llvm::StringRef name);

/// Parses and verifies the text form. It loads the dialect. `name` stands for
/// the file in errors.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
parseModule(llvm::StringRef text, llvm::StringRef name,
            mlir::MLIRContext &context);

} // namespace wis

#endif // WIS_IR_TEXT_H
