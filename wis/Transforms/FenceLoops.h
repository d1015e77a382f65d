// What the fence does with loops.

#ifndef WIS_TRANSFORMS_FENCELOOPS_H
#define WIS_TRANSFORMS_FENCELOOPS_H

#include "wis/Transforms/FenceTests.h"

#include "mlir/Analysis/CFGLoopInfo.h"

namespace wis::fence {

/// Whether `value` is the same in every turn, and can be computed ahead of the
/// loop with no check.
bool isInvariant(mlir::CFGLoop &loop, mlir::Value value, const SpanMap &spans);

inline mlir::SuccessorOperands operandsOf(mlir::BlockOperand &edge) {
  return llvm::cast<mlir::BranchOpInterface>(edge.getOwner())
      .getSuccessorOperands(edge.getOperandNumber());
}

using Headers = llvm::DenseSet<mlir::Block *>;

/// Checks, ahead of their loops, the spans that move by a fixed step, and takes
/// them from `spans`. Gives the loops that thereby are sure to end.
Headers hoistChecks(isa::FuncOp function, const Bounds &bounds, SpanMap &spans);

/// Makes each loop that might not end leave once its tenant is stopped.
void pollLoops(isa::FuncOp function, const Headers &ending,
               const SpanMap &spans);

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCELOOPS_H
