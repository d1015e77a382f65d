#include "frontend/Lowering/FunctionLowering.h"

#include "frontend/Limits.h"
#include "frontend/Lowering/Instruction.h"

using namespace mlir;

namespace wis::frontend {

FunctionLowering::FunctionLowering(ModuleLowering &module, const Symbol &symbol,
                                   const Function &function)
    : module(module), symbol(symbol), function(function),
      builder(&module.context), registers(builder),
      labelBlocks(function.labels.size()), storage(function.variables.size()) {
  registers.add(function.registers.size());
  carry = registers.add(1);
}

Block *FunctionLowering::newBlock() { return &op.getBody().emplaceBlock(); }

void FunctionLowering::enter(Block *block) {
  op.getBody().getBlocks().splice(op.getBody().end(), op.getBody().getBlocks(),
                                  block);
  builder.setInsertionPointToEnd(block);
}

Block *FunctionLowering::blockOf(const Operand &label) {
  if (label.kind != Operand::Label ||
      function.labels[label.index].kind != Label::Code) {
    error(label.at(), "'" + label.text + "' is not a label in this scope");
    return newBlock();
  }
  Block *&block = labelBlocks[label.index];
  return block ? block : block = newBlock();
}

bool FunctionLowering::hasEnded() {
  Block *block = builder.getBlock();
  return !block->empty() && block->back().hasTrait<OpTrait::IsTerminator>();
}

void FunctionLowering::fallInto(Block *next) {
  if (!hasEnded())
    builder.emit<cf::BranchOp>(next);
  enter(next);
}

void FunctionLowering::locate(SourcePosition next) {
  if (std::exchange(position, next) == next)
    return;
  StringAttr &file = fileNames[next.file];
  if (!file)
    file = builder.getStringAttr(symbol.unit->files.lookup(next.file));
  builder.location = next.line == 0 ? builder.getUnknownLoc()
                                    : FileLineColLoc::get(file, next.line, 0);
}

const Mnemonic *FunctionLowering::match(const Statement &statement) {
  auto known = module.mnemonics.find(statement.mnemonic);
  if (known != module.mnemonics.end())
    return &known->second;
  llvm::Expected<Mnemonic> mnemonic = matchMnemonic(statement.mnemonic);
  if (mnemonic)
    return &(module.mnemonics[statement.mnemonic] = std::move(*mnemonic));
  error(statement.at, toString(mnemonic.takeError()));
  return nullptr;
}

void FunctionLowering::lowerInstruction(const Statement &statement,
                                        const Mnemonic &mnemonic) {
  const Form &form = *mnemonic.form;
  if (statement.operands.size() < mnemonic.minOperands ||
      statement.operands.size() > mnemonic.maxOperands)
    return error(statement.at,
                 "'" + statement.mnemonic + "' takes " +
                     (form.operands.empty() ? "no operands" : "the operands ") +
                     form.operands);
  Instruction instruction(*this, statement, mnemonic);
  Term guard;
  if (statement.guard)
    guard = instruction.read(*statement.guard, types::pred);
  if (!guard || form.effect != Form::Acts) {
    instruction.guard = guard;
    return form.lower(instruction);
  }
  Block *guarded = newBlock(), *after = newBlock();
  builder.emit<cf::CondBranchOp>(guard, guarded, after);
  enter(guarded);
  form.lower(instruction);
  fallInto(after);
  registers.enterAfter(guarded);
}

void FunctionLowering::lowerStatement(const Statement &statement) {
  if (statement.mnemonic.empty()) {
    if (function.labels[statement.label].used) {
      fallInto(blockOf({.kind = Operand::Label, .index = statement.label}));
      registers.enterJoin();
    }
    return;
  }
  // Code that cannot be reached is still checked, and then erased.
  if (hasEnded())
    enter(newBlock());
  locate(statement.position);
  if (const Mnemonic *mnemonic = match(statement))
    lowerInstruction(statement, *mnemonic);
}

void FunctionLowering::describeKernel() {
  op.setKernel(true);
  op.setSourceArchitecture(symbol.unit->architecture);
  SmallVector<int32_t> layout;
  uint64_t end = 0;
  for (auto [param, place] : llvm::zip(function.prototype.params, storage)) {
    place.offset = llvm::alignTo(end, param.alignment);
    end = place.offset + param.size;
    if (end > abi::maxParamBytes)
      return error(param.name.begin(),
                   "the kernel's parameters pass the limit of " +
                       Twine(abi::maxParamBytes) + " bytes");
    layout.append(
        {static_cast<int32_t>(place.offset), static_cast<int32_t>(param.size)});
  }
  if (!layout.empty())
    op.setParams(ArrayRef<int32_t>(layout));

  auto threads = [](std::array<uint32_t, 3> shape) {
    return llvm::SaturatingMultiply(
        llvm::SaturatingMultiply(shape[0], shape[1]), shape[2]);
  };
  if (uint32_t bound = threads(function.maxThreads))
    op.setMaxThreads(std::min(bound, abi::maxThreadsPerBlock));
  if (threads(function.requiredThreads) > abi::maxThreadsPerBlock)
    error(function.name.begin(), "'.reqntid' asks for more than " +
                                     Twine(abi::maxThreadsPerBlock) +
                                     " threads");
  if (function.requiredThreads[0] != 0)
    op.setRequiredBlock(ArrayRef<int32_t>(SmallVector<int32_t, 3>(
        function.requiredThreads.begin(), function.requiredThreads.end())));
  if (function.minBlocksPerSm != 0)
    op.setMinBlocks(function.minBlocksPerSm);
  if (function.maxRegisters != 0)
    op.setMaxRegisters(function.maxRegisters);
}

isa::FuncOp FunctionLowering::run() {
  builder.setInsertionPointToEnd(&module.body());
  op = builder.emit<isa::FuncOp>(
      symbol.linkName(),
      function.isKernel ? builder.getFunctionType({}, {})
                        : functionTypeOf(function.prototype, module.context));
  Region &body = op.getBody();
  builder.setInsertionPointToEnd(&body.front());
  if (function.isKernel)
    describeKernel();
  else
    receiveArguments();

  for (const Statement &statement : function.statements) {
    if (module.diagnostics.failed())
      break;
    lowerStatement(statement);
  }
  if (!hasEnded())
    emitReturn();

  if (!module.diagnostics.failed() &&
      !registers.finish(body,
                        limits::freeMergeSteps +
                            limits::mergeStepsPerByte * symbol.text.size()))
    error(function.name.begin(),
          "too many registers merge at too many labels in this function");
  if (module.diagnostics.failed())
    body.dropAllReferences();
  else
    builder.placePrologue(body.front());
  return op;
}

} // namespace wis::frontend
