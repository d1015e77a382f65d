#include "tools/wisc/Driver.h"

#include "jit/Compiler.h"
#include "tools/wisc/Output.h"
#include "tools/wisc/Selection.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace wis::wisc {
namespace {

using ModuleList = ArrayRef<std::unique_ptr<Module>>;

struct Product {
  std::string bytes;
  /// What -v says of it.
  std::string remark;
};

/// One module to write, or one kernel to compile.
struct Task {
  std::string fileName;
  /// What an error in it is said to be in.
  std::string place;
  std::function<Expected<Product>()> make;
};

void fillInDefaults(Invocation &invocation) {
  std::string &target = invocation.compile.target;
  if (target.empty() && !invocation.emit.empty() && invocation.emit != "mlir")
    target = invocation.emit == "ptx" ? "sm_90" : "cpu";
  if (invocation.input.architecture.empty())
    invocation.input.architecture =
        target.starts_with("sm_") ? target.substr(3) : "90";
}

StringRef extensionOf(const Invocation &invocation) {
  StringRef form =
      invocation.emit.empty() ? invocation.compile.target : invocation.emit;
  return StringSwitch<StringRef>(form)
      .Case("", ".wis")
      .Case("mlir", ".mlir")
      .Case("llvm", ".ll")
      .Case("ptx", ".ptx")
      .Case("asm", ".s")
      .StartsWith("sm_", ".cubin")
      .StartsWith("gfx", ".hsaco")
      .Default(".so");
}

Expected<Product> writeModule(const Module &module, ModuleForm form,
                              const std::optional<std::string> &kernel) {
  Product product;
  if (Error error = module.write(form, kernel).moveInto(product.bytes))
    return error;
  product.remark = formatv("{0} bytes", product.bytes.size());
  return product;
}

Expected<Product> compileKernel(const Invocation &invocation,
                                const Program &program, StringRef name) {
  Expected<KernelBlob> blob = program.kernel(name);
  if (!blob)
    return blob.takeError();
  if (!invocation.emit.empty()) {
    auto stage = StringSwitch<jit::Stage>(invocation.emit)
                     .Case("llvm", jit::Stage::Llvm)
                     .Case("ptx", jit::Stage::Ptx)
                     .Default(jit::Stage::Asm);
    auto text = jit::compileToText(blob->bytes, invocation.compile, stage);
    if (!text)
      return text.takeError();
    return Product{std::move(*text)};
  }
  auto code = jit::compile(blob->bytes, invocation.compile);
  if (!code)
    return code.takeError();
  std::string remark = formatv(
      "{0} registers, {1} bytes spilled, {2} bytes local, {3} bytes shared, "
      "{4} bytes of parameters",
      code->registers, code->spillBytes, code->localBytes,
      code->staticSharedBytes, code->paramBytes);
  return Product{std::move(code->image), std::move(remark)};
}

std::vector<Task> moduleTasks(const Invocation &invocation, ModuleList modules,
                              ArrayRef<Kernel> kernels) {
  std::optional<std::string> only;
  if (!invocation.kernel.empty())
    only = kernels.front().name;
  ModuleForm form = invocation.emit != "mlir" ? ModuleForm::Blob
                    : invocation.compile.lineInfo
                        ? ModuleForm::TextWithLocations
                        : ModuleForm::Text;
  std::string stem = std::filesystem::path(invocation.input.path).stem();

  // Of several modules, those without kernels are left out.
  SmallVector<size_t> indices;
  for (const Kernel &kernel : kernels)
    if (indices.empty() || indices.back() != kernel.module)
      indices.push_back(kernel.module);
  if (indices.empty())
    indices.push_back(0);

  std::vector<Task> tasks;
  for (size_t index : indices)
    tasks.push_back(
        {modules.size() == 1 ? stem : stem + "." + std::to_string(index),
         invocation.input.path,
         [=] { return writeModule(*modules[index], form, only); }});
  return tasks;
}

std::vector<Task> kernelTasks(const Invocation &invocation, ModuleList modules,
                              ArrayRef<Kernel> kernels) {
  std::vector<Task> tasks;
  for (const Kernel &kernel : kernels) {
    std::string prefix =
        modules.size() == 1 ? "" : std::to_string(kernel.module) + ".";
    tasks.push_back({prefix + fileNameOf(kernel.name),
                     invocation.input.path + ": " + kernel.name,
                     [&invocation, &kernel, modules] {
                       return compileKernel(invocation,
                                            modules[kernel.module]->program(),
                                            kernel.name);
                     }});
  }
  return tasks;
}

/// Results come out in the input's order, however many threads there are.
Expected<bool> perform(const Invocation &invocation, ArrayRef<Task> tasks,
                       Output &output) {
  std::vector<std::optional<Expected<Product>>> products(tasks.size());
  std::vector<std::shared_future<void>> finished(tasks.size());
  std::atomic<bool> abandoned = false;
  DefaultThreadPool pool(hardware_concurrency(invocation.jobs));
  for (size_t i = 0; i < tasks.size(); ++i)
    finished[i] = pool.async([&, i] {
      if (!abandoned)
        products[i].emplace(tasks[i].make());
    });

  size_t failures = 0;
  for (auto [task, done, slot] : zip(tasks, finished, products)) {
    done.wait();
    Expected<Product> product = std::move(*slot);
    if (!product) {
      errs() << describeError(task.place, product.takeError()) << "\n";
      ++failures;
      continue;
    }
    if (invocation.verbose && !product->remark.empty())
      errs() << task.place << ": " << product->remark << "\n";
    if (Error error = output.add(task.fileName, product->bytes)) {
      abandoned = true;
      return error;
    }
  }
  if (tasks.size() > 1 && (failures != 0 || invocation.verbose))
    errs() << formatv("{0}: {1} compiled, {2} failed\n", invocation.input.path,
                      tasks.size() - failures, failures);
  if (failures != 0)
    return false;
  if (Error error = output.finish())
    return error;
  return true;
}

Expected<bool> runOrFail(const Invocation &invocation) {
  auto modules = openInput(invocation.input);
  if (!modules)
    return modules.takeError();
  auto kernels = selectKernels(*modules, invocation.kernel);
  if (!kernels)
    return kernels.takeError();
  if (invocation.list) {
    listKernels(*kernels, invocation.verbose, invocation.json);
    return true;
  }

  bool whole = invocation.compile.target.empty() || invocation.emit == "mlir";
  std::vector<Task> tasks =
      (whole ? moduleTasks : kernelTasks)(invocation, *modules, *kernels);
  if (tasks.empty())
    return createStringError("has no kernel to compile");
  auto output = Output::create({.input = invocation.input.path,
                                .destination = invocation.output,
                                .extension = extensionOf(invocation).str(),
                                .text = !invocation.emit.empty(),
                                .separator = whole ? "\n// -----\n\n" : "\n",
                                .count = tasks.size(),
                                .things = whole ? "modules" : "kernels"});
  if (!output)
    return output.takeError();
  return perform(invocation, tasks, *output);
}

} // namespace

bool run(Invocation invocation) {
  fillInDefaults(invocation);
  Expected<bool> succeeded = runOrFail(invocation);
  if (succeeded)
    return *succeeded;
  errs() << describeError(invocation.input.path, succeeded.takeError()) << "\n";
  return false;
}

} // namespace wis::wisc
