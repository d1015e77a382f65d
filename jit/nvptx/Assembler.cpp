// This uses the PTX compiler library and not nvJitLink, which makes relocatable
// code alone: there every call pays for the full calling convention, be it the
// fence's slow path or the assembler's own for a division.

#include "jit/nvptx/Assembler.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

#include <nvPTXCompiler.h>

#include <mutex>

using namespace llvm;

// Constructors.ld gathers the library's constructors, which lld leaves unrun.
extern "C" void (*wisCtorsBegin[])();
extern "C" void (*wisCtorsEnd[])();

namespace wis::jit::nvptx {

static void runConstructors() {
  for (auto *constructor : reverse(ArrayRef(wisCtorsBegin, wisCtorsEnd)))
    constructor();
}

template <typename Byte>
static std::string
fetch(nvPTXCompilerHandle compiler,
      nvPTXCompileResult (*getSize)(nvPTXCompilerHandle, size_t *),
      nvPTXCompileResult (*getBytes)(nvPTXCompilerHandle, Byte *)) {
  size_t size = 0;
  getSize(compiler, &size);
  std::string bytes(size, '\0');
  if (size != 0)
    getBytes(compiler, bytes.data());
  return bytes;
}

/// Every number in `log` that `unit` follows.
static SmallVector<uint32_t> figures(StringRef log, StringRef unit) {
  SmallVector<uint32_t> found;
  for (StringRef before : split(log, unit)) {
    uint32_t figure = 0;
    if (to_integer(before.rsplit(' ').second, figure, 10))
      found.push_back(figure);
  }
  return found;
}

Expected<Cubin> assemble(const std::string &ptx,
                         const AssemblerOptions &options) {
  static std::once_flag constructed;
  std::call_once(constructed, runConstructors);

  nvPTXCompilerHandle compiler = nullptr;
  if (nvPTXCompilerCreate(&compiler, ptx.size(), ptx.c_str()))
    return createStringError("NVIDIA's assembler did not start");
  auto destroy = make_scope_exit([&] { nvPTXCompilerDestroy(&compiler); });

  std::string gpu = ("--gpu-name=" + options.architecture).str();
  std::string limit = "--maxrregcount=" + utostr(options.maxRegisters);
  SmallVector<const char *> flags = {gpu.c_str(), "--verbose", "--fmad=false"};
  // Launch bounds would otherwise make the assembler ignore the limit.
  if (options.maxRegisters)
    flags.append({limit.c_str(), "--override-directive-values"});
  if (options.lineInfo)
    flags.push_back("--generate-line-info");
  if (nvPTXCompilerCompile(compiler, flags.size(), flags.data())) {
    std::string log =
        fetch(compiler, nvPTXCompilerGetErrorLogSize, nvPTXCompilerGetErrorLog);
    return createStringError("NVIDIA's assembler failed: " +
                             StringRef(log.c_str()).trim());
  }

  Cubin cubin;
  cubin.image = fetch(compiler, nvPTXCompilerGetCompiledProgramSize,
                      nvPTXCompilerGetCompiledProgram);
  std::string log =
      fetch(compiler, nvPTXCompilerGetInfoLogSize, nvPTXCompilerGetInfoLog);
  for (uint32_t registers : figures(log, " registers"))
    cubin.registers = std::max(cubin.registers, registers);
  for (uint32_t bytes : figures(log, " bytes spill stores"))
    cubin.spillBytes += bytes;
  for (StringRef function : split(log, "Function properties for "))
    for (uint32_t bytes : figures(function, " bytes stack frame")) {
      cubin.frameBytes += bytes;
      if (!function.starts_with(options.entry))
        cubin.largestFrameBytes = std::max(cubin.largestFrameBytes, bytes);
    }
  return cubin;
}

} // namespace wis::jit::nvptx
