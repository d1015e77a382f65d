// The grammar that modules and function bodies share: constant expressions,
// declarations and function headers.

#ifndef WIS_FRONTEND_SYNTAX_PARSER_H
#define WIS_FRONTEND_SYNTAX_PARSER_H

#include "frontend/Syntax/Ast.h"
#include "frontend/Syntax/Lexer.h"

#include "llvm/ADT/SmallVector.h"

namespace wis::frontend {

struct Constant {
  enum Kind : uint8_t { Signed, Unsigned, Float32, Float64 };
  Kind kind = Signed;
  uint64_t bits = 0;

  bool isFloat() const { return kind == Float32 || kind == Float64; }
  double toDouble() const;
  /// Its representation in the scalar type `type`, if PTX allows it there.
  std::optional<uint64_t> as(PtxType type) const;
};

class Parser : public Lexer {
public:
  using Lexer::Lexer;

  bool atEnd() const { return peek().kind == Token::End; }
  bool accept(char c) { return peek().is(c) && (take(), true); }
  bool accept(llvm::StringRef text) {
    return peek().text == text && (take(), true);
  }
  void expect(char c);
  llvm::StringRef expect(Token::Kind kind, llvm::StringRef what);
  /// Reports that the current token is not `what`.
  void expected(const llvm::Twine &what);
  /// Reports an error if `depth` is past the limit.
  void checkNesting(size_t depth);

  Constant parseExpression() { return parseExpression(0); }
  int64_t parseInteger();
  /// A lone literal that fits 32 bits.
  uint32_t parseCount();

  /// A state space, attributes and a type, which one or more names follow.
  Variable parseDeclarationHead();
  /// The lengths of an array, outermost first, with zero for `[]`.
  using Dimensions = llvm::SmallVector<uint64_t, 2>;
  /// Parses the `[4][2]` after a name, if any, and sets the variable's size.
  Dimensions parseDimensions(Variable &variable);

  /// From `.entry` or `.func` up to the body.
  FunctionHeader parseFunctionHeader();
  /// What follows `.callprototype`.
  Prototype parseCallPrototype();
  /// What follows `.pragma`. Pragmas are hints that change no result.
  void skipPragma();

private:
  Constant parseExpression(unsigned depth);
  Constant parseBinary(unsigned minPrecedence, unsigned depth);
  Constant parseUnary(unsigned depth);
  Constant parseNumber();
  Constant apply(llvm::StringRef op, Constant left, Constant right);

  uint64_t parseAlignment();
  void parseAttributes(Variable &variable);
  std::vector<Variable> parseParameterList();
  void parseFunctionDirectives(FunctionHeader &header);
  std::array<uint32_t, 3> parseShape();
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_PARSER_H
