// Literals and constant expressions, which follow C with 64-bit values.

#include "frontend/Syntax/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <bit>
#include <charconv>

using namespace llvm;

namespace wis::frontend {
namespace {

/// Zero if the token is no binary operator.
unsigned precedence(const Token &token) {
  if (token.kind != Token::Punctuation || token.is(',') || token.is(';'))
    return 0;
  return StringSwitch<unsigned>(token.text)
      .Cases("*", "/", "%", 10)
      .Cases("+", "-", 9)
      .Cases("<<", ">>", 8)
      .Cases("<", ">", "<=", ">=", 7)
      .Cases("==", "!=", 6)
      .Case("&", 5)
      .Case("^", 4)
      .Case("|", 3)
      .Case("&&", 2)
      .Case("||", 1)
      .Default(0);
}

Constant fromDouble(double value) {
  return {Constant::Float64, std::bit_cast<uint64_t>(value)};
}

template <typename T>
std::optional<bool> compare(StringRef op, T a, T b) {
  return StringSwitch<std::optional<bool>>(op)
      .Case("<", a < b)
      .Case(">", a > b)
      .Case("<=", a <= b)
      .Case(">=", a >= b)
      .Case("==", a == b)
      .Case("!=", a != b)
      .Default(std::nullopt);
}

std::optional<Constant> applyToFloats(StringRef op, double a, double b) {
  if (std::optional<bool> result = compare(op, a, b))
    return Constant{Constant::Signed, *result};
  return StringSwitch<std::optional<Constant>>(op)
      .Case("+", fromDouble(a + b))
      .Case("-", fromDouble(a - b))
      .Case("*", fromDouble(a * b))
      .Case("/", fromDouble(a / b))
      .Default(std::nullopt);
}

/// A divisor is not zero.
Constant applyToIntegers(StringRef op, Constant left, Constant right) {
  bool isSigned = left.kind == Constant::Signed && right.kind == left.kind;
  Constant::Kind usual = isSigned ? Constant::Signed : Constant::Unsigned;
  uint64_t a = left.bits, b = right.bits;
  int64_t signedA = a, signedB = b;
  if (auto result =
          isSigned ? compare(op, signedA, signedB) : compare(op, a, b))
    return {Constant::Signed, *result};
  if (op == "/")
    return {usual, !isSigned ? a / b : signedB == -1 ? -a : signedA / signedB};
  if (op == "%")
    return {Constant::Signed, a % b};
  uint64_t shiftedRight = left.kind == Constant::Signed
                              ? signedA >> std::min<uint64_t>(b, 63)
                          : b < 64 ? a >> b
                                   : 0;
  return StringSwitch<Constant>(op)
      .Case("+", {usual, a + b})
      .Case("-", {usual, a - b})
      .Case("*", {usual, a * b})
      .Case("<<", {left.kind, b < 64 ? a << b : 0})
      .Case(">>", {left.kind, shiftedRight})
      .Case("&", {usual, a & b})
      .Case("|", {usual, a | b})
      .Case("^", {usual, a ^ b})
      .Case("&&", {Constant::Signed, a && b})
      .Default({Constant::Signed, a || b});
}

template <typename T, typename... Base>
bool readAll(StringRef text, T &value, Base... base) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end();
}

std::optional<Constant> readNumber(StringRef text) {
  char prefix = text.size() > 2 && text[0] == '0' ? toLower(text[1]) : '\0';
  uint64_t bits = 0;
  if (prefix == 'f' || prefix == 'd') {
    if (text.size() != (prefix == 'f' ? 10 : 18) ||
        !readAll(text.drop_front(2), bits, 16))
      return std::nullopt;
    return Constant{prefix == 'f' ? Constant::Float32 : Constant::Float64,
                    bits};
  }
  StringRef digits = text;
  bool isUnsigned = digits.consume_back("U");
  int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  if (readAll(digits.drop_front(base == 16 || base == 2 ? 2 : 0), bits, base))
    return Constant{
        isUnsigned || bits >> 63 ? Constant::Unsigned : Constant::Signed, bits};
  double value = 0;
  if (text.find_first_of(".eE") != StringRef::npos && readAll(text, value))
    return fromDouble(value);
  return std::nullopt;
}

} // namespace

