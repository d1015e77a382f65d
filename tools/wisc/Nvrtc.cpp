#include "tools/wisc/Nvrtc.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <dlfcn.h>
#include <filesystem>
#include <nvrtc.h>

using namespace llvm;
namespace fs = std::filesystem;

namespace wis::wisc {
namespace {

#define WIS_NVRTC_SYMBOLS(X)                                                   \
  X(nvrtcCompileProgram)                                                       \
  X(nvrtcCreateProgram)                                                        \
  X(nvrtcDestroyProgram)                                                       \
  X(nvrtcGetErrorString)                                                       \
  X(nvrtcGetProgramLog)                                                        \
  X(nvrtcGetProgramLogSize)                                                    \
  X(nvrtcGetPTX)                                                               \
  X(nvrtcGetPTXSize)

struct Nvrtc {
#define WIS_DECLARE(name) decltype(&::name) name;
  WIS_NVRTC_SYMBOLS(WIS_DECLARE)
#undef WIS_DECLARE
  fs::path headers;
};

Expected<Nvrtc> openNvrtc() {
  auto failure = [] {
    return createStringError(
        Twine("error: a .cu file needs NVRTC from CUDA 13's toolkit: ") +
        dlerror());
  };
  void *library = dlopen("libnvrtc.so.13", RTLD_LAZY);
  if (!library)
    return failure();
  Nvrtc nvrtc;
#define WIS_LOAD(name)                                                         \
  nvrtc.name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name));     \
  if (!nvrtc.name)                                                             \
    return failure();
  WIS_NVRTC_SYMBOLS(WIS_LOAD)
#undef WIS_LOAD
  Dl_info place{};
  dladdr(reinterpret_cast<void *>(nvrtc.nvrtcGetPTX), &place);
  nvrtc.headers =
      fs::weakly_canonical(place.dli_fname).parent_path().parent_path() /
      "include";
  return nvrtc;
}

std::string fetch(nvrtcProgram program, decltype(&nvrtcGetPTXSize) getSize,
                  decltype(&nvrtcGetPTX) getText) {
  size_t size = 0;
  getSize(program, &size);
  std::string text(size, '\0');
  getText(program, text.data());
  return StringRef(text).rtrim('\0').str();
}

} // namespace

Expected<std::string> compileCuda(StringRef source, const std::string &path,
                                  std::vector<std::string> flags) {
  Expected<Nvrtc> nvrtc = openNvrtc();
  if (!nvrtc)
    return nvrtc.takeError();
  if (source.contains('\0'))
    return createStringError(path + ": error: is not text; save it as UTF-8");
  nvrtcProgram program = nullptr;
  nvrtcResult result = nvrtc->nvrtcCreateProgram(
      &program, source.str().c_str(), path.c_str(), 0, nullptr, nullptr);
  if (result != NVRTC_SUCCESS)
    return createStringError(path +
                             ": error: " + nvrtc->nvrtcGetErrorString(result));
  auto destroy = make_scope_exit([&] { nvrtc->nvrtcDestroyProgram(&program); });

  for (const fs::path &folder : {fs::absolute(path).parent_path(),
                                 nvrtc->headers, nvrtc->headers / "cccl"})
    flags.push_back("--include-path=" + folder.string());
  auto arguments = map_to_vector(
      flags, [](const std::string &flag) { return flag.c_str(); });
  result =
      nvrtc->nvrtcCompileProgram(program, arguments.size(), arguments.data());

  std::string log =
      fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog);
  if (result != NVRTC_SUCCESS)
    return createStringError(
        log + path + ": error: " + nvrtc->nvrtcGetErrorString(result) +
        "\nnote: NVRTC takes device code only; build a file that has host code "
        "with nvcc, and pass the result to wisc");
  errs() << log;
  return fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX);
}

} // namespace wis::wisc
