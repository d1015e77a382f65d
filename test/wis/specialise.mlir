// RUN: split-file %s %t
// RUN: wis-opt %t/plain.mlir --wis-specialise=launch=64,2,1,0,7,4,513,16,9 | FileCheck %s
// RUN: not wis-opt %t/approximate.mlir --wis-specialise=launch=1,1,1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=APPROXIMATE
// RUN: not wis-opt %t/plain.mlir --wis-specialise=launch=64,32,1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BLOCK

// CHECK: required_block = array<i32: 64, 2, 1>
// CHECK-DAG: %[[WORD:.*]] = arith.constant 7 : i32
// CHECK-DAG: %[[BYTE:.*]] = arith.constant 2 : i8
// CHECK-DAG: %[[HEIGHT:.*]] = arith.constant 2 : i32
// CHECK-DAG: %[[OUT:.*]] = wis.load param {{.*}} -> i64
// CHECK: wis.store global %[[OUT]], %[[WORD]]
// CHECK: wis.store global %[[OUT]], %[[BYTE]]
// CHECK: wis.store global %[[OUT]], %[[HEIGHT]]
// CHECK: %[[HALF_KNOWN:.*]] = wis.load param {{.*}} -> i64
// CHECK: wis.store global %[[OUT]], %[[HALF_KNOWN]]
// CHECK: %[[BITS:.*]] = wis.load param {{.*}} -> i32
// CHECK: wis.bitcast %[[BITS]]

// APPROXIMATE: the kernel has approximate ops
// BLOCK: expected a block and pairs of numbers

//--- plain.mlir
wis.func kernel @plain() attributes {params = array<i32: 0, 8, 8, 8, 16, 8>} {
  %c0 = arith.constant 0 : i32
  %c5 = arith.constant 5 : i32
  %c8 = arith.constant 8 : i32
  %c16 = arith.constant 16 : i32
  %word = wis.load param %c0 : i32 -> i32
  %byte = wis.load param %c5 : i32 -> i8
  %height = wis.special block_dim_y
  %out = wis.load param %c8 : i32 -> i64
  wis.store global %out, %word : i64, i32
  wis.store global %out, %byte : i64, i8
  wis.store global %out, %height : i64, i32
  %half = wis.load param %c16 : i32 -> i64
  wis.store global %out, %half : i64, i64
  %bits = wis.load param %c16 : i32 -> i32
  %float = wis.bitcast %bits : i32 to f32
  wis.store global %out, %float : i64, f32
  wis.return
}

//--- approximate.mlir
wis.func @approximate(%x: f32) -> f32 {
  %0 = wis.approx exp2 %x : f32
  wis.return %0 : f32
}
