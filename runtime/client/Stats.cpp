#include "runtime/client/Stats.h"

#include "runtime/protocol/SharedMemory.h"
#include "runtime/protocol/Status.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace wis::client {

/// In the order of Counter. A dot nests an object.
static constexpr std::array<llvm::StringLiteral,
                            static_cast<size_t>(Counter::Count)>
    keys = {"processes",         "launches.wis",
            "launches.native",   "launches.specialised",
            "compiles",          "cacheHits",
            "roundTrips",        "bytesMoved.toDevice",
            "bytesMoved.toHost", "bytesMoved.other"};

static void addTo(llvm::json::Object &object, llvm::StringRef key,
                  uint64_t amount) {
  auto [name, rest] = key.split('.');
  llvm::json::Value &value = object[name];
  if (rest.empty()) {
    value = value.getAsUINT64().value_or(0) + amount;
    return;
  }
  if (!value.getAsObject())
    value = llvm::json::Object();
  addTo(*value.getAsObject(), rest, amount);
}

llvm::Error Stats::save() const {
  if (file.empty())
    return llvm::Error::success();
  FileDescriptor output(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!output || flock(output.get(), LOCK_EX) != 0)
    return systemError("cannot write statistics to " + file);

  // A pipe or a terminal has nothing to add to, and reading it would block.
  bool regular = llvm::sys::fs::is_regular_file(file);
  llvm::SmallVector<char> before;
  if (regular)
    if (llvm::Error error =
            llvm::sys::fs::readNativeFileToEOF(output.get(), before))
      return error;
  llvm::json::Object totals;
  llvm::Expected<llvm::json::Value> parsed =
      llvm::json::parse({before.data(), before.size()});
  if (!parsed)
    llvm::consumeError(parsed.takeError());
  else if (llvm::json::Object *object = parsed->getAsObject())
    totals = std::move(*object);

  for (auto [key, count] : llvm::zip(keys, counts))
    addTo(totals, key, count);
  std::string text =
      llvm::formatv("{0:2}\n", llvm::json::Value(std::move(totals)));
  if ((regular && (lseek(output.get(), 0, SEEK_SET) != 0 ||
                   ftruncate(output.get(), 0) != 0)) ||
      write(output.get(), text.data(), text.size()) != std::ssize(text))
    return systemError("cannot write statistics to " + file);
  return llvm::Error::success();
}

} // namespace wis::client
