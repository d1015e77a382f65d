// One instruction, as the function that lowers its form sees it.
//
// After an error each method still gives a value of the type asked for, so
// those functions need no error paths. They read all operands before they
// write any.

#ifndef WIS_FRONTEND_LOWERING_INSTRUCTION_H
#define WIS_FRONTEND_LOWERING_INSTRUCTION_H

#include "frontend/Lowering/FunctionLowering.h"

namespace wis::frontend {

template <typename T>
struct Choice {
  llvm::StringLiteral modifier;
  T value;
};

class Instruction {
public:
  Instruction(FunctionLowering &function, const Statement &statement,
              const Mnemonic &mnemonic)
      : function(function), builder(function.builder), mnemonic(mnemonic),
        operands(statement.operands), at(statement.at) {}

  bool is(llvm::StringRef opcode) const { return mnemonic.opcode == opcode; }
  bool has(llvm::StringRef modifier) const {
    return llvm::is_contained(mnemonic.modifiers, modifier);
  }
  /// The value of the first modifier that is in `choices`.
  template <typename T, size_t N>
  std::optional<T> choose(const Choice<T> (&choices)[N]) const {
    for (llvm::StringRef modifier : mnemonic.modifiers)
      for (const Choice<T> &choice : choices)
        if (choice.modifier == modifier)
          return choice.value;
    return std::nullopt;
  }
  PtxType type(unsigned index = 0) const { return mnemonic.types[index]; }
  isa::Sign sign(unsigned index = 0) const { return signOf(type(index)); }
  isa::FloatFlags floatFlags() const;
  std::optional<isa::Rounding> rounding() const;
  isa::Combiner integerCombiner() const;

  void error(const Operand &operand, const llvm::Twine &cause) {
    function.error(operand.at(), cause);
  }
  /// For forms whose count depends on a modifier. Returns whether it is right.
  bool expectOperands(size_t count);
  /// The same, with a cache policy last if a modifier announces one.
  bool expectPolicyAfter(size_t count);

  Term read(const Operand &operand, PtxType type);
  Term read(unsigned index, PtxType type) {
    return read(operands[index], type);
  }
  Term read(unsigned index) { return read(index, type()); }
  Term readWord(unsigned index) { return read(index, types::b32); }
  /// The bits as whatever type they already have.
  Term readBits(const Operand &operand, PtxType type);
  /// As `st` and `cvt` do, takes the low bits of a wider register.
  Term readLow(const Operand &operand, PtxType type);
  /// The value of an operand that must be an integer constant.
  int64_t readConstant(unsigned index);
  /// The `count` operands in braces, which one alone may do without.
  llvm::ArrayRef<Operand> elements(const Operand &operand, unsigned count);
  Terms readVector(const Operand &operand, unsigned count, PtxType type);

  void write(const Operand &operand, Term value);
  void write(Term value) { write(operands[0], value); }
  /// For `d|p`, where `second` is made only if `|p` is there.
  void writePair(Term first, llvm::function_ref<Term()> second);
  /// As `ld` and `cvt` do, extends into a wider register.
  void writeExtended(const Operand &operand, Term value, PtxType type);
  void writeVector(const Operand &operand, llvm::ArrayRef<Term> values);
  void writeRegister(unsigned index, Term value);

  /// Where a variable operand is, or nothing if it is no variable.
  std::optional<Address> variableAddress(const Operand &operand);
  /// A `[ ]` operand, in `space` unless that is generic and it names a
  /// variable.
  Address address(const Operand &operand, StateSpace space);
  /// The same, converted to a shared address if it is generic.
  Term sharedAddress(const Operand &operand);
  /// What a name means in the module, or null after an error.
  const Symbol *lookUp(const Operand &operand);

  FunctionLowering &function;
  Builder &builder;
  const Mnemonic &mnemonic;
  llvm::ArrayRef<Operand> operands;
  const char *at;
  /// Null if there is none, or the instruction is in a block that it guards.
  Term guard;

private:
  unsigned registerWidth(const Operand &operand) const {
    return function.function.registers[operand.index].bits;
  }
  bool checkRegister(const Operand &operand, unsigned bits);
  Term readLiteral(const Operand &operand, PtxType type);
  Term readSymbol(const Operand &operand, PtxType type);
  Term readPacked(const Operand &operand, PtxType type);
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_INSTRUCTION_H
