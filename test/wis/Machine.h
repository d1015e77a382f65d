// Runs WIS after all of the portable passes, and knows only the primitives. So
// it checks the expansions apart from any code generator.

#ifndef TEST_WIS_MACHINE_H
#define TEST_WIS_MACHINE_H

#include "wis/ABI/KernelABI.h"

#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace wis::test {

using Bits = unsigned __int128;
/// One value in each thread.
using Lanes = std::vector<Bits>;

/// Up to one subgroup of threads in lock step: all take the same branches.
/// Every address space is the same memory.
class Machine {
public:
  static constexpr uint64_t localSegment = 0x8000, sharedSegment = 0xc000;

  /// The module has a function or a kernel that is named `f`.
  explicit Machine(const std::string &module);
  /// A module whose `f` is the one op `text`, over `%0`, `%1` and so on.
  Machine(const std::string &text, const std::vector<std::string> &inputs,
          const std::vector<std::string> &results);
  ~Machine();

  std::vector<Lanes> run(const std::vector<Lanes> &args, size_t threads);

  template <typename T>
  T read(uint64_t address) const {
    T value;
    std::memcpy(&value, &memory.at(address), sizeof(T));
    return value;
  }
  template <typename T>
  void write(uint64_t address, const T &value) {
    std::memcpy(&memory.at(address), &value, sizeof(T));
  }

  abi::LaunchHeader header = {};
  std::vector<uint8_t> memory = std::vector<uint8_t>(0x10000);

private:
  class Interpreter;
  std::unique_ptr<Interpreter> interpreter;
};

} // namespace wis::test

#endif // TEST_WIS_MACHINE_H
