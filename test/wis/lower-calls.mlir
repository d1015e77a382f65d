// RUN: wis-opt %s --wis-lower-calls | FileCheck %s --implicit-check-not=call_indirect

wis.func @dispatch(%x: i32) -> i32 attributes {index = 4 : i32} { wis.return %x : i32 }
wis.func @other_type(%x: i64) -> i64 attributes {index = 5 : i32} { wis.return %x : i64 }
wis.func @no_index(%x: i32) -> i32 { wis.return %x : i32 }

// CHECK-LABEL: @caller(
// CHECK: wis.call @[[DISPATCH:dispatch_[0-9]+]](%arg0, %arg1)
// CHECK: wis.call @[[DISPATCH]](%arg0, %0)
wis.func @caller(%pointer: i64, %x: i32) -> i32 {
  %0 = wis.call_indirect %pointer(%x) : (i32) -> i32
  %1 = wis.call_indirect %pointer(%0) : (i32) -> i32
  wis.return %1 : i32
}

// CHECK: wis.func @[[DISPATCH]](
// CHECK-NEXT: cf.switch %arg0 : i64, [
// CHECK-NEXT: default: ^[[INVALID:bb[0-9]+]],
// CHECK-NEXT: 4: ^[[CASE:bb[0-9]+]]
// CHECK-NEXT: ]
// CHECK-NEXT: ^[[CASE]]:
// CHECK-NEXT: wis.call @dispatch(%arg1)
// CHECK: ^[[INVALID]]:
// CHECK: wis.fault %c5_i32, %arg0
