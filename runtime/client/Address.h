// Addresses as the two CUDA interfaces spell them: pointers or integers.

#ifndef WIS_RUNTIME_CLIENT_ADDRESS_H
#define WIS_RUNTIME_CLIENT_ADDRESS_H

#include "runtime/protocol/SharedMemory.h"

#include <concepts>
#include <cstring>

namespace wis::client {

struct Address {
  Address(const void *pointer) : value(addressOf(pointer)) {}
  Address(std::integral auto value) : value(value) {}
  operator uint64_t() const { return value; }

  uint64_t value;
};

/// Where a call puts an address.
class AddressOut {
public:
  AddressOut(void *&pointer) : place(&pointer) {}
  AddressOut(unsigned long long &address) : place(&address) {}

  void set(uint64_t address) const {
    std::memcpy(place, &address, sizeof(address));
  }

private:
  void *place;
};

/// For the results that a caller may decline with a null pointer.
template <typename T, typename Value>
void setIfWanted(T *place, Value value) {
  if (place)
    *place = static_cast<T>(value);
}

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_ADDRESS_H
