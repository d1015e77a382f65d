// What the frontend's unit tests share.

#ifndef WIS_TEST_FRONTEND_INPUTS_H
#define WIS_TEST_FRONTEND_INPUTS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <catch2/catch_test_macros.hpp>

template <typename T>
T must(llvm::Expected<T> result) {
  if (!result)
    FAIL(toString(result.takeError()));
  return std::move(*result);
}

/// Empty on success.
template <typename T>
std::string errorOf(llvm::Expected<T> result) {
  return toString(result.takeError());
}

/// A file that the build has put beside the tests.
inline std::string input(llvm::StringRef name) {
  auto file = llvm::MemoryBuffer::getFile(WIS_INPUTS "/" + name);
  return must(llvm::errorOrToExpected(std::move(file)))->getBuffer().str();
}

#endif // WIS_TEST_FRONTEND_INPUTS_H
