// Prints the part of docs/ptx.md that comes from the frontend's tables.

#include "frontend/Limits.h"
#include "frontend/Lowering/Forms.h"
#include "frontend/Lowering/SpecialRegisters.h"
#include "wis/ABI/KernelABI.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace wis::frontend;

/// Each of the names as code, with commas between.
template <typename Names>
static std::string list(const Names &names) {
  return "`" + join(names, "`, `") + "`";
}

static std::string power(uint64_t bytes) {
  unsigned unit = Log2_64(bytes) / 10;
  return std::to_string(bytes >> 10 * unit) + " " + " KMGT"[unit] + "iB";
}

static void printLimits(raw_ostream &out) {
  std::pair<StringRef, std::string> rows[] = {
      {"A module's text, after decompression", power(limits::ptxBytes)},
      {"Nested scopes, parentheses or array dimensions",
       utostr(limits::nesting)},
      {"A module's global and constant variables", power(limits::globalBytes)},
      {"A module's initialisers", power(limits::initialiserBytes)},
      {"One shared or local variable", power(limits::scratchBytes)},
      {"A device function's arguments", power(limits::argumentBytes)},
      {"A kernel's parameters", utostr(wis::abi::maxParamBytes) + " bytes"},
      {"An alignment", power(limits::alignment)},
      {"Values that merge at a function's labels",
       utostr(limits::freeMergeSteps) + ", and " +
           utostr(limits::mergeStepsPerByte) + " for each byte of its text"}};
  out << "## Limits\n\n| What | At most |\n|---|---|\n";
  for (const auto &[what, limit] : rows)
    out << "| " << what << " | " << limit << " |\n";
}

static void printForms(raw_ostream &out) {
  out << "\n## Instructions\n\n"
         "A line gives opcodes, modifiers and operands. `|` separates choices, "
         "`?` marks a modifier that may\nbe left out, and brackets an optional "
         "operand. Modifiers may come in any order, but types,\nspaces and "
         "layouts keep "
         "theirs. Capitals stand for these groups:\n\n```\n";
  for (const ModifierGroup &group : modifierGroups()) {
    out << left_justify(group.name, 9);
    if (group.modifiers.size() < 200)
      out << group.modifiers << "\n";
    else
      out << group.modifiers.split('|').first << " to "
          << group.modifiers.rsplit('|').second << "\n";
  }
  out << "```\n";
  for (const Subject &subject : subjects()) {
    out << "\n### " << subject.title << "\n\n```\n";
    for (const Form &form : subject.forms)
      out << form.syntax << (form.operands.empty() ? "" : "   ")
          << form.operands << "\n";
    out << "```\n";
  }
}

int main() {
  raw_ostream &out = outs();
  out << "## Unsupported instructions\n\n| Feature | Instructions "
         "|\n|---|---|\n";
  for (const Unsupported &entry : unsupportedInstructions())
    out << "| " << entry.feature << " | " << list(split(entry.prefixes, ' '))
        << " |\n";
  out << "\n";
  printLimits(out);
  out << "\n## Special registers\n\n" << list(specialRegisterNames()) << "\n";
  printForms(out);
}
