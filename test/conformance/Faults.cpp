// Kernels that trap or use a bad pointer. Each must end with CUDA's error,
// which then stays.

#include "test/conformance/Harness.h"
#include "test/conformance/PtxModule.h"

#include <algorithm>
#include <cstdint>

using namespace wis::conformance;

namespace {

constexpr const char *prologue = R"(
.const .align 16 .b32 constants[16] = {1};
.func (.param .b32 out) identity(.param .b32 in) {
  .reg .b32 x;
  ld.param.b32 x, [in];
  st.param.b32 [out], x;
  ret;
}
.func (.param .b32 out) endless(.param .b32 in) {
  .local .align 4 .b32 frame[64];
  .reg .b32 x, y;
  .reg .b64 place, base;
  .reg .pred last;
  ld.param.b32 x, [in];
  and.b32 y, x, 252;
  cvt.u64.u32 place, y;
  mov.u64 base, frame;
  add.u64 place, place, base;
  st.local.b32 [place], x;
  add.u32 x, x, 1;
  setp.eq.u32 last, x, 0;
  @last bra done;
  { .param .b32 a; .param .b32 r; st.param.b32 [a], x; call (r), endless, (a); ld.param.b32 x, [r]; }
done:
  ld.local.b32 y, [frame];
  xor.b32 x, x, y;
  st.param.b32 [out], x;
  ret;
}
.visible .entry faulty(.param .u64 memory) {
  .shared .align 16 .b32 sharedWords[16];
  // A small array would be moved to registers.
  .local .align 16 .b32 localWords[512];
  .reg .b64 good, offset, global, shared, local, constant, function, p;
  .reg .b32 x, y, z, w, thread;
  .reg .pred chosen;
  ld.param.u64 good, [memory];
  ld.global.u64 offset, [good];
  mov.u32 thread, %tid.x;
  mov.u32 x, thread;
  setp.eq.u32 chosen, thread, 37;
  add.u64 global, good, offset;
  mov.u64 shared, sharedWords;
  add.u64 shared, shared, offset;
  mov.u64 local, localWords;
  add.u64 local, local, offset;
  mov.u64 constant, constants;
  add.u64 constant, constant, offset;
  st.shared.b32 [sharedWords], x;
  st.local.b32 [localWords], x;
)";

// This keeps the accesses alive.
constexpr const char *epilogue = R"(
  ld.shared.b32 y, [sharedWords];
  ld.local.b32 z, [localWords];
  st.global.v4.b32 [good + 16], {x, y, z, thread};
}
)";

constexpr const char *callFunction = R"({
  .param .b32 a; .param .b32 r;
  type: .callprototype (.param .b32 _) _ (.param .b32 _);
  st.param.b32 [a], x; call (r), function, (a), type; ld.param.b32 x, [r];
})";

/// Runs `code` in 64 threads. Its registers `global`, `shared`, `local` and
/// `constant` point `offset` bytes past the start of an array in each
/// space.
void expect(std::initializer_list<cudaError_t> allowed, int64_t offset,
            const std::string &code) {
  DeviceArray<int64_t> memory(
      std::vector<int64_t>{offset, 0, 0, 0, 0, 0, 0, 0});
  PtxModule module(prologue + code + epilogue);
  module.launch("faulty", 64, memory.get());
  cudaError_t error = cudaDeviceSynchronize();
  if (std::ranges::find(allowed, error) == allowed.end())
    CHECK_EQ(error, *allowed.begin());
  CHECK_EQ(
      cudaMemcpy(&offset, memory.get(), sizeof offset, cudaMemcpyDeviceToHost),
      error);
  CHECK_EQ(cudaDeviceSynchronize(), error);
}

constexpr int64_t farAway = int64_t{1} << 45, pastTheWindow = 0xf00000;

void wild(int64_t offset, const std::string &code) {
  expect({cudaErrorIllegalAddress}, offset, code);
}
void misaligned(int64_t offset, const std::string &code) {
  expect({cudaErrorMisalignedAddress}, offset, code);
}
void traps(const std::string &code) {
  expect({cudaErrorLaunchFailure}, 0, code);
}

/// On the hardware the error depends on what lies at the address.
void badCall(int64_t address) {
  expect({cudaErrorInvalidPc, cudaErrorIllegalAddress,
          cudaErrorIllegalInstruction, cudaErrorMisalignedAddress},
         address,
         std::string(
             "mov.u64 p, identity; selp.b64 function, offset, p, chosen;") +
             callFunction);
}

} // namespace

CASE("fault/none") {
  expect({cudaSuccess}, 32,
         std::string("st.global.b32 [global], x; st.shared.b32 [shared], x;"
                     "st.local.b32 [local], x; ld.const.b32 x, [constant];"
                     "mov.u64 function, identity;") +
             callFunction);
}

CASE("fault/none-if-predicated-off") {
  expect({cudaSuccess}, farAway + 1,
         "setp.eq.u32 chosen, thread, 64; @chosen ld.global.b32 x, [global];"
         "@chosen st.b32 [global], x; @chosen st.shared.b32 [shared], x; "
         "@chosen trap;");
}

