#include "jit/Backend.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace wis::jit {

static void registerBackEnds() {
#define WIS_REGISTER(Name)                                                     \
  LLVMInitialize##Name##TargetInfo();                                          \
  LLVMInitialize##Name##Target();                                              \
  LLVMInitialize##Name##TargetMC();                                            \
  LLVMInitialize##Name##AsmPrinter();
  WIS_REGISTER(X86)
  WIS_REGISTER(NVPTX)
  WIS_REGISTER(AMDGPU)
#undef WIS_REGISTER
  LLVMInitializeX86AsmParser();
}

Expected<std::unique_ptr<TargetMachine>>
createMachine(StringRef triple, StringRef processor, StringRef features) {
  static std::once_flag registered;
  std::call_once(registered, registerBackEnds);

  std::string problem;
  const llvm::Target *backEnd = TargetRegistry::lookupTarget(triple, problem);
  if (!backEnd)
    return createStringError(problem);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(backEnd->createTargetMachine(
      Triple(triple), processor, features, options, Reloc::PIC_));
}

/// LLVM's own handler would end the process at the first error.
static void collectError(const DiagnosticInfo *diagnostic, void *errors) {
  if (diagnostic->getSeverity() != DS_Error)
    return;
  raw_string_ostream stream(*static_cast<std::string *>(errors));
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  stream << '\n';
}

Expected<std::string> generateCode(Module &module, TargetMachine &machine,
                                   CodeGenFileType type) {
  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
    return createStringError("the back end cannot write this kind of file");

  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(collectError, &errors);
  passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty())
    return createStringError(StringRef(errors).trim());
  return std::string(code);
}

} // namespace wis::jit
