// RUN: wis-opt %s --split-input-file --wis-specialise-generic | FileCheck %s

// CHECK-LABEL: @nothing_exposed
// CHECK: wis.load global
wis.func kernel @nothing_exposed() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %at = wis.load param %zero : i32 -> i64
  %a = wis.load generic %at : i64 -> i32
  wis.return
}

// -----

// CHECK-LABEL: @exposed
// CHECK: wis.load generic
// CHECK: wis.store local
// CHECK: wis.atomic add generic
wis.func kernel @exposed() attributes {params = array<i32: 0, 8>, local_bytes = 16 : i32} {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i64
  %unknown = wis.load param %zero : i32 -> i64
  %a = wis.load generic %unknown : i64 -> i32
  %start = wis.segment local
  %base = wis.to_generic local %start
  %at = arith.addi %base, %four : i64
  wis.store generic %at, %a : i64, i32
  %old = wis.atomic add generic %at, %a : i64, i32
  wis.return
}
