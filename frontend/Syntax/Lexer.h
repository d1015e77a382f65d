// Splits PTX text into tokens, and skips what need not be read yet.

#ifndef WIS_FRONTEND_SYNTAX_LEXER_H
#define WIS_FRONTEND_SYNTAX_LEXER_H

#include "frontend/Syntax/Diagnostics.h"

namespace wis::frontend {

struct Token {
  enum Kind : uint8_t {
    End,
    /// `add`, `%r1`, `$L__BB0_1` or `_`.
    Name,
    /// A directive or modifier with its dot: `.reg`, `.L2::128B`.
    Dotted,
    Number,
    String,
    Punctuation,
  };
  Kind kind = End;
  llvm::StringRef text;

  const char *at() const { return text.begin(); }
  bool is(char c) const {
    return kind == Punctuation && text.size() == 1 && text[0] == c;
  }
};

/// Holds one token. After an error it is always End, so that parsing loops
/// stop by themselves.
class Lexer {
public:
  Lexer(llvm::StringRef text, const char *start, Diagnostics &diagnostics);

  const Token &peek() const { return token; }
  Token take() {
    Token taken = token;
    advance();
    return taken;
  }
  /// Takes a Name together with the modifiers that touch it.
  llvm::StringRef takeMnemonic();
  /// Continues at `p`.
  void seek(const char *p) {
    token.text = {p, 0};
    advance();
  }
  /// At a `{`, moves past the matching `}` without making tokens. Returns the
  /// end of what it skipped.
  const char *skipBraces();

  void error(const char *at, const llvm::Twine &cause);
  bool failed() const { return diagnostics.failed(); }

private:
  void advance();
  /// Each returns the end of what starts at `p`.
  const char *skipComment(const char *p);
  const char *skipString(const char *p);
  void rejectCharacter(const char *p);

  const char *end;
  Diagnostics &diagnostics;
  Token token;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_LEXER_H
