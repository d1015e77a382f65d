#include "runtime/client/Registry.h"

#include "runtime/client/ThreadState.h"

#include "llvm/ADT/DenseMap.h"

namespace wis::client {
namespace {

struct Variable {
  Library *library = nullptr;
  const char *name = nullptr;
};

struct Registry {
  llvm::DenseMap<const void *, Kernel *> kernels;
  llvm::DenseMap<const void *, Variable> variables;

  struct Entries {
    std::vector<const void *> addresses;
    std::vector<std::pair<void **, const char *>> managed;
  };
  llvm::DenseMap<Library *, Entries> byLibrary;
  std::vector<Library *> unregistered;
};

/// Never destroyed, since images are unregistered as the program exits.
Registry &registry() {
  static auto *instance = new Registry;
  return *instance;
}

} // namespace

Library &registerImage(const void *image) {
  // Images are unregistered by dlclose, and also at exit, when other threads
  // may be using them and kernels may never end. A new one shows that it was
  // dlclose.
  std::unique_lock lock(libraryMutex());
  std::vector<Library *> closed = std::exchange(registry().unregistered, {});
  lock.unlock();
  for (Library *library : closed)
    library->unload();
  return *new Library(image);
}

void unregisterImage(Library &library) {
  // The object stays, dead, for the handles that threads and stubs have cached.
  library.revokeAll();
  std::lock_guard lock(libraryMutex());
  Registry &all = registry();
  for (const void *address : all.byLibrary[&library].addresses) {
    if (Kernel *kernel = all.kernels.lookup(address);
        kernel && &kernel->library == &library)
      all.kernels.erase(address);
    if (all.variables.lookup(address).library == &library)
      all.variables.erase(address);
  }
  all.byLibrary.erase(&library);
  all.unregistered.push_back(&library);
}

void registerKernel(Library &library, const void *hostFunction,
                    const char *name) {
  Kernel &kernel = library.kernel(name);
  std::lock_guard lock(libraryMutex());
  kernel.hostFunction = hostFunction;
  // Each file that instantiates a template registers the same host function.
  registry().kernels.try_emplace(hostFunction, &kernel);
  registry().byLibrary[&library].addresses.push_back(hostFunction);
}

void registerVariable(Library &library, const void *hostVariable,
                      const char *name) {
  std::lock_guard lock(libraryMutex());
  registry().variables.try_emplace(hostVariable, Variable{&library, name});
  registry().byLibrary[&library].addresses.push_back(hostVariable);
}

void registerManaged(Library &library, void **pointer, const char *name) {
  std::lock_guard lock(libraryMutex());
  registry().byLibrary[&library].managed.emplace_back(pointer, name);
}

Result bindManaged(Library &library, Context &context) {
  std::unique_lock lock(libraryMutex());
  auto managed = registry().byLibrary[&library].managed;
  lock.unlock();
  for (auto [pointer, name] : managed) {
    Range variable;
    WIS_TRY(library.module(context).findVariable(name, variable));
    *pointer = pointerTo(variable.base);
    registerVariable(library, *pointer, name);
  }
  return cudaSuccess;
}

Kernel *registeredKernel(const void *hostFunction) {
  auto &cache = ThreadState::get().recentKernels;
  ThreadState::RecentKernel &recent =
      cache[addressOf(hostFunction) % cache.size()];
  if (recent.hostFunction != hostFunction || !recent.kernel ||
      !recent.kernel->alive()) {
    std::lock_guard lock(libraryMutex());
    recent = {hostFunction, registry().kernels.lookup(hostFunction)};
  }
  return recent.kernel;
}

Result findSymbol(Context &context, const void *hostVariable, Range &variable) {
  std::unique_lock lock(libraryMutex());
  Variable found = registry().variables.lookup(hostVariable);
  lock.unlock();
  if (!found.library)
    return cudaErrorInvalidSymbol;
  Result result =
      found.library->module(context).findVariable(found.name, variable);
  return result == cudaErrorSymbolNotFound ? cudaErrorInvalidSymbol : result;
}

} // namespace wis::client
