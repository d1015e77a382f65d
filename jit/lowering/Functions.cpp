// Functions, blocks, calls and branches.

#include "jit/lowering/LineTable.h"
#include "jit/lowering/Lowering.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;
namespace cf = mlir::cf;

namespace wis::jit {

using FunctionMap = DenseMap<mlir::StringAttr, Function *>;

/// The context and the local segment come before a function's own parameters.
constexpr unsigned hiddenParameters = 2;

namespace {

class FunctionLowering {
public:
  FunctionLowering(isa::FuncOp source, const FunctionMap &functions,
                   const KernelShape &kernel, Target &target, LineTable *lines)
      : source(source), functions(functions), target(target), lines(lines),
        function(*functions.at(source.getSymNameAttr())),
        b(function.getContext()), site{b, function.getArg(0), nullptr, kernel} {
  }

  Error run();

private:
  void bindParameters();
  Error lower(mlir::Operation *op);
  bool lowerTerminator(mlir::Operation *op, Operands operands);
  Values lowerCall(isa::CallOp op, Operands operands);
  BasicBlock *edge(mlir::Block *to, mlir::ValueRange arguments);

  isa::FuncOp source;
  const FunctionMap &functions;
  Target &target;
  LineTable *lines;
  Function &function;
  IRBuilder<> b;
  Site site;
  DenseMap<mlir::Value, Value *> values;
  DenseMap<mlir::Block *, BasicBlock *> blocks;
  /// Where the present block has edges to.
  SmallPtrSet<mlir::Block *, 2> reached;
};

} // namespace

Error errorAt(mlir::Operation *op, const Twine &message) {
  if (auto place = dyn_cast<mlir::FileLineColLoc>(op->getLoc()))
    return createStringError(place.getFilename().getValue() + ":" +
                             Twine(place.getLine()) + ": " + message);
  return createStringError(message);
}

void FunctionLowering::bindParameters() {
  if (source.getKernel()) {
    AllocaInst *local =
        b.CreateAlloca(ArrayType::get(b.getInt8Ty(), site.kernel.localBytes),
                       nullptr, "local");
    local->setAlignment(Align(site.kernel.localAlignment));
    site.local = local;
    return;
  }
  site.local = function.getArg(1);
  for (mlir::BlockArgument argument : source.getArguments())
    values[argument] =
        function.getArg(hiddenParameters + argument.getArgNumber());
}

Error FunctionLowering::run() {
  // In this order a value is defined before it is used, and no dead block
  // comes.
  ReversePostOrderTraversal<mlir::Region *> order(&source.getBody());
  for (mlir::Block *block : order) {
    blocks[block] = BasicBlock::Create(b.getContext(), "", &function);
    b.SetInsertPoint(blocks[block]);
    if (block->isEntryBlock())
      bindParameters();
    else
      for (mlir::BlockArgument argument : block->getArguments())
        values[argument] =
            b.CreatePHI(convertType(argument.getType(), b.getContext()), 2);
  }
  for (mlir::Block *block : order) {
    b.SetInsertPoint(blocks[block]);
    reached.clear();
    for (mlir::Operation &op : *block)
      if (Error error = lower(&op))
        return error;
    if (!b.GetInsertBlock()->getTerminator())
      b.CreateUnreachable();
  }
  return Error::success();
}

/// Two edges to one block may pass different values, which a phi cannot tell
/// apart, so each of those has a block of its own.
BasicBlock *FunctionLowering::edge(mlir::Block *to,
                                   mlir::ValueRange arguments) {
  BasicBlock *from = b.GetInsertBlock();
  BasicBlock *next = blocks[to];
  if (!reached.insert(to).second && !arguments.empty()) {
    next = from = BasicBlock::Create(b.getContext(), "", &function, next);
    BranchInst::Create(blocks[to], from);
  }
  for (auto [phi, value] : zip(to->getArguments(), arguments))
    cast<PHINode>(values[phi])->addIncoming(values[value], from);
  return next;
}

bool FunctionLowering::lowerTerminator(mlir::Operation *op, Operands operands) {
  if (auto jump = dyn_cast<cf::BranchOp>(op)) {
    b.CreateBr(edge(jump.getDest(), jump.getDestOperands()));
  } else if (auto fork = dyn_cast<cf::CondBranchOp>(op)) {
    BasicBlock *yes = edge(fork.getTrueDest(), fork.getTrueDestOperands());
    BasicBlock *no = edge(fork.getFalseDest(), fork.getFalseDestOperands());
    MDNode *weights = nullptr;
    if (auto odds = fork.getBranchWeights())
      weights =
          MDBuilder(b.getContext()).createBranchWeights((*odds)[0], (*odds)[1]);
    b.CreateCondBr(operands[0], yes, no, weights);
  } else if (auto choice = dyn_cast<cf::SwitchOp>(op)) {
    SwitchInst *lowered =
        b.CreateSwitch(operands[0], edge(choice.getDefaultDestination(),
                                         choice.getDefaultOperands()));
    if (auto cases = choice.getCaseValues())
      for (auto [index, value] : enumerate(cases->getValues<APInt>()))
        lowered->addCase(b.getInt(value),
                         edge(choice.getCaseDestinations()[index],
                              choice.getCaseOperands(index)));
  } else if (!llvm::isa<isa::ReturnOp>(op)) {
    return false;
  } else if (operands.size() > 1) {
    b.CreateAggregateRet(operands.data(), operands.size());
  } else {
    b.CreateRet(operands.empty() ? nullptr : operands[0]);
  }
  return true;
}

Values FunctionLowering::lowerCall(isa::CallOp op, Operands operands) {
  Values arguments = {site.context, site.local};
  append_range(arguments, operands);
  Value *call =
      b.CreateCall(functions.at(op.getCalleeAttr().getAttr()), arguments);
  if (op->getNumResults() == 1)
    return {call};
  Values results;
  for (unsigned index : seq(op->getNumResults()))
    results.push_back(b.CreateExtractValue(call, index));
  return results;
}

Error FunctionLowering::lower(mlir::Operation *op) {
  if (lines)
    b.SetCurrentDebugLocation(lines->locate(op->getLoc()));
  Values operands;
  for (mlir::Value operand : op->getOperands())
    operands.push_back(values[operand]);
  if (lowerTerminator(op, operands))
    return Error::success();

  auto call = dyn_cast<isa::CallOp>(op);
  std::optional<Values> results =
      call ? lowerCall(call, operands) : target.lower(site, op, operands);
  if (!site.refusal.empty())
    return errorAt(op, site.refusal);
  if (!results)
    results = lowerArithmetic(b, op, operands);
  if (!results)
    results = lowerMemory(target, site, op, operands);
  if (!results)
    return errorAt(op, "the target has no code for this form of " +
                           op->getName().getStringRef());
  for (auto [result, value] : zip(op->getResults(), *results))
    values[result] = value;
  return Error::success();
}

static Function *declare(isa::FuncOp source, Target &target, Module &module) {
  LLVMContext &context = module.getContext();
  auto convert = [&](mlir::Type type) { return convertType(type, context); };
  SmallVector<Type *> parameters = {
      PointerType::get(context, target.contextAddressSpace())};
  if (!source.getKernel())
    parameters.push_back(module.getDataLayout().getAllocaPtrType(context));
  append_range(parameters, map_range(source.getArgumentTypes(), convert));
  auto results = to_vector(map_range(source.getResultTypes(), convert));
  Type *result = results.empty()       ? Type::getVoidTy(context)
                 : results.size() == 1 ? results[0]
                                       : StructType::get(context, results);

  // A function's own name could be that of an intrinsic, or no symbol at all.
  Function *function = Function::Create(
      FunctionType::get(result, parameters, /*isVarArg=*/false),
      Function::InternalLinkage, "wis_function_" + Twine(module.size()),
      module);
  function->setConvergent();
  function->setDoesNotThrow();
  function->addFnAttr("no-builtins");
  if (source.getKernel())
    function->addFnAttr(Attribute::AlwaysInline);
  else if (source.getNoInline())
    function->addFnAttr(Attribute::NoInline);
  return function;
}

Expected<Function *> lowerFunctions(mlir::ModuleOp source,
                                    const KernelShape &kernel, Target &target,
                                    Module &module, LineTable *lines) {
  FunctionMap functions;
  for (auto function : source.getOps<isa::FuncOp>())
    functions[function.getSymNameAttr()] = declare(function, target, module);
  Function *body = nullptr;
  for (auto function : source.getOps<isa::FuncOp>()) {
    if (Error error =
            FunctionLowering(function, functions, kernel, target, lines).run())
      return error;
    if (function.getKernel())
      body = functions[function.getSymNameAttr()];
  }
  return body;
}

} // namespace wis::jit
