#include "runtime/options/Options.h"

#include "runtime/options/SettingsFile.h"
#include "runtime/protocol/Server.h"

#include "llvm/ADT/StringExtras.h"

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

Error assign(ClientOptions &options, const OptionSpec &spec, StringRef text,
             const Twine &origin) {
  if (Error error = spec.parse(text).moveInto(options.*spec.member))
    return createStringError(origin + ": " + toString(std::move(error)));
  return Error::success();
}

Error readFile(ClientOptions &options, const std::filesystem::path &file) {
  std::vector<std::string> keys;
  for (const OptionSpec &spec : specs)
    keys.push_back(spec.name.str());
  auto settings = readSettings(file, keys);
  if (!settings)
    return settings.takeError();
  for (const Setting &setting : *settings) {
    const OptionSpec &spec = specs[find(keys, setting.key) - keys.begin()];
    if (Error error = assign(options, spec, setting.value, setting.origin))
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
