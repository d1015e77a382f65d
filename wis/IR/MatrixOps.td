// Ops on matrices that are spread over all 32 lanes of a subgroup.
//
// The unit is a tile of 8 rows of 16 bytes, held in one i32 per lane: lane L
// has bytes 4 * (L % 4) to 4 * (L % 4) + 3 of row L / 4.

#ifndef WIS_IR_MATRIXOPS_TD
#define WIS_IR_MATRIXOPS_TD

include "wis/IR/FloatOps.td"
include "wis/IR/MemoryOps.td"

def WIS_MatrixLoadOp : WIS_Op<"matrix_load", 160, [Collective]> {
  let summary = "Read tiles from shared memory";
  let description = [{
    Reads 1, 2 or 4 tiles. Lane `8 * T + R` gives the shared address of row R of tile T, aligned to
    16 bytes; the addresses of further lanes are not looked at. With `transposed` each tile then
    goes through `wis.matrix_transpose`.
  }];
  let arguments = (ins I32:$address, UnitAttr:$transposed);
  let results = (outs Variadic<I32>:$tiles);
  let assemblyFormat = "(`transposed` $transposed^)? $address attr-dict `:` type($tiles)";
  let hasVerifier = 1;
}

def WIS_MatrixStoreOp : WIS_Op<"matrix_store", 161, [Collective]> {
  let summary = "Write tiles to shared memory";
  let description = "The counterpart of `wis.matrix_load`.";
  let arguments = (ins I32:$address, Variadic<I32>:$tiles, UnitAttr:$transposed);
  let assemblyFormat = "(`transposed` $transposed^)? $address `,` $tiles attr-dict";
  let hasVerifier = 1;
}

def WIS_MatrixTransposeOp : WIS_Op<"matrix_transpose", 162, [Collective]> {
  let summary = "Transpose a tile";
  let description = "The tile is taken as 8 by 8 elements of 16 bits.";
  let arguments = (ins I32:$tile);
  let results = (outs I32:$result);
  let assemblyFormat = "$tile attr-dict";
}

def WIS_MmaOp : WIS_Op<"mma", 163, [Collective]> {
  let summary = "Multiply matrices and accumulate";
  let description = [{
    `D = A * B + C`, where A is `m` by `k`, B is `k` by 8, and `m` is 8 or 16. The operands are the
    registers of A, then of B, then of C, laid out as for PTX's `mma.sync` with `.row.col`. A
    register is f64 for f64 elements, f32 for f32 elements, and otherwise i32. Integer results
    wrap, or with `saturate` are clamped. f64 results are a chain of `wis.fma` in the order of `k`.
    For other floats the products are exact, and the order and rounding of the sum, which has at
    least the precision of the result, are the target's.
  }];
  let arguments = (ins Variadic<AnyTypeOf<[I32, F32, F64]>>:$registers, I32Attr:$m, I32Attr:$k,
                       WIS_Element:$aType, WIS_Element:$bType, WIS_Element:$cType,
                       UnitAttr:$saturate);
  let results = (outs Variadic<AnyTypeOf<[I32, F32, F64]>>:$d);
  let assemblyFormat = [{
    `m` $m `k` $k $aType $bType $cType (`saturate` $saturate^)? `(` $registers `)` attr-dict `:`
    functional-type($registers, $d)
  }];
  let members = [{
    ::mlir::OperandRange getA();
    ::mlir::OperandRange getB();
    ::mlir::OperandRange getC();
  }];
  let hasVerifier = 1;
}

def WIS_GroupMmaOp : WIS_Op<"group_mma", 164, [Collective]> {
  let summary = "Multiply matrices from shared memory, in four subgroups";
  let description = [{
    `D = A * B`, with the product `negated` if it is of floats, plus C if `accumulate`. A has 64
    rows of 32 bytes, and subgroup S computes the 16 rows from `16 * (S % 4)` on. The results give
    the number of columns, 8 to 256: each 8 of them are a `wis.mma` with `m` 16, which also fixes
    the types and the arithmetic.

    `b` is a descriptor of a matrix in shared memory, as for PTX's `wgmma`. `registers` is A, as one
    descriptor or as the four registers of `wis.mma`, and then C. A matrix of 16-bit elements in
    shared memory may be transposed, so that `k` is its slow dimension. The product is done when the
    op is.
  }];
  let arguments = (ins I1:$accumulate, I64:$b, Variadic<AnyTypeOf<[I32, I64, F32]>>:$registers,
                       WIS_Element:$aType, WIS_Element:$bType, WIS_Element:$cType,
                       UnitAttr:$saturate, UnitAttr:$negated, UnitAttr:$a_transposed,
                       UnitAttr:$b_transposed);
  let results = (outs Variadic<AnyTypeOf<[I32, F32]>>:$d);
  let assemblyFormat = [{
    $aType $bType $cType $accumulate `,` $b `(` $registers `)` attr-dict `:`
    functional-type($registers, $d)
  }];
  let members = [{
    ::mlir::OperandRange getA() { return getRegisters().drop_back(getNumResults()); }
    ::mlir::OperandRange getC() { return getRegisters().take_back(getNumResults()); }
    unsigned getK() { return 256 / bitWidth(getAType()); }
    /// The results for each 8 columns.
    unsigned getRegistersPerTile() { return bitWidth(getCType()) / 8; }
  }];
  let hasVerifier = 1;
}

#endif // WIS_IR_MATRIXOPS_TD
