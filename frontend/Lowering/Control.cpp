// Branches and calls.

#include "frontend/Lowering/Instruction.h"

using namespace mlir;

namespace wis::frontend {
namespace {

void lowerBranch(Instruction &in) {
  Block *target = in.function.blockOf(in.operands[0]);
  if (!in.guard) {
    in.builder.emit<cf::BranchOp>(target);
    return;
  }
  Block *next = in.function.newBlock();
  in.builder.emit<cf::CondBranchOp>(in.guard, target, next);
  in.function.enter(next);
}

/// Null unless `operand` is a label of that kind.
const Label *labelOf(Instruction &in, const Operand &operand,
                     Label::Kind kind) {
  if (operand.kind != Operand::Label)
    return nullptr;
  const Label &label = in.function.function.labels[operand.index];
  return label.kind == kind ? &label : nullptr;
}

void lowerIndexedBranch(Instruction &in) {
  const Label *table = labelOf(in, in.operands[1], Label::BranchTargets);
  if (!table)
    return in.error(in.operands[1], "expected a label of '.branchtargets'");
  Term index = in.readWord(0);
  // Each target gets a block in between, where its arguments are passed.
  llvm::MapVector<Block *, Block *> steps;
  SmallVector<Block *> cases;
  for (const Operand &target : table->targets) {
    Block *&step = steps[in.function.blockOf(target)];
    cases.push_back(step ? step : step = in.function.newBlock());
  }
  Block *outOfRange = in.function.newBlock();
  SmallVector<int32_t> values =
      llvm::to_vector(llvm::seq<int32_t>(cases.size()));
  in.builder.emit<cf::SwitchOp>(index, outOfRange, ValueRange(),
                                ArrayRef<int32_t>(values), BlockRange(cases),
                                SmallVector<ValueRange>(cases.size()));
  for (auto [target, step] : steps) {
    in.function.enter(step);
    in.builder.emit<cf::BranchOp>(target);
  }
  in.function.enter(outOfRange);
  in.builder.emit<isa::TrapOp>();
}

class Call {
public:
  explicit Call(Instruction &in) : in(in) {}
  void lower();

private:
  bool splitOperands();
  const Prototype *indirectPrototype();
  bool checkCount(ArrayRef<Operand> actual, ArrayRef<Variable> formal,
                  StringRef what);
  bool isInParam(const Operand &actual, const Variable &formal);
  void pass(const Operand &actual, const Variable &formal);
  void receive(const Operand &actual, const Variable &formal, ValueRange words);
  Operation *callExternal(FunctionType type);

