// RUN: wis-opt %s --split-input-file --wis-fence --cse | FileCheck %s

// Two loads at offsets from one base and a store elsewhere share one branch.
// CHECK-LABEL: kernel @grouped
// CHECK:     %[[LAST:.*]] = arith.constant 11 : i64
// CHECK:     arith.maxui %{{.*}}, %[[LAST]]
// CHECK:     cf.cond_br %{{.*}} weights([1048576, 1]), ^[[BODY:bb[0-9]+]]
// CHECK-NOT: wis.load global
// CHECK:     wis.call @record_fault
// CHECK:     wis.exit
// CHECK:     ^[[BODY]]:
// CHECK-NOT: cf.cond_br
// CHECK:     wis.load global
// CHECK-NOT: cf.cond_br
// CHECK:     wis.store global
wis.func kernel @grouped() attributes {params = array<i32: 0, 8, 8, 8>} {
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  %step = arith.constant 8 : i64
  %in = wis.load param %zero : i32 -> i64
  %a = wis.load global %in : i64 -> i32
  %next = arith.addi %in, %step : i64
  %b = wis.load global %next : i64 -> i32
  %sum = arith.addi %a, %b : i32
  %out = wis.load param %eight : i32 -> i64
  wis.store global %out, %sum : i64, i32
  wis.return
}

// -----

// A loaded pointer is checked after its load, and a second read needs no check.
// CHECK-LABEL: kernel @chased
// CHECK:     wis.call @record_fault
// CHECK:     %[[POINTER:.*]] = wis.load global %{{.*}} -> i64
// CHECK:     wis.call @record_fault
// CHECK:     wis.load global %[[POINTER]]
// CHECK-NOT: cf.cond_br
// CHECK:     wis.load global %[[POINTER]]
// CHECK-NEXT: wis.return
wis.func kernel @chased() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %list = wis.load param %zero : i32 -> i64
  %node = wis.load global %list : i64 -> i64
  %a = wis.load global %node volatile : i64 -> i32
  wis.barrier %zero
  %b = wis.load global %node volatile : i64 -> i32
  wis.return
}

// -----

// Leave to read is not leave to write.
// CHECK-LABEL: kernel @written_after_read
// CHECK: wis.call @record_fault
// CHECK: wis.barrier
// CHECK: wis.call @record_fault
// CHECK: wis.store global
wis.func kernel @written_after_read() attributes {params = array<i32: 0, 8>} {
  %zero = arith.constant 0 : i32
  %at = wis.load param %zero : i32 -> i64
  %a = wis.load global %at : i64 -> i32
  wis.barrier %zero
  wis.store global %at, %a : i64, i32
  wis.return
}

// -----

// CHECK-LABEL: kernel @known_places
// CHECK-NOT: cf.cond_br
// CHECK:     wis.barrier
// CHECK:     wis.call @record_fault
// CHECK:     wis.load param
wis.func kernel @known_places() attributes {params = array<i32: 0, 8>, shared_bytes = 16 : i32} {
  %zero = arith.constant 0 : i32
  %twelve = arith.constant 12 : i32
  %a = wis.load param %zero : i32 -> i32
  %start = wis.segment shared
  %last = arith.addi %start, %twelve : i32
  wis.store shared %last, %a : i32, i32
  wis.barrier %zero
  %beyond = wis.load param %twelve : i32 -> i32
  wis.return
}

// -----

// Predicated loads are checked together, each under its own predicate.
// CHECK-LABEL: kernel @predicated
// CHECK:     arith.xori %[[FIRST:[0-9]+]], %true
// CHECK:     wis.call @record_fault
// CHECK:     cf.cond_br %[[FIRST]],
// CHECK-NOT: wis.call
// CHECK:     wis.return
wis.func kernel @predicated() attributes {params = array<i32: 0, 8, 8, 8>} {
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  %x = wis.load param %zero : i32 -> i64
  %y = wis.load param %eight : i32 -> i64
  %id = wis.special thread_id_x
  %low = arith.cmpi ult, %id, %eight : i32
  cf.cond_br %low, ^first, ^between
^first:
  %a = wis.load global %x : i64 -> i32
  cf.br ^between
^between:
  %none = arith.cmpi eq, %id, %zero : i32
  cf.cond_br %none, ^end, ^second
^second:
  %b = wis.load global %y : i64 -> i32
  cf.br ^end
^end:
  wis.return
}
