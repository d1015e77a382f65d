// The requests and replies of a compile worker, as values and as bytes.

#ifndef WIS_JIT_CACHE_MESSAGES_H
#define WIS_JIT_CACHE_MESSAGES_H

#include "jit/Code.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace wis::jit {

struct Request {
  CompileOptions options;
  /// Without one, the worker only names its toolchain.
  std::optional<std::string> blob;
};

struct Reply {
  /// Names all that decides the code, apart from the request.
  std::string toolchain;
  std::optional<CompiledKernel> kernel;
  /// Why there is no kernel.
  std::string error;
};

/// Equal requests give equal bytes, so these are also what the cache hashes.
std::string encode(const Request &request);
std::string encode(const Reply &reply);

llvm::Expected<Request> decodeRequest(llvm::StringRef bytes);
llvm::Expected<Reply> decodeReply(llvm::StringRef bytes);

} // namespace wis::jit

#endif // WIS_JIT_CACHE_MESSAGES_H
