// WIS ops as single PTX instructions. They go through LLVM as inline assembly,
// since its own atomics lose their order and scope and many forms are missing.

#ifndef WIS_JIT_NVPTX_INSTRUCTION_H
#define WIS_JIT_NVPTX_INSTRUCTION_H

#include "jit/lowering/Lowering.h"

namespace wis::jit::nvptx {

/// What keeps LLVM from moving, merging or deleting an instruction.
enum class Effect {
  None,
  /// Lanes meet at it, or it gives a new value each time.
  Lanes,
  /// It also reads, writes or orders memory.
  Memory,
};

struct Instruction {
  /// With its modifiers, as in "add.rn.ftz.f32".
  std::string name;
  /// `$N` counts through the op's results and then its operands. If this is
  /// absent, they all follow the name in that order.
  std::optional<std::string> operands;
  Effect effect = Effect::None;
  /// An instruction that goes first, with its semicolon.
  std::string prefix;
};

/// The instruction that would do what `op` does, were there one of that name.
std::optional<Instruction> spell(mlir::Operation *op);

/// Whether `name` is an instruction of the architecture sm_`version`.
bool exists(llvm::StringRef name, unsigned version);

Values emit(llvm::IRBuilder<> &builder, const Instruction &instruction,
            llvm::ArrayRef<llvm::Type *> results, Operands operands);

} // namespace wis::jit::nvptx

#endif // WIS_JIT_NVPTX_INSTRUCTION_H
