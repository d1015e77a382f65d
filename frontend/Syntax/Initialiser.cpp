#include "frontend/Syntax/Initialiser.h"

#include "frontend/Limits.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace llvm;

namespace wis::frontend {
namespace {

class InitialiserParser {
public:
  InitialiserParser(Parser &parser, PtxType type, uint64_t maxBytes)
      : parser(parser), type(type), maxBytes(maxBytes) {}

  /// Returns the number of bytes that the elements cover.
  uint64_t parse(ArrayRef<uint64_t> dimensions, uint64_t offset);
  Initialiser finish();

private:
  /// A constant, or the address of `symbol` plus one.
  struct Element {
    StringRef symbol;
    uint64_t bits = 0;
  };
  Element parseElement();
  void parseScalar(uint64_t offset);
  void parseMaskedByte(uint64_t offset, uint64_t mask, const char *at);
  void store(uint64_t offset, uint64_t bits, unsigned size);
  void rejectPartialAddress();

  Parser &parser;
  PtxType type;
  uint64_t maxBytes;
  Initialiser result;
  /// How many bytes of the last reference are still to come.
  unsigned missingBytes = 0;
};

void InitialiserParser::store(uint64_t offset, uint64_t bits, unsigned size) {
  if (offset + size > maxBytes)
    return parser.error(parser.peek().at(),
                        "the module's initialisers pass the limit of " +
                            Twine(limits::initialiserBytes) + " bytes");
  result.bytes.resize(offset);
  for (unsigned byte = 0; byte < size; ++byte, bits >>= 8)
    result.bytes.push_back(static_cast<char>(bits));
}

InitialiserParser::Element InitialiserParser::parseElement() {
  const char *at = parser.peek().at();
  if (parser.peek().kind != Token::Name || parser.peek().text == "WARP_SZ") {
    std::optional<uint64_t> bits = parser.parseExpression().as(type);
    if (!bits)
      parser.error(at, "the constant does not have the variable's type");
    return {{}, bits.value_or(0)};
  }
  // A global or constant address is also the generic one.
  Element element{parser.take().text};
  if (element.symbol == "generic" && parser.accept('(')) {
    element.symbol = parser.expect(Token::Name, "a variable");
    parser.expect(')');
  }
  if (parser.peek().is('+') || parser.peek().is('-'))
    element.bits = parser.parseInteger();
  return element;
}

void InitialiserParser::rejectPartialAddress() {
  parser.error(result.references.back().symbol.begin(),
               "only whole 64-bit addresses are supported in an initialiser");
}

// Packed structures spell an address as 0xFF(a), 0xFF00(a) and so on.
void InitialiserParser::parseMaskedByte(uint64_t offset, uint64_t mask,
                                        const char *at) {
  unsigned byte = std::countr_zero(mask) / 8 % 8;
  if (mask != uint64_t{0xff} << byte * 8)
    return parser.error(at, "a mask must select one whole byte");
  Element element = parseElement();
  parser.expect(')');
  store(offset, element.bits >> byte * 8 & 0xff, type.bytes());
  if (element.symbol.empty())
    return;
  if (missingBytes == 0) {
    result.references.push_back({offset, element.symbol});
    missingBytes = 8;
  }
  const Initialiser::Reference &reference = result.references.back();
  if (byte != 8 - missingBytes-- || offset != reference.offset + byte ||
      element.symbol != reference.symbol)
    rejectPartialAddress();
}

void InitialiserParser::parseScalar(uint64_t offset) {
  const char *at = parser.peek().at();
  Element element = parseElement();
  if (element.symbol.empty() && parser.accept('('))
    return parseMaskedByte(offset, element.bits, at);
  store(offset, element.bits, type.bytes());
  if (element.symbol.empty())
    return;
  if (missingBytes == 0)
    result.references.push_back({offset, element.symbol});
  if (missingBytes != 0 || type.bits != 64)
    rejectPartialAddress();
}

uint64_t InitialiserParser::parse(ArrayRef<uint64_t> dimensions,
                                  uint64_t offset) {
  uint64_t stride = type.bytes();
  if (dimensions.empty()) {
    parseScalar(offset);
    return stride;
  }
  for (uint64_t length : dimensions.drop_front())
    stride *= length;
  uint64_t count = 0;
  parser.expect('{');
  if (!parser.peek().is('}'))
    do {
      if (dimensions.front() != 0 && count == dimensions.front())
        parser.error(parser.peek().at(), "the initialiser has too many values");
      if (count * stride > limits::globalBytes)
        parser.error(parser.peek().at(), "the array is too large");
      parse(dimensions.drop_front(), offset + count++ * stride);
    } while (parser.accept(','));
  parser.expect('}');
  return count * stride;
}

Initialiser InitialiserParser::finish() {
  if (missingBytes != 0)
    rejectPartialAddress();
  return std::move(result);
}

} // namespace

Initialiser parseInitialiser(Parser &parser, Variable &variable,
                             Parser::Dimensions dimensions, uint64_t maxBytes) {
  if (variable.components > 1)
    dimensions.push_back(variable.components);
  InitialiserParser elements(parser, variable.type, maxBytes);
  uint64_t covered = elements.parse(dimensions, 0);
  if (variable.size == 0)
    variable.size = covered;
  return elements.finish();
}

} // namespace wis::frontend
