#include "tools/wis/Manage.h"

#include "jit/cache/DiskCache.h"
#include "runtime/options/Options.h"
#include "runtime/protocol/Server.h"
#include "tools/wis/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace wis::cli {
namespace {

std::filesystem::path codeFolder() { return cacheFolder() / "code"; }

/// As CUDA_VISIBLE_DEVICES takes it.
std::string uuidText(ArrayRef<uint8_t> uuid) {
  std::string text = toHex(uuid, /*LowerCase=*/true);
  for (size_t dash : {20, 16, 12, 8})
    text.insert(dash, "-");
  return "GPU-" + text;
}

} // namespace

Error printDevices(StringRef kind, bool json) {
  Expected<ClientOptions> options = loadClientOptions();
  if (!options)
    return options.takeError();
  auto devices = listDevices(kind.empty() ? options->device : kind);
  if (!devices)
    return devices.takeError();
  json::Array rows;
  for (auto [index, device] : enumerate(*devices))
    rows.push_back(
        json::Object{{"index", index},
                     {"kind", device.kind},
                     {"name", device.name},
                     {"target", device.target},
                     {"capability", formatv("{0}.{1}", device.architecture / 10,
                                            device.architecture % 10)},
                     {"multiprocessors", device.multiprocessors},
                     {"memoryBytes", device.memoryBytes},
                     {"uuid", uuidText(device.uuid)}});
  printTable(
      {"index", "kind", "target", "multiprocessors", "memoryBytes", "name"},
      std::move(rows), json);
  return Error::success();
}

Error printCache(bool json) {
  jit::DiskCache::Usage usage = jit::DiskCache(codeFolder()).usage();
  printTable({"kernels", "sizeBytes", "folder"},
             json::Array{json::Object{{"kernels", usage.entries},
                                      {"sizeBytes", usage.bytes},
                                      {"folder", codeFolder().string()}}},
             json);
  return Error::success();
}

Error clearCache() { return jit::DiskCache(codeFolder()).clear(); }

Error stop() {
  Expected<bool> ran = stopServer();
  if (!ran)
    return ran.takeError();
  outs() << (*ran ? "Stopped the server.\n" : "No server is running.\n");
  return Error::success();
}

} // namespace wis::cli
