#include "wis/Transforms/Expand.h"

#include "wis/Transforms/Passes.h"

using namespace mlir;

namespace wis::isa {

bool hasLongExpansion(Operation *op) {
  if (!mlir::isa<FAddOp, FSubOp, FMulOp, FmaOp, FDivOp, FSqrtOp>(op))
    return mlir::isa<MmaOp>(op);
  return op->getResult(0).getType().isF64() &&
         op->getAttrOfType<RoundingAttr>("rounding").getValue() !=
             Rounding::Even;
}

namespace {

class Expander : public OpBuilder::Listener {
public:
  Expander(ModuleOp module, function_ref<bool(Operation *)> isNative)
      : symbols(module), isNative(isNative) {
    module.walk([&](Operation *op) { work.push_back(op); });
  }

  /// Goes from last to first, so that splitting blocks takes linear time.
  void run() {
    while (!work.empty()) {
      Operation *op = work.pop_back_val();
      if (!mlir::isa<WISDialect>(op->getDialect()) || isNative(op))
        continue;
      Emitter e(op);
      e.setListener(this);
      if (Expansion results = expand(e, op)) {
        op->replaceAllUsesWith(values(*results));
        op->erase();
      }
    }
  }

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    work.push_back(op);
  }

  Expansion expand(Emitter &e, Operation *op) {
    if (hasLongExpansion(op) && !outlined.contains(op->getParentOp()))
      return e.call(functionFor(e, op), e(op->getOperands()));
    for (auto *subject : {expandFloatModifiers, expandFloat, expandConversion,
                          expandApproximation, expandInteger, expandMemory,
                          expandThread, expandMatrix})
      if (Expansion results = subject(e, op))
        return results;
    return std::nullopt;
  }

  /// A function that holds a copy of `op` alone.
  FuncOp functionFor(Emitter &e, Operation *op) {
    FuncOp &function = functions[{op->getName(), op->getAttrDictionary()}];
    if (function)
      return function;
    function = e.define(symbols, op->getName().stripDialect(),
                        op->getOperandTypes(), [&](const Exprs &args) {
                          Operation *copy = e.clone(*op);
                          copy->setOperands(values(args));
                          return e(copy->getResults());
                        });
    function.setNoInline(true);
    outlined.insert(function);
    return function;
  }

  SymbolTable symbols;
  function_ref<bool(Operation *)> isNative;
  SmallVector<Operation *> work;
  DenseMap<std::pair<OperationName, Attribute>, FuncOp> functions;
  DenseSet<Operation *> outlined;
};

} // namespace
} // namespace wis::isa

void wis::expandOps(ModuleOp module, function_ref<bool(Operation *)> isNative) {
  isa::Expander(module, isNative).run();
}
