// The branches around a fence's rare cases.

#ifndef WIS_TRANSFORMS_FENCEDETOUR_H
#define WIS_TRANSFORMS_FENCEDETOUR_H

#include "wis/Transforms/Emitter.h"

namespace wis::fence {

inline void branchUsually(isa::Expr condition, mlir::Block *usual,
                          mlir::Block *rare) {
  condition.emitter().create<mlir::cf::CondBranchOp>(
      condition, usual, rare, mlir::ValueRange(),
      llvm::ArrayRef<int32_t>{1 << 20, 1});
}

/// Splits the block at the insertion point, with a detour for when `usual` is
/// false. Goes on in the detour, and gives the rest of the block.
inline mlir::Block *detourUnless(isa::Expr usual) {
  isa::Emitter &e = usual.emitter();
  mlir::Block *rest = e.split();
  mlir::Block *detour = e.addBlock(rest);
  branchUsually(usual, rest, detour);
  e.setInsertionPointToEnd(detour);
  return rest;
}

/// A thread that has more to do before it ends does that on a detour, and comes
/// here after it. At any other kind of exit, NVIDIA's assembler stops trusting
/// that the rest of the subgroup runs together, which slows the whole kernel.
inline void exitIf(isa::Expr condition) {
  isa::Emitter &e = condition.emitter();
  mlir::Block *rest = detourUnless(~condition);
  e.create<isa::ExitOp>();
  e.setInsertionPointToStart(rest);
}

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCEDETOUR_H
