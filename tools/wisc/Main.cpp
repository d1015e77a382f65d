// The compiler's command line. One program carries the code generators, so this
// is also wis-opt and the server's compile worker.

#include "jit/Compiler.h"
#include "jit/cache/Worker.h"
#include "tools/wisc/Driver.h"
#include "tools/wisc/Toolchain.h"
#include "wis/Opt/OptMain.h"

#include "llvm/Support/Path.h"

#include <CLI/CLI.hpp>

using namespace wis;

namespace {

constexpr const char *examples = R"(Examples:
wisc kernel.ptx -o kernel.wis
wisc kernel.wis --target sm_90 -o kernel.cubin -v
wisc kernel.cu --emit mlir
wisc libmodel.so --list
wisc libmodel.so --target cpu -o kernels/)";

std::string checkArchitecture(const std::string &text) {
  llvm::StringRef number = llvm::StringRef(text).rtrim("af");
  uint8_t value = 0;
  return number.getAsInteger(10, value) ? "expected a number such as 90 or 90a"
                                        : "";
}

void addOptions(CLI::App &app, wisc::Invocation &invocation) {
  app.add_option("input", invocation.input.path,
                 "PTX, .cu, .mlir, .wis, a fatbin, or a program, library or "
                 "object; - reads standard input")
      ->type_name("FILE")
      ->required();
  app.add_option("-o,--output", invocation.output,
                 "A file, - for standard output, or FOLDER/ for a file per "
                 "kernel")
      ->type_name("PATH");
  CLI::Option *target =
      app.add_option("--target", invocation.compile.target,
                     "Compile to machine code; without it, write a WIS blob")
          ->type_name("")
          ->check(CLI::IsMember(jit::targetNames()));
  CLI::Option *emit =
      app.add_option("--emit", invocation.emit,
                     "Print this stage; the target defaults to sm_90 for ptx, "
                     "and otherwise to cpu")
          ->type_name("")
          ->check(CLI::IsMember({"mlir", "llvm", "ptx", "asm"}));
  app.add_option("--kernel", invocation.kernel,
                 "Take only this kernel, by its symbol or its C++ name")
      ->type_name("NAME");
  CLI::Option *list =
      app.add_flag("--list", invocation.list, "List the kernels")
          ->excludes(emit, target, "--output");
  app.add_flag("--json", invocation.json, "List them as JSON")->needs(list);
  app.add_flag("-v,--verbose", invocation.verbose,
               "Report registers and spills; with --list, give C++ names");
  app.add_option("-j,--jobs", invocation.jobs,
                 "Threads to compile on; by default, one for each core")
      ->type_name("N");
  app.add_flag("!--no-fence", invocation.compile.fence,
               "Leave memory accesses unchecked");
  app.add_flag("--line-info", invocation.compile.lineInfo,
               "Keep source lines in the code, for profilers and debuggers");
  app.add_option("--arch", invocation.input.architecture,
                 "Build .cu for this architecture, and take a fatbin's PTX for "
                 "it; by default the target's, or 90")
      ->type_name("NUMBER")
      ->check(checkArchitecture);
  app.add_option("-I", invocation.input.includeFolders,
                 "Look here for the headers of a .cu file")
      ->type_name("FOLDER")
      ->allow_extra_args(false);
  app.add_option("-D", invocation.input.macros, "Define a macro in a .cu file")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
}

} // namespace

int main(int argc, char **argv) {
  if (llvm::sys::path::filename(argv[0]) == "wis-opt")
    return optMain(argc, argv);
  if (argc == 2 && argv[1] == jit::workerFlag)
    jit::serveCompiles({wisc::describeToolchain, jit::compile});

  CLI::App app("Compiles CUDA kernels to WIS, and WIS to machine code.",
               "wisc");
  app.set_version_flag("--version", "wisc " WIS_VERSION);
  app.footer(examples);
  wisc::Invocation invocation;
  addOptions(app, invocation);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return wisc::run(std::move(invocation)) ? 0 : 1;
}
