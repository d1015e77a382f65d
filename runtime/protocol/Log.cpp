#include "runtime/protocol/Log.h"

#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstdio>
#include <unistd.h>

namespace wis {

void log(const llvm::Twine &message) {
  std::string line =
      llvm::formatv("{0:%F %T.%L} [{1}] {2}\n",
                    std::chrono::system_clock::now(), getpid(), message);
  std::fputs(line.c_str(), stderr);
}

} // namespace wis
