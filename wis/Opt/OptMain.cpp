#include "wis/Opt/OptMain.h"

#include "wis/Blob/Codec.h"
#include "wis/IR/Ops.h"
#include "wis/IR/Text.h"
#include "wis/Transforms/Passes.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

/// The text of the input. MLIR's driver reads nothing else of WIS.
static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readText(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  StringRef bytes = (*file)->getBuffer(), name = (*file)->getBufferIdentifier();
  if (!wis::isBlob(bytes)) {
    auto text = wis::checkedText(bytes, name);
    if (!text)
      return text.takeError();
    return llvm::MemoryBuffer::getMemBufferCopy(*text, name);
  }
  MLIRContext context(MLIRContext::Threading::DISABLED);
  auto module = wis::decodeModule(bytes, context);
  if (!module)
    return llvm::createFileError(path, module.takeError());
  std::string text;
  llvm::raw_string_ostream stream(text);
  (*module)->print(stream, OpPrintingFlags().enableDebugInfo());
  return llvm::MemoryBuffer::getMemBufferCopy(text, name);
}

int wis::optMain(int argc, char **argv) {
  registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  DialectRegistry registry;
  registry
      .insert<isa::WISDialect, arith::ArithDialect, cf::ControlFlowDialect>();
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv,
      "Runs passes on WIS, given as text or as a blob, and prints the text.\n",
      registry);

  auto input = readText(inputPath);
  std::string error = input ? "" : llvm::toString(input.takeError());
  auto output = input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << "wis-opt: " << error << '\n';
    return EXIT_FAILURE;
  }
  if (failed(MlirOptMain(output->os(), std::move(*input), registry,
                         MlirOptMainConfig::createFromCLOptions())))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
