// Builds the checks of a plan. In line there is a test of alignment and one of
// range, against a segment or the tenant's dense memory. What fails them goes
// to a function that looks in the page table, and that records any fault.

#include "wis/Transforms/Fence.h"
#include "wis/Transforms/FenceBuilder.h"
#include "wis/Transforms/FencePlan.h"

using namespace mlir;
using wis::isa::Space;

namespace wis::fence {
namespace {

/// The constants of a span travel to the slow check in one word, which keeps
/// each of its many calls short.
struct Field {
  unsigned shift;
  unsigned bits;
};
constexpr Field modeField = {0, 3};
constexpr Field maskField = {3, 5};
constexpr Field phaseField = {8, 5};
constexpr Field lastField = {13, spanBits};

class AccessFence {
public:
  AccessFence(ModuleOp module, isa::FuncOp kernel)
      : module(module), kernel(kernel), exposed(exposedSpaces(module)),
        b(kernel.getLoc(), module.getContext()) {}

  void fence(isa::FuncOp function);

private:
  Value fits(Value offset, Value last, Value size);
  Value fitsSegment(Space space, Value address, Value last);
  Value fitsQuickly(Space space, Value address, Value last, Value mode);
  Value passes(const Span &span, Value address);
  void build(const Group &group);
  void lookUpPages(Value address, Value last, Value mode, Block *refused);
  isa::FuncOp slowCheck(Space space);

