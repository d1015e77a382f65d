// RUN: wisc %s --kernel orders --target sm_75 --no-fence --emit ptx | FileCheck %s
// RUN: wisc %s --kernel read_only --target sm_90 --no-fence --emit ptx \
// RUN:   | FileCheck %s --check-prefix=NC --implicit-check-not=griddepcontrol
// RUN: wisc %s --kernel wide --target sm_90 --emit ptx | FileCheck %s --check-prefix=WIDE
// RUN: not wisc %s --kernel wide --target sm_80 -o /dev/null 2>&1 | FileCheck %s --check-prefix=OLD

wis.func kernel @orders() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %at = wis.load param %zero : i32 -> i64
  // CHECK: atom.relaxed.gpu.global.add.u32
  %a = wis.atomic add global %at, %zero : i64, i32
  // CHECK: atom.acquire.cta.global.min.s32
  %b = wis.atomic min_s global %at, %a acquire block : i64, i32
  // CHECK: atom.release.sys.global.exch.b32
  %c = wis.atomic exchange global %at, %b release system : i64, i32
  // CHECK: atom.acq_rel.gpu.global.inc.u32
  %d = wis.atomic inc global %at, %c acq_rel cluster : i64, i32
  // CHECK: fence.sc.sys; atom.acq_rel.sys.global.cas.b32
  %e = wis.compare_swap global %at, %c, %d seq_cst system : i64, i32
  // CHECK: prmt.b32 [[PAIR:%r[0-9]+]], {{.*}}, 0, 0x3210
  // CHECK: atom.relaxed.gpu.global.add.noftz.f16x2 {{.*}}, [[PAIR]];
  %pair = wis.bitcast %e : i32 to vector<2xf16>
  %sum = wis.atomic fadd global %at, %pair : i64, vector<2xf16>
  // CHECK: ld.acquire.sys.global.b32
  %f = wis.load global %at acquire system : i64 -> i32
  // CHECK: st.release.cta.global.v2.b32
  wis.store global %at, %e, %f release block : i64, i32, i32
  // CHECK: fence.acq_rel.gpu
  wis.fence release device
  // CHECK: ld.volatile.global.b32
  %g = wis.load global %at volatile : i64 -> i32
  // CHECK: st.global.cs.b32
  wis.store global %at, %g streaming : i64, i32
  wis.return
}

// Neighbouring constants come in one load.
wis.variable const @table size 16 align 16 at 0
wis.func kernel @read_only() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i64
  %at = wis.load param %zero : i32 -> i64
  %first = wis.address_of @table : i64
  %second = arith.addi %first, %four : i64
  // NC: ld.global.nc.v4.b32
  // NC-NOT: ld.global.nc.v4
  %a = wis.load const %first : i64 -> i32
  %b = wis.load const %second : i64 -> i32
  wis.store global %at, %b, %a : i64, i32, i32
  wis.return
}

wis.func kernel @wide() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i128
  %at = wis.load param %zero : i32 -> i64
  // WIDE: atom.relaxed.gpu.global.cas.b128
  // OLD: atomics of 128 bits need sm_90 or later
  %old = wis.compare_swap global %at, %one, %one : i64, i128
  wis.return
}
