// An entry is a file that holds a digest of its key and value, then the value.
// Readers take no lock, since entries appear by rename. Writers lock the
// ledger, which holds an upper bound on the total size, so that the folder is
// scanned only when it may be full.

#include "jit/cache/DiskCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fcntl.h>
#include <kj/io.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace wis::jit {
namespace {

constexpr size_t digestChars = size_t{2} * LLVM_BLAKE3_OUT_LEN;

class Ledger {
public:
  static Expected<Ledger> lock(const fs::path &folder) {
    if (std::error_code failure = sys::fs::create_directories(
            folder.string(), /*IgnoreExisting=*/true, sys::fs::owner_all))
      return createFileError(folder.string(), failure);
    fs::path path = folder / "ledger";
    kj::AutoCloseFd file(
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (file.get() < 0 ||
        sys::RetryAfterSignal(-1, flock, file.get(), LOCK_EX) != 0)
      return createFileError(path.string(), errnoAsErrorCode());
    return Ledger(std::move(file));
  }

  std::optional<uint64_t> read() const {
    Record record;
    if (pread(file, &record, sizeof record, 0) != sizeof record ||
        record.complement != ~record.bytes)
      return std::nullopt;
    return record.bytes;
  }

  Error write(uint64_t bytes) {
    Record record{bytes, ~bytes};
    if (pwrite(file, &record, sizeof record, 0) != sizeof record)
      return createFileError("the cache's ledger", errnoAsErrorCode());
    return Error::success();
  }

private:
  struct Record {
    uint64_t bytes;
    uint64_t complement;
  };

  explicit Ledger(kj::AutoCloseFd file) : file(std::move(file)) {}
  kj::AutoCloseFd file;
};

struct Entry {
  std::string path;
  uint64_t bytes;
  sys::TimePoint<> lastUse;
};

/// Includes what a killed writer left, and no file that is not the cache's.
std::vector<Entry> scan(const fs::path &folder) {
  std::vector<Entry> entries;
  std::error_code failure;
  for (sys::fs::directory_iterator file(folder.string(), failure), end;
       !failure && file != end; file.increment(failure)) {
    std::string name = fs::path(file->path()).filename();
    if (StringRef(name).take_while(isHexDigit).size() != digestChars)
      continue;
    if (auto status = file->status())
      entries.push_back(
          {file->path(), status->getSize(), status->getLastModificationTime()});
  }
  return entries;
}

/// Keeps the most recent entries that fit in `room`, and gives their size.
Expected<uint64_t> trim(const fs::path &folder, uint64_t room) {
  std::vector<Entry> entries = scan(folder);
  std::ranges::sort(entries, std::greater(), &Entry::lastUse);
  uint64_t seen = 0;
  uint64_t kept = 0;
  for (const Entry &entry : entries) {
    seen += entry.bytes;
    if (room != 0 && seen <= room)
      kept = seen;
    else if (std::error_code failure = sys::fs::remove(entry.path))
      return createFileError(entry.path, failure);
  }
  return kept;
}

/// The kernel's own timestamps are too coarse to order entries by.
void markUsed(const fs::path &entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

} // namespace

std::string digestOf(ArrayRef<StringRef> parts) {
  BLAKE3 hasher;
  for (StringRef part : parts) {
    hasher.update(utostr(part.size()) + ":");
    hasher.update(part);
  }
  return toHex(hasher.final(), /*LowerCase=*/true);
}

std::optional<std::string> DiskCache::load(StringRef key) const {
  fs::path path = folder / key.str();
  // Volatile, since a mapped file that is cut short would raise SIGBUS.
  auto file = MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  StringRef bytes = (*file)->getBuffer();
  StringRef value = bytes.substr(digestChars);
  if (bytes.take_front(digestChars) != digestOf({key, value}))
    return std::nullopt;
  markUsed(path);
  return value.str();
}

Error DiskCache::store(StringRef key, StringRef value, uint64_t limit) const {
  uint64_t size = digestChars + value.size();
  if (size > limit)
    return Error::success();
  Expected<Ledger> ledger = Ledger::lock(folder);
  if (!ledger)
    return ledger.takeError();

  std::optional<uint64_t> total = ledger->read();
  if (!total || *total > limit - size) {
    // A tenth is freed, so that a full cache is not scanned on every store.
    uint64_t room = std::min(limit - size, limit - limit / 10);
    if (Error error = trim(folder, room).moveInto(total))
      return error;
  }
  if (Error error = ledger->write(*total + size))
    return error;

  // writeToOutput would install signal handlers in the server.
  fs::path path = folder / key.str();
  std::string partial = path.string() + ".partial";
  std::error_code failure;
  raw_fd_ostream out(partial, failure);
  if (!failure) {
    out << digestOf({key, value}) << value;
    out.close();
    failure = out.error();
    out.clear_error();
  }
  if (!failure)
    failure = sys::fs::rename(partial, path.string());
  if (failure) {
    unlink(partial.c_str());
    return createFileError(path.string(), failure);
  }
  markUsed(path);
  return Error::success();
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const Entry &entry : scan(folder)) {
    ++usage.entries;
    usage.bytes += entry.bytes;
  }
  return usage;
}

Error DiskCache::clear() const {
  Expected<Ledger> ledger = Ledger::lock(folder);
  if (!ledger)
    return ledger.takeError();
  Expected<uint64_t> kept = trim(folder, 0);
  return kept ? ledger->write(*kept) : kept.takeError();
}

} // namespace wis::jit