CASE("fault/none-for-a-prefetch") {
  expect({cudaSuccess}, farAway, "prefetch.global.L2 [global];");
}

ISOLATED_CASE("fault/trap/all") { traps("trap;"); }
ISOLATED_CASE("fault/trap/while-others-wait") {
  traps("@chosen trap; bar.sync 0;");
}
ISOLATED_CASE("fault/trap/while-others-spin") {
  traps("@chosen trap; spin: ld.volatile.global.b32 x, [good + 8];"
        "setp.eq.u32 chosen, x, 0; @chosen bra spin;");
}

ISOLATED_CASE("fault/wild/null") { wild(0, "ld.global.b32 x, [offset];"); }
ISOLATED_CASE("fault/wild/global-load") {
  wild(farAway, "ld.global.nc.b32 x, [global];");
}
ISOLATED_CASE("fault/wild/global-store") {
  wild(-farAway, "@chosen st.global.b32 [global], x;");
}
ISOLATED_CASE("fault/wild/global-atomic") {
  wild(farAway, "atom.global.add.u32 x, [global], 1;");
}
ISOLATED_CASE("fault/wild/global-unmapped") {
  wild(int64_t{3} << 30, "st.global.b32 [global], x;");
}
ISOLATED_CASE("fault/wild/generic-load") {
  wild(farAway, "ld.b32 x, [global];");
}
ISOLATED_CASE("fault/wild/generic-store") { wild(4096, "st.b32 [offset], x;"); }
ISOLATED_CASE("fault/wild/shared-load") {
  wild(pastTheWindow, "ld.shared.b32 x, [shared];");
}
ISOLATED_CASE("fault/wild/shared-store") {
  wild(pastTheWindow, "st.shared.b32 [shared], x;");
}
ISOLATED_CASE("fault/wild/shared-atomic") {
  wild(pastTheWindow, "atom.shared.add.u32 x, [shared], 1;");
}
ISOLATED_CASE("fault/wild/shared-as-generic") {
  wild(1 << 20, "cvta.shared.u64 p, shared; st.b32 [p], x;");
}
ISOLATED_CASE("fault/wild/local-load") {
  wild(-(1 << 20), "ld.local.b32 x, [local];");
}
ISOLATED_CASE("fault/wild/local-store") {
  wild(-(1 << 20), "st.local.b32 [local], x;");
}
ISOLATED_CASE("fault/wild/local-as-generic") {
  wild(-(1 << 20), "cvta.local.u64 p, local; st.b32 [p], x;");
}

// The hardware may wrap an index into a constant bank, or read zero.
ISOLATED_CASE("fault/wild/constant") {
  expect({cudaErrorIllegalAddress, cudaSuccess}, 1 << 30,
         "ld.const.b32 x, [constant];");
}

ISOLATED_CASE("fault/wild/pageable-host-memory") {
  int reachable = 0;
  CUDA(cudaDeviceGetAttribute(&reachable, cudaDevAttrPageableMemoryAccess, 0));
  if (reachable)
    SKIP("the device can reach all host memory");
  wild(reinterpret_cast<int64_t>(&reachable), "st.global.b32 [offset], x;");
}

ISOLATED_CASE("fault/wild/freed") {
  void *freed = nullptr;
  DeviceArray<int> earlier(1);
  CUDA(cudaMalloc(&freed, 256 << 20));
  CUDA(cudaFree(freed));
  wild(reinterpret_cast<int64_t>(freed) + (128 << 20),
       "st.global.b32 [offset], x;");
}

ISOLATED_CASE("fault/misaligned/global-load") {
  misaligned(2, "ld.global.b32 x, [global];");
}
ISOLATED_CASE("fault/misaligned/global-store") {
  misaligned(4, "@chosen st.global.b64 [global], good;");
}
ISOLATED_CASE("fault/misaligned/global-vector") {
  misaligned(40, "st.global.v4.b32 [global], {x, x, x, x};");
}
ISOLATED_CASE("fault/misaligned/global-atomic") {
  misaligned(1, "atom.global.add.u32 x, [global], thread;");
}
ISOLATED_CASE("fault/misaligned/generic") {
  misaligned(3, "ld.b32 x, [global];");
}
ISOLATED_CASE("fault/misaligned/shared") {
  misaligned(2, "st.shared.b32 [shared], x;");
}
ISOLATED_CASE("fault/misaligned/local") {
  misaligned(2, "st.local.b32 [local], x;");
}
ISOLATED_CASE("fault/misaligned/constant") {
  expect({cudaErrorMisalignedAddress, cudaSuccess}, 2,
         "ld.const.b32 x, [constant];");
}

ISOLATED_CASE("fault/call/wild") { badCall(farAway); }
ISOLATED_CASE("fault/call/misaligned") { badCall(farAway + 3); }

ISOLATED_CASE("fault/call/stack-overflow") {
  expect({cudaErrorIllegalAddress, cudaErrorHardwareStackError}, 0,
         "{ .param .b32 a; .param .b32 r; st.param.b32 [a], x; call (r), "
         "endless, (a);"
         "ld.param.b32 x, [r]; }");
}
