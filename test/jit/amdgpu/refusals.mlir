// What the hardware cannot do right is an error that says so.
// RUN: not wisc %s --target gfx942 -j 1 -o /dev/null 2>&1 | FileCheck %s

// CHECK-DAG: the kernel needs 70000 bytes of shared memory, and gfx942 has 65536
wis.variable shared @large size 70000 align 16
wis.func kernel @too_much_shared() {
  %at = wis.address_of @large : i32
  wis.store shared %at, %at : i32, i32
  wis.return
}

// CHECK-DAG: AMD targets have no barrier for a part of a block
wis.func kernel @partial_barrier() {
  %id = arith.constant 1 : i32
  %threads = arith.constant 64 : i32
  wis.barrier %id threads %threads
  wis.return
}

// CHECK-DAG: AMD targets do not support recursion
wis.func @again() {
  wis.call @again() : () -> ()
  wis.return
}
wis.func kernel @recursive() {
  wis.call @again() : () -> ()
  wis.return
}

// CHECK-DAG: the kernel spins on a lock
wis.func kernel @spin_lock() attributes {params = array<i32: 0, 8>} {
  %free = arith.constant 0 : i32
  %held = arith.constant 1 : i32
  %lock = wis.load param %free : i32 -> i64
  cf.br ^try
^try:
  %old = wis.compare_swap global %lock, %free, %held acquire : i64, i32
  %taken = arith.cmpi eq, %old, %free : i32
  cf.cond_br %taken, ^inside, ^try
^inside:
  wis.store global %lock, %free release : i64, i32
  wis.return
}
