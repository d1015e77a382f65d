#include "tools/wisc/Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace wis::wisc {
namespace {

Expected<std::string> buildIdOf(StringRef path) {
  auto file = object::ObjectFile::createObjectFile(path);
  if (!file)
    return createFileError(path, file.takeError());
  object::BuildIDRef id = object::getBuildID(file->getBinary());
  if (id.empty())
    return createStringError(path + " has no build id");
  return toHex(id);
}

std::string describeProcessor() {
  std::vector<std::string> features;
  for (const auto &[feature, present] : sys::getHostCPUFeatures())
    if (present)
      features.push_back(feature.str());
  sort(features);
  return sys::getHostCPUName().str() + " " + join(features, ",");
}

} // namespace

Expected<std::string> describeToolchain(StringRef target) {
  // Read once, since a worker that gives up root may not be able to again.
  static std::string compiler;
  if (compiler.empty())
    if (Error error = buildIdOf("/proc/self/exe").moveInto(compiler))
      return error;
  return target == "cpu" ? compiler + " " + describeProcessor() : compiler;
}

} // namespace wis::wisc
