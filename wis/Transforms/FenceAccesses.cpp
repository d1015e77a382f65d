// Builds the checks of a plan. The usual way is a test of alignment and one of
// range, against a segment or the tenant's dense memory. Other memory is looked
// up in the page table, on a detour that makes no call: the registers of a
// callee would add to those of the whole kernel. Only a thread that is about to
// end calls anything.

#include "wis/Transforms/Fence.h"
#include "wis/Transforms/FenceDetour.h"
#include "wis/Transforms/FencePlan.h"

using namespace mlir;
using namespace wis::isa;
using wis::abi::LaunchHeader;
using wis::abi::TenantBlock;

namespace wis::fence {
namespace {

/// The constants of a span travel to `blame` in one word, which keeps each of
/// its many calls short.
struct Field {
  unsigned first;
  unsigned bits;
};
constexpr Field maskField = {0, 5};
constexpr Field phaseField = {5, 5};
constexpr Field lastField = {10, spanBits};

/// A span, with its first address computed.
struct Check : Span {
  Expr address;
};

class AccessFence {
public:
  AccessFence(ModuleOp module, FuncOp kernel)
      : symbols(module), kernel(kernel), exposed(exposedSpaces(module)),
        e(kernel) {}

  void fence(FuncOp function);

private:
  Expr fitsSegment(Space space, Expr address, Expr last);
  Expr orFitsExposedSegment(Expr inside, const Check &check);
  Expr orIsSkipped(Expr good, const Check &check);
  Expr passesQuickly(const Check &check);
  Block *detourUnlessAllPass(ArrayRef<Check> checks);
  void checkSegments(ArrayRef<Check> checks);
  void checkPages(ArrayRef<Check> checks);
  void faultIf(Expr failed, Expr aligned, Expr address, Expr line);
  FuncOp blame(Space space);
  FuncOp report();

