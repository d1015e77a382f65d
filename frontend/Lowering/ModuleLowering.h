// Builds a WIS module from some kernels and what they reach.

#ifndef WIS_FRONTEND_LOWERING_MODULELOWERING_H
#define WIS_FRONTEND_LOWERING_MODULELOWERING_H

#include "frontend/Lowering/Forms.h"
#include "frontend/Syntax/ModuleIndex.h"
#include "wis/IR/Ops.h"

#include "llvm/ADT/StringMap.h"

namespace wis::frontend {

/// Mnemonics that were matched before, by their text.
using MnemonicCache = llvm::StringMap<Mnemonic>;

isa::Space spaceOf(StateSpace space);

class ModuleLowering {
public:
  ModuleLowering(const ModuleIndex &index, mlir::MLIRContext &context,
                 MnemonicCache &mnemonics);

  /// Adds all global and constant variables, with their initialisers.
  void addSegment();
  /// Adds a function or a variable, if it is not there yet, and gives its name.
  mlir::FlatSymbolRefAttr require(const Symbol &symbol);
  /// Adds the functions that an indirect call of this type can reach.
  void requireCallees(mlir::FunctionType type);
  /// Adds a shared variable that a function declares.
  mlir::FlatSymbolRefAttr addShared(const Variable &variable);
  /// The shared memory that NVIDIA's driver sets aside for cooperative groups.
  mlir::FlatSymbolRefAttr reservedShared();
  /// Lowers the functions that are required.
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> finish();

  const Prototype &prototypeOf(const Symbol &function);
  mlir::Block &body() { return *module->getBody(); }

  const ModuleIndex &index;
  mlir::MLIRContext &context;
  MnemonicCache &mnemonics;
  Diagnostics diagnostics;

private:
  isa::VariableOp addVariable(const llvm::Twine &name,
                              const Variable &variable);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  llvm::DenseMap<const Symbol *, mlir::FlatSymbolRefAttr> names;
  std::vector<const Symbol *> functions;
  llvm::DenseMap<const Symbol *, std::unique_ptr<Prototype>> prototypes;
  llvm::DenseSet<mlir::FunctionType> indirectTypes;
  llvm::DenseSet<const Symbol *> indirectCallees;
  mlir::FlatSymbolRefAttr reserved;
  unsigned sharedCount = 0;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_MODULELOWERING_H