  ModuleOp module;
  isa::FuncOp kernel;
  SmallVector<Space, 3> exposed;
  Builder b;
  DenseMap<Space, isa::FuncOp> slowChecks;
};

} // namespace

/// Whether the bytes from `offset` to `offset + last` are all below `size`.
Value AccessFence::fits(Value offset, Value last, Value size) {
  return b.below(offset, b.sub(b.create<arith::MaxUIOp>(size, last), last));
}

/// `address` is one of the segment's own, or generic.
Value AccessFence::fitsSegment(Space space, Value address, Value last) {
  Value start = space == Space::Param ? b.constant(32, 0)
                                      : Value(b.create<isa::SegmentOp>(space));
  Value size = b.constant(32, staticBytes(kernel, space));
  if (space == Space::Shared)
    size = b.add(size,
                 b.header(32, offsetof(abi::LaunchHeader, dynamicSharedBytes)));
  if (address.getType().isInteger(64)) {
    start = b.create<isa::ToGenericOp>(space, start);
    size = b.resize(size, 64);
  }
  return fits(b.sub(address, start), last, size);
}

/// The test of range that needs no page table.
Value AccessFence::fitsQuickly(Space space, Value address, Value last,
                               Value mode) {
  if (llvm::is_contained(segmentSpaces, space))
    return fitsSegment(space, address, last);
  Value inside =
      fits(b.sub(address, b.header(64, offsetof(abi::LaunchHeader, denseBase))),
           last, b.header(64, offsetof(abi::LaunchHeader, denseSize)));
  if (space != Space::Generic)
    return inside;
  for (Space segment : exposed) {
    Mode most = segment == Space::Shared  ? Atomic
                : segment == Space::Local ? Write
                                          : Read;
    Value allowed = b.below(mode, b.like(mode, most + 1));
    inside =
        b.either(inside, b.both(allowed, fitsSegment(segment, address, last)));
  }
  return inside;
}

Value AccessFence::passes(const Span &span, Value address) {
  // One aligned access cannot cross the end of a page.
  bool firstByteDecides = span.space == Space::Global &&
                          span.bytes == span.alignment && span.phase == 0;
  Value last = b.like(address, firstByteDecides ? 0 : span.bytes - 1);
  Value good =
      fitsQuickly(span.space, address, last, b.constant(32, span.mode));
  if (span.alignment > 1)
    good =
        b.both(good, b.equal(b.mask(b.resize(address, 32), span.alignment - 1),
                             b.constant(32, span.phase)));
  return span.guard ? b.either(good, b.isZero(span.guard)) : good;
}

void AccessFence::build(const Group &group) {
  b.setLoc(group.anchor->getLoc());
  b.setInsertionPoint(group.anchor);
  SmallVector<Value> addresses;
  Value allPass;
  for (const Span &span : group.spans) {
    Value address =
        b.constant(isa::addressWidth(span.space), span.start.offset);
    if (span.start.base)
      address = b.add(span.start.base, address);
    addresses.push_back(address);
    Value good = passes(span, address);
    allPass = allPass ? b.both(allPass, good) : good;
  }

  Block *rest = b.detourUnless(allPass);
  bool mayGoOn = false;
  for (auto [span, address] : llvm::zip(group.spans, addresses)) {
    mayGoOn |= !llvm::is_contained(segmentSpaces, span.space);
    Value form = b.constant(32, span.mode << modeField.shift |
                                    (span.alignment - 1) << maskField.shift |
                                    span.phase << phaseField.shift |
                                    (span.bytes - 1) << lastField.shift);
    if (span.guard)
      form = b.create<arith::SelectOp>(span.guard, form, b.like(form, 0));
    auto place = dyn_cast<FileLineColLoc>(span.location);
    b.call(slowCheck(span.space),
           {address, form, b.constant(32, place ? place.getLine() : 0)});
  }
  // With no way back from the detour, threads need not meet again after it.
  if (mayGoOn)
    b.create<cf::BranchOp>(rest);
  else
    b.create<isa::ExitOp>();
}

/// Goes on only if the pages at both ends of the span allow `mode`.
void AccessFence::lookUpPages(Value address, Value last, Value mode,
                              Block *refused) {
  using abi::TenantBlock;
  Value tenant = b.tenant();
  Value offset =
      b.sub(address, b.read(64, tenant, offsetof(TenantBlock, windowBase)));
  Value pages = b.read(64, tenant, offsetof(TenantBlock, windowPages));
  Value table = b.read(64, tenant, offsetof(TenantBlock, pageTable));
  Value firstPage = b.shiftRight(offset, abi::pageShift);
  Value lastPage = b.shiftRight(b.add(offset, last), abi::pageShift);
  b.leaveUnless(b.both(b.below(firstPage, pages), b.below(lastPage, pages)),
                refused);
  Value granted = b.read(8, b.add(table, firstPage), 0);
  granted = b.both(granted, b.read(8, b.add(table, lastPage), 0));
  Value needed = b.mask(b.resize(mode, 8), Write);
  b.leaveUnless(b.equal(b.both(granted, needed), needed), refused);
}

/// A function of an address, the fields of a span and a line, which returns
/// only if the span is allowed. A span whose guard is false has no fields.
isa::FuncOp AccessFence::slowCheck(Space space) {
  isa::FuncOp &function = slowChecks[space];
  if (function)
    return function;
  OpBuilder::InsertionGuard resume(b);
  unsigned width = isa::addressWidth(space);
  function = b.beginFunction(
      module, "check_" + stringifyEnum(space),
      {b.getIntegerType(width), b.getI32Type(), b.getI32Type()});
  Value address = function.getArgument(0);
  Value form = function.getArgument(1);
  auto read = [&](Field field) {
    return b.mask(b.shiftRight(form, field.shift), (1 << field.bits) - 1);
  };
  Value mode = read(modeField);
  Value last = b.resize(read(lastField), width);
  Value aligned =
      b.equal(b.both(b.resize(address, 32), read(maskField)), read(phaseField));
  Block *allowed = b.addBlock();
  Block *refused = b.addBlock();
  b.leaveIf(b.isZero(form), allowed);
  b.leaveUnless(aligned, refused);
  b.leaveIf(fitsQuickly(space, address, last, mode), allowed);
  bool paged = !llvm::is_contained(segmentSpaces, space);
  if (paged)
    lookUpPages(address, last, mode, refused);
  b.create<cf::BranchOp>(paged ? allowed : refused);

  b.setInsertionPointToEnd(allowed);
  b.create<isa::ReturnOp>(ValueRange());
  b.setInsertionPointToEnd(refused);
  auto kind = [&](abi::Fault fault) {
    return b.constant(32, llvm::to_underlying(fault));
  };
  b.create<isa::FaultOp>(
      b.create<arith::SelectOp>(aligned, kind(abi::Fault::IllegalAddress),
                                kind(abi::Fault::MisalignedAddress)),
      b.resize(address, 64), function.getArgument(2));
  return function;
}

void AccessFence::fence(isa::FuncOp function) {
  std::vector<Group> groups = planChecks(function, kernel);
  // From the back, so that splitting a long block moves each op once.
  for (const Group &group : llvm::reverse(groups))
    build(group);
}

} // namespace wis::fence

void wis::fenceAccesses(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<isa::FuncOp>());
  auto *kernel =
      llvm::find_if(functions, [](isa::FuncOp op) { return op.getKernel(); });
  if (kernel == functions.end())
    return;
  fence::AccessFence fence(module, *kernel);
  for (isa::FuncOp function : functions)
    fence.fence(function);
}
