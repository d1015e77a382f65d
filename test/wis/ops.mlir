// Every op that a blob can hold, through text and through a blob. Each line
// below must be printed as it is written, but for the names of values.

// DEFINE: %{canonical} = sed -E 's/ *\/\/.*//; s/[%%^][[:alnum:]_#:-]*[[:alnum:]_]/_/g; s/^ *//; /^$/d'

// RUN: wis-opt %s | wis-opt | %{canonical} > %t.printed
// RUN: grep -v '^ *//' %s | %{canonical} | diff - %t.printed

// RUN: wisc %s -o %t.wis
// RUN: wis-opt %t.wis | %{canonical} | diff - %t.printed
// RUN: wis-opt %t.wis --mlir-print-debuginfo > %t.mlir
// RUN: wisc %t.mlir -o %t.again.wis
// RUN: cmp %t.wis %t.again.wis

module {
  wis.variable global @table size 32 align 8 at 0 {initialiser = "\01\00\FF\00\00\00\00\00", relocations = array<i64: 0>}
  wis.variable global @counter size 4 align 4 at 32 {managed}
  wis.variable const @weights size 64 align 16 at 48
  wis.variable shared @tile size 1024 align 16
  wis.variable shared @rest size 0 align 128 {dynamic}

  wis.func @integers(%a: i32, %b: i64, %p: i1) -> i32 attributes {index = 1 : i32, no_inline} {
    %c0 = arith.constant true
    %c1 = arith.constant -128 : i8
    %c2 = arith.constant -9223372036854775808 : i64
    %c3 = arith.constant 170141183460469231731687303715884105727 : i128
    %0 = arith.addi %a, %a : i32
    %1 = arith.subi %a, %0 : i32
    %2 = arith.muli %b, %c2 : i64
    %3 = arith.andi %p, %c0 : i1
    %4 = arith.ori %c1, %c1 : i8
    %5 = arith.xori %c3, %c3 : i128
    %6 = arith.minsi %a, %1 : i32
    %7 = arith.maxsi %a, %1 : i32
    %8 = arith.minui %a, %1 : i32
    %9 = arith.maxui %a, %1 : i32
    %10 = arith.cmpi uge, %a, %1 : i32
    %11 = arith.select %10, %a, %1 : i32
    %12 = arith.extsi %a : i32 to i64
    %13 = arith.extui %p : i1 to i16
    %14 = arith.trunci %b : i64 to i32
    %15 = wis.shl %b, %a : i64
    %16 = wis.shr signed %13, %a : i16
    %17 = wis.div unsigned %a, %1 : i32
    %18 = wis.rem signed %b, %2 : i64
    %19 = wis.mul_high signed %b, %2 : i64
    %sum, %carry = wis.add_carry %a, %1, %p : i32
    %20 = wis.popcount %b : i64
    %21 = wis.clz %a : i32
    %22 = wis.bit_reverse %a : i32
    %23 = wis.bit_extract signed %b, %a, %1 : i64
    %24 = wis.bit_insert %b, %2, %a, %1 : i64
    %25 = wis.permute %a, %0, %1
    %26 = wis.funnel_left %a, %0, %1
    %27 = wis.funnel_right %a, %0, %1
    %28 = wis.dot4 signed %a, unsigned %0, %1
    %29 = wis.dot2 unsigned %a, signed %0, %1
    %30 = wis.bitcast %a : i32 to vector<2xbf16>
    %31 = wis.pack %a, %1 : i32, i32 to f64
    %32:2 = wis.unpack %30 : vector<2xbf16> to bf16, bf16
    wis.return %sum : i32
  }

  wis.func @floats(%x: f32, %y: f64, %h: vector<2xf16>, %n: i16) {
    %c0 = arith.constant -0.000000e+00 : f32
    %c1 = arith.constant 0x7FF0000000000001 : f64
    %c2 = arith.constant 1.500000e+00 : bf16
    %0 = wis.fadd %x, %c0 contract : f32
    %1 = wis.fsub %x, %0 zero ftz sat : f32
    %2 = wis.fmul %y, %c1 up : f64
    %3 = wis.fdiv %x, %0 down ftz : f32
    %4 = wis.fma %h, %h, %h relu : vector<2xf16>
    %5 = wis.fsqrt %y : f64
    %6 = wis.fround %x down : f32
    %7 = wis.fneg %c2 : bf16
    %8 = wis.fabs %x ftz : f32
    %9 = wis.fmin %x, %0 keep_nan : f32
    %10 = wis.fmax %h, %4 xorsign_abs : vector<2xf16>
    %11 = wis.fcmp uno %x, %0 ftz : f32
    %12 = wis.approx exp2 %h : vector<2xf16>
    %13 = wis.approx_div full %x, %0 : f32
    %14 = wis.fconvert %x zero finite : f32 to f16
    %15 = wis.float_to_int signed %y zero : f64 to i8
    %16 = wis.int_to_float unsigned %n : i16 to bf16
    %17 = wis.to_tf32 %x away : f32 to i32
    %18 = wis.to_fp8 e4m3 %x, %0 relu : i16
    %19 = wis.from_fp8 e5m2 %n : vector<2xf16>
    wis.return
  }

  wis.func @memory(%g: i64, %n: i32, %x: f32) {
    %0 = wis.address_of @table : i64
    %1 = wis.address_of @tile : i32
    %2 = wis.local size 24 align 8
    %3 = wis.stack_save
    %4 = wis.alloca %n align 16
    wis.stack_restore %3
    %5 = wis.to_generic local %2
    %6 = wis.from_generic shared %g
    %7 = wis.in_space global %g
    %8 = wis.load param %n : i32 -> i64
    %9:2 = wis.load global %0 invariant streaming : i64 -> f32, f32
    %10 = wis.load generic %g acquire system : i64 -> i128
    wis.store shared %1, %n, %n volatile : i32, i32, i32
    wis.store global %g, %x release block bypass : i64, f32
    %11 = wis.atomic fadd global %g, %x relaxed : i64, f32
    %12 = wis.compare_swap shared %1, %n, %n acq_rel cluster : i32, i32
    wis.fence seq_cst device
    wis.async_copy %1, %g, %n size 16 global_level
    wis.async_commit
    wis.async_wait 1
    wis.bulk_copy shared %1, global %g, %n : i32, i64
    wis.return
  }

  wis.func @threads(%n: i32, %p: i1, %x: f64) {
    %0 = wis.special block_id_y
    %1 = wis.clock nanoseconds
    wis.sleep %n
    wis.barrier %n
    wis.barrier %n threads %0 aligned
    wis.barrier_arrive %n threads %0
    %2 = wis.barrier_reduce count %p, %n aligned
    wis.tx_barrier_init %n, %0
    %parity, %pending = wis.tx_barrier_arrive drop %n, %0, %2
    %ended = wis.tx_barrier_test %n, %parity
    wis.subgroup_sync %n
    %3 = wis.active_mask
    %value, %valid = wis.shuffle xor %3, %n, %0, %2
    %4 = wis.ballot %3, %p
    %5 = wis.vote uniform %3, %valid
    %6 = wis.match_any %3, %1 : i64
    %7 = wis.match_all %3, %n : i32
    %8 = wis.reduce max_u %3, %n
    %lane, %elected = wis.elect %3
    %9:2 = wis.matrix_load transposed %n : i32, i32
    wis.matrix_store %n, %9#0, %9#1
    %10 = wis.matrix_transpose %n
    %11:2 = wis.mma m 8 k 4 f64 f64 f64(%x, %x, %x, %x) : (f64, f64, f64, f64) -> (f64, f64)
    %12:2 = wis.mma m 8 k 16 s8 u8 s32 saturate(%n, %n, %n, %n) : (i32, i32, i32, i32) -> (i32, i32)
    %13:2 = wis.group_mma f16 f16 f16 %p, %1(%1, %n, %n) {a_transposed, b_transposed, negated} : (i64, i32, i32) -> (i32, i32)
    wis.return
  }

  wis.func kernel @control() attributes {max_registers = 64 : i32, max_threads = 256 : i32, min_blocks = 2 : i32, params = array<i32: 0, 4, 8, 8>, required_block = array<i32: 16, 16, 1>, source_architecture = 80 : i32} {
    %n = arith.constant 0 : i32
    %g = arith.constant 1 : i64
    %p = arith.constant false
    cf.br ^bb2
  ^bb1(%passed: i32):
    %0 = wis.print %g, %g
    cf.cond_br %p, ^bb1(%later : i32), ^bb3
  ^bb2:
    %later = wis.call @integers(%n, %g, %p) : (i32, i64, i1) -> i32
    %1 = wis.call_indirect %g(%n, %g, %p) : (i32, i64, i1) -> i32
    cf.switch %1 : i32, [
      default: ^bb3,
      7: ^bb1(%n : i32),
      9: ^bb4
    ]
  ^bb3:
    wis.exit
  ^bb4:
    wis.assert_fail %g, %g, %n, %g
    wis.trap
  }
}
