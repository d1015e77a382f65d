// RUN: wis-opt %s --wis-contract | FileCheck %s --implicit-check-not=contract

// CHECK-LABEL: @shared_product(
// CHECK-SAME: %[[A:.*]]: f32, %[[B:.*]]: f32, %[[C:.*]]: f32)
// CHECK-NEXT: wis.fma %[[A]], %[[B]], %[[C]] ftz sat : f32
// CHECK-NEXT: %[[MINUS_C:.*]] = wis.fneg %[[C]]
// CHECK-NEXT: wis.fma %[[A]], %[[B]], %[[MINUS_C]] ftz : f32
// CHECK-NEXT: %[[MINUS_A:.*]] = wis.fneg %[[A]]
// CHECK-NEXT: wis.fma %[[MINUS_A]], %[[B]], %[[C]] ftz : f32
// CHECK-NEXT: wis.return
wis.func @shared_product(%a: f32, %b: f32, %c: f32) -> (f32, f32, f32) {
  %p = wis.fmul %a, %b ftz contract : f32
  %0 = wis.fadd %c, %p ftz sat contract : f32
  %1 = wis.fsub %p, %c ftz contract : f32
  %2 = wis.fsub %c, %p ftz contract : f32
  wis.return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @two_products(
// CHECK-SAME: %[[A:.*]]: f64, %[[B:.*]]: f64)
// CHECK-NEXT: %[[SECOND:.*]] = wis.fmul %[[B]], %[[B]] : f64
// CHECK-NEXT: wis.fma %[[A]], %[[A]], %[[SECOND]] : f64
wis.func @two_products(%a: f64, %b: f64) -> f64 {
  %p = wis.fmul %a, %a contract : f64
  %q = wis.fmul %b, %b contract : f64
  %0 = wis.fadd %p, %q contract : f64
  wis.return %0 : f64
}

// CHECK-LABEL: @kept_apart(
// CHECK-NOT: wis.fma
wis.func @kept_apart(%a: f32) -> f32 {
  %exact = wis.fmul %a, %a : f32
  %0 = wis.fadd %exact, %a contract : f32
  %clamped = wis.fmul %a, %a sat contract : f32
  %1 = wis.fadd %clamped, %a sat contract : f32
  %flushed = wis.fmul %a, %a ftz contract : f32
  %2 = wis.fadd %flushed, %a contract : f32
  %returned = wis.fmul %a, %a contract : f32
  %3 = wis.fadd %returned, %a contract : f32
  wis.return %returned : f32
}
