// The portable expansions, one function per subject. Each looks at one op. If
// it has a rule for it, it emits simpler WIS and gives the op's new results.
// What it emits is looked at in turn, so a rule may take one small step.

#ifndef WIS_TRANSFORMS_EXPAND_H
#define WIS_TRANSFORMS_EXPAND_H

#include "wis/Transforms/Emitter.h"

#include "llvm/ADT/TypeSwitch.h"

namespace wis::isa {

/// Nothing if there is no rule, and then nothing was emitted.
using Expansion = std::optional<Exprs>;

Expansion expandInteger(Emitter &e, mlir::Operation *op);
/// Splits pairs, and takes flags off ops.
Expansion expandFloatModifiers(Emitter &e, mlir::Operation *op);
Expansion expandFloat(Emitter &e, mlir::Operation *op);
Expansion expandConversion(Emitter &e, mlir::Operation *op);
Expansion expandApproximation(Emitter &e, mlir::Operation *op);
Expansion expandMemory(Emitter &e, mlir::Operation *op);
Expansion expandThread(Emitter &e, mlir::Operation *op);
Expansion expandMatrix(Emitter &e, mlir::Operation *op);

/// Whether an op's expansion is so long that it should be a function.
bool hasLongExpansion(mlir::Operation *op);

/// An integer combiner, applied to the old value and the operand.
Expr combine(Combiner combiner, Expr old, Expr value);

/// The value that lane `source` has, with the primitive shuffle.
Expr readLane(Expr mask, Expr value, Expr source);

} // namespace wis::isa

#endif // WIS_TRANSFORMS_EXPAND_H
