#include "runtime/client/Images.h"

#include "frontend/Image.h"
#include "runtime/client/Client.h"

#include "llvm/Support/MemoryBuffer.h"

namespace wis::client {

Result readImage(const ImageSource &source, std::string &bytes) {
  WIS_TRY(validIf(source.memory || source.file));
  if (source.file) {
    auto file = llvm::MemoryBuffer::getFile(source.file);
    if (!file)
      return fail(cudaErrorFileNotFound,
                  llvm::Twine(source.file) + ": " + file.getError().message());
    bytes = (*file)->getBuffer();
  } else if (source.size) {
    bytes.assign(static_cast<const char *>(source.memory), *source.size);
  } else if (llvm::Error error =
                 frontend::imageAt(source.memory).moveInto(bytes)) {
    return fail(std::move(error), cudaErrorInvalidKernelImage);
  }
  return cudaSuccess;
}

static Result open(const Device &device, const ImageSource &source,
                   std::unique_ptr<Library> &library) {
  std::string bytes;
  WIS_TRY(readImage(source, bytes));
  return Library::open(std::move(bytes), source.file ? source.file : "<image>",
                       device, library);
}

Result loadLibrary(Device &device, const ImageSource &source,
                   cudaLibrary_t &handle) {
  std::unique_ptr<Library> library;
  WIS_TRY(open(device, source, library));
  handle = library.release()->handle();
  return cudaSuccess;
}

Result loadModule(Context &context, const ImageSource &source,
                  CUmodule &handle) {
  std::unique_ptr<Library> library;
  WIS_TRY(open(context.device, source, library));
  library->ownedByContext = true;
  WIS_TRY(library->module(context).load());
  handle = library.release()->module(context).handle();
  return cudaSuccess;
}

Result unloadLibrary(Library &library) {
  WIS_TRY(validIf(!library.isEmbedded()));
  std::unique_ptr<Library>(&library)->unload();
  return cudaSuccess;
}

Result getKernel(Client &client, Library &library, const char *name,
                 cudaKernel_t &handle) {
  WIS_TRY(validIf(name));
  const Program *program = nullptr;
  WIS_TRY(library.program(client.devices.front(), program));
  if (!program->hasKernel(name))
    return cudaErrorSymbolNotFound;
  handle = library.kernel(name).handle();
  return cudaSuccess;
}

Result getFunction(Module &module, const char *name, cudaFunction_t &handle) {
  WIS_TRY(validIf(name));
  WIS_TRY(module.load());
  if (!module.program->hasKernel(name))
    return cudaErrorSymbolNotFound;
  Function &function = module.function(module.library.kernel(name));
  WIS_TRY(function.load());
  handle = function.handle();
  return cudaSuccess;
}

Result getVariable(Module &module, const char *name, void *address,
                   size_t *size) {
  WIS_TRY(validIf(name && (address || size)));
  Range variable;
  WIS_TRY(module.findVariable(name, variable));
  if (address)
    std::memcpy(address, &variable.base, sizeof(variable.base));
  setIfWanted(size, variable.size);
  return cudaSuccess;
}

Result countKernels(Client &client, Library &library, unsigned &count) {
  const Program *program = nullptr;
  WIS_TRY(library.program(client.devices.front(), program));
  count = program->kernelNames().size();
  return cudaSuccess;
}

Result listKernels(Client &client, Library &library,
                   llvm::MutableArrayRef<cudaKernel_t> handles) {
  const Program *program = nullptr;
  WIS_TRY(library.program(client.devices.front(), program));
  for (auto [handle, name] : llvm::zip(handles, program->kernelNames()))
    handle = library.kernel(name).handle();
  return cudaSuccess;
}

Result listFunctions(Module &module,
                     llvm::MutableArrayRef<cudaFunction_t> handles) {
  WIS_TRY(module.load());
  for (auto [handle, name] : llvm::zip(handles, module.program->kernelNames()))
    handle = module.function(module.library.kernel(name)).handle();
  return cudaSuccess;
}

} // namespace wis::client
