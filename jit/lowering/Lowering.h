// Translates WIS, once it is laid out and expanded, to LLVM IR for any target.

#ifndef WIS_JIT_LOWERING_LOWERING_H
#define WIS_JIT_LOWERING_LOWERING_H

#include "jit/Target.h"
#include "wis/IR/Ops.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/Module.h"

namespace wis::jit {

class LineTable;

using Operands = llvm::ArrayRef<llvm::Value *>;

llvm::Type *convertType(mlir::Type type, llvm::LLVMContext &context);

/// These two give the results of the ops that they know.
std::optional<Values> lowerArithmetic(llvm::IRBuilder<> &builder,
                                      mlir::Operation *op, Operands operands);
std::optional<Values> lowerMemory(Target &target, Site &site,
                                  mlir::Operation *op, Operands operands);

/// Whether a float op rounds to nearest even and has no flags.
bool hasDefaultMode(mlir::Operation *op);

/// The size of the shared segment, with its dynamic part.
llvm::Value *sharedBytes(Target &target, Site &site);

/// An error that names the place of `op` in its source.
llvm::Error errorAt(mlir::Operation *op, const llvm::Twine &message);

/// Adds the functions of `source` to `module`, and gives that of the kernel.
/// `lines` may be null.
llvm::Expected<llvm::Function *>
lowerFunctions(mlir::ModuleOp source, const KernelShape &kernel, Target &target,
               llvm::Module &module, LineTable *lines);

} // namespace wis::jit

#endif // WIS_JIT_LOWERING_LOWERING_H
