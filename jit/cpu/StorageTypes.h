// Keeps floats that are only moved around out of the back end's sight.

#ifndef WIS_JIT_CPU_STORAGETYPES_H
#define WIS_JIT_CPU_STORAGETYPES_H

namespace mlir {
class Operation;
} // namespace mlir

namespace wis::jit::cpu {

/// Turns bf16 and pairs into integers, in a module whose arithmetic on them has
/// been expanded. LLVM's x86 back end would carry a bf16 in an f32, and call a
/// library to narrow it again.
void storeAsIntegers(mlir::Operation *module);

} // namespace wis::jit::cpu

#endif // WIS_JIT_CPU_STORAGETYPES_H
