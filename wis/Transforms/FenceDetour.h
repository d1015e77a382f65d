// The branches around a fence's rare cases.

#ifndef WIS_TRANSFORMS_FENCEDETOUR_H
#define WIS_TRANSFORMS_FENCEDETOUR_H

#include "wis/Transforms/Emitter.h"

namespace wis::fence {

/// Splits the block at the insertion point, with a detour for when `usual` is
/// false. Goes on in the detour, and gives the rest of the block.
inline mlir::Block *detourUnless(isa::Expr usual) {
  isa::Emitter &e = usual.emitter();
  mlir::Block *rest = e.split();
  mlir::Block *detour = e.addBlock(rest);
  e.create<mlir::cf::CondBranchOp>(usual, rest, detour, mlir::ValueRange(),
                                   llvm::ArrayRef<int32_t>{1 << 20, 1});
  e.setInsertionPointToEnd(detour);
  return rest;
}

/// Leaves for `target` unless `condition` holds, and goes on in a new block.
inline void leaveUnless(isa::Expr condition, mlir::Block *target,
                        llvm::ArrayRef<isa::Expr> arguments = {}) {
  isa::Emitter &e = condition.emitter();
  mlir::Block *next = e.split();
  e.create<mlir::cf::CondBranchOp>(condition, next, target, values(arguments));
  e.setInsertionPointToEnd(next);
}

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCEDETOUR_H
