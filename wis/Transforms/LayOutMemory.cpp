// Places a kernel's variables, and gives it a stack in one local segment.

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/Passes.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SCCIterator.h"

#include <deque>

using namespace mlir;
using namespace wis::isa;

namespace {

constexpr uint64_t leastAlignment = 16;
constexpr uint64_t maxSharedBytes = 1 << 20;
/// CUDA's limit.
constexpr uint64_t maxLocalBytes = 512 << 10;

/// A function that the kernel can reach.
struct Node {
  FuncOp function;
  SmallVector<Node *> callees;
  bool hasAlloca = false;
  bool usesStack = false;
  uint64_t frame = 0;
  /// The stack that it and its callees need, without recursion and `alloca`.
  uint64_t depth = 0;
};

} // namespace

template <>
struct llvm::GraphTraits<Node *> {
  using NodeRef = Node *;
  using ChildIteratorType = Node **;
  static Node *getEntryNode(Node *node) { return node; }
  static Node **child_begin(Node *node) { return node->callees.begin(); }
  static Node **child_end(Node *node) { return node->callees.end(); }
};

namespace {

class Layout {
public:
  Layout(ModuleOp module, FuncOp kernel)
      : module(module), kernel(kernel), symbols(module) {}

  LogicalResult run(unsigned dynamicStack) {
    if (failed(explore()))
      return failure();
    sharedBytes = placeShared();
    if (sharedBytes > maxSharedBytes)
      return kernel.emitError("the kernel needs ")
             << sharedBytes << " bytes of shared memory, over the limit of "
             << maxSharedBytes;
    planStack();
    localBytes = nodes.front().depth + (dynamic ? dynamicStack : 0);
    if (localBytes > maxLocalBytes)
      return kernel.emitError("the kernel needs ")
             << localBytes << " bytes of local memory, over the limit of "
             << maxLocalBytes;
    for (Node &node : nodes)
      rewrite(node);
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (!nodeOf.contains(&op))
        op.erase();
    kernel.setSharedBytes(sharedBytes);
    kernel.setSharedAlignment(sharedAlignment);
    kernel.setLocalBytes(localBytes);
    kernel.setLocalAlignment(localAlignment);
    return success();
  }

private:
  Node *reach(FuncOp function) {
    Node *&node = nodeOf[function];
    if (!node)
      node = &nodes.emplace_back(Node{function});
    return node;
  }

  FuncOp calleeOf(CallOp call) {
    return symbols.lookup<FuncOp>(call.getCalleeAttr().getAttr());
  }

  VariableOp variableOf(AddressOfOp address) {
    return symbols.lookup<VariableOp>(address.getVariableAttr().getAttr());
  }

  LogicalResult explore() {
    IRRewriter rewriter(module.getContext());
    reach(kernel);
    for (size_t i = 0; i < nodes.size(); ++i) {
      Node &node = nodes[i];
      (void)eraseUnreachableBlocks(rewriter, node.function.getBody());
      for (Operation &op : node.function.getOps()) {
        if (llvm::isa<CallIndirectOp>(op))
          return op.emitOpError("must be lowered before memory is laid out");
        if (auto call = dyn_cast<CallOp>(op))
          node.callees.push_back(reach(calleeOf(call)));
        if (auto address = dyn_cast<AddressOfOp>(op))
          variables.insert(variableOf(address));
        node.hasAlloca |= llvm::isa<AllocaOp, StackSaveOp, StackRestoreOp>(op);
        if (auto local = dyn_cast<LocalOp>(op)) {
          offsets[local] = llvm::alignTo(node.frame, local.getAlignment());
          node.frame = offsets[local] + local.getSize();
          localAlignment =
              std::max<uint64_t>(localAlignment, local.getAlignment());
        }
      }
    }
    return success();
  }

  /// Gives the size, which is where dynamic shared memory starts. The most
  /// aligned variables go first, so that little is lost to padding.
  uint64_t placeShared() {
    auto shared = llvm::filter_to_vector(variables, [](VariableOp variable) {
      return variable.getSpace() == Space::Shared;
    });
    llvm::stable_sort(shared, [](VariableOp lhs, VariableOp rhs) {
      return std::pair(lhs.getDynamic(), rhs.getAlignment()) <
             std::pair(rhs.getDynamic(), lhs.getAlignment());
    });
    uint64_t end = 0;
    for (VariableOp variable : shared) {
      uint64_t alignment = std::max<uint64_t>(
          variable.getAlignment(), variable.getDynamic() ? leastAlignment : 1);
      offsets[variable] = llvm::alignTo(end, alignment);
      end = offsets[variable] + variable.getSize();
      sharedAlignment = std::max(sharedAlignment, alignment);
    }
    return llvm::alignTo(end, leastAlignment);
  }

