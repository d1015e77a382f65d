#include "jit/cache/Worker.h"

#include "jit/cache/Channel.h"
#include "jit/cache/Messages.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Errno.h"

#include <grp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace wis::jit {
namespace {

void exitOnHangUp() {
  pollfd server{.fd = STDIN_FILENO, .events = POLLRDHUP};
  sys::RetryAfterSignal(-1, poll, &server, 1, -1);
  _exit(0);
}

/// Root's server passes on other users' blobs. The id is not nobody's, since
/// other services run as that and could then swap the linker's temporary files.
Error giveUpRoot() {
  constexpr uid_t unused = 65533;
  if (geteuid() != 0)
    return Error::success();
  // Root of a user namespace may have no other id to take.
  if (setresgid(unused, unused, unused) != 0 && errno == EINVAL)
    return Error::success();
  if (getegid() != unused || setgroups(0, nullptr) != 0 ||
      setresuid(unused, unused, unused) != 0)
    return createStringError("the compiler cannot give up root: " +
                             sys::StrError());
  // Root's own temporary folder may now be closed to it.
  setenv("TMPDIR", "/tmp", /*replace=*/1);
  return Error::success();
}

Error answer(const WorkerHooks &hooks, StringRef message,
             StringMap<std::string> &toolchains, Reply &reply) {
  Expected<Request> request = decodeRequest(message);
  if (!request)
    return request.takeError();
  StringRef target = request->options.target;
  std::string &toolchain = toolchains[target];
  if (toolchain.empty())
    if (Error error = hooks.toolchain(target).moveInto(toolchain))
      return error;
  reply.toolchain = toolchain;
  if (!request->blob)
    return Error::success();
  // Not sooner, since the server sets this process's limits after starting it.
  if (Error error = giveUpRoot())
    return error;
  return hooks.compile(*request->blob, request->options).moveInto(reply.kernel);
}

} // namespace

void serveCompiles(const WorkerHooks &hooks) {
  close(workerProgramFile);
  // Or else `top` would show the number of that descriptor.
  prctl(PR_SET_NAME, "wisc");
  std::thread(exitOnHangUp).detach();
  StringMap<std::string> toolchains;
  while (std::optional<std::string> message = receiveMessage(STDIN_FILENO)) {
    Reply reply;
    if (Error error = answer(hooks, *message, toolchains, reply))
      reply.error = toString(std::move(error));
    if (!sendMessage(STDIN_FILENO, encode(reply)))
      break;
  }
  _exit(0);
}

} // namespace wis::jit
