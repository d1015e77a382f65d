// Makes damaged bytes pass a blob's header checks, so that tests reach the
// decoder behind them.

#ifndef TEST_WIS_RESEAL_H
#define TEST_WIS_RESEAL_H

#include "wis/Blob/Format.h"

#include "llvm/Support/xxhash.h"

namespace wis::test {

inline std::string reseal(std::string bytes) {
  blob::Header header;
  bytes.resize(std::max(bytes.size(), sizeof(header)));
  llvm::copy(blob::magic, header.magic.begin());
  header.version = blob::formatVersion;
  header.size = bytes.size();
  header.checksum =
      llvm::xxh3_64bits(llvm::StringRef(bytes).drop_front(sizeof(header)));
  std::memcpy(bytes.data(), &header, sizeof(header));
  return bytes;
}

} // namespace wis::test

#endif // TEST_WIS_RESEAL_H
