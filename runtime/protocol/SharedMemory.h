// Memory that processes share, and the address ranges that it is mapped into.

#ifndef WIS_RUNTIME_PROTOCOL_SHAREDMEMORY_H
#define WIS_RUNTIME_PROTOCOL_SHAREDMEMORY_H

#include "runtime/protocol/Types.h"

#include "llvm/Support/Error.h"

#include <utility>

namespace wis {

class FileDescriptor {
public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number(number) {}
  FileDescriptor(FileDescriptor &&other) noexcept : number(other.release()) {}
  FileDescriptor &operator=(FileDescriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~FileDescriptor();

  /// A copy of `number` that is closed on exec.
  static llvm::Expected<FileDescriptor> duplicate(int number);

  int get() const { return number; }
  int release() { return std::exchange(number, -1); }
  explicit operator bool() const { return number >= 0; }

private:
  int number = -1;
};

/// Zeroed memory that processes can share, and that none of them can resize.
llvm::Expected<FileDescriptor> createSharedMemory(const char *name,
                                                  uint64_t size);

/// Maps `file` for reading and writing over a range that the caller reserved.
llvm::Error mapShared(Range range, int file, uint64_t offset = 0);

/// Makes a range that was mapped inaccessible, and leaves it reserved.
void unmapShared(Range range);

/// A range of this process's addresses that nothing else will be given.
class AddressReservation {
public:
  /// Fails if any of `range` is in use. A base of zero means anywhere.
  static llvm::Expected<AddressReservation> create(Range range);

  AddressReservation() = default;
  AddressReservation(AddressReservation &&other) noexcept
      : reserved(std::exchange(other.reserved, {})) {}
  AddressReservation &operator=(AddressReservation &&other) noexcept {
    std::swap(reserved, other.reserved);
    return *this;
  }
  ~AddressReservation();

  Range range() const { return reserved; }

private:
  Range reserved;
};

/// Addresses are the same in the client, the executor and the device.
template <typename T = void>
T *pointerTo(uint64_t address) {
  return reinterpret_cast<T *>(address);
}

inline uint64_t addressOf(const void *pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

} // namespace wis

#endif // WIS_RUNTIME_PROTOCOL_SHAREDMEMORY_H