  SymbolTable symbols;
  FuncOp kernel;
  SmallVector<Space, 3> exposed;
  Emitter e;
  DenseMap<Space, FuncOp> blameFunctions;
  FuncOp reportFunction;
};

} // namespace

static bool isPaged(const Span &span) {
  return !llvm::is_contained(segmentSpaces, span.space);
}

static unsigned lineOf(const Span &span) {
  auto place = dyn_cast<FileLineColLoc>(span.location);
  return place ? place.getLine() : 0;
}

/// The offset of the last byte that may be in another page than the first. One
/// aligned access cannot cross the end of a page.
static uint64_t reach(const Span &span) {
  return span.bytes == span.alignment && span.phase == 0 ? 0 : span.bytes - 1;
}

/// Whether the bytes from `offset` to `offset + last` are all below `size`.
static Expr fits(Expr offset, const Term &last, Expr size) {
  return offset < max(size, last) - last;
}

static Expr isAligned(const Span &span, Expr address) {
  return eq(address.resize(32) & (span.alignment - 1), span.phase);
}

/// `address` is one of the segment's own, or generic.
Expr AccessFence::fitsSegment(Space space, Expr address, Expr last) {
  Expr start = space == Space::Param ? e.i32(0) : e.make<SegmentOp>(space);
  Expr size = e.i32(staticBytes(kernel, space));
  if (space == Space::Shared)
    size = size + e.header(32, offsetof(LaunchHeader, dynamicSharedBytes));
  if (address.width() == 64)
    start = e.make<ToGenericOp>(space, start);
  Expr offset = address - start;
  return fits(offset, last, size.resize(address.width()));
}

Expr AccessFence::orFitsExposedSegment(Expr inside, const Check &check) {
  for (Space segment : exposed) {
    Mode most = segment == Space::Shared  ? Atomic
                : segment == Space::Local ? Write
                                          : Read;
    if (check.space == Space::Generic && check.mode <= most)
      inside =
          inside | fitsSegment(segment, check.address, e.i64(check.bytes - 1));
  }
  return inside;
}

Expr AccessFence::orIsSkipped(Expr good, const Check &check) {
  return check.guard ? good | ~e(check.guard) : good;
}

Expr AccessFence::passesQuickly(const Check &check) {
  Expr inside;
  if (isPaged(check)) {
    Expr offset =
        check.address - e.header(64, offsetof(LaunchHeader, denseBase));
    Expr size = e.header(64, offsetof(LaunchHeader, denseSize));
    inside = orFitsExposedSegment(fits(offset, reach(check), size), check);
  } else {
    inside = fitsSegment(check.space, check.address, e.i32(check.bytes - 1));
  }
  return orIsSkipped(inside & isAligned(check, check.address), check);
}

Block *AccessFence::detourUnlessAllPass(ArrayRef<Check> checks) {
  Expr all = passesQuickly(checks.front());
  for (const Check &check : checks.drop_front())
    all = all & passesQuickly(check);
  return detourUnless(all);
}

void AccessFence::faultIf(Expr failed, Expr aligned, Expr address, Expr line) {
  Block *rest = detourUnless(~failed);
  Expr kind = select(aligned, llvm::to_underlying(abi::Fault::IllegalAddress),
                     llvm::to_underlying(abi::Fault::MisalignedAddress));
  e.create<FaultOp>(kind, address.resize(64), line);
  e.setInsertionPointToEnd(rest);
}

/// A function of an address in a segment, the fields of a span and a line. It
/// records a fault if this span is one that failed, and else returns.
FuncOp AccessFence::blame(Space space) {
  FuncOp &function = blameFunctions[space];
  if (function)
    return function;
  Type word = e.getI32Type();
  function = e.define(symbols, ("blame_" + stringifyEnum(space)).str(),
                      {word, word, word}, [&](Exprs in) {
                        auto read = [&](Field field) {
                          return in[1].field(field.first, field.bits);
                        };
                        Expr aligned = in[0] & read(maskField);
                        aligned = eq(aligned, read(phaseField));
                        Expr inside =
                            fitsSegment(space, in[0], read(lastField));
                        faultIf(~(aligned & inside), aligned, in[0], in[2]);
                        return Exprs();
                      });
  function.setNoInline(true);
  return function;
}

/// A function of whether an address is aligned, the address and a line.
FuncOp AccessFence::report() {
  if (reportFunction)
    return reportFunction;
  reportFunction =
      e.define(symbols, "report",
               {e.getI1Type(), e.getI64Type(), e.getI32Type()}, [&](Exprs in) {
                 faultIf(e.integer(1, 1), in[0], in[1], in[2]);
                 return Exprs();
               });
  reportFunction.setNoInline(true);
  return reportFunction;
}

/// With no way back from this detour, threads need not meet again after it.
void AccessFence::checkSegments(ArrayRef<Check> checks) {
  detourUnlessAllPass(checks);
  for (const Check &check : checks) {
    auto call = [&] {
      Expr fields = e.i32((check.alignment - 1) << maskField.first |
                          check.phase << phaseField.first |
                          (check.bytes - 1) << lastField.first);
      e.call(blame(check.space), {check.address, fields, e.i32(lineOf(check))});
    };
    if (check.guard)
      e.when(e(check.guard), call);
    else
      call();
  }
  e.create<ExitOp>();
}

void AccessFence::checkPages(ArrayRef<Check> checks) {
  Block *rest = detourUnlessAllPass(checks);
  Expr tenant = e.header(64, offsetof(LaunchHeader, tenant));
  auto field = [&](size_t offset) {
    return e.load(Space::Raw, 64, tenant + offset);
  };
  Expr window = field(offsetof(TenantBlock, windowBase));
  Expr pages = field(offsetof(TenantBlock, windowPages));
  Expr table = field(offsetof(TenantBlock, pageTable));
  auto allows = [&](Expr offset, Mode mode) {
    Expr page = offset >> abi::pageShift;
    Expr known = page < pages;
    Expr entry = e.load(Space::Raw, 8, table + select(known, page, 0));
    return known & eq(entry & (mode & Write), mode & Write);
  };

  FuncOp callee = report();
  Block *refused = e.addBlock(rest, callee.getArgumentTypes());
  for (const Check &check : checks) {
    // The window is aligned. Testing the offset, and not the address again,
    // keeps the results of the usual tests from being held for the detour.
    Expr offset = check.address - window;
    Expr aligned = isAligned(check, offset);
    Expr inside = allows(offset, check.mode);
    if (uint64_t last = reach(check))
      inside = inside & allows(offset + last, check.mode);
    Expr good =
        orIsSkipped(orFitsExposedSegment(inside, check) & aligned, check);
    leaveUnless(good, refused, {aligned, check.address, e.i32(lineOf(check))});
  }
  e.create<cf::BranchOp>(rest);

  e.setInsertionPointToEnd(refused);
  e.call(callee, e(refused->getArguments()));
  e.create<ExitOp>();
}

void AccessFence::fence(FuncOp function) {
  std::vector<Group> groups = planChecks(function, kernel);
  // From the back, so that splitting a long block moves each op once.
  for (const Group &group : llvm::reverse(groups)) {
    e.setLoc(group.anchor->getLoc());
    for (bool paged : {false, true}) {
      e.setInsertionPoint(group.anchor);
      SmallVector<Check> checks;
      for (const Span &span : group.spans) {
        if (isPaged(span) != paged)
          continue;
        auto [base, offset] = span.start;
        Expr address = e.integer(addressWidth(span.space), offset);
        checks.push_back({span, base ? e(base) + address : address});
      }
      if (!checks.empty())
        paged ? checkPages(checks) : checkSegments(checks);
    }
  }
}

} // namespace wis::fence

void wis::fenceAccesses(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  auto *kernel =
      llvm::find_if(functions, [](FuncOp op) { return op.getKernel(); });
  if (kernel == functions.end())
    return;
  fence::AccessFence fence(module, *kernel);
  for (FuncOp function : functions)
    fence.fence(function);
}