  Instruction &in;
  const Operand *callee = nullptr;
  const Operand *targets = nullptr;
  ArrayRef<Operand> results, arguments;
  SmallVector<Value> passed;
};

bool Call::splitOperands() {
  ArrayRef<Operand> rest = in.operands;
  auto takeList = [&](ArrayRef<Operand> &list) {
    if (!rest.empty() && rest.front().kind == Operand::List)
      list = rest.consume_front().elements;
  };
  takeList(results);
  if (!rest.empty())
    callee = &rest.consume_front();
  takeList(arguments);
  if (callee && callee->kind == Operand::Register && rest.size() == 1)
    targets = &rest.front();
  else if (!callee || callee->kind != Operand::Symbol || !rest.empty())
    in.function.error(in.at, "expected a function, or a register and a label "
                             "of '.callprototype' or '.calltargets'");
  return !in.function.module.diagnostics.failed();
}

const Prototype *Call::indirectPrototype() {
  if (const Label *label = labelOf(in, *targets, Label::CallPrototype))
    return &label->prototype;
  const Label *label = labelOf(in, *targets, Label::CallTargets);
  const Symbol *first = label ? in.lookUp(label->targets.front()) : nullptr;
  if (first && first->kind == Symbol::Function)
    return &in.function.module.prototypeOf(*first);
  in.error(*targets, "expected a label of '.callprototype' or '.calltargets'");
  return nullptr;
}

bool Call::checkCount(ArrayRef<Operand> actual, ArrayRef<Variable> formal,
                      StringRef what) {
  if (actual.size() != formal.size())
    in.error(*callee, "the call has " + Twine(actual.size()) + " " + what +
                          ", but the function has " + Twine(formal.size()));
  return actual.size() == formal.size();
}

/// Whether `actual` is a `.param` variable. Any other must be a small value.
bool Call::isInParam(const Operand &actual, const Variable &formal) {
  bool inParam =
      actual.kind == Operand::Local && in.function.isArgument(actual.index);
  uint64_t size = inParam ? in.function.function.variables[actual.index].size
                          : formal.elementSize();
  if (llvm::alignTo(size, 4) == llvm::alignTo(formal.size, 4))
    return inParam;
  in.error(actual, "the function needs " + Twine(formal.size) + " bytes here");
  return false;
}

void Call::pass(const Operand &actual, const Variable &formal) {
  Words words(formal);
  if (isInParam(actual, formal)) {
    for (unsigned word = 0; word < words.count; ++word)
      passed.push_back(in.function.loadArgument(
          actual.index, word * words.bytes(), words.bits));
    return;
  }
  Terms parts = in.readVector(actual, formal.components, formal.type);
  if (formal.space == StateSpace::Param)
    parts =
        in.builder
            .pack(in.builder.getIntegerType(formal.elementSize() * 8), parts)
            .resize(std::max(words.bits, formal.elementSize() * 8))
            .unpack(in.builder.getIntegerType(words.bits));
  for (Term part : parts)
    passed.push_back(part.asInteger());
}

void Call::receive(const Operand &actual, const Variable &formal,
                   ValueRange values) {
  Words words(formal);
  Terms parts = in.builder.wrap(values);
  if (isInParam(actual, formal)) {
    for (auto [word, part] : llvm::enumerate(parts))
      in.function.storeArgument(actual.index, word * words.bytes(), part);
    return;
  }
  if (in.function.module.diagnostics.failed())
    return;
  if (formal.space == StateSpace::Param)
    parts =
        in.builder
            .pack(in.builder.getIntegerType(words.count * words.bits), parts)
            .resize(formal.elementSize() * 8)
            .unpack(in.builder.typeOf(formal.type));
  in.writeVector(actual, parts);
}

Operation *Call::callExternal(FunctionType type) {
  Builder &builder = in.builder;
  Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
  if (callee->text == "vprintf" &&
      type == builder.getFunctionType({i64, i64}, i32))
    return builder.emit<isa::PrintOp>(i32, passed[0], passed[1]);
  if (callee->text == "__assertfail" &&
      type == builder.getFunctionType({i64, i64, i32, i64, i64}, {}))
    return builder.emit<isa::AssertFailOp>(passed[0], passed[1], passed[2],
                                           passed[3]);
  in.error(*callee, "'" + callee->text +
                        "' is not defined in this module; WIS provides only "
                        "vprintf and __assertfail");
  return nullptr;
}

void Call::lower() {
  if (!splitOperands())
    return;
  ModuleLowering &module = in.function.module;
  const Symbol *symbol = targets ? nullptr : in.lookUp(*callee);
  if (symbol && symbol->kind != Symbol::Function)
    return in.error(*callee, "'" + callee->text + "' is not a device function");
  const Prototype *prototype = targets  ? indirectPrototype()
                               : symbol ? &module.prototypeOf(*symbol)
                                        : nullptr;
  if (!prototype || module.diagnostics.failed() ||
      !checkCount(arguments, prototype->params, "arguments") ||
      !checkCount(results, prototype->results, "results"))
    return;
  for (auto [actual, formal] : llvm::zip(arguments, prototype->params))
    pass(actual, formal);
  if (module.diagnostics.failed())
    return;

  FunctionType type = functionTypeOf(*prototype, module.context);
  Operation *call = nullptr;
  if (targets) {
    module.requireCallees(type);
    call = in.builder.emit<isa::CallIndirectOp>(
        type.getResults(), in.read(*callee, types::b64), ValueRange(passed));
  } else if (symbol->defined) {
    call = in.builder.emit<isa::CallOp>(
        type.getResults(), module.require(*symbol), ValueRange(passed));
  } else {
    call = callExternal(type);
  }
  if (!call)
    return;

  ValueRange returned = call->getResults();
  for (auto [actual, formal] : llvm::zip(results, prototype->results)) {
    unsigned count = Words(formal).count;
    receive(actual, formal, returned.take_front(count));
    returned = returned.drop_front(count);
  }
}

constexpr auto acts = Form::Acts;

constexpr Form forms[] = {
    {"bra .uni?", "label", lowerBranch, Form::Branches},
    {"brx .idx .uni?", "index, targets", lowerIndexedBranch, acts},
    {"call .uni?", "[(results), ]function[, (arguments)][, prototype]",
     [](Instruction &in) { Call(in).lower(); }, acts},
    {"ret .uni?", "", [](Instruction &in) { in.function.emitReturn(); }, acts},
    {"exit", "", [](Instruction &in) { in.builder.emit<isa::ExitOp>(); }, acts},
    {"trap", "", [](Instruction &in) { in.builder.emit<isa::TrapOp>(); }, acts},
    // These count events for a profiler and move registers between warps.
    {"pmevent .mask?", "a", [](Instruction &in) { in.readConstant(0); }},
    {"setmaxnreg .inc|.dec .sync .aligned .u32", "count",
     [](Instruction &in) { in.readConstant(0); }},
};

} // namespace

llvm::ArrayRef<Form> controlForms() { return forms; }

} // namespace wis::frontend
