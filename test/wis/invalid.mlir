// RUN: wis-opt %s --split-input-file --verify-diagnostics

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{changes the width}}
  %0 = wis.bitcast %a : i32 to f64
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs two or more parts of one type that fill the whole}}
  %0 = wis.pack %a, %a : i32, i32 to i128
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs two or more parts of one type that fill the whole}}
  %0:2 = wis.unpack %g : i64 to i32, f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'relu'}}
  %0 = wis.fadd %x, %x relu : f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{unknown flag 'fast'}}
  %0 = wis.fadd %x, %x fast : f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'away'}}
  %0 = wis.fmul %x, %x away : f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'up'}}
  %0 = wis.to_tf32 %x up : f32 to i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 's8'}}
  %0 = wis.to_fp8 s8 %x, %x : i16
  wis.return
}

// -----

wis.func @f(%y: f64) {
  // expected-error @+1 {{has no 'sin' for 'f64'}}
  %0 = wis.approx sin %y : f64
  wis.return
}

// -----

// expected-error @+1 {{needs an alignment that is a power of two up to 65536}}
wis.variable shared @v size 4 align 3

// -----

// expected-error @+1 {{does not take 'local'}}
wis.variable local @v size 4 align 4

// -----

// expected-error @+1 {{has a size or offset above 2^40}}
wis.variable global @v size -1 align 4 at 0

// -----

// expected-error @+1 {{is dynamic, so it must be shared and of size zero}}
wis.variable shared @v size 4 align 4 {dynamic}

// -----

// expected-error @+1 {{is shared, so it has no place or contents in the module}}
wis.variable shared @v size 4 align 4 at 0

// -----

// expected-error @+1 {{needs an aligned offset}}
wis.variable global @v size 4 align 4 at 2

// -----

// expected-error @+1 {{is smaller than its initialiser}}
wis.variable global @v size 1 align 1 at 0 {initialiser = "ab"}

// -----

// expected-error @+1 {{has a relocation outside its initialiser}}
wis.variable global @v size 16 align 8 at 0 {initialiser = "12345678", relocations = array<i64: 1>}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{names no variable: @f}}
  %0 = wis.address_of @f : i64
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs an i32 for a shared address}}
  %0 = wis.load shared %g : i64 -> i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  cf.br ^next
^next:
  // expected-error @+1 {{must be in the first block}}
  %0 = wis.local size 4 align 4
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'global'}}
  %0 = wis.to_generic global %a
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs 1, 2, 4 or 8 values of one type, 32 bytes at most}}
  wis.store global %g, %a, %a, %a : i64, i32, i32, i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'release'}}
  %0 = wis.load global %g release : i64 -> i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'const'}}
  wis.store const %g, %a : i64, i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{cannot do that on 'f32'}}
  %0 = wis.atomic xor global %g, %x : i64, f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'weak'}}
  %0 = wis.compare_swap global %g, %a, %a weak : i64, i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'relaxed'}}
  wis.fence relaxed device
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{copies 4, 8 or 16 bytes}}
  wis.async_copy %a, %g, %a size 32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'inc'}}
  %0 = wis.reduce inc %a, %a
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs 1, 2 or 4 tiles}}
  wis.matrix_store %a, %a, %a, %a
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{has no form with that shape and those types}}
  %0 = wis.mma m 16 k 8 f16 bf16 f32 (%a) : (i32) -> f32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{needs the type '(i32, i32, i32, i32) -> (i32, i32)'}}
  %0 = wis.mma m 8 k 16 s8 s8 s32 (%a) : (i32) -> i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{is no part of WIS}}
  %0 = arith.divsi %a, %a : i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{must wrap on overflow}}
  %0 = arith.addi %a, %a overflow<nsw> : i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{must be a scalar}}
  %0 = arith.constant dense<1.0> : vector<2xf16>
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{uses a type that is no part of WIS: 'i24'}}
  %0 = arith.trunci %a : i32 to i24
  wis.return
}

// -----

wis.func @f(%a: i32) {
  // expected-error @+1 {{has a case twice}}
  cf.switch %a : i32, [default: ^end, 1: ^end, 1: ^end]
^end:
  wis.return
}

// -----

wis.func @f(%a: i32) {
  // expected-error @+1 {{has the wrong number of operands}}
  "cf.cond_br"()[^end, ^end] <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> ()
^end:
  wis.return
}

// -----

wis.func @f(%a: i32) {
  // expected-error @+1 {{needs a value for each case}}
  "cf.switch"(%a)[^end, ^end] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^end:
  wis.return
}

// -----

// expected-error @+1 {{is a kernel, so it has no arguments, results or index}}
wis.func kernel @f(%a: i32) {
  wis.exit
}

// -----

// expected-error @+1 {{needs an offset and a size for each parameter, in rising order}}
wis.func kernel @f() attributes {params = array<i32: 0, 8, 4, 4>} {
  wis.exit
}

// -----

// expected-error @+1 {{bytes of parameters}}
wis.func kernel @f() attributes {params = array<i32: 8, 2147483647>} {
  wis.exit
}

// -----

// expected-error @+1 {{needs a required block of three sizes from 1 to 1024}}
wis.func kernel @f() attributes {required_block = array<i32: 32, 0, 1>} {
  wis.exit
}

// -----

// expected-error @+1 {{has attributes on arguments or results}}
wis.func @f(%a: i64 {llvm.noalias}) {
  wis.exit
}

// -----

// expected-error @+1 {{has attributes that only a kernel may have}}
wis.func @f() attributes {max_threads = 1 : i32} {
  wis.exit
}

// -----

// expected-error @+1 {{has the index of the null pointer}}
wis.func @f() attributes {index = 0 : i32} {
  wis.exit
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not match the function's results}}
  wis.return %a : i32
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{names no function: @missing}}
  wis.call @missing() : () -> ()
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not match the function's type}}
  wis.call @f(%a) : (i32) -> ()
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{is outside the header or misaligned}}
  %0 = wis.header 60 : i64
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %x: f32) {
  // expected-error @+1 {{does not take 'global'}}
  %0 = wis.segment global
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{does not take 'raw'}}
  wis.bulk_copy raw %g, shared %a, %a : i64, i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{has no form with those types}}
  %0:4 = wis.group_mma s4 s4 s32 %p, %g (%g, %a, %a, %a, %a) : (i64, i32, i32, i32, i32) -> (i32, i32, i32, i32)
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{needs registers of C and D for 8 to 256 columns}}
  %0 = wis.group_mma f16 f16 f16 %p, %g (%g, %a) : (i64, i32) -> i32
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{needs a descriptor or four registers of A}}
  %0:2 = wis.group_mma f16 f16 f16 %p, %g (%a, %a, %a) : (i32, i32, i32) -> (i32, i32)
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{cannot negate integers}}
  %0:4 = wis.group_mma s8 s8 s32 %p, %g (%g, %a, %a, %a, %a) {negated} : (i64, i32, i32, i32, i32) -> (i32, i32, i32, i32)
  wis.return
}

// -----

wis.func @f(%a: i32, %g: i64, %p: i1) {
  // expected-error @+1 {{can transpose only 16-bit elements in shared memory}}
  %0:4 = wis.group_mma s8 s8 s32 %p, %g (%g, %a, %a, %a, %a) {b_transposed} : (i64, i32, i32, i32, i32) -> (i32, i32, i32, i32)
  wis.return
}
