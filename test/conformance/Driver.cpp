// The driver's interface, and how it meets the runtime's.

#include "test/conformance/Harness.h"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstring>
#include <thread>

using namespace wis::conformance;

namespace {

/// Adds `amount` and the variable `bias` to each thread's word.
constexpr const char *ptx = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .u32 bias = 100;
.visible .entry add(.param .u32 amount, .param .u64 words) {
  .reg .u32 %r<4>;
  .reg .u64 %address;
  ld.param.u64 %address, [words];
  ld.param.u32 %r0, [amount];
  ld.global.u32 %r1, [bias];
  mov.u32 %r2, %tid.x;
  mad.wide.u32 %address, %r2, 4, %address;
  ld.global.u32 %r3, [%address];
  add.u32 %r3, %r3, %r0;
  add.u32 %r3, %r3, %r1;
  st.global.u32 [%address], %r3;
  ret;
})";

/// A context of the case's own, with four words of 1 in it.
struct Scene {
  Scene() {
    CUDA(cuInit(0));
    CUDA(cuCtxCreate(&context, nullptr, 0, 0));
    CUDA(cuMemAlloc(&words, 4 * sizeof(unsigned)));
    CUDA(cuMemsetD32(words, 1, 4));
  }
  Scene(const Scene &) = delete;
  ~Scene() { cuCtxDestroy(context); }

  void add(CUfunction function, unsigned amount) {
    void *arguments[] = {&amount, &words};
    CUDA(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments,
                        nullptr));
  }
  unsigned lastWord() const {
    unsigned word = 0;
    CUDA(cuMemcpyDtoH(&word, words + 3 * sizeof(word), sizeof(word)));
    return word;
  }

  CUcontext context = nullptr;
  CUdeviceptr words = 0;
};

CUcontext currentContext() {
  CUcontext context = nullptr;
  CUDA(cuCtxGetCurrent(&context));
  return context;
}

} // namespace

ISOLATED_CASE("driver/contexts/nothing-is-implicit") {
  int count = 0;
  CUdeviceptr address = 0;
  CHECK_EQ(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
  CUDA(cuInit(0));
  CHECK(currentContext() == nullptr);
  CHECK_EQ(cuMemAlloc(&address, 1), CUDA_ERROR_INVALID_CONTEXT);

  auto primaryIsActive = [] {
    unsigned flags = 0;
    int active = 0;
    CUDA(cuDevicePrimaryCtxGetState(0, &flags, &active));
    return active != 0;
  };
  CUcontext primary = nullptr;
  CHECK(!primaryIsActive());
  CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
  CHECK(primaryIsActive() && currentContext() == nullptr);
  CUDA(cuDevicePrimaryCtxRelease(0));
  CHECK(!primaryIsActive());

  CUDA(cudaSetDevice(0));
  CHECK(primaryIsActive() && currentContext() == primary);
}

CASE("driver/contexts/stack") {
  Scene outer;
  {
    Scene inner;
    CUcontext popped = nullptr;
    CUDA(cuCtxPopCurrent(&popped));
    CHECK(popped == inner.context && currentContext() == outer.context);

    CUresult elsewhere = CUDA_ERROR_UNKNOWN;
    std::thread([&] {
      cuCtxPushCurrent(popped);
      elsewhere = cuMemsetD32(inner.words, 5, 4);
    }).join();
    CUDA(elsewhere);
    CUDA(cuCtxPushCurrent(popped));
    CHECK_EQ(inner.lastWord(), 5U);
  }
  CHECK(currentContext() == outer.context);

  // The runtime works in whatever context is current.
  void *memory = nullptr;
  CUcontext owner = nullptr;
  CUDA(cudaMalloc(&memory, 1));
  CUDA(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT,
                             reinterpret_cast<CUdeviceptr>(memory)));
  CHECK(owner == outer.context);
}

CASE("driver/modules/launch") {
  Scene scene;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUDA(cuModuleLoadData(&module, ptx));
  CHECK_EQ(cuModuleGetFunction(&function, module, "absent"),
           CUDA_ERROR_NOT_FOUND);
  CUDA(cuModuleGetFunction(&function, module, "add"));
  scene.add(function, 20);
  CHECK_EQ(scene.lastWord(), 121U);

  CUdeviceptr bias = 0;
  size_t size = 0;
  CUDA(cuModuleGetGlobal(&bias, &size, module, "bias"));
  CHECK_EQ(size, sizeof(unsigned));
  CUDA(cuMemsetD32(bias, 1000, 1));
  struct {
    unsigned amount;
    CUdeviceptr words;
  } packed = {3, scene.words};
  size = sizeof(packed);
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CUDA(cuLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra));
  CHECK_EQ(
      cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, extra),
      CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(scene.lastWord(), 1124U);
  CUDA(cuModuleUnload(module));
}

