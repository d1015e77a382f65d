#include "frontend/Syntax/Scopes.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace wis::frontend {

bool Scopes::declare(Table &table, Declaration declaration) {
  unsigned &innermost = table.try_emplace(declaration.name, none).first->second;
  if (innermost != none && innermost >= scopes.back().firstDeclaration)
    return false;
  declaration.table = &table;
  declaration.shadowed = std::exchange(innermost, declarations.size());
  declarations.push_back(declaration);
  return true;
}

bool Scopes::declareRegister(const Variable &variable) {
  return declare(names, {variable.name, Operand::Register, variable.type,
                         variable.components, 0, registerDeclarations++});
}

bool Scopes::declareRegisterRange(const Variable &variable, unsigned count) {
  return declare(ranges, {variable.name, Operand::Register, variable.type,
                          variable.components, count, registerDeclarations++});
}

bool Scopes::declareVariable(const Variable &variable) {
  unsigned index = function.variables.size();
  function.variables.push_back(variable);
  return declare(
      names, {.name = variable.name, .kind = Operand::Local, .index = index});
}

bool Scopes::declareLabel(StringRef name, unsigned index) {
  return declare(labels,
                 {.name = name, .kind = Operand::Label, .index = index});
}

void Scopes::leave() {
  Scope scope = scopes.back();
  scopes.pop_back();
  auto resolve = [&](Operand *operand) {
    unsigned found = labels.lookup_or(operand->text, none);
    if (found == none || found < scope.firstDeclaration)
      return false;
    operand->kind = Operand::Label;
    operand->index = declarations[found].index;
    function.labels[operand->index].used = true;
    return true;
  };
  pending.erase(std::remove_if(pending.begin() + scope.firstPending,
                               pending.end(), resolve),
                pending.end());

  for (; declarations.size() > scope.firstDeclaration;
       declarations.pop_back()) {
    const Declaration &declaration = declarations.back();
    (*declaration.table)[declaration.name] = declaration.shadowed;
  }
}

Scopes::Binding Scopes::lookUp(StringRef name) {
  unsigned found = names.lookup_or(name, none);
  unsigned member = 0;

  size_t stem = name.size();
  while (stem > 1 && name.size() - stem < 9 && isDigit(name[stem - 1]))
    --stem;
  if (stem < name.size()) {
    unsigned number = 0;
    for (char digit : name.drop_front(stem))
      number = number * 10 + (digit - '0');
    unsigned range = ranges.lookup_or(name.take_front(stem), none);
    while (range != none && number >= declarations[range].count)
      range = declarations[range].shadowed;
    if (range != none && (found == none || range > found)) {
      found = range;
      member = number;
    }
  }

  if (found == none)
    return {};
  const Declaration &declaration = declarations[found];
  if (declaration.kind == Operand::Local)
    return {Operand::Local, declaration.index};
  auto [entry, isNew] = registers.try_emplace({declaration.index, member},
                                              function.registers.size());
  if (isNew)
    function.registers.insert(function.registers.end(), declaration.components,
                              declaration.type);
  return {Operand::Register, entry->second, declaration.components};
}

} // namespace wis::frontend