double Constant::toDouble() const {
  return kind == Float32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                         : std::bit_cast<double>(bits);
}

std::optional<uint64_t> Constant::as(PtxType type) const {
  if (!isFloat()) {
    if (type.kind == PtxType::Predicate)
      return bits != 0;
    return type.isFloat() ? std::nullopt : std::optional(bits);
  }
  unsigned width = kind == Float32 ? 32 : 64;
  if (type.lanes == 1 && type.bits == width &&
      (type.isFloat() || type.kind == PtxType::Bits))
    return bits;
  // Widening is refused: the manual keeps the value, but ptxas keeps the bits.
  if (type.lanes == 1 && type.isFloat() && type.bits < width)
    return floatBits(toDouble(), type);
  return std::nullopt;
}

Constant Parser::parseNumber() {
  StringRef text = expect(Token::Number, "an operand or a constant");
  if (text.empty())
    return {};
  std::optional<Constant> number = readNumber(text);
  if (!number)
    error(text.begin(), "the number is malformed or does not fit 64 bits");
  return number.value_or(Constant());
}

Constant Parser::apply(StringRef op, Constant left, Constant right) {
  if (left.isFloat() && right.isFloat()) {
    if (auto result = applyToFloats(op, left.toDouble(), right.toDouble()))
      return *result;
    error(op.begin(), "'" + op + "' needs integers");
  } else if (left.isFloat() || right.isFloat()) {
    error(op.begin(), "'" + op + "' mixes an integer and a float");
  } else if ((op == "/" || op == "%") && right.bits == 0) {
    error(op.begin(), "division by zero in a constant expression");
  } else {
    return applyToIntegers(op, left, right);
  }
  return {};
}

Constant Parser::parseUnary(unsigned depth) {
  checkNesting(depth);
  if (peek().kind == Token::Number)
    return parseNumber();
  if (accept("WARP_SZ"))
    return {Constant::Signed, 32};
  if (accept('+'))
    return parseUnary(depth + 1);
  if (accept('-')) {
    Constant value = parseUnary(depth + 1);
    uint64_t sign = uint64_t{1} << (value.kind == Constant::Float32 ? 31 : 63);
    return {value.kind, value.isFloat() ? value.bits ^ sign : -value.bits};
  }

  const char *at = peek().at();
  auto integerOperand = [&] {
    Constant value = parseUnary(depth + 1);
    if (value.isFloat())
      error(at, "the operator needs an integer");
    return value.bits;
  };
  if (accept('!'))
    return {Constant::Signed, !integerOperand()};
  if (accept('~'))
    return {Constant::Unsigned, ~integerOperand()};
  if (!accept('('))
    return parseNumber();
  if (bool isSigned = accept(".s64"); isSigned || accept(".u64")) {
    expect(')');
    return {isSigned ? Constant::Signed : Constant::Unsigned, integerOperand()};
  }
  Constant value = parseExpression(depth + 1);
  expect(')');
  return value;
}

Constant Parser::parseBinary(unsigned minPrecedence, unsigned depth) {
  Constant left = parseUnary(depth);
  for (unsigned level; (level = precedence(peek())) >= minPrecedence;) {
    StringRef op = take().text;
    left = apply(op, left, parseBinary(level + 1, depth + 1));
  }
  return left;
}

Constant Parser::parseExpression(unsigned depth) {
  Constant condition = parseBinary(1, depth);
  if (!accept('?'))
    return condition;
  Constant ifTrue = parseExpression(depth + 1);
  expect(':');
  Constant ifFalse = parseExpression(depth + 1);
  return condition.bits ? ifTrue : ifFalse;
}

int64_t Parser::parseInteger() {
  const char *at = peek().at();
  Constant value = parseExpression();
  if (value.isFloat())
    error(at, "expected an integer");
  return value.bits;
}

uint32_t Parser::parseCount() {
  const char *at = peek().at();
  Constant value = parseNumber();
  if (value.isFloat() || value.bits > UINT32_MAX)
    error(at, "expected an integer that fits 32 bits");
  return value.bits;
}

} // namespace wis::frontend
