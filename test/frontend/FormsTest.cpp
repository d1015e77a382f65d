// Tries random spellings of every form with random operands. Each must give an
// error at a place in the text or a module that verifies.

#include "frontend/Lowering/Forms.h"
#include "frontend/PtxProgram.h"

#include "test/frontend/Inputs.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace llvm;
using namespace wis::frontend;

namespace {

/// An instruction's operands follow it, one on each line.
constexpr StringLiteral preamble =
    ".version 9.0 .target sm_90 .func f() {} .entry k() {"
    ".reg .pred p; .reg .b8 b; .reg .b16 h; .reg .b32 r; .reg .b64 d;"
    ".reg .b128 q; .shared .b8 s[64]; here: list: .branchtargets here;\n";

class Generator {
public:
  std::string mnemonic(const Form &form) {
    std::string text;
    for (StringRef slot : split(form.syntax, ' '))
      if (!slot.consume_back("?") || random() % 2)
        text += pick(slot);
    return text;
  }

  std::string operand(size_t elements) {
    std::string scalar = pick("p|b|h|h|r|r|r|d|d|q");
    if (elements != 0)
      return "{" + join(std::vector(elements, scalar), ",") + "}";
    if (random() % 2)
      return scalar;
    if (random() % 2)
      return pick(
          "0|1|1|16|1.5|[d]|[d+8]|[d]|[s]|s|f|here|list|_|!p|r.b1|%tid.x");
    if (random() % 8 == 0)
      return scalar + "|p";
    return "{" + join(std::vector(1 << random() % 4, scalar), ",") + "}";
  }

  std::mt19937 random{1};

private:
  std::string pick(StringRef alternatives) {
    SmallVector<StringRef> names;
    alternatives.split(names, '|');
    StringRef name = names[random() % names.size()];
    for (const ModifierGroup &group : modifierGroups())
      if (group.name == name)
        return pick(group.modifiers);
    return name.str();
  }
};

struct Outcome {
  /// Of the error, or zero.
  size_t line = 0;
  /// The number of operands in braces that the error asks for, or zero.
  size_t elements = 0;
};

Outcome lowerInstruction(mlir::MLIRContext &context, const std::string &text) {
  auto program = must(openPtx(preamble.str() + text + " ; }", "test"));
  std::string error = errorOf(program->lower(context, {"k"}));
  StringRef place = error;
  Outcome outcome;
  if (!error.empty() &&
      (!place.consume_front("test:") || place.consumeInteger(10, outcome.line)))
    FAIL(text << "\n" << error);
  if (place.contains("in braces"))
    place.split("expected ").second.consumeInteger(10, outcome.elements);
  return outcome;
}

/// Changes the operand that each error points at, until there is no error.
bool findOperands(mlir::MLIRContext &context, Generator &generator,
                  const Form &form) {
  std::string text = generator.mnemonic(form);
  Mnemonic mnemonic = must(matchMnemonic(text));
  if (generator.random() % 2)
    text = "@!p " + text;
  std::vector<std::string> operands(
      mnemonic.minOperands + generator.random() % (mnemonic.maxOperands -
                                                   mnemonic.minOperands + 1),
      "r");
  for (int attempt = 0; attempt < 300; ++attempt) {
    auto [line, elements] =
        lowerInstruction(context, text + "\n" + join(operands, ",\n"));
    if (line < 3)
      return line == 0;
    operands[line - 3] = generator.operand(elements);
  }
  return false;
}

} // namespace

TEST_CASE("every form lowers to valid WIS") {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  Generator generator;
  for (const Subject &subject : subjects())
    for (const Form &form : subject.forms) {
      // Operands that must agree with a prototype are tested in calls.ptx.
      if (form.syntax.starts_with("call"))
        continue;
      constexpr int wanted = 12;
      int lowered = 0;
      for (int spelling = 0; spelling < 400 && lowered < wanted; ++spelling)
        lowered += findOperands(context, generator, form);
      INFO(form.syntax.str());
      CHECK(lowered == wanted);
    }
}
