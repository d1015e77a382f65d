#include "frontend/Syntax/FunctionParser.h"

#include "frontend/Limits.h"
#include "frontend/Syntax/Initialiser.h"
#include "frontend/Syntax/Scopes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace wis::frontend {
namespace {

using Operands = SmallVector<Operand, 8>;

class FunctionParser : Parser {
public:
  FunctionParser(StringRef text, const char *start, Diagnostics &diagnostics,
                 Function &function)
      : Parser(text, start, diagnostics), function(function), scopes(function) {
  }

  void parse();

private:
  void declareParameter(const Variable &param);
  void checkNew(bool isNew, StringRef name);
  void parseDirective();
  void parseLoc();
  void parseDeclaration();
  void parseLabel(StringRef name);
  void parseInstruction();
  void markAddressesTaken(const Statement &statement);

  Operand parseOperand(bool inCall);
  Operand parseVectorOrScalar();
  Operand parseScalar();
  Operand parseName();
  void parseSubscript(Operand &operand);
  void selectComponents(Operand &operand, unsigned components);
  template <typename Parse>
  MutableArrayRef<Operand> parseList(Parse parseElement);
  MutableArrayRef<Operand> store(ArrayRef<Operand> operands);
  void resolveLabelsLater(MutableArrayRef<Operand> operands);

