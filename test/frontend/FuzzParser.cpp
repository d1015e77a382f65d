// A libFuzzer harness: indexes a text and parses each of its functions.

#include "frontend/Syntax/FunctionParser.h"
#include "frontend/Syntax/ModuleIndex.h"

using namespace wis::frontend;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto index = ModuleIndex::build({"input", {data, size}});
  if (!index) {
    llvm::consumeError(index.takeError());
    return 0;
  }
  auto parse = [&](const Symbol *symbol) {
    const Source &source = (*index)->source();
    Diagnostics diagnostics(source);
    parseFunction(source.text, symbol->text.begin(), diagnostics);
    llvm::consumeError(diagnostics.toError());
  };
  llvm::for_each(llvm::make_second_range((*index)->kernels()), parse);
  llvm::for_each((*index)->addressedFunctions(), parse);
  return 0;
}
