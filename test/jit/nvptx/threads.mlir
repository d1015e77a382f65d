// RUN: wisc %s --kernel newer --target sm_90 --no-fence --emit ptx | FileCheck %s --check-prefix=NEW
// RUN: wisc %s --kernel newer --target sm_75 --no-fence --emit ptx | FileCheck %s --check-prefix=OLD \
// RUN:   --implicit-check-not=redux --implicit-check-not=cp.async --implicit-check-not=mma.sync
// RUN: wisc %s --kernel threaded --target sm_90 --emit ptx | FileCheck %s --check-prefix=ONCE
// RUN: wisc %s --kernel uniform --target sm_90 -o %t && nvdisasm -c %t \
// RUN:   | FileCheck %s --check-prefix=SASS --implicit-check-not=BRA.DIV --implicit-check-not=CALL

wis.variable shared @tile size 512 align 16

// OLD: st.shared
// OLD: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// OLD: shfl.sync
wis.func kernel @newer() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %all = arith.constant -1 : i32
  %size = arith.constant 16 : i32
  %c = arith.constant 0.0 : f32
  %at = wis.load param %zero : i32 -> i64
  %tile = wis.address_of @tile : i32
  // NEW: cp.async.cg.shared.global [%{{.*}}], [%{{.*}}], 16, %
  wis.async_copy %tile, %at, %size size 16 global_level
  // NEW: cp.async.commit_group
  wis.async_commit
  // NEW: cp.async.wait_group 0
  wis.async_wait 0
  // NEW: ldmatrix.sync.aligned.m8n8.x4.shared.b16
  %a:4 = wis.matrix_load %tile : i32, i32, i32, i32
  // NEW: redux.sync.add.u32
  %b = wis.reduce add %all, %a#0
  // NEW: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
  %d:4 = wis.mma m 16 k 16 bf16 bf16 f32 (%a#0, %a#1, %a#2, %a#3, %b, %b, %c, %c, %c, %c)
      : (i32, i32, i32, i32, i32, i32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
  wis.store global %at, %d#0, %d#1, %d#2, %d#3 : i64, f32, f32, f32, f32
  wis.return
}

// Jump threading would put a copy of the barrier on each side of the branch.
// ONCE: barrier.sync
// ONCE-NOT: barrier.sync
wis.func kernel @threaded() {
  %zero = arith.constant 0 : i32
  %id = wis.special thread_id_x
  %first = arith.cmpi eq, %id, %zero : i32
  cf.cond_br %first, ^before, ^meet
^before:
  wis.sleep %id
  cf.br ^meet
^meet:
  wis.barrier %zero aligned
  cf.cond_br %first, ^after, ^end
^after:
  wis.sleep %zero
  cf.br ^end
^end:
  wis.return
}

// After the fence's exits, the assembler still knows that a warp runs together.
// SASS: SHFL.BFLY
wis.func kernel @uniform() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %all = arith.constant -1 : i32
  %clamp = arith.constant 31 : i32
  %base = wis.load param %zero : i32 -> i64
  %id = wis.special thread_id_x
  %offset = arith.extui %id : i32 to i64
  %at = arith.addi %base, %offset : i64
  %index = wis.load global %at : i64 -> i32
  %tile = wis.address_of @tile : i32
  %slot = arith.addi %tile, %index : i32
  %value = wis.load shared %slot : i32 -> i32
  %other, %valid = wis.shuffle xor %all, %value, %one, %clamp
  wis.store global %at, %other : i64, i32
  wis.return
}