  Function &function;
  Scopes scopes;
  SourcePosition position;
};

MutableArrayRef<Operand> FunctionParser::store(ArrayRef<Operand> operands) {
  return operands.copy(function.storage);
}

template <typename Parse>
MutableArrayRef<Operand> FunctionParser::parseList(Parse parseElement) {
  Operands operands;
  do
    operands.push_back(parseElement());
  while (accept(','));
  return store(operands);
}

void FunctionParser::checkNew(bool isNew, StringRef name) {
  if (!isNew)
    error(name.begin(), "'" + name + "' is declared twice in this scope");
}

void FunctionParser::selectComponents(Operand &operand, unsigned components) {
  if (operand.selector.empty()) {
    Operands elements(components, operand);
    for (auto [index, element] : enumerate(elements))
      element.index += index;
    operand.kind = Operand::Vector;
    operand.elements = store(elements);
    return;
  }
  size_t found = StringRef("xyzwrgba").find(operand.selector[1]);
  if (operand.selector.size() != 2 || found == StringRef::npos ||
      found % 4 >= components)
    return error(operand.selector.begin(), "the vector has no such component");
  operand.index += found % 4;
  operand.selector = {};
}

void FunctionParser::parseSubscript(Operand &operand) {
  operand.subscripted = true;
  if (peek().kind == Token::Name) {
    Scopes::Binding binding = scopes.lookUp(peek().text);
    if (binding.kind == Operand::Register)
      operand.elements = store(Operand{
          .kind = binding.kind, .index = binding.index, .text = take().text});
  }
  if (operand.elements.empty() || !peek().is(']'))
    operand.value = parseInteger();
  expect(']');
}

Operand FunctionParser::parseName() {
  Operand operand{.text = expect(Token::Name, "a name")};
  if (operand.text == "_" || operand.text.empty())
    return operand;
  Scopes::Binding binding = scopes.lookUp(operand.text);
  operand.kind = binding.kind;
  operand.index = binding.index;
  if (peek().kind == Token::Dotted)
    operand.selector = take().text;
  if (binding.components > 1) {
    selectComponents(operand, binding.components);
  } else if (operand.kind != Operand::Register && accept('[')) {
    parseSubscript(operand);
  } else if (peek().is('+') || peek().is('-')) {
    operand.value = parseInteger();
  }
  return operand;
}

Operand FunctionParser::parseScalar() {
  auto isName = [](const Token &token) {
    return token.kind == Token::Name && token.text != "WARP_SZ";
  };
  if (isName(peek()))
    return parseName();
  if (peek().is('!') || peek().is('-')) {
    Lexer ahead = *this;
    ahead.take();
    if (isName(ahead.peek())) {
      bool inverted = take().is('!');
      Operand operand = parseName();
      (inverted ? operand.inverted : operand.negated) = true;
      return operand;
    }
  }
  StringRef text = peek().text;
  Constant constant = parseExpression();
  return {.kind = constant.kind == Constant::Float32   ? Operand::Float32
                  : constant.kind == Constant::Float64 ? Operand::Float64
                                                       : Operand::Integer,
          .value = static_cast<int64_t>(constant.bits),
          .text = text};
}

Operand FunctionParser::parseVectorOrScalar() {
  if (!peek().is('{'))
    return parseScalar();
  Operand vector{.kind = Operand::Vector, .text = take().text};
  vector.elements = parseList([&] { return parseScalar(); });
  expect('}');
  return vector;
}

Operand FunctionParser::parseOperand(bool inCall) {
  StringRef text = peek().text;
  auto group = [&](Operand::Kind kind, char close) {
    Operand operand{.kind = kind, .text = text};
    if (kind == Operand::Address || !peek().is(close))
      operand.elements = parseList([&] { return parseVectorOrScalar(); });
    expect(close);
    return operand;
  };
  if (accept('['))
    return group(Operand::Address, ']');
  if (inCall && accept('('))
    return group(Operand::List, ')');
  Operand operand = parseVectorOrScalar();
  if (!accept('|'))
    return operand;
  return {.kind = Operand::Pair,
          .text = text,
          .elements = store({operand, parseName()})};
}

void FunctionParser::resolveLabelsLater(MutableArrayRef<Operand> operands) {
  for (Operand &operand : operands)
    if (operand.kind == Operand::Symbol)
      scopes.resolveLabelLater(operand);
}

void FunctionParser::markAddressesTaken(const Statement &statement) {
  for (const Operand &operand : statement.operands)
    if (operand.kind == Operand::Local && !operand.subscripted)
      function.variables[operand.index].addressTaken = true;
    else if (operand.kind == Operand::Local ||
             operand.kind == Operand::Address) {
      const Operand &base =
          operand.kind == Operand::Local ? operand : operand.elements.front();
      if (base.kind == Operand::Local && !statement.mnemonic.contains(".param"))
        function.variables[base.index].addressTaken = true;
    }
}

void FunctionParser::parseInstruction() {
  Statement statement{.position = position};
  if (accept('@')) {
    bool inverted = accept('!');
    Operand guard = parseName();
    guard.inverted = inverted;
    statement.guard = store(guard).data();
  }
  if (peek().kind != Token::Name)
    return expected("an instruction");
  statement.at = peek().at();
  StringRef opcode = peek().text;
  statement.mnemonic = takeMnemonic();
  if (!statement.guard && statement.mnemonic == opcode && accept(':'))
    return parseLabel(opcode);

  if (peek().kind == Token::Dotted) {
    // Spaces may stand between modifiers.
    std::string joined = statement.mnemonic.str();
    while (peek().kind == Token::Dotted)
      joined += take().text;
    statement.mnemonic = StringRef(joined).copy(function.storage);
  }
  if (!peek().is(';')) {
    bool inCall = opcode == "call";
    auto operands = parseList([&] { return parseOperand(inCall); });
    if (inCall || opcode == "bra" || opcode == "brx")
      resolveLabelsLater(operands);
    statement.operands = operands;
  }
  expect(';');
  markAddressesTaken(statement);
  function.statements.push_back(statement);
}

void FunctionParser::parseLabel(StringRef name) {
  unsigned index = function.labels.size();
  checkNew(scopes.declareLabel(name, index), name);
  Label &label = function.labels.emplace_back();
  if (accept(".callprototype")) {
    label.kind = Label::CallPrototype;
    label.prototype = parseCallPrototype();
  } else if (bool branch = accept(".branchtargets");
             branch || accept(".calltargets")) {
    label.kind = branch ? Label::BranchTargets : Label::CallTargets;
    auto targets = parseList([&] { return parseName(); });
    resolveLabelsLater(targets);
    label.targets = targets;
  } else {
    function.statements.push_back({.at = name.begin(), .label = index});
    return;
  }
  expect(';');
}

void FunctionParser::parseDeclaration() {
  const Variable head = parseDeclarationHead();
  do {
    Variable variable = head;
    variable.name = expect(Token::Name, "a name");
    if (head.space == StateSpace::Register && accept('<')) {
      checkNew(scopes.declareRegisterRange(variable, parseCount()),
               variable.name);
      expect('>');
      continue;
    }
    Dimensions dimensions = parseDimensions(variable);
    // The module's index has taken the contents already.
    if (variable.inSegment() && accept('='))
      parseInitialiser(*this, variable, dimensions, limits::initialiserBytes);
    if (variable.size == 0)
      error(variable.name.begin(), "the array needs a length");
    checkNew(head.space == StateSpace::Register
                 ? scopes.declareRegister(variable)
                 : scopes.declareVariable(variable),
             variable.name);
  } while (accept(','));
  expect(';');
}

void FunctionParser::parseLoc() {
  position = {parseCount(), parseCount(), parseCount()};
  // Only the innermost position of inlined code is kept.
  while (accept(',')) {
    if (accept("inlined_at")) {
      for (int field = 0; field < 3; ++field)
        parseCount();
    } else if (accept("function_name")) {
      take();
      if (accept('+'))
        parseCount();
    } else {
      expected("'function_name' or 'inlined_at'");
    }
  }
}

void FunctionParser::parseDirective() {
  if (accept(".loc"))
    parseLoc();
  else if (accept(".pragma"))
    skipPragma();
  else if (stateSpaceNamed(peek().text))
    parseDeclaration();
  else
    error(peek().at(), "the directive '" + peek().text +
                           "' is not supported inside a function");
}

void FunctionParser::declareParameter(const Variable &param) {
  if (param.space == StateSpace::Param)
    return checkNew(scopes.declareVariable(param), param.name);
  checkNew(scopes.declareRegister(param), param.name);
  function.variables.push_back(param);
  function.variables.back().firstRegister = scopes.lookUp(param.name).index;
}

void FunctionParser::parse() {
  static_cast<FunctionHeader &>(function) = parseFunctionHeader();
  scopes.enter();
  for (const Variable &param : concat<const Variable>(
           function.prototype.results, function.prototype.params))
    declareParameter(param);
  expect('{');
  scopes.enter();
  while (!atEnd()) {
    if (peek().kind == Token::Dotted) {
      parseDirective();
    } else if (peek().is('{')) {
      checkNesting(scopes.depth());
      take();
      scopes.enter();
    } else if (peek().is('}')) {
      scopes.leave();
      if (scopes.depth() == 1)
        return;
      take();
    } else if (!accept(';')) {
      parseInstruction();
    }
  }
  expected("'}'");
}

} // namespace

Function parseFunction(StringRef text, const char *start,
                       Diagnostics &diagnostics) {
  Function function;
  FunctionParser(text, start, diagnostics, function).parse();
  return function;
}

} // namespace wis::frontend
