// Turns an llvm::Error into a failed assertion.

#ifndef WIS_TEST_RUNTIME_CHECKED_H
#define WIS_TEST_RUNTIME_CHECKED_H

#include "runtime/protocol/Status.h"

#include <catch2/catch_test_macros.hpp>

namespace wis::test {

inline void must(llvm::Error error) {
  if (error)
    FAIL(toString(std::move(error)));
}

template <typename T>
T must(llvm::Expected<T> value) {
  must(value.takeError());
  return std::move(*value);
}

inline Status statusOf(llvm::Error error) {
  return takeFailure(std::move(error)).status;
}

} // namespace wis::test

#endif // WIS_TEST_RUNTIME_CHECKED_H
