#include "runtime/client/Library.h"

#include "frontend/Image.h"
#include "runtime/client/Client.h"
#include "runtime/client/Registry.h"

#include <dlfcn.h>
#include <link.h>

namespace wis::client {

std::mutex &libraryMutex() {
  static constinit std::mutex mutex;
  return mutex;
}

std::string fileHolding(const void *address) {
  Dl_info info;
  link_map *object = nullptr;
  if (!dladdr1(address, &info, reinterpret_cast<void **>(&object),
               RTLD_DL_LINKMAP))
    return "<image>";
  if (object->l_name[0] != '\0')
    return object->l_name;
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

Function *Kernel::functionIn(const Context &context) const {
  Function *function = functions.load(std::memory_order_acquire);
  while (function && &function->module.context != &context)
    function = function->next;
  return function;
}

Result Library::open(std::string bytes, llvm::StringRef name,
                     const Device &device, std::unique_ptr<Library> &library) {
  library = std::make_unique<Library>(nullptr);
  library->copy = std::move(bytes);
  library->name = name;
  const Program *program = nullptr;
  return library->program(device, program);
}

Result Library::program(const Device &device, const Program *&program) {
  uint32_t architecture = device.info.architecture;
  {
    std::lock_guard lock(libraryMutex());
    program = programs[architecture].get();
    if (program)
      return cudaSuccess;
  }
  llvm::StringRef bytes = copy;
  if (isEmbedded())
    if (llvm::Error error = frontend::imageAt(embedded).moveInto(bytes))
      return fail(std::move(error), cudaErrorInvalidKernelImage);
  auto opened = frontend::openImage(
      bytes, embedded ? fileHolding(embedded) : name, architecture);
  if (!opened) {
    llvm::Error error = opened.takeError();
    Result result = error.isA<frontend::NoPtxError>()
                        ? cudaErrorNoKernelImageForDevice
                        : cudaErrorInvalidPtx;
    return fail(result, llvm::toString(std::move(error)));
  }
  std::lock_guard lock(libraryMutex());
  std::unique_ptr<Program> &kept = programs[architecture];
  if (!kept)
    kept = std::move(*opened);
  program = kept.get();
  return cudaSuccess;
}

Kernel &Library::kernel(llvm::StringRef kernelName) {
  std::lock_guard lock(libraryMutex());
  auto &entry = *kernels.try_emplace(kernelName).first;
  if (!entry.second)
    entry.second.emplace(*this, entry.first());
  return *entry.second;
}

Module &Library::module(Context &context) {
  std::lock_guard lock(libraryMutex());
  for (Module &module : modules)
    if (&module.context == &context)
      return module;
  return modules.emplace_back(*this, context);
}

void Library::revokeAll() {
  std::lock_guard lock(libraryMutex());
  revoke();
  for (auto &entry : kernels)
    entry.second->revoke();
  for (Module &module : modules) {
    module.revoke();
    for (Function &function : module.functions)
      function.revoke();
  }
}

void Library::unload() {
  revokeAll();
  for (Module &module : modules) {
    // It has been destroyed, or is a parent process's and not ours to change.
    if (!module.context.alive())
      continue;
    if (module.globals != 0)
      module.context.device.client.synchronize();
    std::lock_guard lock(module.context.loadMutex);
    module.reset();
    module.context.modules.erase(&module);
  }
  if (managed.client && managed.client == Client::current())
    Client::current()->memory.release(managed.address);
  programs.clear();
}

Result findFunction(Context &context, const void *handle, Function *&function) {
  Kernel *kernel = Kernel::from(handle);
  if (!kernel) {
    function = Function::from(handle);
    if (function)
      return &function->module.context == &context
                 ? function->load()
                 : cudaErrorInvalidResourceHandle;
    kernel = registeredKernel(handle);
    if (!kernel)
      return cudaErrorInvalidDeviceFunction;
  }
  function = kernel->functionIn(context);
  if (!function) [[unlikely]]
    function = &kernel->library.module(context).function(*kernel);
  return function->load();
}

void resetModules(Context &context) {
  std::lock_guard lock(context.loadMutex);
  for (Module *module : std::exchange(context.modules, {})) {
    module->reset();
    if (module->library.ownedByContext)
      std::unique_ptr<Library>(&module->library)->unload();
  }
}

} // namespace wis::client
