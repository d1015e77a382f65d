#include "jit/cache/Worker.h"

#include "jit/cache/Channel.h"
#include "jit/cache/Messages.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Errno.h"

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
