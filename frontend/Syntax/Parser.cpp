#include "frontend/Syntax/Parser.h"

#include "frontend/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace wis::frontend {

void Parser::expected(const Twine &what) {
  if (atEnd())
    return error(peek().at(),
                 "expected " + what + " before the end of the file");
  error(peek().at(),
        "expected " + what + ", found '" + peek().text.take_front(80) + "'");
}

void Parser::expect(char c) {
  if (!accept(c))
    expected("'" + Twine(c) + "'");
}

StringRef Parser::expect(Token::Kind kind, StringRef what) {
  if (peek().kind != kind)
    expected(what);
  return take().text;
}

void Parser::checkNesting(size_t depth) {
  if (depth > limits::nesting)
    error(peek().at(),
          "nesting is deeper than the limit of " + Twine(limits::nesting));
}

void Parser::skipPragma() {
  do
    expect(Token::String, "a string");
  while (accept(','));
  expect(';');
}

uint64_t Parser::parseAlignment() {
  const char *at = peek().at();
  uint64_t alignment = parseCount();
  if (isPowerOf2_64(alignment) && alignment <= limits::alignment)
    return alignment;
  error(at, "an alignment must be a power of two up to " +
                Twine(limits::alignment));
  return 1;
}

void Parser::parseAttributes(Variable &variable) {
  expect('(');
  do {
    if (!accept(".managed"))
      expected("'.managed', the only supported attribute");
    variable.managed = true;
  } while (accept(','));
  expect(')');
}

Variable Parser::parseDeclarationHead() {
  Variable variable;
  if (std::optional<StateSpace> space = stateSpaceNamed(peek().text))
    variable.space = *space;
  else
    expected("a state space such as '.reg' or '.param'");
  take();

  std::optional<PtxType> type;
  while (peek().kind == Token::Dotted) {
    StringRef word = take().text;
    if (word == ".align") {
      variable.alignment = std::max(variable.alignment, parseAlignment());
    } else if (word == ".attribute") {
      parseAttributes(variable);
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      variable.components = word[2] - '0';
    } else if (word == ".ptr" && variable.space == StateSpace::Param) {
      // These describe what is pointed to, and WIS takes no such promise.
      if (stateSpaceNamed(peek().text))
        take();
      if (accept(".align"))
        parseAlignment();
    } else if (is_contained({".texref", ".samplerref", ".surfref"}, word)) {
      error(word.begin(), "texture and surface references are not supported");
    } else if (!type && typeNamed(word)) {
      type = typeNamed(word);
    } else {
      error(word.begin(), "unexpected '" + word + "' in a declaration");
    }
  }
  if (!type)
    expected("a type");
  variable.type = type.value_or(types::b32);
  if (variable.type.bits < 8 &&
      (variable.type != types::pred || variable.space != StateSpace::Register))
    error(peek().at(), "this type cannot be stored here");
  variable.size = variable.elementSize();
  variable.alignment = std::max(variable.alignment, variable.size);
  return variable;
}

Parser::Dimensions Parser::parseDimensions(Variable &variable) {
  Dimensions dimensions;
  uint64_t size = variable.elementSize();
  while (accept('[')) {
    bool open = dimensions.empty() && peek().is(']');
    dimensions.push_back(open ? 0 : parseInteger());
    size = SaturatingMultiply(size, std::max<uint64_t>(dimensions.back(), 1));
    expect(']');
    checkNesting(dimensions.size());
  }
  uint64_t limit = limits::scratchBytes;
  if (variable.space == StateSpace::Param)
    limit = limits::argumentBytes;
  if (variable.inSegment())
    limit = limits::globalBytes;
  if (size > limit)
    error(variable.name.begin(), "'" + variable.name +
                                     "' is larger than the limit of " +
                                     Twine(limit) + " bytes");
  if (variable.space == StateSpace::Register && !dimensions.empty())
    error(variable.name.begin(), "a register cannot be an array");
  variable.size = is_contained(dimensions, 0) ? 0 : size;
  return dimensions;
}

std::vector<Variable> Parser::parseParameterList() {
  std::vector<Variable> params;
  if (!accept('(') || accept(')'))
    return params;
  uint64_t bytes = 0;
  do {
    const char *at = peek().at();
    Variable &param = params.emplace_back(parseDeclarationHead());
    if (param.space != StateSpace::Param && param.space != StateSpace::Register)
      error(at, "a parameter must be in '.param' or '.reg'");
    param.name = expect(Token::Name, "the parameter's name");
    parseDimensions(param);
    if (param.size == 0)
      error(at, "parameters of open length are not supported");
    bytes += param.size;
    if (bytes > limits::argumentBytes)
      error(at, "the parameters are larger than the limit of " +
                    Twine(limits::argumentBytes) + " bytes");
  } while (accept(','));
  expect(')');
  return params;
}

std::array<uint32_t, 3> Parser::parseShape() {
  std::array<uint32_t, 3> shape = {1, 1, 1};
  size_t axis = 0;
  do {
    const char *at = peek().at();
    shape[axis] = parseCount();
    if (shape[axis] == 0)
      error(at, "a block's extent cannot be zero");
  } while (++axis < shape.size() && accept(','));
  return shape;
}

void Parser::parseFunctionDirectives(FunctionHeader &header) {
  while (peek().kind == Token::Dotted) {
    StringRef word = take().text;
    if (word == ".maxntid")
      header.maxThreads = parseShape();
    else if (word == ".reqntid")
      header.requiredThreads = parseShape();
    else if (word == ".minnctapersm" || word == ".maxnctapersm")
      header.minBlocksPerSm = parseCount();
    else if (word == ".maxnreg")
      header.maxRegisters = parseCount();
    else if (word == ".pragma")
      skipPragma();
    // A bound that a cluster of one block meets, and hints about registers.
    else if (is_contained(
                 {".maxclusterrank", ".abi_preserve", ".abi_preserve_control"},
                 word))
      parseCount();
    else if (word == ".reqnctapercluster" || word == ".explicitcluster")
      error(word.begin(), "clusters are not supported");
    else if (word != ".noreturn")
      error(word.begin(), "the directive '" + word + "' is not supported here");
  }
}

FunctionHeader Parser::parseFunctionHeader() {
  FunctionHeader header;
  header.isKernel = take().text == ".entry";
  if (!header.isKernel)
    header.prototype.results = parseParameterList();
  header.name = expect(Token::Name, "the function's name");
  header.prototype.params = parseParameterList();
  for (const Variable &param : header.prototype.params)
    if (header.isKernel && param.space != StateSpace::Param)
      error(param.name.begin(), "a kernel's parameter must be in '.param'");
  parseFunctionDirectives(header);
  return header;
}

Prototype Parser::parseCallPrototype() {
  FunctionHeader header;
  header.prototype.results = parseParameterList();
  if (!accept("_"))
    expected("'_'");
  header.prototype.params = parseParameterList();
  parseFunctionDirectives(header);
  return std::move(header.prototype);
}

} // namespace wis::frontend
