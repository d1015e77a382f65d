// The table of instruction forms. It decides what is accepted, which function
// lowers it, and what docs/ptx.md lists.

#ifndef WIS_FRONTEND_LOWERING_FORMS_H
#define WIS_FRONTEND_LOWERING_FORMS_H

#include "frontend/Syntax/Types.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

namespace wis::frontend {

class Instruction;

struct Form {
  /// How a guard applies to it.
  enum Effect : uint8_t {
    /// It only writes registers, so it runs anyway and the writes are selected.
    Pure,
    /// It runs in a block of its own.
    Acts,
    /// It reads the guard itself.
    Branches,
  };

  /// The opcodes and then the slots. A slot is modifiers and groups joined by
  /// `|`, and ends with `?` if it may stay empty. Modifiers can come in any
  /// order, except that types, spaces and layouts keep theirs.
  llvm::StringLiteral syntax;
  /// Such as "d, a, b[, c]". Only their number is checked here.
  llvm::StringLiteral operands;
  void (*lower)(Instruction &);
  Effect effect = Pure;
};

/// A name for modifiers that many slots share.
struct ModifierGroup {
  llvm::StringLiteral name;
  llvm::StringRef modifiers;
};

struct Subject {
  llvm::StringLiteral title;
  llvm::ArrayRef<Form> forms;
};

/// Instructions of PTX that have no form.
struct Unsupported {
  llvm::StringLiteral feature;
  /// Mnemonics start with one of these, which spaces separate.
  llvm::StringLiteral prefixes;
};

llvm::ArrayRef<Subject> subjects();
llvm::ArrayRef<ModifierGroup> modifierGroups();
llvm::ArrayRef<Unsupported> unsupportedInstructions();

/// An opcode and its modifiers, matched to a form. It points into the tables
/// and not into the text, so it can be kept.
struct Mnemonic {
  const Form *form = nullptr;
  llvm::StringRef opcode;
  llvm::SmallVector<llvm::StringRef, 6> modifiers;
  llvm::SmallVector<PtxType, 4> types;
  StateSpace space = StateSpace::Generic;
  /// 4 for `.v4`.
  unsigned components = 1;
  unsigned minOperands = 0;
  unsigned maxOperands = 0;
};

llvm::Expected<Mnemonic> matchMnemonic(llvm::StringRef text);

// Each is defined beside the functions that lower it.
llvm::ArrayRef<Form> integerForms();
llvm::ArrayRef<Form> bitForms();
llvm::ArrayRef<Form> floatForms();
llvm::ArrayRef<Form> compareForms();
llvm::ArrayRef<Form> convertForms();
llvm::ArrayRef<Form> memoryForms();
llvm::ArrayRef<Form> syncForms();
llvm::ArrayRef<Form> controlForms();
llvm::ArrayRef<Form> matrixForms();
llvm::ArrayRef<Form> asyncForms();
llvm::ArrayRef<Form> videoForms();

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_FORMS_H
