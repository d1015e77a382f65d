// Decides which checks a function needs, and where they go.

#ifndef WIS_TRANSFORMS_FENCEPLAN_H
#define WIS_TRANSFORMS_FENCEPLAN_H

#include "wis/ABI/KernelABI.h"
#include "wis/IR/Ops.h"

namespace wis::fence {

/// An address as a value plus a constant. With no base it is the constant.
struct SplitAddress {
  mlir::Value base;
  uint64_t offset = 0;
};
SplitAddress splitAddress(mlir::Value address);

std::optional<int64_t> constantOf(mlir::Value value);

/// The spaces that have a bounded segment.
constexpr std::array segmentSpaces = {isa::Space::Shared, isa::Space::Local,
                                      isa::Space::Param};

/// The spaces of the segments whose generic addresses the module takes.
llvm::SmallVector<isa::Space, 3> exposedSpaces(mlir::ModuleOp module);

/// Of a segment, without dynamic shared memory.
uint32_t staticBytes(isa::FuncOp kernel, isa::Space space);

/// What an access does. Each mode has the bits of those before it.
enum Mode : uint8_t {
  Read = abi::PageRead,
  Write = Read | abi::PageWrite,
  Atomic = Write | 4,
};

/// Less than a page, so that the pages at a span's ends are all that it
/// touches.
constexpr unsigned spanBits = 19;

/// The accesses that one check stands for.
struct Span {
  isa::Space space;
  Mode mode;
  /// Of the first byte.
  SplitAddress start;
  uint64_t bytes;
  /// The address of the first byte must be `phase` modulo `alignment`.
  uint64_t alignment;
  uint64_t phase = 0;
  /// The accesses happen only if this holds. Null means always.
  mlir::Value guard;
  mlir::Location location;

  bool isPaged() const { return !llvm::is_contained(segmentSpaces, space); }
};

/// What must be checked before each op.
using SpanMap = llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Span, 2>>;
SpanMap findSpans(isa::FuncOp function, isa::FuncOp kernel);

/// Whether `op` may run earlier, or where it would not have.
bool canMove(mlir::Operation *op, const SpanMap &spans);

/// Grows `span` so that its check does for `other` too, if that can be done.
bool absorb(Span &span, const Span &other);

/// Whether a fault that comes after `op` must not be raised ahead of it: it may
/// print, or wait for the host to map memory.
bool talksToHost(mlir::Operation *op);

/// Checks that share one branch, ahead of `anchor`.
struct Group {
  mlir::Operation *anchor = nullptr;
  llvm::SmallVector<Span, 2> spans;
};

/// Gives the groups, those of one block in order. It moves the ops that compute
/// their addresses ahead of their anchors, and leaves the blocks as they are.
std::vector<Group> planChecks(isa::FuncOp function, SpanMap spans);

} // namespace wis::fence

#endif // WIS_TRANSFORMS_FENCEPLAN_H
