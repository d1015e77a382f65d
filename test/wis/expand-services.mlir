// RUN: wis-opt %s --wis-expand-services | FileCheck %s \
// RUN:   --implicit-check-not=wis.print --implicit-check-not=wis.assert_fail \
// RUN:   --implicit-check-not='store raw' --implicit-check-not='add raw'

// A tenant's function of the same name is left alone.
wis.func @print() { wis.return }

// CHECK-LABEL: @user(
// CHECK: wis.call @print_{{[0-9]+}}(%arg0, %arg0, %c0_i32)
// CHECK: wis.call @assert_fail(%arg0, %arg0, %0, %arg0)
// CHECK: wis.fault %c4_i32
wis.func @user(%text: i64) {
  %count = wis.print %text, %text
  wis.assert_fail %text, %text, %count, %text
  wis.return
}
