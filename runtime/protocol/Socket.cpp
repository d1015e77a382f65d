#include "runtime/protocol/Socket.h"

#include "runtime/protocol/Status.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace wis {
namespace {

/// Names the socket through its folder's descriptor, since a socket's address
/// has room for a path of only 107 bytes.
class SocketAddress {
public:
  explicit SocketAddress(const fs::path &path)
      : folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
    address.sun_family = AF_UNIX;
    std::snprintf(address.sun_path, sizeof address.sun_path,
                  "/proc/self/fd/%d/%s", folder.get(), socketName);
  }
  const sockaddr *get() const {
    return reinterpret_cast<const sockaddr *>(&address);
  }

private:
  FileDescriptor folder;
  sockaddr_un address{};
};

FileDescriptor newSocket() {
  return FileDescriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

} // namespace

llvm::Error claimStateFolder(const fs::path &folder) {
  if (std::error_code error = llvm::sys::fs::create_directories(
          folder.c_str(), true, llvm::sys::fs::owner_all))
    return makeError(Status::ServerUnavailable,
                     "cannot create " + folder.string() + ": " +
                         error.message() + "; set WIS_STATE to another folder");
  struct stat link{};
  struct stat target{};
  if (lstat(folder.c_str(), &link) != 0 || stat(folder.c_str(), &target) != 0)
    return systemError(folder.c_str());
  if (link.st_uid != geteuid() || target.st_uid != geteuid())
    return makeError(Status::ServerUnavailable,
                     folder.string() +
                         " belongs to another user and no server runs there; "
                         "set WIS_STATE to a folder of your own");
  return llvm::Error::success();
}

llvm::Expected<FileDescriptor> listenIn(const fs::path &folder) {
  fs::path path = folder / socketName;
  unlink(path.c_str());
  FileDescriptor listener = newSocket();
  // The folder's mode decides who can reach the socket.
  if (bind(listener.get(), SocketAddress(folder).get(), sizeof(sockaddr_un)) ||
      chmod(path.c_str(), 0666) || listen(listener.get(), SOMAXCONN))
    return systemError("cannot listen on " + path.string());
  return listener;
}

llvm::Expected<FileDescriptor> connectIn(const fs::path &folder) {
  FileDescriptor connection = newSocket();
  SocketAddress address(folder);
  if (llvm::sys::RetryAfterSignal(-1, connect, connection.get(), address.get(),
                                  sizeof(sockaddr_un)) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED)
      return FileDescriptor();
    return systemError("cannot connect to " + (folder / socketName).string());
  }
  auto server = peerOf(connection);
  if (!server)
    return server.takeError();
  if (server->uid != geteuid() && server->uid != 0)
    return makeError(Status::ServerUnavailable,
                     "the server in " + folder.string() +
                         " is another user's; set WIS_STATE to a folder of "
                         "your own");
  return connection;
}

llvm::Expected<ucred> peerOf(const FileDescriptor &socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return systemError("cannot identify the other end of a socket");
  return peer;
}

} // namespace wis
