#include "jit/lowering/LineTable.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace wis::jit {

LineTable::LineTable(Module &module)
    : module(module), builder(module),
      unit(builder.createCompileUnit(
          dwarf::DW_LANG_C, builder.createFile("<wis>", ""), "WIS",
          /*isOptimized=*/true, "", 0, "",
          // NVIDIA's assembler makes the table itself.
          module.getTargetTriple().isNVPTX()
              ? DICompileUnit::DebugDirectivesOnly
              : DICompileUnit::LineTablesOnly)) {
  module.addModuleFlag(Module::Warning, "Debug Info Version",
                       DEBUG_METADATA_VERSION);
}

DISubprogram *LineTable::describe(StringRef name, DIFile *file) {
  return builder.createFunction(
      file, name, name, file, 0,
      builder.createSubroutineType(builder.getOrCreateTypeArray({})), 0,
      DINode::FlagZero, DISubprogram::SPFlagDefinition);
}

DebugLoc LineTable::locate(mlir::Location location) {
  auto place = dyn_cast<mlir::FileLineColLoc>(location);
  if (!place)
    return {};
  DISubprogram *&scope = files[place.getFilename()];
  if (!scope) {
    // The name is a user's, and goes into assembly text between quotes.
    std::string name = place.getFilename().str();
    std::ranges::replace_if(
        name, [](char c) { return !isPrint(c) || c == '"' || c == '\\'; }, '_');
    scope = describe("", builder.createFile(name, ""));
  }
  return DILocation::get(module.getContext(), place.getLine(), 0, scope);
}

void LineTable::finish() {
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    DISubprogram *scope = describe(function.getName(), unit->getFile());
    function.setSubprogram(scope);
    for (Instruction &instruction : instructions(function)) {
      DILocation *place = instruction.getDebugLoc();
      DIScope *within = scope;
      if (place)
        within = builder.createLexicalBlockFile(scope, place->getFile());
      instruction.setDebugLoc(DILocation::get(
          module.getContext(), place ? place->getLine() : 0, 0, within));
    }
  }
  builder.finalize();
}

} // namespace wis::jit
