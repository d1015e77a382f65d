#include "jit/Backend.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

// lld starts every back end that LLVM was built with. These empty definitions
// keep the unused ones, 43 MiB in all, out of the program.
#define WIS_OMIT_PARSER(Name)                                                  \
  extern "C" void LLVMInitialize##Name##AsmParser() {}
#define WIS_OMIT(Name)                                                         \
  extern "C" void LLVMInitialize##Name##TargetInfo() {}                        \
  extern "C" void LLVMInitialize##Name##Target() {}                            \
  extern "C" void LLVMInitialize##Name##TargetMC() {}                          \
  extern "C" void LLVMInitialize##Name##AsmPrinter() {}                        \
  WIS_OMIT_PARSER(Name)
WIS_OMIT(AArch64)
WIS_OMIT(ARM)
WIS_OMIT(AVR)
WIS_OMIT(BPF)
WIS_OMIT(Hexagon)
WIS_OMIT(Lanai)
WIS_OMIT(LoongArch)
WIS_OMIT(MSP430)
WIS_OMIT(Mips)
WIS_OMIT(PowerPC)
WIS_OMIT(RISCV)
WIS_OMIT(SPIRV)
WIS_OMIT(Sparc)
WIS_OMIT(SystemZ)
WIS_OMIT(VE)
WIS_OMIT(WebAssembly)
WIS_OMIT(XCore)
WIS_OMIT_PARSER(AMDGPU)

using namespace llvm;

namespace wis::jit {

Expected<std::string> linkSharedObject(StringRef object,
                                       ArrayRef<const char *> flags) {
  // lld reads and writes files alone.
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("wis-link", folder))
    return createStringError(error, "cannot make a temporary folder: " +
                                        error.message());
  auto remove = make_scope_exit(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernel.o").str();
  std::string output = (folder + "/kernel.so").str();
  if (Error error = writeToOutput(input, [&](raw_ostream &file) {
        file << object;
        return Error::success();
      }))
    return error;

  SmallVector<const char *> arguments = {
      "ld.lld", "-shared", "--threads=1", "-o", output.c_str(), input.c_str()};
  arguments.append(flags.begin(), flags.end());

  // lld's state is global.
  static std::mutex turn;
  std::scoped_lock lock(turn);
  std::string messages;
  raw_string_ostream stream(messages);
  if (lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}})
          .retCode != 0)
    return createStringError("linking failed: " + StringRef(messages).trim());
  auto image = MemoryBuffer::getFile(output);
  if (!image)
    return errorCodeToError(image.getError());
  return (*image)->getBuffer().str();
}

} // namespace wis::jit
