// Lowers one function: its blocks, guards, parameters and variables.

#ifndef WIS_FRONTEND_LOWERING_FUNCTIONLOWERING_H
#define WIS_FRONTEND_LOWERING_FUNCTIONLOWERING_H

#include "frontend/Lowering/ModuleLowering.h"
#include "frontend/Lowering/Registers.h"

namespace wis::frontend {

/// A parameter of a device function is passed as `count` integers, the lowest
/// bytes first. They depend on its size alone, so that prototypes agree.
struct Words {
  unsigned bits;
  unsigned count;

  explicit Words(const Variable &param);
  unsigned bytes() const { return (bits + 7) / 8; }
};

mlir::FunctionType functionTypeOf(const Prototype &prototype,
                                  mlir::MLIRContext &context);

/// An address, which has the width of its space.
struct Address {
  isa::Space space;
  Term value;
};

class FunctionLowering {
public:
  FunctionLowering(ModuleLowering &module, const Symbol &symbol,
                   const Function &function);

  /// The op is incomplete if the module's diagnostics have failed.
  isa::FuncOp run();

  void error(const char *at, const llvm::Twine &cause) {
    module.diagnostics.error(at, cause);
  }

  /// A block that has no place yet; `enter` puts it last.
  mlir::Block *newBlock();
  void enter(mlir::Block *block);
  /// The block of a Label operand.
  mlir::Block *blockOf(const Operand &label);
  void emitReturn();

  Address addressOf(unsigned variable);
  Address addressOf(const Symbol &variable);
  /// Whether the variable is a `.param` of a call or of a device function.
  bool isArgument(unsigned variable) const;
  /// These access an argument, in registers unless its address is taken.
  Term loadArgument(unsigned variable, uint64_t offset, unsigned bits);
  void storeArgument(unsigned variable, uint64_t offset, Term value);

  ModuleLowering &module;
  const Symbol &symbol;
  const Function &function;
  Builder builder;
  Registers registers;
  /// The register that holds the one carry flag.
  unsigned carry = 0;

private:
  void describeKernel();
  void receiveArguments();
  unsigned wordsOf(unsigned variable);
  void lowerStatement(const Statement &statement);
  void lowerInstruction(const Statement &statement, const Mnemonic &mnemonic);
  const Mnemonic *match(const Statement &statement);
  void locate(SourcePosition next);
  /// Continues in `next`, from the current block unless that has ended.
  void fallInto(mlir::Block *next);
  bool hasEnded();

  isa::FuncOp op;
  std::vector<mlir::Block *> labelBlocks;
  struct Storage {
    Term address;
    /// Of a kernel's parameter.
    uint32_t offset = 0;
    std::optional<unsigned> firstWord;
  };
  std::vector<Storage> storage;
  llvm::DenseMap<const Symbol *, Term> symbolAddresses;
  SourcePosition position;
  llvm::DenseMap<uint64_t, mlir::StringAttr> fileNames;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_FUNCTIONLOWERING_H
