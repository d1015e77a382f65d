// A compile worker whose blobs tell it how to behave. Its code says what was
// asked and which process answered, and how many times it had been asked
// before.

#include "jit/cache/Worker.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;
using namespace wis::jit;

namespace {

Expected<std::string> toolchain(StringRef target) {
  if (target == "unknown")
    return createStringError("no such target");
  return "fake " + StringRef(std::getenv("FAKE_BUILD")).str();
}

Error checkInheritance() {
  for (int descriptor = STDERR_FILENO + 1; descriptor < 256; ++descriptor)
    if (fcntl(descriptor, F_GETFD) >= 0)
      return createStringError("inherited descriptor " + Twine(descriptor));
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, SIGTERM))
    return createStringError("inherited a blocked signal");
  return Error::success();
}

Expected<CompiledKernel> compile(StringRef blob,
                                 const CompileOptions &options) {
  static uint32_t earlier = 0;
  if (Error error = checkInheritance())
    return error;
  if (blob == "refuse")
    return createStringError("refused");
  if (blob == "crash")
    raise(SIGSEGV);
  if (blob == "grow")
    std::memset(operator new(size_t{512} << 20), 1, size_t{512} << 20);
  if (blob == "user")
    return CompiledKernel{.image = std::to_string(geteuid())};
  if (blob == "hang")
    pause();
  return CompiledKernel{.entry =
                            options.target + (options.fence ? " fenced" : ""),
                        .image = blob.str(),
                        .paramBytes = 1,
                        .staticSharedBytes = 2,
                        .localBytes = 3,
                        .spillBytes = earlier++,
                        .registers = static_cast<uint32_t>(getpid()),
                        .overlaps = true};
}

} // namespace

int main() { serveCompiles({toolchain, compile}); }
