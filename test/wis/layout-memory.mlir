// RUN: wis-opt %s --wis-layout-memory --canonicalize --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=wis.variable --implicit-check-not=@unused

wis.variable const @weights size 4 align 4 at 96
wis.variable shared @rest size 0 align 64 {dynamic}
wis.variable shared @flag size 1 align 1
wis.variable shared @tile size 32 align 8
wis.variable shared @unused_tile size 4096 align 4

wis.func @unused() { wis.return }

// CHECK-LABEL: wis.func @leaf(%arg0: i32) -> i32
// CHECK: %[[LOCAL:.*]] = wis.segment local
// CHECK: arith.addi %[[LOCAL]], %arg0
wis.func @leaf() -> i32 {
  %0 = wis.local size 20 align 4
  wis.return %0 : i32
}

// CHECK-LABEL: wis.func kernel @sizes()
// CHECK-SAME: local_alignment = 16 : i32, local_bytes = 48 : i32
// CHECK-SAME: shared_alignment = 64 : i32, shared_bytes = 64 : i32
// CHECK: %[[GLOBALS:.*]] = wis.header 24
// CHECK: arith.addi %[[GLOBALS]], %c96_i64
// CHECK: arith.addi %{{.*}}, %c64_i32
// CHECK: arith.addi %{{.*}}, %c32_i32
// CHECK: wis.call @leaf(%c16_i32)
wis.func kernel @sizes() {
  %own = wis.local size 4 align 4
  %weights = wis.address_of @weights : i64
  %rest = wis.address_of @rest : i32
  %flag = wis.address_of @flag : i32
  %tile = wis.address_of @tile : i32
  %0 = wis.call @leaf() : () -> i32
  wis.store global %weights, %own, %rest, %flag, %tile : i64, i32, i32, i32, i32
  wis.return
}

// -----

// expected-error @+1 {{the kernel needs 1048576 bytes of local memory, over the limit of 524288}}
wis.func kernel @k() {
  %0 = wis.local size 1048576 align 4
  wis.return
}

// -----

wis.variable shared @v size 4294967296 align 4
// expected-error @+1 {{the kernel needs 4294967296 bytes of shared memory, over the limit of 1048576}}
wis.func kernel @k() {
  %0 = wis.address_of @v : i32
  wis.return
}

// -----

wis.func kernel @k() {
  %0 = arith.constant 1 : i64
  // expected-error @+1 {{must be lowered before memory is laid out}}
  wis.call_indirect %0() : () -> ()
  wis.return
}

// -----

// expected-error @+1 {{needs one kernel to lay out memory for, not 0}}
module {}
