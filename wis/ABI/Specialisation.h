// The launches for which a variant of a kernel is compiled.

#ifndef WIS_ABI_SPECIALISATION_H
#define WIS_ABI_SPECIALISATION_H

#include "wis/ABI/KernelABI.h"

#include <optional>
#include <vector>

namespace wis::abi {

struct Specialisation {
  /// Four bytes of the parameters.
  struct Word {
    uint32_t offset;
    uint32_t value;
  };

  Dim3 block = {};
  std::vector<Word> words;

  /// The form in every message: the block, then each offset and its value.
  std::vector<uint32_t> flatten() const {
    std::vector<uint32_t> flat(block.begin(), block.end());
    for (auto [offset, value] : words)
      flat.insert(flat.end(), {offset, value});
    return flat;
  }

  /// Nothing unless `flat` is of that form, with a block that can exist.
  template <typename List>
  static std::optional<Specialisation> unflatten(const List &flat) {
    if (flat.size() < 3 || flat.size() % 2 == 0)
      return std::nullopt;
    Specialisation result{{flat[0], flat[1], flat[2]}};
    uint64_t threads = 1;
    for (uint32_t size : result.block)
      if (threads *= size; threads == 0 || threads > maxThreadsPerBlock)
        return std::nullopt;
    for (unsigned next = 3; next < flat.size(); next += 2)
      result.words.push_back({flat[next], flat[next + 1]});
    return result;
  }
};

} // namespace wis::abi

#endif // WIS_ABI_SPECIALISATION_H