  void planStack() {
    for (auto group = llvm::scc_begin(&nodes.front()); !group.isAtEnd();
         ++group) {
      bool recursive = group.hasCycle();
      uint64_t frames = 0, below = 0;
      for (Node *node : *group) {
        // With `alloca`, the last word of the frame holds the top of the stack.
        node->frame = llvm::alignTo(
            std::max<uint64_t>(node->frame + 4 * node->hasAlloca, recursive),
            localAlignment);
        dynamic |= recursive || node->hasAlloca;
        frames += node->frame;
        for (Node *callee : node->callees)
          below = std::max(below, callee->depth);
      }
      for (Node *node : *group) {
        node->depth = frames + below;
        node->usesStack = node->depth > 0;
      }
    }
  }

  Expr addressOf(Emitter &e, VariableOp variable) {
    if (variable.getSpace() == Space::Shared)
      return e.make<SegmentOp>(Space::Shared) + offsets[variable];
    return e.header(64, offsetof(wis::abi::LaunchHeader, globals)) +
           *variable.getOffset();
  }

  /// Offsets in the local segment.
  struct Frame {
    Value start, end;
  };

  Expr localAddress(Expr offset) {
    return offset.emitter().make<SegmentOp>(Space::Local) + offset;
  }

  /// The tenant can overwrite the word, but must not get its stack back so.
  Expr top(Emitter &e, const Node &node, Frame frame) {
    Expr end = e(frame.end);
    if (!node.hasAlloca)
      return end;
    Expr stored = e.load(Space::Local, 32, localAddress(end - 4));
    return max(min(stored, localBytes) & -localAlignment, end);
  }

  void setTop(Frame frame, Expr value) {
    Emitter &e = value.emitter();
    e.store(Space::Local, localAddress(e(frame.end) - 4), value);
  }

  Expr allocate(Emitter &e, const Node &node, Frame frame, AllocaOp op) {
    int64_t alignment = op.getAlignment();
    Expr segment = e.make<SegmentOp>(Space::Local);
    Expr address =
        (segment + top(e, node, frame) + (alignment - 1)) & -alignment;
    Expr start = (address - segment).resize(64);
    Expr end = (start + e(op.getSize()).resize(64) + (localAlignment - 1)) &
               -localAlignment;
    e.faultIf(end > localBytes, wis::abi::Fault::StackOverflow);
    setTop(frame, end.resize(32));
    return address;
  }

  void rewrite(Operation *op, const Node &node, Frame frame) {
    Emitter e(op);
    Value result;
    if (auto call = dyn_cast<CallOp>(op)) {
      if (nodeOf[calleeOf(call)]->usesStack)
        call.getArgsMutable().append(Value(top(e, node, frame)));
      return;
    }
    auto special = dyn_cast<SpecialOp>(op);
    if (special && special.getWhich() == Special::TotalSharedBytes)
      result = e.special(Special::DynamicSharedBytes) + sharedBytes;
    else if (auto address = dyn_cast<AddressOfOp>(op))
      result = addressOf(e, variableOf(address));
    else if (llvm::isa<LocalOp>(op))
      result = localAddress(e(frame.start) + offsets[op]);
    else if (auto alloca = dyn_cast<AllocaOp>(op))
      result = allocate(e, node, frame, alloca);
    else if (llvm::isa<StackSaveOp>(op))
      result = top(e, node, frame);
    else if (auto restore = dyn_cast<StackRestoreOp>(op))
      setTop(frame, e(restore.getMark()));
    else
      return;
    if (result)
      op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }

  void rewrite(Node &node) {
    FuncOp function = node.function;
    SmallVector<Operation *> ops = lastToFirst(function);
    Emitter e(&function.front().front());
    Frame frame;
    if (node.usesStack) {
      if (function != kernel)
        (void)function.insertArgument(function.getNumArguments(),
                                      e.getI32Type(), {}, function.getLoc());
      frame.start = function == kernel ? Value(e.i32(0))
                                       : Value(function.getArguments().back());
      frame.end = e(frame.start) + node.frame;
      if (dynamic && function != kernel)
        e.faultIf(e(frame.end) > localBytes, wis::abi::Fault::StackOverflow);
      if (node.hasAlloca)
        setTop(frame, e(frame.end));
    }
    for (Operation *op : ops)
      rewrite(op, node, frame);
  }

  ModuleOp module;
  FuncOp kernel;
  SymbolTable symbols;
  std::deque<Node> nodes;
  DenseMap<Operation *, Node *> nodeOf;
  llvm::SetVector<VariableOp> variables;
  /// Of shared variables in their segment, and of local ones in their frame.
  DenseMap<Operation *, uint64_t> offsets;
  uint64_t sharedBytes = 0, sharedAlignment = leastAlignment;
  uint64_t localBytes = 0, localAlignment = leastAlignment;
  /// Whether the stack has no bound that is known.
  bool dynamic = false;
};

} // namespace

LogicalResult wis::layOutMemory(ModuleOp module, unsigned dynamicStack) {
  auto kernels = llvm::filter_to_vector(
      module.getOps<FuncOp>(), [](FuncOp op) { return op.getKernel(); });
  if (kernels.size() != 1)
    return module.emitError("needs one kernel to lay out memory for, not ")
           << kernels.size();
  return Layout(module, kernels.front()).run(dynamicStack);
}
