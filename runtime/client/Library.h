// Code, from an image to a kernel that is loaded on a device. A Library and its
// Kernels belong to the process; a Module and its Functions are what they
// become in one context. Each step is taken on first use.

#ifndef WIS_RUNTIME_CLIENT_LIBRARY_H
#define WIS_RUNTIME_CLIENT_LIBRARY_H

#include "runtime/client/Context.h"
#include "runtime/client/Memory.h"
#include "wis/Blob/Program.h"

#include "llvm/ADT/StringMap.h"

namespace wis::client {

class Function;
class Library;

class Kernel : public Handle<Kernel, cudaKernel_t, HandleKind::Kernel> {
public:
  Kernel(Library &library, llvm::StringRef name)
      : library(library), name(name) {}

  /// Takes no lock.
  Function *functionIn(const Context &context) const;

  Library &library;
  /// Followed by a NUL.
  const llvm::StringRef name;
  /// What the runtime knows it by, if it is part of the program.
  const void *hostFunction = nullptr;
  std::atomic<Function *> functions = nullptr;
};

class Function : public Handle<Function, cudaFunction_t, HandleKind::Function> {
public:
  Function(Kernel &kernel, Module &module) : kernel(kernel), module(module) {}

  /// Lowers, ships and loads the kernel, unless that is done.
  Result load() {
    return ready.load(std::memory_order_acquire) ? cudaSuccess : loadSlowly();
  }

  /// By CUfunction_attribute. The runtime numbers its attributes alike.
  Result getAttribute(int attribute, int &value) const;
  Result setAttribute(int attribute, int value);
  Result getParam(size_t index, size_t *offset, size_t *size) const;

  Kernel &kernel;
  Module &module;
  /// The same kernel in another context.
  Function *next = nullptr;
  std::atomic<bool> ready = false;

  uint32_t id = 0;
  KernelSignature signature;
  KernelResources resources;
  std::atomic<uint32_t> maxDynamicShared = 0;
  std::atomic<int> carveout = cudaSharedmemCarveoutDefault;

private:
  Result loadSlowly();
  Result compile();

  bool compiled = false;
  /// A kernel that cannot be compiled is not tried, or explained, again.
  Result failure = cudaSuccess;
};

class Module : public Handle<Module, CUmodule, HandleKind::Module> {
public:
  Module(Library &library, Context &context)
      : library(library), context(context) {}

  /// Reads the image, and places and initialises the variables.
  Result load();
  /// Frees the variables, and leaves the rest to be loaded again.
  void reset();

  Function &function(Kernel &kernel);
  Result findVariable(llvm::StringRef name, Range &variable);

  Library &library;
  Context &context;
  const Program *program = nullptr;
  /// The address of the variables, or zero.
  uint64_t globals = 0;
  std::deque<Function> functions;

private:
  Result placeGlobals(const GlobalsLayout &layout);

  bool loaded = false;
};

class Library : public Handle<Library, cudaLibrary_t, HandleKind::Library> {
public:
  /// An image that is part of the program. It is not read yet.
  explicit Library(const void *image) : embedded(image) {}
  /// Reads an image for `device`. `name` stands for it in errors.
  static Result open(std::string bytes, llvm::StringRef name,
                     const Device &device, std::unique_ptr<Library> &library);

  /// Ends its handles, and those of its kernels, modules and functions.
  void revokeAll();
  /// That, and frees its code and variables once the work that may use them is
  /// done.
  void unload();

  bool isEmbedded() const { return embedded != nullptr; }
  Result program(const Device &device, const Program *&program);
  /// Whether or not the image has it.
  Kernel &kernel(llvm::StringRef name);
  Module &module(Context &context);

  /// Whether the program loaded it as a module, which ends with its context.
  bool ownedByContext = false;
  /// Where its variables are if any is managed, since all devices share those.
  struct Managed {
    const Client *client = nullptr;
    uint32_t firstDevice = 0;
    uint64_t address = 0;
  } managed;

private:
  const void *embedded;
  std::string copy;
  std::string name;
  /// By architecture.
  std::map<uint32_t, std::unique_ptr<Program>> programs;
  llvm::StringMap<std::optional<Kernel>> kernels;
  std::deque<Module> modules;
};

/// Guards the tables of every Library and the registry. It is held only
/// briefly, and across a fork.
std::mutex &libraryMutex();

/// The loaded function for a Function, a Kernel or a registered host function.
Result findFunction(Context &context, const void *handle, Function *&function);

void resetModules(Context &context);

/// The file whose mapping holds `address`.
std::string fileHolding(const void *address);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_LIBRARY_H
