#include "frontend/Syntax/ModuleIndex.h"

#include "frontend/Limits.h"
#include "frontend/Syntax/Initialiser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace wis::frontend {

/// Fills a ModuleIndex from the directives outside functions.
class ModuleParser : Parser {
public:
  ModuleParser(ModuleIndex &index, const char *start, Diagnostics &diagnostics)
      : Parser(index.input.text, start, diagnostics), index(index) {}

  void parse();

private:
  void parseUnitHeader();
  void parseTarget();
  void parseDirective();
  void parseFile();
  void parseAlias();
  void parseFunction(Symbol::Linkage linkage);
  void parseNestedVariables(StringRef body);
  void parseVariables(Symbol::Linkage linkage, bool isExtern,
                      bool nested = false);
  void skipReference();
  Symbol &add(const Symbol &value);
  void layOutVariables();
  void link(Symbol &symbol, Initialiser &initialiser,
            std::vector<uint64_t> &relocations);

  Unit &unit() { return index.units.back(); }

  ModuleIndex &index;
  std::vector<std::pair<Symbol *, Initialiser>> segmentVariables;
  uint64_t initialiserBytes = 0;
};

Symbol &ModuleParser::add(const Symbol &value) {
  Symbol &symbol = index.symbols.emplace_back(value);
  symbol.unit = &unit();
  symbol.id = index.symbols.size();
  if (symbol.nested)
    index.nested[symbol.name.begin()] = &symbol;
  if (symbol.nested || symbol.name.empty())
    return symbol;
  auto enter = [&](Symbol *&known, bool weakYields) {
    if (known && known->defined) {
      if (!symbol.defined || (weakYields && symbol.linkage == Symbol::Weak))
        return;
      if (!weakYields || known->linkage != Symbol::Weak)
        error(symbol.name.begin(), "'" + symbol.name + "' is defined twice");
    }
    known = &symbol;
  };
  enter(unit().symbols[symbol.name], false);
  if (symbol.defined && symbol.linkage != Symbol::Private)
    enter(index.exported[symbol.name], true);
  return symbol;
}

void ModuleParser::parseTarget() {
  do {
    StringRef word = expect(Token::Name, "a target such as sm_90");
    StringRef number = word;
    if (number.consume_front("sm_") || number.consume_front("compute_")) {
      if (number.rtrim("af").getAsInteger(10, unit().architecture))
        error(word.begin(), "unknown architecture '" + word + "'");
      // Before sm_20, floats flushed subnormals without being asked.
      else if (unit().architecture < 20)
        error(word.begin(), "targets before sm_20 are not supported");
    } else if (!is_contained(
                   {"debug", "texmode_unified", "texmode_independent"}, word)) {
      error(word.begin(), "the target option '" + word + "' is not supported");
    }
  } while (accept(','));
}

void ModuleParser::parseUnitHeader() {
  unsigned number = index.units.size();
  index.units.emplace_back().number = number;
  if (!accept(".version"))
    expected("'.version', with which PTX starts");
  StringRef version = expect(Token::Number, "a version such as 9.0");
  auto [majorText, minorText] = version.split('.');
  unsigned major = 0, minor = 0;
  if (majorText.getAsInteger(10, major) || minorText.getAsInteger(10, minor))
    error(version.begin(), "expected a version such as 9.0");
  if (std::pair(major, minor) > std::pair(9U, 0U))
    error(version.begin(),
          "PTX ISA " + version + " is newer than 9.0, the newest supported");
  if (!accept(".target"))
    expected("'.target'");
  parseTarget();
}

void ModuleParser::parseFile() {
  uint32_t number = parseCount();
  unit().files[number] =
      expect(Token::String, "a path").substr(1).rsplit('"').first;
  // A timestamp and a size may follow.
  while (accept(','))
    expect(Token::Number, "a number");
}

void ModuleParser::parseAlias() {
  StringRef alias = expect(Token::Name, "a function");
  expect(',');
  StringRef name = expect(Token::Name, "a function");
  expect(';');
  Symbol *declared = unit().symbols.lookup(alias);
  Symbol *target = unit().symbols.lookup(name);
  if (!declared || !target || !target->defined)
    return error(alias.begin(),
                 "an alias must be declared, and name a function "
                 "that is defined before it");
  unit().symbols[alias] = target;
  if (declared->linkage != Symbol::Private)
    index.exported.try_emplace(alias, target);
}

