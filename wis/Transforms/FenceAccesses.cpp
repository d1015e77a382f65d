// Builds the checks of a plan. The usual way is a test of alignment and one of
// range, against a segment or the tenant's dense memory. What fails it takes a
// detour, where other memory is looked up in the page table.

#include "wis/Transforms/Fence.h"
#include "wis/Transforms/FenceDetour.h"
#include "wis/Transforms/FenceLoops.h"

using namespace mlir;
using namespace wis::isa;
using wis::abi::TenantBlock;

namespace wis::fence {
namespace {

/// Whether one of several checks failed, and the first that did.
struct Verdict {
  /// Adds a check that comes before the others.
  void add(const Check &check, Expr inside, Expr aligned);

  Expr failed;
  Expr address;
  /// The line times two, plus one if the address is aligned.
  Expr details;
};

class Fence {
public:
  Fence(ModuleOp module, FuncOp kernel)
      : symbols(module), kernel(kernel), bounds(kernel), e(kernel) {}

  void run(FuncOp function);

private:
  Expr allPassQuickly(ArrayRef<Check> checks);
  void record(const Verdict &verdict);
  void checkSegments(ArrayRef<Check> checks);
  void checkPages(ArrayRef<Check> checks);

  SymbolTable symbols;
  FuncOp kernel;
  Bounds bounds;
  Emitter e;
  FuncOp recorder;
};

} // namespace

void Verdict::add(const Check &check, Expr inside, Expr aligned) {
  auto place = dyn_cast<FileLineColLoc>(check.location);
  Expr its = aligned.resize(32) | (place ? 2 * place.getLine() : 0);
  Expr fails = ~orIsSkipped(inside & aligned, check);
  if (!failed)
    *this = {fails, check.address, its};
  else
    *this = {failed | fails, select(fails, check.address, address),
             select(fails, its, details)};
}

Expr Fence::allPassQuickly(ArrayRef<Check> checks) {
  Expr all;
  for (const Check &check : checks) {
    Expr inside = bounds.fits(check);
    Expr good = orIsSkipped(inside & isAligned(check, check.address), check);
    all = all ? all & good : good;
  }
  return all;
}

void Fence::record(const Verdict &verdict) {
  using enum abi::Fault;
  if (!recorder)
    recorder = e.define(symbols, "record_fault",
                        {e.getI64Type(), e.getI32Type()}, [&](Exprs in) {
                          Expr kind =
                              select(in[1].resize(1),
                                     llvm::to_underlying(IllegalAddress),
                                     llvm::to_underlying(MisalignedAddress));
                          e.recordFault(kind, in[0], in[1] >> 1);
                          return Exprs();
                        });
  e.call(recorder, {verdict.address.resize(64), verdict.details});
}

void Fence::checkSegments(ArrayRef<Check> checks) {
  Expr allPass = allPassQuickly(checks);
  Block *rest = detourUnless(allPass);
  Verdict verdict;
  for (const Check &check : llvm::reverse(checks)) {
    Expr inside = bounds.fits(check);
    verdict.add(check, inside, isAligned(check, check.address));
  }
  record(verdict);
  e.create<cf::BranchOp>(rest);
  e.setInsertionPointToStart(rest);
  exitIf(~allPass);
}

void Fence::checkPages(ArrayRef<Check> checks) {
  Block *rest = detourUnless(allPassQuickly(checks));
  Expr tenant = e.header(64, offsetof(abi::LaunchHeader, tenant));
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

  Verdict verdict;
  for (const Check &check : llvm::reverse(checks)) {
    Expr offset = check.address - window;
    Expr inside = allows(offset, check.mode);
    if (uint64_t last = reach(check))
      inside = inside & allows(offset + last, check.mode);
    inside = bounds.orFitsSegment(inside, check);
    // Testing the offset, and not the address again, keeps the results of the
    // usual tests from being held for the detour.
    verdict.add(check, inside, isAligned(check, offset));
  }
  e.when(verdict.failed, [&] { record(verdict); });
  // The host must see no work of a launch that was queued behind a fault.
  Expr stop = e.load(Space::Raw, 32, tenant + offsetof(TenantBlock, stop),
                     Order::Relaxed);
  Expr serial = e.header(32, offsetof(abi::LaunchHeader, serial));
  Expr stopped = ne(stop, 0);
  exitIf(verdict.failed | (stopped & ne(stop, serial)));
  e.create<cf::BranchOp>(rest);
}

void Fence::run(FuncOp function) {
  SpanMap spans = findSpans(function, kernel);
  Headers ending = hoistChecks(function, bounds, spans);
  pollLoops(function, ending, spans);
  std::vector<Group> groups = planChecks(function, std::move(spans));
  // From the back, so that splitting a long block moves each op once.
  for (const Group &group : llvm::reverse(groups)) {
    e.setLoc(group.anchor->getLoc());
    for (bool paged : {false, true}) {
      e.setInsertionPoint(group.anchor);
      SmallVector<Check> checks;
      for (const Span &span : group.spans)
        if (span.isPaged() == paged)
          checks.emplace_back(e, span, span.start.base);
      if (!checks.empty())
        paged ? checkPages(checks) : checkSegments(checks);
    }
  }
}

} // namespace wis::fence

void wis::fenceModule(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  auto *kernel =
      llvm::find_if(functions, [](FuncOp op) { return op.getKernel(); });
  if (kernel == functions.end())
    return;
  fence::Fence fence(module, *kernel);
  for (FuncOp function : functions)
    fence.run(function);
}
