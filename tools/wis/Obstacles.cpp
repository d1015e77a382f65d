#include "tools/wis/Obstacles.h"

#include "frontend/Container/Elf.h"
#include "frontend/Container/Fatbin.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace wis::frontend;

namespace wis::cli {
namespace {

/// Each check gives a sentence, or nothing if all is well.
struct Check {
  StringLiteral section;
  Expected<std::string> (*inspect)(StringRef contents);
};

/// The runtime's messages survive stripping, which its symbols do not.
Expected<std::string> staticRuntime(StringRef constants) {
  // In two parts, so that this program does not hold what it looks for.
  std::string message = formatv("CUDA driver version is insufficient for {0}",
                                "CUDA runtime version");
  if (!constants.contains(message) || !constants.contains("cuGetExportTable"))
    return "";
  return "has NVIDIA's runtime linked statically; rebuild it with `-cudart "
         "shared` (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared)";
}

Expected<std::string> otherRuntime(StringRef dynamicNames) {
  for (StringRef name : split(dynamicNames, '\0')) {
    StringRef version = name;
    if (version.consume_front("libcudart.so.") &&
        version.split('.').first != "13")
      return formatv("needs {0}; rebuild it with CUDA 13", name).str();
  }
  return "";
}

/// Every link by nvcc adds a module of machine code that has no functions.
Expected<bool> lacksPtx(StringRef fatbin) {
  auto entries = readFatbin(fatbin);
  if (!entries)
    return entries.takeError();
  auto find = [&](FatbinEntry::Kind kind) {
    return std::ranges::find(*entries, kind, &FatbinEntry::kind);
  };
  auto cubin = find(FatbinEntry::Kind::Cubin);
  if (find(FatbinEntry::Kind::Ptx) != entries->end() || cubin == entries->end())
    return false;
  Expected<std::string> code = cubin->contents();
  if (!code)
    return code.takeError();
  return StringRef(*code).contains(".text.");
}

Expected<std::string> missingPtx(StringRef section) {
  auto fatbins = splitFatbins(section);
  if (!fatbins)
    return fatbins.takeError();
  size_t count = 0;
  for (StringRef fatbin : *fatbins) {
    Expected<bool> lacks = lacksPtx(fatbin);
    if (!lacks)
      return lacks.takeError();
    count += *lacks;
  }
  if (count == 0)
    return "";
  return formatv("has {0} {1} of machine code with no PTX; rebuild it with PTX "
                 "too, as `-arch=sm_90` does",
                 count, count == 1 ? "module" : "modules")
      .str();
}

constexpr Check checks[] = {{".rodata", staticRuntime},
                            {".dynstr", otherRuntime},
                            {".nv_fatbin", missingPtx}};

} // namespace

Expected<std::vector<std::string>> findObstacles(StringRef bytes) {
  std::vector<std::string> obstacles;
  for (const Check &check : checks) {
    Expected<StringRef> section = elfSection(bytes, check.section);
    if (!section)
      return section.takeError();
    Expected<std::string> obstacle = check.inspect(*section);
    if (!obstacle)
      return obstacle.takeError();
    if (!obstacle->empty())
      obstacles.push_back(std::move(*obstacle));
  }
  return obstacles;
}

} // namespace wis::cli
