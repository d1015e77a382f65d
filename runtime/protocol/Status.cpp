#include "runtime/protocol/Status.h"

#include "llvm/Support/Errno.h"

#include <cerrno>

namespace wis {
namespace {

class StatusError : public llvm::ErrorInfo<StatusError> {
public:
  static char ID;
  Failure failure;

  explicit StatusError(Failure failure) : failure(std::move(failure)) {}
  void log(llvm::raw_ostream &out) const override { out << failure.message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }
};

char StatusError::ID;

} // namespace

llvm::Error makeError(Status status, const llvm::Twine &message) {
  return llvm::make_error<StatusError>(Failure{status, message.str()});
}

llvm::Error systemError(const llvm::Twine &what) {
  int code = errno;
  return makeError(code == ENOMEM ? Status::OutOfMemory : Status::Internal,
                   what + ": " + llvm::sys::StrError(code));
}

Failure takeFailure(llvm::Error error, Status other) {
  Failure failure;
  llvm::handleAllErrors(
      std::move(error),
      [&](const StatusError &known) { failure = known.failure; },
      [&](const llvm::ErrorInfoBase &unknown) {
        failure = {other, unknown.message()};
      });
  return failure;
}

} // namespace wis
