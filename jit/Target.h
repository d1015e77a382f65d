// What the shared lowering from WIS to LLVM IR needs from a code generator.
//
// Every WIS function, the kernel included, becomes an internal LLVM function
// whose first parameter is the context: a pointer that the target's entry point
// supplies, and that only the target's hooks look into.

#ifndef WIS_JIT_TARGET_H
#define WIS_JIT_TARGET_H

#include "jit/Backend.h"
#include "jit/Code.h"
#include "wis/ABI/KernelABI.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir {
class Operation;
} // namespace mlir

namespace wis::isa {
enum class Scope : uint32_t;
enum class Space : uint32_t;
} // namespace wis::isa

namespace wis::jit {

/// What the kernel needs from its launch.
struct KernelShape {
  uint32_t paramBytes = 0;
  /// Dynamic shared memory starts here.
  uint32_t staticSharedBytes = 0;
  /// Of the start of shared memory.
  uint32_t sharedAlignment = 16;
  /// The size of a thread's local segment.
  uint32_t localBytes = 0;
  uint32_t localAlignment = 16;
  /// Launch bounds. Zero means none.
  uint32_t maxThreads = 0;
  abi::Dim3 requiredBlock = {};
  uint32_t minBlocks = 0;
  uint32_t maxRegisters = 0;
  /// How deep recursive calls can nest. Zero if there are none.
  uint32_t recursionDepth = 0;
  /// If the kernel is fenced, compiles it once more with no fence. For `emit`.
  std::function<llvm::Expected<CompiledKernel>()> withoutFence;

  /// The most threads that a block can have, in all or along one axis.
  uint32_t mostThreads() const {
    uint32_t required = requiredBlock[0] * requiredBlock[1] * requiredBlock[2];
    uint32_t bound = required ? required : maxThreads;
    return bound && bound < abi::maxThreadsPerBlock ? bound
                                                    : abi::maxThreadsPerBlock;
  }
  uint32_t mostThreads(unsigned axis) const {
    return requiredBlock[axis] ? requiredBlock[axis] : mostThreads();
  }
};

/// The place in a function where a hook builds its code.
struct Site {
  llvm::IRBuilder<> &builder;
  llvm::Value *context;
  /// A local segment on the kernel's stack, which costs nothing unless used.
  llvm::Value *local;
  const KernelShape &kernel;
  /// A hook sets this to fail the compile, at the op's place in the source.
  std::string refusal;
};

using Values = llvm::SmallVector<llvm::Value *, 4>;

/// One object serves one compile.
class Target {
public:
  virtual ~Target() = default;

  virtual llvm::TargetMachine &machine() = 0;

  /// Whether an op that has a portable expansion is kept for `lower` instead.
  virtual bool isNative(mlir::Operation *op) const = 0;

  /// Sees the module of WIS last, before it is lowered.
  virtual void prepare(mlir::Operation *module) {}

  /// The LLVM address space of the context.
  virtual unsigned contextAddressSpace() const { return 0; }

  virtual llvm::SyncScope::ID scope(llvm::LLVMContext &context,
                                    isa::Scope scope) const {
    return llvm::SyncScope::System;
  }

  /// A pointer to the LaunchHeader, which the kernel's parameters follow.
  virtual llvm::Value *arguments(Site &site) = 0;

  /// The pointer for a WIS address in any space but param. Shared and local
  /// addresses are offsets in their segments. A generic address is the value of
  /// a pointer in LLVM's address space 0.
  virtual llvm::Value *pointer(Site &site, isa::Space space,
                               llvm::Value *address) = 0;

  /// Is offered every op but branches, calls and returns, and gives its
  /// results. With no answer, the shared lowering takes the op. That knows
  /// arithmetic, memory, addresses and the LaunchHeader, which leaves ids,
  /// clocks, barriers, subgroup ops and the end of a thread to the target.
  virtual std::optional<Values>
  lower(Site &site, mlir::Operation *op,
        llvm::ArrayRef<llvm::Value *> operands) = 0;

  /// Adds the entry point, which runs `body` as a thread. `body` takes the
  /// context alone. The module is optimised next.
  virtual llvm::Error addEntry(llvm::Function &body,
                               const KernelShape &kernel) = 0;

  virtual llvm::Expected<std::string> assembly(llvm::Module &module) {
    return generateCode(module, machine(), llvm::CodeGenFileType::AssemblyFile);
  }

  /// Fills in the image and what the kernel takes of the device. The entry,
  /// paramBytes and staticSharedBytes are set already.
  virtual llvm::Error emit(llvm::Module &module, const KernelShape &kernel,
                           CompiledKernel &code) = 0;
};

/// The symbol of a GPU's entry point. A kernel's own name is its user's text.
constexpr llvm::StringLiteral entryName = "wis_kernel";

/// The host's processor. Defined in jit/cpu.
llvm::Expected<std::unique_ptr<Target>> createCpuTarget();

} // namespace wis::jit

#endif // WIS_JIT_TARGET_H
