// The server's Unix socket in a state folder.

#ifndef WIS_RUNTIME_PROTOCOL_SOCKET_H
#define WIS_RUNTIME_PROTOCOL_SOCKET_H

#include "runtime/protocol/SharedMemory.h"

#include <filesystem>
#include <sys/socket.h>

namespace wis {

constexpr const char *socketName = "wisd.sock";
constexpr const char *logName = "wisd.log";

/// Creates the folder, for this user alone, unless this user has it already.
llvm::Error claimStateFolder(const std::filesystem::path &folder);

/// Replaces any socket in the folder. The caller holds the folder's lock.
llvm::Expected<FileDescriptor> listenIn(const std::filesystem::path &folder);

/// No descriptor if nothing listens there. A server must be this user's or
/// root's, because it sees all of a program's data.
llvm::Expected<FileDescriptor> connectIn(const std::filesystem::path &folder);

llvm::Expected<ucred> peerOf(const FileDescriptor &socket);

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SOCKET_H
