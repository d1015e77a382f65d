// The tests of range and alignment that need no page table.

#ifndef WIS_TRANSFORMS_FENCETESTS_H
#define WIS_TRANSFORMS_FENCETESTS_H

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/FencePlan.h"

namespace wis::fence {

/// A span, with its first address computed.
struct Check : Span {
  /// `base` stands in for that of the span.
  Check(isa::Emitter &e, const Span &span, mlir::Value base);
  isa::Expr address;
};

/// The offset of the last byte that may be in another page than the first.
uint64_t reach(const Span &span);

/// `address` is that of the span, less any multiple of a page.
isa::Expr isAligned(const Span &span, isa::Expr address);

/// Whether `good` holds, or the accesses do not happen.
isa::Expr orIsSkipped(isa::Expr good, const Span &span);

/// What a kernel may reach without a look at the page table.
class Bounds {
public:
  explicit Bounds(isa::FuncOp kernel);

  /// Whether the span lies in its segment or, if it has none, in dense memory.
  isa::Expr fits(const Check &check) const;
  /// Adds to `inside` the segments that a generic span may lie in.
  isa::Expr orFitsSegment(isa::Expr inside, const Check &check) const;

private:
  isa::Expr fitsSegment(isa::Space space, const Check &check) const;

  isa::FuncOp kernel;
  llvm::SmallVector<isa::Space, 3> exposed;
};

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCETESTS_H
