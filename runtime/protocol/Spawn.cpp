#include "runtime/protocol/Spawn.h"

#include "runtime/protocol/Status.h"

#include "llvm/ADT/STLExtras.h"

#include <cerrno>
#include <csignal>
#include <spawn.h>
#include <unistd.h>
#include <vector>

namespace wis {

llvm::Expected<pid_t> spawn(const std::string &program,
                            llvm::ArrayRef<std::string> arguments,
                            const std::map<int, int> &files,
                            llvm::ArrayRef<llvm::StringRef> unset) {
  std::vector<char *> words;
  for (const std::string &argument : arguments)
    words.push_back(const_cast<char *>(argument.c_str()));
  words.push_back(nullptr);

  std::vector<char *> variables;
  for (char **entry = environ; *entry; ++entry)
    if (!llvm::is_contained(unset, llvm::StringRef(*entry).split('=').first))
      variables.push_back(*entry);
  variables.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [theirs, ours] : files)
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  int error = posix_spawn(&child, program.c_str(), &actions, &attributes,
                          words.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0)
    return systemError("cannot start " + program);
  return child;
}

} // namespace wis
