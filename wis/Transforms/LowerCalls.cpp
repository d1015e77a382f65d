// Turns indirect calls into calls of one dispatching function per type.

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/Passes.h"

using namespace mlir;
using namespace wis::isa;

/// The body of a function of a pointer, then the arguments.
static Exprs dispatch(Emitter &e, FunctionType type, ArrayRef<FuncOp> callees,
                      ArrayRef<Expr> args) {
  Block *entry = e.getInsertionBlock();
  Block *done = e.split(type.getResults());
  SmallVector<APInt> indices;
  SmallVector<Block *> cases;
  for (FuncOp callee : callees) {
    indices.emplace_back(64, *callee.getIndex());
    e.setInsertionPointToEnd(cases.emplace_back(e.addBlock(done)));
    e.create<cf::BranchOp>(done, values(e.call(callee, args.drop_front())));
  }
  Block *invalid = e.addBlock(done);
  e.setInsertionPointToEnd(invalid);
  e.fault(wis::abi::Fault::InvalidCall, args[0]);
  e.setInsertionPointToEnd(entry);
  e.create<cf::SwitchOp>(args[0], invalid, ValueRange(), indices, cases,
                         SmallVector<ValueRange>(cases.size()));
  e.setInsertionPointToEnd(done);
  return e(done->getArguments());
}

void wis::lowerIndirectCalls(ModuleOp module) {
  SymbolTable symbols(module);
  DenseMap<Type, SmallVector<FuncOp>> callees;
  for (FuncOp function : module.getOps<FuncOp>())
    if (function.getIndex())
      callees[function.getFunctionType()].push_back(function);

  DenseMap<Type, FuncOp> dispatchers;
  for (CallIndirectOp call : lastToFirst<CallIndirectOp>(module)) {
    Emitter e(call);
    FunctionType type = call.getCalleeType();
    FuncOp &dispatcher = dispatchers[type];
    if (!dispatcher)
      dispatcher = e.define(symbols, "dispatch", call.getOperandTypes(),
                            [&](const Exprs &args) {
                              return dispatch(e, type, callees[type], args);
                            });
    call->replaceAllUsesWith(values(e.call(dispatcher, e(call.getOperands()))));
    call.erase();
  }
}