// The header is only skimmed, so that what is wrong with it fails no other
// kernel.
void ModuleParser::parseFunction(Symbol::Linkage linkage) {
  const char *start = peek().at();
  Symbol symbol{take().text == ".entry" ? Symbol::Kernel : Symbol::Function,
                linkage};
  for (int depth = 0; !atEnd() && (depth > 0 || peek().kind != Token::Name);) {
    if (peek().is('{') || peek().is(';'))
      break;
    Token token = take();
    depth += token.is('(') - token.is(')');
  }
  symbol.name = expect(Token::Name, "the function's name");
  while (!peek().is('{') && !peek().is(';')) {
    if (atEnd())
      return expected("the function's body");
    if (take().text == ".pragma")
      skipPragma();
  }
  symbol.defined = peek().is('{');
  const char *body = peek().at();
  const char *end = symbol.defined ? skipBraces() : take().text.end();
  symbol.text = StringRef(start, end - start);
  add(symbol);
  parseNestedVariables(StringRef(body, end - body));
}

/// A quick test that is false for what compilers write.
static bool mayDeclare(StringRef body, StringRef space) {
  while (const char *found = static_cast<const char *>(
             memmem(body.data(), body.size(), space.data(), space.size()))) {
    if (!isAlnum(found[-1]))
      return true;
    body = body.drop_front(found + space.size() - body.begin());
  }
  return false;
}

// The segment's layout must be known before any body is parsed.
void ModuleParser::parseNestedVariables(StringRef body) {
  if (failed() || (!mayDeclare(body, ".global") && !mayDeclare(body, ".const")))
    return;
  Diagnostics ignored(index.input);
  Lexer lexer(index.input.text, body.begin(), ignored);
  for (Token::Kind previous = Token::End; lexer.peek().at() < body.end();
       previous = lexer.take().kind)
    if (previous != Token::Name && previous != Token::Dotted &&
        is_contained({".global", ".const"}, lexer.peek().text)) {
      seek(lexer.peek().at());
      parseVariables(Symbol::Private, /*isExtern=*/false, /*nested=*/true);
    }
  seek(body.end());
}

// Texture and surface references fail only the kernels that use them.
void ModuleParser::skipReference() {
  while (!atEnd() && !accept(';'))
    take();
}

void ModuleParser::parseVariables(Symbol::Linkage linkage, bool isExtern,
                                  bool nested) {
  Lexer ahead = *this;
  ahead.take();
  if (is_contained({".texref", ".samplerref", ".surfref"}, ahead.peek().text))
    return skipReference();

  const char *at = peek().at();
  const Variable head = parseDeclarationHead();
  bool inSegment = head.inSegment();
  if (!inSegment && head.space != StateSpace::Shared)
    error(at, "outside a function, a variable must be global, constant or "
              "shared");
  do {
    Symbol symbol{Symbol::Variable, linkage, !isExtern,
                  expect(Token::Name, "the variable's name")};
    symbol.nested = nested;
    symbol.variable = head;
    symbol.variable.name = symbol.name;
    Dimensions dimensions = parseDimensions(symbol.variable);
    Initialiser initialiser;
    if (accept('=')) {
      if (!inSegment || isExtern)
        error(symbol.name.begin(), "this variable cannot have an initialiser");
      initialiser =
          parseInitialiser(*this, symbol.variable, dimensions,
                           limits::initialiserBytes - initialiserBytes);
      initialiserBytes += initialiser.bytes.size();
    }
    if (symbol.variable.size == 0 && !isExtern)
      error(symbol.name.begin(), "the array needs a length");
    Symbol &added = add(symbol);
    if (inSegment && !isExtern)
      segmentVariables.emplace_back(&added, std::move(initialiser));
  } while (accept(','));
  expect(';');
}

void ModuleParser::parseDirective() {
  if (peek().text == ".version")
    return parseUnitHeader();
  if (accept(".target"))
    return parseTarget();
  if (accept(".file"))
    return parseFile();
  if (accept(".alias"))
    return parseAlias();
  if (accept(".pragma"))
    return skipPragma();
  if (accept(".address_size")) {
    if (const char *at = peek().at(); parseCount() != 64)
      error(at, "only '.address_size 64' is supported");
    return;
  }
  if (accept(".section")) {
    take();
    if (!peek().is('{'))
      return expected("'{'");
    skipBraces();
    return;
  }

  bool isExtern = accept(".extern");
  Symbol::Linkage linkage = isExtern || accept(".visible") ? Symbol::Visible
                            : accept(".weak") || accept(".common")
                                ? Symbol::Weak
                                : Symbol::Private;
  if (peek().text == ".entry" || peek().text == ".func")
    parseFunction(linkage);
  else if (stateSpaceNamed(peek().text))
    parseVariables(linkage, isExtern);
  else
    expected("a function, a variable or a directive");
}

