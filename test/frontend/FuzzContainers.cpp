// A libFuzzer harness: reads its input as a cubin or as fatbins.

#include "frontend/Container/Elf.h"
#include "frontend/Container/Fatbin.h"

using namespace wis::frontend;

template <typename T>
static T orEmpty(llvm::Expected<T> result) {
  return llvm::expectedToStdOptional(std::move(result)).value_or(T());
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef bytes(data, size);
  if (isCubin(bytes))
    orEmpty(ptxOfCubin(bytes));
  for (llvm::StringRef fatbin : orEmpty(splitFatbins(bytes)))
    for (const FatbinEntry &entry : orEmpty(readFatbin(fatbin)))
      orEmpty(ptxOfCubin(orEmpty(entry.contents())));
  return 0;
}
