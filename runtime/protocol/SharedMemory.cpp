#include "runtime/protocol/SharedMemory.h"

#include "runtime/protocol/Status.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/mman.h>
#include <tuple>
#include <unistd.h>

namespace wis {

static constexpr int reserveFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

FileDescriptor::~FileDescriptor() {
  if (number >= 0)
    close(number);
}

llvm::Expected<FileDescriptor> FileDescriptor::duplicate(int number) {
  FileDescriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 3));
  if (!copy)
    return systemError("cannot keep a file descriptor");
  return copy;
}

llvm::Expected<FileDescriptor> createSharedMemory(const char *name,
                                                  uint64_t size) {
  FileDescriptor file(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS,
            F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return systemError("cannot create shared memory");
  return file;
}

llvm::Error mapShared(Range range, int file, uint64_t offset) {
  if (mmap(pointerTo(range.base), range.size, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, file,
           static_cast<off_t>(offset)) == MAP_FAILED)
    return systemError("cannot map shared memory");
  return llvm::Error::success();
}

void unmapShared(Range range) {
  // Replacing whole mappings needs no new ones, so it cannot fail.
  std::ignore = mmap(pointerTo(range.base), range.size, PROT_NONE,
                     reserveFlags | MAP_FIXED, -1, 0);
}

llvm::Expected<AddressReservation> AddressReservation::create(Range range) {
  // A hint is taken if it is free, on every kernel and in sandboxes too.
  void *start =
      mmap(pointerTo(range.base), range.size, PROT_NONE, reserveFlags, -1, 0);
  if (start == MAP_FAILED)
    return systemError("cannot reserve " + llvm::Twine(range.size >> 20) +
                       " MiB of addresses (see `ulimit -v`)");
  AddressReservation reservation;
  reservation.reserved = {addressOf(start), range.size};
  if (range.base != 0 && range.base != addressOf(start))
    return makeError(Status::InvalidValue,
                     "the addresses at 0x" +
                         llvm::Twine::utohexstr(range.base) + " are in use");
  return reservation;
}

AddressReservation::~AddressReservation() {
  if (reserved.size != 0)
    munmap(pointerTo(reserved.base), reserved.size);
}

} // namespace wis
