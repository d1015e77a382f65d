// Resolves the names inside one function through its nested `{ }` scopes.

#ifndef WIS_FRONTEND_SYNTAX_SCOPES_H
#define WIS_FRONTEND_SYNTAX_SCOPES_H

#include "frontend/Syntax/Ast.h"

#include "llvm/ADT/DenseMap.h"

namespace wis::frontend {

class Scopes {
public:
  explicit Scopes(Function &function) : function(function) {}

  size_t depth() const { return scopes.size(); }
  void enter() { scopes.push_back({declarations.size(), pending.size()}); }
  void leave();

  /// Each returns false if the scope has the name already.
  bool declareRegister(const Variable &variable);
  /// `%r<4>` stands for `%r0` to `%r3`.
  bool declareRegisterRange(const Variable &variable, unsigned count);
  bool declareVariable(const Variable &variable);
  bool declareLabel(llvm::StringRef name, unsigned index);

  struct Binding {
    /// Register, Local, or Symbol if no scope has the name.
    Operand::Kind kind = Operand::Symbol;
    unsigned index = 0;
    /// A vector register is this many registers in a row.
    unsigned components = 1;
  };
  Binding lookUp(llvm::StringRef name);

  /// Turns the Symbol into a Label once a scope around it ends that has such a
  /// label, since a label can be used before its place.
  void resolveLabelLater(Operand &operand) { pending.push_back(&operand); }

private:
  static constexpr unsigned none = ~0U;
  using Table = llvm::DenseMap<llvm::StringRef, unsigned>;

  struct Declaration {
    llvm::StringRef name;
    Operand::Kind kind;
    PtxType type;
    unsigned components = 1;
    /// Of a range of registers.
    unsigned count = 0;
    /// Of the variable or label; for registers, a number that is never reused.
    unsigned index = 0;
    Table *table = nullptr;
    unsigned shadowed = none;
  };
  struct Scope {
    size_t firstDeclaration;
    size_t firstPending;
  };

  bool declare(Table &table, Declaration declaration);

  Function &function;
  std::vector<Scope> scopes;
  std::vector<Declaration> declarations;
  std::vector<Operand *> pending;
  /// Each gives the innermost declaration.
  Table names, ranges, labels;
  /// Registers are made on first use, as a range may be huge.
  llvm::DenseMap<std::pair<unsigned, unsigned>, unsigned> registers;
  unsigned registerDeclarations = 0;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_SCOPES_H
