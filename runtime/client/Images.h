// The calls by which a program loads images itself, and looks inside them.

#ifndef WIS_RUNTIME_CLIENT_IMAGES_H
#define WIS_RUNTIME_CLIENT_IMAGES_H

#include "runtime/client/Library.h"

namespace wis::client {

/// Where an image comes from. Exactly one is set.
struct ImageSource {
  const void *memory = nullptr;
  const char *file = nullptr;
  /// The size of `memory`, if the caller gave one.
  std::optional<size_t> size;
};

Result readImage(const ImageSource &source, std::string &bytes);

Result loadLibrary(Device &device, const ImageSource &source,
                   cudaLibrary_t &handle);
Result loadModule(Context &context, const ImageSource &source,
                  CUmodule &handle);
/// Waits for the work that may be using its variables.
Result unloadLibrary(Library &library);

Result getKernel(Client &client, Library &library, const char *name,
                 cudaKernel_t &handle);
Result getFunction(Module &module, const char *name, cudaFunction_t &handle);
Result getVariable(Module &module, const char *name, void *address,
                   size_t *size);

Result countKernels(Client &client, Library &library, unsigned &count);
Result listKernels(Client &client, Library &library,
                   llvm::MutableArrayRef<cudaKernel_t> handles);
Result listFunctions(Module &module,
                     llvm::MutableArrayRef<cudaFunction_t> handles);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_IMAGES_H