void ModuleParser::link(Symbol &symbol, Initialiser &initialiser,
                        std::vector<uint64_t> &relocations) {
  for (auto [offset, name] : initialiser.references) {
    const Symbol *target = index.find(*symbol.unit, name);
    uint64_t address = 0;
    if (target && target->kind != Symbol::Variable) {
      // One that is not defined, as a pure virtual function, faults when
      // called.
      address = target->id;
      if (target->kind == Symbol::Function && target->defined)
        index.addressed.insert(target);
    } else if (target && target->defined &&
               target->variable.space != StateSpace::Shared) {
      address = target->offset;
      relocations.push_back(offset);
    } else {
      symbol.unresolved = name;
    }
    char *word = &initialiser.bytes[offset];
    support::endian::write64le(word, support::endian::read64le(word) + address);
  }
}

void ModuleParser::layOutVariables() {
  erase_if(segmentVariables, [&](const auto &entry) {
    const Symbol *symbol = entry.first;
    return !symbol->nested && index.find(*symbol->unit, symbol->name) != symbol;
  });
  GlobalsLayout &layout = index.layout;
  for (Symbol *symbol : make_first_range(segmentVariables)) {
    symbol->offset = alignTo(layout.size, symbol->variable.alignment);
    layout.size = symbol->offset + symbol->variable.size;
    layout.alignment = std::max(layout.alignment, symbol->variable.alignment);
    if (layout.size > limits::globalBytes)
      return error(symbol->name.begin(),
                   "the module's variables pass the limit of " +
                       Twine(limits::globalBytes) + " bytes");
  }
  for (auto &[symbol, initialiser] : segmentVariables) {
    std::vector<uint64_t> relocations;
    link(*symbol, initialiser, relocations);
    if (!symbol->unresolved.empty())
      continue;
    index.segment.push_back(symbol);
    layout.variables.push_back(
        {symbol->linkName(), symbol->offset, symbol->variable.size,
         symbol->variable.space == StateSpace::Constant,
         symbol->variable.managed, std::move(initialiser.bytes),
         std::move(relocations)});
  }
}

void ModuleParser::parse() {
  parseUnitHeader();
  while (!atEnd())
    if (!accept(';'))
      parseDirective();
  if (failed())
    return;
  layOutVariables();
  for (const Symbol &symbol : index.symbols)
    if (symbol.kind == Symbol::Kernel && symbol.defined)
      index.kernelsByName.try_emplace(symbol.name,
                                      index.find(*symbol.unit, symbol.name));
}

std::string Symbol::linkName() const {
  if (nested)
    return (name + ".n" + Twine(id)).str();
  // nvcc gives a name of its own to each private symbol that a host can ask
  // for.
  if (linkage != Private || kind == Kernel || unit->number == 0)
    return name.str();
  return (name + "." + Twine(unit->number)).str();
}

Expected<std::unique_ptr<ModuleIndex>> ModuleIndex::build(Source source) {
  if (source.text.size() > limits::ptxBytes)
    return createStringError(source.name +
                             ": error: PTX is larger than the limit of " +
                             Twine(limits::ptxBytes) + " bytes");
  if (hasUTF16ByteOrderMark(ArrayRef(source.text.data(), source.text.size())))
    return createStringError(source.name +
                             ": error: the file is UTF-16; save it as UTF-8");
  // Containers pad text with NULs.
  source.text.resize(StringRef(source.text).rtrim('\0').size());

  std::unique_ptr<ModuleIndex> index(new ModuleIndex(std::move(source)));
  StringRef text = index->input.text;
  text.consume_front("\xef\xbb\xbf");
  Diagnostics diagnostics(index->input);
  ModuleParser(*index, text.begin(), diagnostics).parse();
  if (Error error = diagnostics.toError())
    return error;
  return index;
}

const Symbol *ModuleIndex::find(const Unit &unit, StringRef name) const {
  Symbol *own = unit.symbols.lookup(name);
  if (!own || own->linkage == Symbol::Private)
    return own;
  return exported.lookup_or(name, own);
}

void ModuleIndex::findAddressedFunctions(const Symbol &user) const {
  // A body that does not lex is reported when its own kernel is asked for.
  Diagnostics ignored(input);
  Lexer lexer(input.text, user.name.end(), ignored);
  bool expectCallee = false;
  int depth = 0;
  while (lexer.peek().kind != Token::End &&
         lexer.peek().at() < user.text.end()) {
    Token token = lexer.take();
    depth += token.is('(') - token.is(')');
    if (token.kind != Token::Name)
      continue;
    if (token.text == "call") {
      expectCallee = true;
    } else if (expectCallee) {
      expectCallee = depth != 0;
    } else if (const Symbol *symbol = find(*user.unit, token.text);
               symbol && symbol->kind == Symbol::Function && symbol->defined) {
      addressed.insert(symbol);
    }
  }
}

ArrayRef<const Symbol *> ModuleIndex::addressedFunctions() const {
  std::call_once(bodiesScanned, [this] {
    for (const Symbol &symbol : symbols)
      if (symbol.kind != Symbol::Variable && symbol.defined)
        findAddressedFunctions(symbol);
  });
  return addressed.getArrayRef();
}

} // namespace wis::frontend
