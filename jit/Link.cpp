#include "jit/Backend.h"

#include "lld/Common/Driver.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <mutex>
#include <sys/mman.h>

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
  // lld reads files alone. One in memory leaves nothing behind after a crash.
  int descriptor = memfd_create("wis-object", MFD_CLOEXEC);
  if (descriptor < 0)
    return errorCodeToError(errnoAsErrorCode());
  raw_fd_ostream input(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  input << object;
  if (std::error_code error = input.error()) {
    input.clear_error();
    return errorCodeToError(error);
  }
  std::string path = "/proc/self/fd/" + std::to_string(descriptor);

  SmallVector<const char *> arguments = {"ld.lld", "-shared", "--threads=1",
                                         "-o",     "-",       path.c_str()};
  arguments.append(flags.begin(), flags.end());

  // lld's state is global.
  static std::mutex turn;
  std::scoped_lock lock(turn);
  std::string image;
  std::string messages;
  raw_string_ostream imageStream(image);
  raw_string_ostream messageStream(messages);
  lld::Result result = lld::lldMain(arguments, imageStream, messageStream,
                                    {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("linking failed: " + StringRef(messages).trim());
  return image;
}

} // namespace wis::jit
