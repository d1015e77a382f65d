// Asynchronous copies, barriers in memory and other instructions of sm_80 and
// sm_90.

#include "test/conformance/Harness.h"
#include "test/conformance/PtxModule.h"

using namespace wis::conformance;

namespace {

constexpr unsigned threads = 64, words = 4 * threads;

/// Runs `code` on the numbers 1 to 256. `global` and `shared` point to each
/// thread's four words of them and of `tile`. The barrier `gate` expects every
/// thread, and `flag` one.
std::vector<unsigned> run(const std::string &code, const char *target) {
  int major = 0;
  CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (!underWis() && major < target[3] - '0')
    SKIP("the GPU is too old");
  PtxModule module(R"(
.visible .entry kernel(.param .u64 memory) {
  .shared .align 128 .b32 tile[256];
  .shared .align 8 .b64 gate, flag;
  .reg .b64 base, global, state, place;
  .reg .b32 thread, shared, other, round, x, y, z, w;
  .reg .pred first, p;
  ld.param.u64 base, [memory];
  mov.u32 thread, %tid.x;
  mad.wide.u32 global, thread, 16, base;
  mov.u32 shared, tile;
  mad.lo.s32 other, thread, -16, shared;
  add.u32 other, other, 1008;
  mad.lo.u32 shared, thread, 16, shared;
  setp.eq.u32 first, thread, 0;
  @first mbarrier.init.shared.b64 [gate], 64;
  @first mbarrier.init.shared.b64 [flag], 1;
  bar.sync 0;
)" + code + "}\n",
                   target);
  DeviceArray<unsigned> cells(
      tabulate(words, [](unsigned i) { return i + 1; }));
  module.launch("kernel", threads, cells.get());
  return cells.read();
}

/// `other` points to the words of the thread at the other end of the block.
const char *const storeOthers = "ld.shared.v4.b32 {x, y, z, w}, [other]; "
                                "st.global.v4.b32 [global], {x, y, z, w};";
unsigned others(unsigned i) { return (i ^ (words - 4)) + 1; }

} // namespace

CASE("ptx/async/copy-groups") {
  auto cells = run(std::string(R"(
  cp.async.ca.shared.global [shared], [global], 8;
  cp.async.commit_group;
  cp.async.ca.shared.global [shared + 8], [global + 8], 8, 4;
  cp.async.commit_group;
  cp.async.wait_group 0;
  bar.sync 0;)") + storeOthers,
                   "sm_80");
  CHECK_EACH(cells, [](unsigned i) { return i % 4 == 3 ? 0 : others(i); });
}

CASE("ptx/async/copy-arrives-on-a-barrier") {
  auto cells = run(std::string(R"(
  cp.async.cg.shared.global [shared], [global], 16;
  cp.async.mbarrier.arrive.shared.b64 [gate];
  mbarrier.arrive.shared.b64 state, [gate];
wait:
  mbarrier.test_wait.shared.b64 p, [gate], state;
  @!p bra wait;)") + storeOthers,
                   "sm_80");
  CHECK_EACH(cells, others);
}

CASE("ptx/async/barrier-phases") {
  auto cells = run(R"(
  mov.u32 x, thread;
  mov.u32 round, 0;
again:
  st.shared.b32 [shared], x;
  mbarrier.arrive.shared.b64 _, [gate];
written:
  mbarrier.try_wait.parity.shared.b64 p, [gate], 0;
  @!p bra written;
  ld.shared.b32 x, [other];
  add.u32 x, x, x;
  mbarrier.arrive.shared.b64 _, [gate];
read:
  mbarrier.try_wait.parity.shared.b64 p, [gate], 1;
  @!p bra read;
  add.u32 round, round, 1;
  setp.lt.u32 p, round, 5;
  @p bra again;
  st.global.v4.b32 [global], {x, x, x, x};)",
                   "sm_90");
  CHECK_EACH(cells, [](unsigned i) { return (63 - i / 4) * 32; });
}

// The last thread starts the copy, so the others are already waiting for it.
CASE("ptx/async/bulk-copies") {
  auto cells = run(R"(
  fence.proxy.async;
  setp.eq.u32 p, thread, 63;
  @p mbarrier.arrive.expect_tx.shared.b64 _, [flag], 1024;
  @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [base], 1024, [flag];
wait:
  mbarrier.try_wait.parity.shared.b64 p, [flag], 0;
  @!p bra wait;
  ld.shared.v4.b32 {x, y, z, w}, [other];
  bar.sync 0;
  st.shared.v4.b32 [shared], {x, y, z, w};
  fence.proxy.async;
  bar.sync 0;
  @first cp.async.bulk.global.shared::cta.bulk_group [base], [tile], 512;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;)",
                   "sm_90");
  CHECK_EACH(cells,
             [](unsigned i) { return i < words / 2 ? others(i) : i + 1; });
}

CASE("ptx/elect") {
  auto cells = run(R"(
  elect.sync x|p, -1;
  vote.sync.ballot.b32 y, p, -1;
  shr.u32 y, y, x;
  st.global.v4.b32 [global], {y, y, y, y};)",
                   "sm_90");
  CHECK_EACH(cells, [](unsigned) { return 1; });
}

CASE("ptx/alloca") {
  auto cells = run(R"(
  mov.u32 x, 0;
  mov.u32 round, 0;
again:
  stacksave.u64 state;
  mad.wide.u32 base, thread, 4, 4;
  alloca.u64 place, base, 16;
  mad.wide.u32 base, thread, 4, place;
  st.local.b32 [base], thread;
  alloca.u64 place, 64, 8;
  st.local.b32 [place + 60], round;
  ld.local.b32 y, [base];
  ld.local.b32 z, [place + 60];
  stackrestore.u64 state;
  add.u32 x, x, y;
  add.u32 x, x, z;
  add.u32 round, round, 1;
  setp.lt.u32 p, round, 100;
  @p bra again;
  st.global.v4.b32 [global], {x, x, x, x};)",
                   "sm_80");
  CHECK_EACH(cells, [](unsigned i) { return i / 4 * 100 + 4950; });
}
