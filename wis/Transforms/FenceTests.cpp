#include "wis/Transforms/FenceTests.h"

using namespace mlir;
using namespace wis::isa;
using wis::abi::LaunchHeader;

namespace wis::fence {

Check::Check(Emitter &e, const Span &span, Value base)
    : Span(span), address(e.integer(addressWidth(space), start.offset)) {
  if (base)
    address = e(base) + address;
}

uint64_t reach(const Span &span) {
  // One aligned access cannot cross the end of a page.
  return span.bytes == span.alignment && span.phase == 0 ? 0 : span.bytes - 1;
}

Expr isAligned(const Span &span, Expr address) {
  return eq(address.resize(32) & (span.alignment - 1), span.phase);
}

Expr orIsSkipped(Expr good, const Span &span) {
  return span.guard ? good | ~good.emitter()(span.guard) : good;
}

/// Whether the bytes from `offset` to `offset + last` are all below `size`.
static Expr allBelow(Expr offset, uint64_t last, Expr size) {
  return offset < max(size, last) - last;
}

Bounds::Bounds(FuncOp kernel)
    : kernel(kernel),
      exposed(exposedSpaces(kernel->getParentOfType<ModuleOp>())) {}

Expr Bounds::fitsSegment(Space space, const Check &check) const {
  Emitter &e = check.address.emitter();
  Expr start = space == Space::Param ? e.i32(0) : e.make<SegmentOp>(space);
  Expr size = e.i32(staticBytes(kernel, space));
  if (space == Space::Shared)
    size = size + e.header(32, offsetof(LaunchHeader, dynamicSharedBytes));
  if (check.space == Space::Generic)
    start = e.make<ToGenericOp>(space, start);
  Expr offset = check.address - start;
  return allBelow(offset, check.bytes - 1, size.resize(offset.width()));
}

Expr Bounds::orFitsSegment(Expr inside, const Check &check) const {
  for (Space segment : exposed) {
    Mode most = segment == Space::Shared  ? Atomic
                : segment == Space::Local ? Write
                                          : Read;
    if (check.space == Space::Generic && check.mode <= most)
      inside = inside | fitsSegment(segment, check);
  }
  return inside;
}

Expr Bounds::fits(const Check &check) const {
  if (!check.isPaged())
    return fitsSegment(check.space, check);
  Emitter &e = check.address.emitter();
  Expr offset = check.address - e.header(64, offsetof(LaunchHeader, denseBase));
  Expr size = e.header(64, offsetof(LaunchHeader, denseSize));
  return orFitsSegment(allBelow(offset, reach(check), size), check);
}

} // namespace wis::fence
