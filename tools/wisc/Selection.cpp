#include "tools/wisc/Selection.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace wis::wisc {
namespace {

/// For "void ns::f<int>(int)": that, "ns::f<int>" and "ns::f".
bool hasCppName(const std::string &symbol, StringRef wanted) {
  std::string full = demangle(symbol);
  StringRef name = full;
  name.consume_front("void ");
  return full == wanted ||
         (name.consume_front(wanted) &&
          (name.empty() || name.front() == '(' || name.front() == '<'));
}

} // namespace

Expected<std::vector<Kernel>>
selectKernels(ArrayRef<std::unique_ptr<Module>> modules, StringRef wanted) {
  std::vector<Kernel> kernels;
  for (auto [index, module] : enumerate(modules)) {
    if (module->program().hasKernel(wanted))
      return std::vector<Kernel>{{index, wanted.str()}};
    for (std::string &name : module->program().kernelNames())
      if (wanted.empty() || hasCppName(name, wanted))
        kernels.push_back({index, std::move(name)});
  }
  if (wanted.empty())
    return kernels;
  if (kernels.empty())
    return createStringError("has no kernel '" + wanted +
                             "'; --list shows those that it has");

  // A template's instance is in every module that uses it.
  std::set<std::string> names;
  for (const Kernel &kernel : kernels)
    names.insert(kernel.name + "  " + demangle(kernel.name));
  if (names.size() > 1)
    return createStringError("'" + wanted + "' could be any of these:\n  " +
                             join(names, "\n  "));
  kernels.resize(1);
  return kernels;
}

void listKernels(ArrayRef<Kernel> kernels, bool demangled, bool json) {
  if (!json) {
    for (const Kernel &kernel : kernels)
      outs() << kernel.name << (demangled ? "  " + demangle(kernel.name) : "")
             << "\n";
    return;
  }
  json::Array rows;
  for (const Kernel &kernel : kernels)
    rows.push_back(json::Object{{"module", kernel.module},
                                {"name", kernel.name},
                                {"demangled", demangle(kernel.name)}});
  json::OStream(outs(), /*IndentSize=*/2).value(std::move(rows));
  outs() << "\n";
}

std::string fileNameOf(StringRef symbol) {
  StringRef safe = symbol.take_front(200).take_while(
      [](char c) { return isAlnum(c) || c == '_' || c == '$'; });
  if (safe == symbol && !safe.empty())
    return safe.str();
  return (safe + "." + utohexstr(xxh3_64bits(symbol), /*LowerCase=*/true))
      .str();
}

} // namespace wis::wisc
