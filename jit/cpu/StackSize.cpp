#include "jit/cpu/StackSize.h"

#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;

namespace wis::jit::cpu {

/// What a recorded size leaves out: the return address and realignment, and
/// arguments that are pushed.
constexpr uint64_t bytesPerCall = 64;
constexpr uint64_t bytesPerArgument = 32;

Expected<uint64_t> sumOfFrames(const Module &module, StringRef object) {
  uint64_t sum = 0;
  int64_t unmeasured = 0;
  for (const Function &function : module)
    if (!function.isDeclaration()) {
      sum += bytesPerCall + bytesPerArgument * function.arg_size();
      ++unmeasured;
    }

  auto file = object::ObjectFile::createELFObjectFile({object, "kernel"});
  if (!file)
    return file.takeError();
  for (const object::SectionRef &section : (*file)->sections()) {
    if (cantFail(section.getName()) != ".stack_sizes")
      continue;
    DataExtractor sizes(cantFail(section.getContents()),
                        /*IsLittleEndian=*/true, sizeof(uint64_t));
    for (uint64_t offset = 0; offset < sizes.size(); --unmeasured) {
      sizes.getAddress(&offset);
      sum += sizes.getULEB128(&offset);
    }
  }
  if (unmeasured > 0)
    return createStringError("internal error: a stack frame has no fixed size");
  return sum;
}

} // namespace wis::jit::cpu
