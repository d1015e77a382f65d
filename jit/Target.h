// What the shared lowering from WIS to LLVM IR needs from a code generator.
//
// Every WIS function, the kernel included, becomes an internal LLVM function
// whose first parameter is the context: a pointer that the target's entry point
// supplies, and that only the target's hooks look into.

#ifndef WIS_JIT_TARGET_H
#define WIS_JIT_TARGET_H

#include "jit/Code.h"
#include "wis/ABI/KernelABI.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir {
class Operation;
} // namespace mlir

namespace wis {
enum class Space : uint32_t;
} // namespace wis

namespace wis::jit {

/// What the kernel needs from its launch.
struct KernelShape {
  uint32_t paramBytes = 0;
  /// Dynamic shared memory starts here.
  uint32_t staticSharedBytes = 0;
  /// Of the start of shared memory.
  uint32_t sharedAlignment = 16;
  /// Launch bounds. Zero means none.
  uint32_t maxThreads = 0;
  abi::Dim3 requiredBlock = {};
  uint32_t minBlocks = 0;
  uint32_t maxRegisters = 0;
  /// What recursion and dynamic allocation may add to a thread's stack.
  uint32_t dynamicStackBytes = 0;
};

/// The place in a function where a hook builds its code.
struct Site {
  llvm::IRBuilder<> &builder;
  llvm::Value *context;
  const KernelShape &kernel;
};

using Values = llvm::SmallVector<llvm::Value *, 4>;

/// One object serves one compile.
class Target {
public:
  virtual ~Target() = default;

  virtual llvm::TargetMachine &machine() = 0;

  /// Whether an op that has a portable expansion is kept for `lower` instead.
  virtual bool isNative(mlir::Operation *op) const = 0;

  /// The LLVM address space of the context.
  virtual unsigned contextAddressSpace() const { return 0; }

  /// A pointer to the LaunchHeader, which the kernel's parameters follow.
  virtual llvm::Value *arguments(Site &site) = 0;

  /// The pointer for a WIS address in `space`.
  virtual llvm::Value *pointer(Site &site, Space space,
                               llvm::Value *address) = 0;

  /// Is offered every op but branches, calls and returns, and gives its
  /// results. With no answer, the shared lowering takes the op. That knows
  /// arithmetic, loads, stores, atomics and the LaunchHeader, which leaves ids,
  /// clocks, barriers, subgroup ops and the end of a thread to the target.
  virtual std::optional<Values>
  lower(Site &site, mlir::Operation *op,
        llvm::ArrayRef<llvm::Value *> operands) = 0;

  /// Adds `entryName`, which runs `body` as a thread. `body` takes the context
  /// alone. The module is optimised next.
  virtual llvm::Error addEntry(llvm::Function &body,
                               const KernelShape &kernel) = 0;

  /// Fills in the image and what the kernel takes of the device. The entry,
  /// paramBytes and staticSharedBytes are set already.
  virtual llvm::Error emit(llvm::Module &module, const KernelShape &kernel,
                           CompiledKernel &code) = 0;
};

/// The symbol of every entry point. A kernel's own name is its user's text.
constexpr llvm::StringLiteral entryName = "wis_kernel";

/// The host's processor. Defined in jit/cpu.
llvm::Expected<std::unique_ptr<Target>> createCpuTarget();

} // namespace wis::jit

#endif // WIS_JIT_TARGET_H
