#include "frontend/Lowering/ModuleLowering.h"

#include "frontend/Lowering/FunctionLowering.h"
#include "frontend/Syntax/FunctionParser.h"
#include "frontend/Syntax/Parser.h"

using namespace mlir;

namespace wis::frontend {

isa::Space spaceOf(StateSpace space) {
  switch (space) {
  case StateSpace::Global:
    return isa::Space::Global;
  case StateSpace::Constant:
    return isa::Space::Const;
  case StateSpace::Shared:
    return isa::Space::Shared;
  case StateSpace::Local:
    return isa::Space::Local;
  case StateSpace::Param:
    return isa::Space::Param;
  default:
    return isa::Space::Generic;
  }
}

ModuleLowering::ModuleLowering(const ModuleIndex &index, MLIRContext &context,
                               MnemonicCache &mnemonics)
    : index(index), context(context), mnemonics(mnemonics),
      diagnostics(index.source()),
      module(ModuleOp::create(UnknownLoc::get(&context))) {}

isa::VariableOp ModuleLowering::addVariable(const Twine &name,
                                            const Variable &variable) {
  auto builder = OpBuilder::atBlockEnd(&body());
  isa::VariableOp::Properties properties;
  properties.sym_name = builder.getStringAttr(name);
  properties.space = isa::SpaceAttr::get(&context, spaceOf(variable.space));
  properties.size = builder.getI64IntegerAttr(variable.size);
  properties.alignment = builder.getI32IntegerAttr(variable.alignment);
  auto op = builder.create<isa::VariableOp>(
      builder.getUnknownLoc(), TypeRange(), ValueRange(), properties);
  op.setManaged(variable.managed);
  return op;
}

FlatSymbolRefAttr ModuleLowering::addShared(const Variable &variable) {
  // No PTX name holds a dot.
  return FlatSymbolRefAttr::get(
      addVariable(variable.name + ".s" + Twine(sharedCount++), variable)
          .getSymNameAttr());
}

FlatSymbolRefAttr ModuleLowering::reservedShared() {
  // The size of the toolkit's multi_warp_scratch.
  if (!reserved)
    reserved = addShared({.name = "reserved",
                          .space = StateSpace::Shared,
                          .size = 288,
                          .alignment = 16});
  return reserved;
}

FlatSymbolRefAttr ModuleLowering::require(const Symbol &symbol) {
  FlatSymbolRefAttr &name = names[&symbol];
  if (name)
    return name;
  name = FlatSymbolRefAttr::get(&context, symbol.linkName());
  if (symbol.kind != Symbol::Variable) {
    functions.push_back(&symbol);
  } else if (symbol.variable.space != StateSpace::Shared) {
    addVariable(name.getValue(), symbol.variable).setOffset(symbol.offset);
  } else if (symbol.defined) {
    addVariable(name.getValue(), symbol.variable);
  } else {
    Variable dynamic = symbol.variable;
    dynamic.size = 0;
    name = addShared(dynamic);
    cast<isa::VariableOp>(body().back()).setDynamic(true);
  }
  return name;
}

void ModuleLowering::addSegment() {
  for (auto [symbol, contents] :
       llvm::zip_equal(index.segmentSymbols(), index.globals().variables)) {
    require(*symbol);
    auto op = cast<isa::VariableOp>(body().back());
    if (!contents.initialiser.empty())
      op.setInitialiser(StringRef(contents.initialiser));
    if (!contents.relocations.empty())
      op.setRelocations(ArrayRef<int64_t>(std::vector<int64_t>(
          contents.relocations.begin(), contents.relocations.end())));
  }
}

const Prototype &ModuleLowering::prototypeOf(const Symbol &function) {
  std::unique_ptr<Prototype> &prototype = prototypes[&function];
  if (!prototype)
    prototype = std::make_unique<Prototype>(
        Parser(index.source().text, function.text.begin(), diagnostics)
            .parseFunctionHeader()
            .prototype);
  return *prototype;
}

void ModuleLowering::requireCallees(FunctionType type) {
  if (!indirectTypes.insert(type).second)
    return;
  for (const Symbol *function : index.addressedFunctions())
    if (functionTypeOf(prototypeOf(*function), context) == type) {
      require(*function);
      indirectCallees.insert(function);
    }
}

llvm::Expected<OwningOpRef<ModuleOp>> ModuleLowering::finish() {
  std::vector<isa::FuncOp> lowered;
  while (lowered.size() < functions.size() && !diagnostics.failed()) {
    const Symbol &symbol = *functions[lowered.size()];
    Function function =
        parseFunction(index.source().text, symbol.text.begin(), diagnostics);
    if (!diagnostics.failed())
      lowered.push_back(FunctionLowering(*this, symbol, function).run());
  }
  if (llvm::Error error = diagnostics.toError())
    return error;
  for (auto [symbol, op] : llvm::zip_equal(functions, lowered))
    if (indirectCallees.contains(symbol))
      op.setIndex(symbol->id);
  return std::move(module);
}

} // namespace wis::frontend
