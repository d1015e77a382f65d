// A target keeps what it has, at any step of an expansion. The unit tests check
// what the expansions compute.

// RUN: wis-opt %s --wis-expand=native=wis.fconvert,wis.fcmp | FileCheck %s
// RUN: wis-opt %s --wis-expand=native=wis.fadd,wis.fdiv | diff - <(wis-opt %s)

// CHECK-LABEL: @half(
// CHECK-NEXT: %[[A:.*]] = wis.fconvert %arg0 : f16 to f32
// CHECK-NEXT: %[[B:.*]] = wis.fconvert %arg1 : f16 to f32
// CHECK-NEXT: %[[SUM:.*]] = wis.fadd %[[A]], %[[B]] : f32
// CHECK-NEXT: wis.fconvert %[[SUM]] : f32 to f16
// CHECK: wis.fcmp ogt %{{.*}} : f16
wis.func @half(%a: f16, %b: f16) -> f16 {
  %0 = wis.fadd %a, %b sat : f16
  wis.return %0 : f16
}

// A long expansion is written once.
// CHECK-LABEL: @long(
// CHECK-NEXT: wis.call @fdiv(
// CHECK-NEXT: wis.call @fdiv(
// CHECK: wis.func @fdiv({{.*}} {no_inline}
wis.func @long(%a: f64) -> f64 {
  %0 = wis.fdiv %a, %a up : f64
  %1 = wis.fdiv %a, %0 up : f64
  wis.return %1 : f64
}
