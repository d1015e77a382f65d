#include "jit/cache/Channel.h"

#include <algorithm>
#include <climits>
#include <poll.h>
#include <sys/socket.h>

namespace wis::jit {
namespace {

/// A worker that has gone wrong cannot make the server allocate more.
constexpr uint64_t maxMessageBytes = uint64_t{1} << 30;

/// Calls `move`, which is `send` or `recv`, until all the bytes have gone.
template <typename Byte, typename Move>
bool transfer(Move move, pollfd ready, Byte *bytes, size_t size,
              Deadline deadline) {
  using namespace std::chrono;
  while (size != 0) {
    ssize_t moved = move(ready.fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0) {
      bytes += moved;
      size -= moved;
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR))
      return false;
    int64_t left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    if (left <= 0)
      return false;
    poll(&ready, 1, std::min<int64_t>(left, INT_MAX));
  }
  return true;
}

} // namespace

bool sendMessage(int socket, llvm::StringRef message, Deadline deadline) {
  pollfd ready{.fd = socket, .events = POLLOUT};
  uint64_t size = message.size();
  return transfer(send, ready, reinterpret_cast<char *>(&size), sizeof size,
                  deadline) &&
         transfer(send, ready, message.begin(), size, deadline);
}

std::optional<std::string> receiveMessage(int socket, Deadline deadline) {
  pollfd ready{.fd = socket, .events = POLLIN};
  uint64_t size = 0;
  if (!transfer(recv, ready, reinterpret_cast<char *>(&size), sizeof size,
                deadline) ||
      size > maxMessageBytes)
    return std::nullopt;
  std::string message(size, '\0');
  if (!transfer(recv, ready, message.data(), size, deadline))
    return std::nullopt;
  return message;
}

} // namespace wis::jit
