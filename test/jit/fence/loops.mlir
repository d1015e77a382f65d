// A poll is the relaxed raw load of the tenant's flag.
// RUN: wis-opt %s --split-input-file --wis-fence | FileCheck %s

// CHECK-LABEL: kernel @endless
// CHECK: wis.load raw {{.*}} relaxed system
// CHECK: wis.exit
wis.func kernel @endless() {
  cf.br ^loop
^loop:
  cf.br ^loop
}

// -----

// CHECK-LABEL: kernel @two_entries
// CHECK: wis.load raw {{.*}} relaxed system
wis.func kernel @two_entries() attributes {params = array<i32: 0, 4>} {
  %zero = arith.constant 0 : i32
  %n = wis.load param %zero : i32 -> i32
  %which = arith.cmpi eq, %n, %zero : i32
  cf.cond_br %which, ^one, ^other
^one:
  cf.br ^other
^other:
  cf.br ^one
}

// -----

// An unrolled loop steps by four to a bound that is a multiple of four.
// CHECK-LABEL: kernel @meets_its_bound
// CHECK-NOT: wis.load raw
// CHECK: wis.return
wis.func kernel @meets_its_bound() attributes {params = array<i32: 0, 4>} {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %step = arith.constant -4 : i32
  %n = wis.load param %zero : i32 -> i32
  %rest = arith.andi %n, %three : i32
  %start = arith.subi %n, %rest : i32
  cf.br ^loop(%start : i32)
^loop(%i: i32):
  %next = arith.addi %i, %step : i32
  %again = arith.cmpi ne, %next, %zero : i32
  cf.cond_br %again, ^loop(%next : i32), ^end
^end:
  wis.return
}

// -----

// CHECK-LABEL: kernel @may_miss_its_bound
// CHECK: wis.load raw {{.*}} relaxed system
wis.func kernel @may_miss_its_bound() attributes {params = array<i32: 0, 4>} {
  %zero = arith.constant 0 : i32
  %step = arith.constant -4 : i32
  %n = wis.load param %zero : i32 -> i32
  cf.br ^loop(%n : i32)
^loop(%i: i32):
  %next = arith.addi %i, %step : i32
  %again = arith.cmpi ne, %next, %zero : i32
  cf.cond_br %again, ^loop(%next : i32), ^end
^end:
  wis.return
}

// -----

// The checks and the poll are all in the rehearsal, ahead of the loop.
// CHECK-LABEL: kernel @strided
// CHECK:      wis.div unsigned
// CHECK:      wis.load raw {{.*}} relaxed system
// CHECK:      wis.call @record_fault
// CHECK:      ^[[LOOP:bb[0-9]+]](%[[I:[0-9]+]]: i32): {{.*}}
// CHECK-NEXT:   arith.extsi %[[I]]
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   wis.store global
// CHECK-NEXT:   wis.barrier
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   arith.cmpi
// CHECK-NEXT:   cf.cond_br %{{.*}}, ^[[LOOP]](
wis.func kernel @strided() attributes {params = array<i32: 0, 8, 8, 4, 12, 4>} {
  %zero = arith.constant 0 : i32
  %eight = arith.constant 8 : i32
  %twelve = arith.constant 12 : i32
  %byte = arith.constant 1 : i8
  %out = wis.load param %zero : i32 -> i64
  %n = wis.load param %eight : i32 -> i32
  %step = wis.load param %twelve : i32 -> i32
  cf.br ^loop(%zero : i32)
^loop(%i: i32):
  %wide = arith.extsi %i : i32 to i64
  %at = arith.addi %out, %wide : i64
  wis.store global %at, %byte : i64, i8
  wis.barrier %zero
  %next = arith.addi %i, %step : i32
  %again = arith.cmpi slt, %next, %n : i32
  cf.cond_br %again, ^loop(%next : i32), ^end
^end:
  wis.return
}
