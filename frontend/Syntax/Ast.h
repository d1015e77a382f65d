// A parsed PTX function. Scopes are gone: each use points to its declaration.

#ifndef WIS_FRONTEND_SYNTAX_AST_H
#define WIS_FRONTEND_SYNTAX_AST_H

#include "frontend/Syntax/Types.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Allocator.h"

#include <array>
#include <vector>

namespace wis::frontend {

/// A declared variable, parameter or register. Every StringRef in the tree
/// points into the source, and so gives a position for errors.
struct Variable {
  llvm::StringRef name;
  StateSpace space = StateSpace::Generic;
  PtxType type;
  /// 4 for `.v4`.
  unsigned components = 1;
  /// In bytes. Zero for an array whose length is left open.
  uint64_t size = 0;
  uint64_t alignment = 1;
  bool managed = false;
  /// Whether it is used other than at a fixed offset in `ld.param` and
  /// `st.param` or as an argument.
  bool addressTaken = false;
  /// For a parameter in the register space, its first register.
  unsigned firstRegister = 0;

  bool inSegment() const {
    return space == StateSpace::Global || space == StateSpace::Constant;
  }
  unsigned elementSize() const { return type.bytes() * components; }
};

struct Operand {
  enum Kind : uint8_t {
    /// `index` into Function::registers, plus `value`.
    Register,
    /// `index` into Function::variables, plus `value`.
    Local,
    /// A special register or a name of the module, plus `value`.
    Symbol,
    /// `index` into Function::labels.
    Label,
    Integer,
    /// `value` holds the bits.
    Float32,
    Float64,
    /// `_`
    Sink,
    /// `{a, b}`
    Vector,
    /// `[a + 4]`. Textures and tensors have more than one element.
    Address,
    /// `(a, b)` in a call.
    List,
    /// `a|b`
    Pair,
  };
  Kind kind = Sink;
  /// Whether `!` or `-` precedes a register.
  bool inverted = false;
  bool negated = false;
  /// Whether `value` counts elements, as in `array[2]`. For `array[i + 2]`,
  /// `elements` holds the register.
  bool subscripted = false;
  unsigned index = 0;
  int64_t value = 0;
  /// The first token.
  llvm::StringRef text;
  /// `.x` of a special register, or `.b0` in a video instruction.
  llvm::StringRef selector;
  llvm::MutableArrayRef<Operand> elements;

  const char *at() const { return text.begin(); }
  bool isLiteral() const {
    return kind == Integer || kind == Float32 || kind == Float64;
  }
};

/// What a `.loc` directive says.
struct SourcePosition {
  unsigned file = 0;
  unsigned line = 0;
  unsigned column = 0;

  bool operator==(const SourcePosition &) const = default;
};

/// An instruction, or the place of a label.
struct Statement {
  /// The opcode and its modifiers. Empty for a label.
  llvm::StringRef mnemonic;
  const char *at = nullptr;
  const Operand *guard = nullptr;
  llvm::ArrayRef<Operand> operands;
  SourcePosition position;
  unsigned label = 0;
};

struct Prototype {
  std::vector<Variable> results;
  std::vector<Variable> params;
};

struct Label {
  enum Kind : uint8_t { Code, BranchTargets, CallTargets, CallPrototype };
  Kind kind = Code;
  bool used = false;
  llvm::ArrayRef<Operand> targets;
  Prototype prototype;
};

struct FunctionHeader {
  llvm::StringRef name;
  bool isKernel = false;
  Prototype prototype;
  /// Zeros where the directive is absent.
  std::array<uint32_t, 3> maxThreads = {};
  std::array<uint32_t, 3> requiredThreads = {};
  uint32_t minBlocksPerSm = 0;
  uint32_t maxRegisters = 0;
};

struct Function : FunctionHeader {
  /// Only those that are used.
  std::vector<PtxType> registers;
  /// The results, then the parameters, then what the body declares.
  std::vector<Variable> variables;
  std::vector<Label> labels;
  std::vector<Statement> statements;
  /// Owns the operands.
  llvm::BumpPtrAllocator storage;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_AST_H
