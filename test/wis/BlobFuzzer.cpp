// A libFuzzer harness. Whatever the decoder accepts must encode again, and
// must still verify after every portable pass.

#include "test/wis/Reseal.h"
#include "wis/Blob/Codec.h"
#include "wis/IR/Text.h"
#include "wis/Transforms/Passes.h"

static void require(llvm::Error error) {
  if (error)
    llvm::report_fatal_error(std::move(error));
}

/// MLIR's own code is not instrumented, so it never lifts its allocators'
/// marks.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::string bytes = wis::test::reseal({data, data + size});
  if (llvm::errorToBool(wis::decodeModule(bytes, context).moveInto(module)))
    return 0;
  require(wis::encodeModule(*module).takeError());

  wis::contractFloats(*module);
  wis::lowerIndirectCalls(*module);
  wis::expandServices(*module);
  llvm::consumeError(wis::captureDiagnostics(
      context, [&] { return wis::layOutMemory(*module); }));
  wis::expandOps(*module, [](mlir::Operation *) { return false; });
  require(wis::verifyModule(*module));
  return 0;
}
