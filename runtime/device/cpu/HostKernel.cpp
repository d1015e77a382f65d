#include "runtime/device/cpu/HostKernel.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace wis::device::cpu {

namespace {

/// The loader takes two libraries with one path for the same library, and
/// descriptors are used again. So a serial number is spelled into the path.
std::string uniquePath(int file) {
  static std::atomic<uint64_t> serial;
  std::string path = "/proc/self/fd/";
  for (uint64_t bits = ++serial; bits != 0; bits >>= 1)
    path += (bits & 1) != 0 ? "./" : "/";
  return path + std::to_string(file);
}

llvm::Expected<FileDescriptor> fileOf(llvm::StringRef image) {
  FileDescriptor file(memfd_create("wis-kernel", MFD_CLOEXEC));
  if (!file || write(file.get(), image.data(), image.size()) !=
                   static_cast<ssize_t>(image.size()))
    return systemError("cannot store a kernel's code");
  return file;
}

} // namespace

void HostKernel::Unload::operator()(void *library) const { dlclose(library); }

Created<Kernel> HostKernel::load(const jit::CompiledKernel &code) {
  if (!__builtin_cpu_supports("x86-64-v3"))
    return makeError(Status::NotSupported,
                     "the CPU device needs a processor with AVX2 and FMA");
  auto file = fileOf(code.image);
  if (!file)
    return file.takeError();

  auto kernel = std::make_unique<HostKernel>();
  kernel->library.reset(
      dlopen(uniquePath(file->get()).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!kernel->library)
    return makeError(Status::CompileFailed,
                     llvm::Twine("cannot load a kernel: ") + dlerror());

  void *entry = dlsym(kernel->library.get(), code.entry.c_str());
  void *stackBytes = dlsym(kernel->library.get(), abi::cpu::stackBytesSymbol);
  if (!entry || !stackBytes)
    return makeError(Status::CompileFailed,
                     "the code is not a kernel for the CPU device");

  kernel->entry = reinterpret_cast<abi::cpu::Entry>(entry);
  kernel->perThread = code.entry == abi::cpu::threadEntry;
  kernel->stackBytes = addressOf(stackBytes);
  kernel->resources = {.registers = code.registers,
                       .staticSharedBytes = code.staticSharedBytes,
                       .localBytes = code.localBytes,
                       .maxThreads = abi::maxThreadsPerBlock};
  return kernel;
}

} // namespace wis::device::cpu
