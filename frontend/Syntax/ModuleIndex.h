// What a PTX module declares and where, found without parsing function bodies.
//
// The text may hold several units, each starting with `.version`. They are
// linked by their `.visible`, `.weak` and `.extern` names.

#ifndef WIS_FRONTEND_SYNTAX_MODULEINDEX_H
#define WIS_FRONTEND_SYNTAX_MODULEINDEX_H

#include "frontend/Syntax/Ast.h"
#include "frontend/Syntax/Diagnostics.h"
#include "wis/Blob/Program.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>
#include <mutex>

namespace wis::frontend {

struct Unit;

struct Symbol {
  enum Kind : uint8_t { Kernel, Function, Variable };
  enum Linkage : uint8_t { Private, Visible, Weak };
  Kind kind;
  Linkage linkage = Private;
  bool defined = false;
  llvm::StringRef name;
  const Unit *unit = nullptr;
  /// Unique in the module and never zero. A function's address is this number.
  unsigned id = 0;
  /// Of a function, from `.entry` or `.func` to the end of its body.
  llvm::StringRef text;

  frontend::Variable variable;
  /// Of a global or constant variable, in the module's segment.
  uint64_t offset = 0;
  /// A name in the initialiser that has no address. It makes the variable
  /// unusable, and leaves the rest of the module alone.
  llvm::StringRef unresolved;

  /// Whether a function declares it, so that its name may not be unique.
  bool nested = false;

  /// Its name, made unique among the units.
  std::string linkName() const;
};

struct Unit {
  unsigned number = 0;
  /// 90 for `.target sm_90a`.
  unsigned architecture = 0;
  llvm::DenseMap<llvm::StringRef, Symbol *> symbols;
  /// The paths that `.file` gives, by their numbers.
  llvm::DenseMap<uint64_t, llvm::StringRef> files;
};

class ModuleIndex {
public:
  static llvm::Expected<std::unique_ptr<ModuleIndex>> build(Source source);

  const Source &source() const { return input; }
  const GlobalsLayout &globals() const { return layout; }
  /// One for each variable of globals().
  llvm::ArrayRef<const Symbol *> segmentSymbols() const { return segment; }
  /// In the order of the text.
  const llvm::MapVector<llvm::StringRef, const Symbol *> &kernels() const {
    return kernelsByName;
  }
  /// What `name` means in `unit`, or null. It is a definition if there is one.
  const Symbol *find(const Unit &unit, llvm::StringRef name) const;
  /// The global or constant variable that a function declares with this token.
  const Symbol *findNested(llvm::StringRef name) const {
    return nested.lookup(name.begin());
  }
  /// The functions that an indirect call can reach. The first call lexes every
  /// body, since any kernel may have stored a pointer.
  llvm::ArrayRef<const Symbol *> addressedFunctions() const;

private:
  friend class ModuleParser;
  explicit ModuleIndex(Source source) : input(std::move(source)) {}
  void findAddressedFunctions(const Symbol &user) const;

  Source input;
  std::deque<Unit> units;
  std::deque<Symbol> symbols;
  llvm::DenseMap<llvm::StringRef, Symbol *> exported;
  llvm::DenseMap<const char *, const Symbol *> nested;
  llvm::MapVector<llvm::StringRef, const Symbol *> kernelsByName;
  GlobalsLayout layout;
  std::vector<const Symbol *> segment;

  mutable std::once_flag bodiesScanned;
  mutable llvm::SetVector<const Symbol *> addressed;
};

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_MODULEINDEX_H
