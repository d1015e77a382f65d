#include "frontend/Syntax/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace wis::frontend {

void Diagnostics::error(const char *at, const Twine &message) {
  if (failed())
    return;
  position = at;
  cause = message.str();
}

Error Diagnostics::toError() const {
  if (!failed())
    return Error::success();
  StringRef text = source.text;
  size_t offset = position - text.data();
  StringRef before = text.take_front(offset);
  size_t line = before.count('\n') + 1;
  // With no earlier line, npos + 1 is zero.
  size_t column = offset - (before.rfind('\n') + 1);

  // Generated lines can be megabytes long.
  constexpr size_t context = 100;
  size_t lead = std::min(column, context);
  std::string shown = text.substr(offset - lead, lead + context)
                          .split('\n')
                          .first.rtrim()
                          .str();
  for (char &c : shown)
    if (!isPrint(c))
      c = c == '\t' ? ' ' : '?';
  return createStringError(source.name + ":" + Twine(line) + ":" +
                           Twine(column + 1) + ": error: " + cause + "\n" +
                           shown + "\n" + std::string(lead, ' ') + "^");
}

} // namespace wis::frontend