CASE("driver/modules/link-one-image") {
  Scene scene;
  CUlinkState link = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  std::string text = ptx;
  void *image = nullptr;
  size_t size = 0;
  CUDA(cuLinkCreate(0, nullptr, nullptr, &link));
  CUDA(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), text.size() + 1,
                     "add", 0, nullptr, nullptr));
  CUDA(cuLinkComplete(link, &image, &size));
  CUDA(cuModuleLoadData(&module, image));
  CUDA(cuLinkDestroy(link));
  CUDA(cuModuleGetFunction(&function, module, "add"));
  scene.add(function, 2);
  CHECK_EQ(scene.lastWord(), 103U);
}

CASE("driver/modules/bad-input") {
  Scene scene;
  CUmodule module = nullptr;
  CHECK_EQ(cuModuleLoad(&module, "/no/such/file.ptx"),
           CUDA_ERROR_FILE_NOT_FOUND);

  char log[1024] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, reinterpret_cast<void *>(sizeof(log))};
  const char *broken =
      ".version 8.0\n.target sm_75\n.address_size 64\n.global .nonsense x;\n";
  CHECK_EQ(cuModuleLoadDataEx(&module, broken, 2, options, values),
           CUDA_ERROR_INVALID_PTX);
  CHECK(std::strchr(log, '4') != nullptr);
}

CASE("driver/libraries/each-context-has-its-variables") {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  Scene first;
  CUDA(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr,
                         0));
  CUDA(cuLibraryGetKernel(&kernel, library, "add"));
  CUdeviceptr bias = 0;
  CUDA(cuLibraryGetGlobal(&bias, nullptr, library, "bias"));
  CUDA(cuMemsetD32(bias, 0, 1));
  {
    Scene second;
    CUfunction function = nullptr;
    CUDA(cuKernelGetFunction(&function, kernel));
    second.add(function, 1);
    CHECK_EQ(second.lastWord(), 102U);
  }
  first.add(reinterpret_cast<CUfunction>(kernel), 1);
  CHECK_EQ(first.lastWord(), 2U);
  CUDA(cuLibraryUnload(library));
}

CASE("driver/memory/wide-fills") {
  Scene scene;
  std::vector<uint16_t> halves(8);
  CUDA(cuMemsetD2D16(scene.words + 2, 8, 0xabcd, 2, 2));
  CUDA(cuMemcpyDtoH(halves.data(), scene.words, 16));
  CHECK((halves ==
         std::vector<uint16_t>{1, 0xabcd, 0xabcd, 0, 1, 0xabcd, 0xabcd, 0}));
  CHECK_EQ(cuMemsetD32(scene.words + 2, 0, 1), CUDA_ERROR_INVALID_VALUE);

  CUdeviceptr base = 0;
  size_t size = 0;
  CUDA(cuMemGetAddressRange(&base, &size, scene.words + 9));
  CHECK(base == scene.words && size == 16);
}

CASE("driver/entry-points") {
  Scene scene;
  void *found = nullptr;
  CUdriverProcAddressQueryResult status = {};
  CUDA(cuGetProcAddress("cuMemsetD32", &found, 12000,
                        CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                        &status));
  CUDA(reinterpret_cast<PFN_cuMemsetD32_v3020>(found)(scene.words, 8, 4));
  CHECK_EQ(scene.lastWord(), 8U);

  cuGetProcAddress("cuLibraryUnload", &found, 11000, 0, &status);
  CHECK(status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  cuGetProcAddress("cuNoSuchCall", &found, 13000, 0, &status);
  CHECK(status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND && !found);

  const char *name = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion("cuGetErrorName", &found, 12000,
                                        cudaEnableDefault));
  CUDA(reinterpret_cast<PFN_cuGetErrorName_v6000>(found)(CUDA_ERROR_NOT_READY,
                                                         &name));
  CHECK(std::strcmp(name, "CUDA_ERROR_NOT_READY") == 0);
}
