module {
  wis.variable global @table size 32 align 8 at 0 {initialiser = "\01\00\FF\00\00\00\00\00", relocations = array<i64: 0>}
  wis.variable global @counter size 4 align 4 at 32 {managed}
  wis.variable const @weights size 64 align 16 at 48
  wis.variable shared @tile size 1024 align 16
  wis.variable shared @rest size 0 align 128 {dynamic}
  wis.func @integers(%arg0: i32, %arg1: i64, %arg2: i1) -> i32 attributes {index = 1 : i32, no_inline} {
    %true = arith.constant true
    %c-128_i8 = arith.constant -128 : i8
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %c170141183460469231731687303715884105727_i128 = arith.constant 170141183460469231731687303715884105727 : i128
    %0 = arith.addi %arg0, %arg0 : i32
    %1 = arith.subi %arg0, %0 : i32
    %2 = arith.muli %arg1, %c-9223372036854775808_i64 : i64
    %3 = arith.andi %arg2, %true : i1
    %4 = arith.ori %c-128_i8, %c-128_i8 : i8
    %5 = arith.xori %c170141183460469231731687303715884105727_i128, %c170141183460469231731687303715884105727_i128 : i128
    %6 = arith.minsi %arg0, %1 : i32
    %7 = arith.maxsi %arg0, %1 : i32
    %8 = arith.minui %arg0, %1 : i32
    %9 = arith.maxui %arg0, %1 : i32
    %10 = arith.cmpi uge, %arg0, %1 : i32
    %11 = arith.select %10, %arg0, %1 : i32
    %12 = arith.extsi %arg0 : i32 to i64
    %13 = arith.extui %arg2 : i1 to i16
    %14 = arith.trunci %arg1 : i64 to i32
    %15 = wis.shl %arg1, %arg0 : i64
    %16 = wis.shr signed %13, %arg0 : i16
    %17 = wis.div unsigned %arg0, %1 : i32
    %18 = wis.rem signed %arg1, %2 : i64
    %19 = wis.mul_high signed %arg1, %2 : i64
    %sum, %carryOut = wis.add_carry %arg0, %1, %arg2 : i32
    %20 = wis.popcount %arg1 : i64
    %21 = wis.clz %arg0 : i32
    %22 = wis.bit_reverse %arg0 : i32
    %23 = wis.bit_extract signed %arg1, %arg0, %1 : i64
    %24 = wis.bit_insert %arg1, %2, %arg0, %1 : i64
    %25 = wis.permute %arg0, %0, %1
    %26 = wis.funnel_left %arg0, %0, %1
    %27 = wis.funnel_right %arg0, %0, %1
    %28 = wis.dot4 signed %arg0, unsigned %0, %1
    %29 = wis.dot2 unsigned %arg0, signed %0, %1
    %30 = wis.bitcast %arg0 : i32 to vector<2xbf16>
    %31 = wis.pack %arg0, %1 : i32, i32 to f64
    %32:2 = wis.unpack %30 : vector<2xbf16> to bf16, bf16
    wis.return %sum : i32
  }
  wis.func @floats(%arg0: f32, %arg1: f64, %arg2: vector<2xf16>, %arg3: i16) {
    %cst = arith.constant -0.000000e+00 : f32
    %cst_0 = arith.constant 0x7FF0000000000001 : f64
    %cst_1 = arith.constant 1.500000e+00 : bf16
    %0 = wis.fadd %arg0, %cst contract : f32
    %1 = wis.fsub %arg0, %0 zero ftz sat : f32
    %2 = wis.fmul %arg1, %cst_0 up : f64
    %3 = wis.fdiv %arg0, %0 down ftz : f32
    %4 = wis.fma %arg2, %arg2, %arg2 relu : vector<2xf16>
    %5 = wis.fsqrt %arg1 : f64
    %6 = wis.fround %arg0 down : f32
    %7 = wis.fneg %cst_1 : bf16
    %8 = wis.fabs %arg0 ftz : f32
    %9 = wis.fmin %arg0, %0 keep_nan : f32
    %10 = wis.fmax %arg2, %4 xorsign_abs : vector<2xf16>
    %11 = wis.fcmp uno %arg0, %0 ftz : f32
    %12 = wis.approx exp2 %arg2 : vector<2xf16>
    %13 = wis.approx_div full %arg0, %0 : f32
    %14 = wis.fconvert %arg0 zero finite : f32 to f16
    %15 = wis.float_to_int signed %arg1 zero : f64 to i8
    %16 = wis.int_to_float unsigned %arg3 : i16 to bf16
    %17 = wis.to_tf32 %arg0 away : f32 to i32
    %18 = wis.to_fp8 e4m3 %arg0, %0 relu : i16
    %19 = wis.from_fp8 e5m2 %arg3 : vector<2xf16>
    wis.return
  }
  wis.func @memory(%arg0: i64, %arg1: i32, %arg2: f32) {
    %0 = wis.address_of @table : i64
    %1 = wis.address_of @tile : i32
    %2 = wis.local size 24 align 8
    %3 = wis.stack_save
    %4 = wis.alloca %arg1 align 16
    wis.stack_restore %3
    %5 = wis.to_generic local %2
    %6 = wis.from_generic shared %arg0
    %7 = wis.in_space global %arg0
    %8 = wis.load param %arg1 : i32 -> i64
    %9:2 = wis.load global %0 invariant streaming : i64 -> f32, f32
    %10 = wis.load generic %arg0 acquire system : i64 -> i128
    wis.store shared %1, %arg1, %arg1 volatile : i32, i32, i32
    wis.store global %arg0, %arg2 release block bypass : i64, f32
    %11 = wis.atomic fadd global %arg0, %arg2 relaxed : i64, f32
    %12 = wis.compare_swap shared %1, %arg1, %arg1 acq_rel cluster : i32, i32
    wis.fence seq_cst device
    wis.async_copy %1, %arg0, %arg1 size 16 global_level
    wis.async_commit
    wis.async_wait 1
    wis.bulk_copy shared %1, global %arg0, %arg1 : i32, i64
    wis.return
  }
  wis.func @threads(%arg0: i32, %arg1: i1, %arg2: f64) {
    %0 = wis.special block_id_y
    %1 = wis.clock nanoseconds
    wis.sleep %arg0
    wis.barrier %arg0
    wis.barrier %arg0 threads %0 aligned
    wis.barrier_arrive %arg0 threads %0
    %2 = wis.barrier_reduce count %arg1, %arg0 aligned
    wis.tx_barrier_init %arg0, %0
    %parity, %pending = wis.tx_barrier_arrive drop %arg0, %0, %2
    %3 = wis.tx_barrier_test %arg0, %parity
    wis.subgroup_sync %arg0
    %4 = wis.active_mask
    %result, %valid = wis.shuffle xor %4, %arg0, %0, %2
    %5 = wis.ballot %4, %arg1
    %6 = wis.vote uniform %4, %valid
    %7 = wis.match_any %4, %1 : i64
    %8 = wis.match_all %4, %arg0 : i32
    %9 = wis.reduce max_u %4, %arg0
    %lane, %elected = wis.elect %4
    %10:2 = wis.matrix_load transposed %arg0 : i32, i32
    wis.matrix_store %arg0, %10#0, %10#1
    %11 = wis.matrix_transpose %arg0
    %12:2 = wis.mma m 8 k 4 f64 f64 f64(%arg2, %arg2, %arg2, %arg2) : (f64, f64, f64, f64) -> (f64, f64)
    %13:2 = wis.mma m 8 k 16 s8 u8 s32 saturate(%arg0, %arg0, %arg0, %arg0) : (i32, i32, i32, i32) -> (i32, i32)
    %14:2 = wis.group_mma f16 f16 f16 %arg1, %1(%1, %arg0, %arg0) {a_transposed, b_transposed, negated} : (i64, i32, i32) -> (i32, i32)
    wis.return
  }
  wis.func kernel @control() attributes {max_registers = 64 : i32, max_threads = 256 : i32, min_blocks = 2 : i32, params = array<i32: 0, 4, 8, 8>, required_block = array<i32: 16, 16, 1>, source_architecture = 80 : i32} {
    %c0_i32 = arith.constant 0 : i32
    %c1_i64 = arith.constant 1 : i64
    %false = arith.constant false
    cf.br ^bb2
  ^bb1(%0: i32):  // 2 preds: ^bb1, ^bb2
    %1 = wis.print %c1_i64, %c1_i64
    cf.cond_br %false, ^bb1(%2 : i32), ^bb3
  ^bb2:  // pred: ^bb0
    %2 = wis.call @integers(%c0_i32, %c1_i64, %false) : (i32, i64, i1) -> i32
    %3 = wis.call_indirect %c1_i64(%c0_i32, %c1_i64, %false) : (i32, i64, i1) -> i32
    cf.switch %3 : i32, [
      default: ^bb3,
      7: ^bb1(%c0_i32 : i32),
      9: ^bb4
    ]
  ^bb3:  // 2 preds: ^bb1, ^bb2
    wis.exit
  ^bb4:  // pred: ^bb2
    wis.assert_fail %c1_i64, %c1_i64, %c0_i32, %c1_i64
    wis.trap
  }
}

