#include "frontend/Syntax/Lexer.h"

#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cstring>

using namespace llvm;

namespace wis::frontend {
namespace {

enum CharClass : uint8_t { Space = 1, Word = 2, Punctuation = 4 };

constexpr auto charClasses = [] {
  std::array<uint8_t, 256> classes = {};
  auto mark = [&](std::string_view chars, CharClass charClass) {
    for (char c : chars)
      classes[c] = charClass;
  };
  mark(" \t\n\r\f\v", Space);
  mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$",
       Word);
  mark("{}[]()<>,;:@!|&^~+-*/%=?", Punctuation);
  return classes;
}();

bool has(char c, CharClass charClass) {
  return charClasses[static_cast<uint8_t>(c)] & charClass;
}

const char *skipAll(const char *p, CharClass charClass) {
  while (has(*p, charClass))
    ++p;
  return p;
}

const char *skipDotted(const char *p) {
  p = skipAll(p + 1, Word);
  while (p[0] == ':' && p[1] == ':' && has(p[2], Word))
    p = skipAll(p + 2, Word);
  return p;
}

const char *skipNumber(const char *start) {
  const char *p = skipAll(start, Word);
  if (start[0] == '0' && isAlpha(start[1]) && toLower(start[1]) != 'e')
    return p;
  if (*p == '.')
    p = skipAll(p + 1, Word);
  if (toLower(p[-1]) == 'e' && (*p == '+' || *p == '-'))
    p = skipAll(p + 1, Word);
  return p;
}

bool isTwoCharOperator(const char *p) {
  switch (*p) {
  case '<':
  case '>':
    return p[1] == *p || p[1] == '=';
  case '&':
  case '|':
  case '=':
    return p[1] == *p;
  default:
    return *p == '!' && p[1] == '=';
  }
}

bool startsComment(const char *p) {
  return p[0] == '/' && (p[1] == '/' || p[1] == '*');
}

} // namespace

Lexer::Lexer(StringRef text, const char *start, Diagnostics &diagnostics)
    : end(text.end()), diagnostics(diagnostics), token{Token::End, {start, 0}} {
  advance();
}

void Lexer::error(const char *at, const Twine &cause) {
  diagnostics.error(at, cause);
  token = {Token::End, {end, 0}};
}

const char *Lexer::skipComment(const char *p) {
  if (p[1] == '/')
    return p + std::strcspn(p, "\n\r");
  size_t close = StringRef(p, end - p).find("*/", 2);
  if (close != StringRef::npos)
    return p + close + 2;
  error(p, "the comment is not closed");
  return end;
}

const char *Lexer::skipString(const char *start) {
  for (const char *p = start + 1; p < end && *p != '\n'; ++p) {
    if (*p == '"')
      return p + 1;
    if (*p == '\\')
      ++p;
  }
  error(start, "the string is not closed");
  return end;
}

void Lexer::rejectCharacter(const char *p) {
  if (*p == '#')
    return error(p, "preprocessor directives are not supported; run the C "
                    "preprocessor on the file first");
  if (isPrint(*p))
    return error(p, "unexpected character '" + Twine(*p) + "'");
  error(p,
        "unexpected byte 0x" + toHex(StringRef(p, 1)) + "; PTX is ASCII text");
}

void Lexer::advance() {
  const char *start = skipAll(token.text.end(), Space);
  while (startsComment(start))
    start = skipAll(skipComment(start), Space);

  Token::Kind kind = Token::End;
  const char *p = start;
  if (isDigit(*p) || (*p == '.' && isDigit(p[1]))) {
    kind = Token::Number;
    p = skipNumber(p);
  } else if (has(*p, Word) || (*p == '%' && has(p[1], Word))) {
    kind = Token::Name;
    p = skipAll(p + 1, Word);
  } else if (has(*p, Punctuation)) {
    kind = Token::Punctuation;
    p += isTwoCharOperator(p) ? 2 : 1;
  } else if (*p == '.' && has(p[1], Word)) {
    kind = Token::Dotted;
    p = skipDotted(p);
  } else if (*p == '"') {
    kind = Token::String;
    p = skipString(p);
  } else if (p != end) {
    rejectCharacter(p);
  }
  token = diagnostics.failed() ? Token{Token::End, {end, 0}}
                               : Token{kind, StringRef(start, p - start)};
}

StringRef Lexer::takeMnemonic() {
  const char *p = token.text.end();
  while (*p == '.' && has(p[1], Word))
    p = skipDotted(p);
  token.text = StringRef(token.at(), p - token.at());
  return take().text;
}

const char *Lexer::skipBraces() {
  const char *open = token.at();
  const char *p = open + 1;
  for (size_t depth = 1; depth != 0 && !diagnostics.failed();) {
    p += std::strcspn(p, "{}/\"");
    if (p == end)
      error(open, "this '{' is not closed");
    else if (*p == '\0')
      rejectCharacter(p);
    else if (*p == '"')
      p = skipString(p);
    else if (*p == '/')
      p = startsComment(p) ? skipComment(p) : p + 1;
    else
      depth += *p++ == '{' ? 1 : -1;
  }
  seek(p);
  return p;
}

} // namespace wis::frontend
