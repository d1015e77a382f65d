#include "runtime/options/Options.h"

#include "runtime/protocol/Server.h"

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

constexpr OptionSpec specs[] = {
    {"device", &ClientOptions::device, "auto|cpu|cuda",
     "The kind of device to run on; auto takes a GPU if there is one"},
    {"native", &ClientOptions::native, "auto|never",
     "Whether machine code in a program may run without WIS's compiler"},
    {"stats", &ClientOptions::stats, "FILE",
     "Write counts of launches, compiles and copies as JSON at exit"},
    {"dump", &ClientOptions::dump, "DIR",
     "Save each kernel that the program uses as a .wis file"},
};

constexpr uint64_t maxFileBytes = 64 << 10;

Error assign(ClientOptions &options, const OptionSpec &spec, StringRef text,
             const Twine &origin) {
  if (Error error = spec.parse(text).moveInto(options.*spec.member))
    return createStringError(origin + ": " + toString(std::move(error)));
  return Error::success();
}

Error readFile(ClientOptions &options, const std::filesystem::path &file) {
  std::error_code status;
  uint64_t size = std::filesystem::file_size(file, status);
  if (status == std::errc::no_such_file_or_directory)
    return Error::success();
  if (!status && size > maxFileBytes)
    return createStringError(file.string() + ": is larger than 64 KiB");
  auto buffer = MemoryBuffer::getFile(file.string());
  if (!buffer)
    return createFileError(file.string(), buffer.getError());
  if (hasUTF16ByteOrderMark(
          arrayRefFromStringRef<char>((*buffer)->getBuffer())))
    return createStringError(file.string() + ": is UTF-16; save it as UTF-8");

  auto place = [&](const toml::source_region &region) {
    return formatv("{0}:{1}:{2}", file.string(), region.begin.line,
                   region.begin.column)
        .str();
  };
  toml::parse_result parsed = toml::parse((*buffer)->getBuffer());
  if (!parsed)
    return createStringError(place(parsed.error().source()) + ": " +
                             parsed.error().description());

  for (auto [key, value] : parsed.table()) {
    StringRef name = key.str();
    const auto *spec = find_if(
        specs, [&](const OptionSpec &spec) { return spec.name == name; });
    if (spec == std::end(specs))
      return createStringError(
          place(key.source()) + ": unknown key '" + name + "'; the keys are " +
          join(map_range(specs, std::mem_fn(&OptionSpec::name)), ", "));
    std::string origin = place(value.source()) + ": " + name.str();
    if (!value.is_string())
      return createStringError(origin + ": expected a string in quotes");
    if (Error error = assign(options, *spec, value.as_string()->get(), origin))
      return error;
  }
  return Error::success();
}

} // namespace

std::string OptionSpec::variable() const { return "WIS_" + name.upper(); }

Expected<std::string> OptionSpec::parse(StringRef text) const {
  if (values.contains('|')) {
    std::string word = text.trim().lower();
    if (!is_contained(split(values, '|'), word))
      return createStringError("'" + text + "' is not one of " + values);
    return word;
  }
  if (text.empty())
    return "";
  // The program may change its working directory before it writes there.
  std::error_code status;
  auto path = std::filesystem::absolute(text.str(), status);
  if (status)
    return createFileError(text, status);
  return path.string();
}

ArrayRef<OptionSpec> clientOptionSpecs() { return specs; }

Expected<ClientOptions> loadClientOptions() {
  return loadClientOptions(configFolder() / "client.toml");
}

Expected<ClientOptions> loadClientOptions(const std::filesystem::path &file) {
  ClientOptions options;
  if (Error error = readFile(options, file))
    return error;
  for (const OptionSpec &spec : specs) {
    StringRef text = std::getenv(spec.variable().c_str());
    if (text.empty())
      continue;
    if (Error error = assign(options, spec, text, spec.variable()))
      return error;
  }
  return options;
}

} // namespace wis
