#include "runtime/options/SettingsFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

using namespace llvm;

namespace wis {
namespace {

constexpr uint64_t maxFileBytes = 64 << 10;

std::optional<std::string> textOf(const toml::node &value) {
  if (const auto *number = value.as_integer())
    return std::to_string(number->get());
  if (const auto *flag = value.as_boolean())
    return toStringRef(flag->get()).str();
  return value.value<std::string>();
}

} // namespace

Expected<std::vector<Setting>> readSettings(const std::filesystem::path &file,
                                            ArrayRef<std::string> keys) {
  std::vector<Setting> settings;
  std::error_code status;
  uint64_t size = std::filesystem::file_size(file, status);
  if (status == std::errc::no_such_file_or_directory)
    return settings;
  if (!status && size > maxFileBytes)
    return createStringError(file.string() + ": is larger than 64 KiB");
  auto buffer = MemoryBuffer::getFile(file.string());
  if (!buffer)
    return createFileError(file.string(), buffer.getError());
  StringRef text = (*buffer)->getBuffer();
  if (hasUTF16ByteOrderMark(arrayRefFromStringRef<char>(text)))
    return createStringError(file.string() + ": is UTF-16; save it as UTF-8");

  auto place = [&](const toml::source_region &region) {
    return formatv("{0}:{1}:{2}: ", file.string(), region.begin.line,
                   region.begin.column)
        .str();
  };
  toml::parse_result parsed = toml::parse(text);
  if (!parsed)
    return createStringError(place(parsed.error().source()) +
                             parsed.error().description());

  for (auto [key, value] : parsed.table()) {
    std::string name(key.str());
    if (!is_contained(keys, name))
      return createStringError(place(key.source()) + "unknown key '" + name +
                               "'; the keys are " + join(keys, ", "));
    std::string origin = place(value.source()) + name;
    std::optional<std::string> typed = textOf(value);
    if (!typed)
      return createStringError(
          origin + ": expected a string, a whole number, true or false");
    settings.push_back({name, *typed, origin});
  }
  return settings;
}

} // namespace wis
