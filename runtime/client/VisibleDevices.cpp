#include "runtime/client/VisibleDevices.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>
#include <optional>

namespace wis::client {

static std::optional<uint32_t> byUuid(llvm::StringRef prefix,
                                      llvm::ArrayRef<DeviceInfo> devices) {
  std::string digits = prefix.str();
  llvm::erase(digits, '-');
  std::optional<uint32_t> found;
  for (auto [index, device] : llvm::enumerate(devices)) {
    if (digits.empty() || !llvm::StringRef(llvm::toHex(device.uuid))
                               .starts_with_insensitive(digits))
      continue;
    if (found)
      return std::nullopt;
    found = index;
  }
  return found;
}

/// CUDA reads an index as strtoul does, and ignores what follows it.
static std::optional<uint32_t> byIndex(llvm::StringRef entry, size_t count) {
  bool negative = entry.consume_front("-");
  if (!negative)
    entry.consume_front("+");
  uint32_t index = 0;
  if (entry.consumeInteger(10, index) || index >= count ||
      (negative && index != 0))
    return std::nullopt;
  return index;
}

std::vector<uint32_t> visibleDevices(const char *setting,
                                     llvm::ArrayRef<DeviceInfo> devices) {
  std::vector<uint32_t> visible;
  if (!setting) {
    visible.resize(devices.size());
    std::iota(visible.begin(), visible.end(), 0);
    return visible;
  }
  // The first entry decides whether the list is of UUIDs or of indices.
  bool uuids = llvm::StringRef(setting).ltrim().starts_with("GPU-");
  for (llvm::StringRef entry : llvm::split(setting, ',')) {
    entry = entry.trim();
    if (entry.consume_front("GPU-") != uuids)
      break;
    std::optional<uint32_t> index =
        uuids ? byUuid(entry, devices) : byIndex(entry, devices.size());
    if (!index)
      break;
    if (llvm::is_contained(visible, *index))
      return {};
    visible.push_back(*index);
  }
  return visible;
}

} // namespace wis::client
