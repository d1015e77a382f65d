// Integer and bit ops that upstream's `arith` lacks or leaves undefined.

#ifndef WIS_IR_INTEGEROPS_TD
#define WIS_IR_INTEGEROPS_TD

include "wis/IR/Base.td"

class WIS_ShiftOp<string mnemonic, int number>
    : WIS_Op<mnemonic, number, [Pure, AllTypesMatch<["value", "result"]>]> {
  let results = (outs WIS_Int:$result);
}

def WIS_ShlOp : WIS_ShiftOp<"shl", 32> {
  let summary = "Shift left";
  let description = "The amount is unsigned. From the width on, the result is zero.";
  let arguments = (ins WIS_Int:$value, I32:$amount);
  let assemblyFormat = "$value `,` $amount attr-dict `:` type($result)";
}

def WIS_ShrOp : WIS_ShiftOp<"shr", 33> {
  let summary = "Shift right";
  let description = [{
    The amount is unsigned. From the width on, the result is zero, or for `signed` all copies of
    the sign bit.
  }];
  let arguments = (ins WIS_Sign:$sign, WIS_Int:$value, I32:$amount);
  let assemblyFormat = "$sign $value `,` $amount attr-dict `:` type($result)";
}

class WIS_SignedBinaryOp<string mnemonic, int number, string brief, string text>
    : WIS_Op<mnemonic, number, [Pure, SameOperandsAndResultType]> {
  let summary = brief;
  let description = text;
  let arguments = (ins WIS_Sign:$sign, AnyTypeOf<[I16, I32, I64]>:$lhs,
                       AnyTypeOf<[I16, I32, I64]>:$rhs);
  let results = (outs AnyTypeOf<[I16, I32, I64]>:$result);
  let assemblyFormat = "$sign $lhs `,` $rhs attr-dict `:` type($result)";
}

def WIS_DivOp : WIS_SignedBinaryOp<"div", 34, "Quotient",
    "Rounds toward zero. Division by zero gives all ones. The least value over -1 gives itself.">;
def WIS_RemOp : WIS_SignedBinaryOp<"rem", 35, "Remainder",
    "Has the sign of `lhs`. Division by zero gives all ones. The least value over -1 gives 0.">;
def WIS_MulHighOp : WIS_SignedBinaryOp<"mul_high", 36, "High half of a product",
    "The upper half of the product at twice the width.">;

def WIS_AddCarryOp : WIS_Op<"add_carry", 37, [Pure, AllTypesMatch<["lhs", "rhs", "sum"]>]> {
  let summary = "Add with carry";
  let description = [{
    `lhs + rhs + carryIn`, and whether that passes the largest unsigned value. To subtract, invert
    `rhs`; the carry is then the inverse of the borrow.
  }];
  let arguments = (ins WIS_Word:$lhs, WIS_Word:$rhs, I1:$carryIn);
  let results = (outs WIS_Word:$sum, I1:$carryOut);
  let assemblyFormat = "$lhs `,` $rhs `,` $carryIn attr-dict `:` type($sum)";
}

class WIS_BitOp<string mnemonic, int number, string brief, string text>
    : WIS_Op<mnemonic, number, [Pure, SameOperandsAndResultType]> {
  let summary = brief;
  let description = text;
  let arguments = (ins WIS_Word:$value);
  let results = (outs WIS_Word:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def WIS_PopcountOp : WIS_BitOp<"popcount", 38, "Count set bits", "The number of one bits.">;
def WIS_ClzOp : WIS_BitOp<"clz", 39, "Count leading zeros", "Zero gives the width.">;
def WIS_BitReverseOp : WIS_BitOp<"bit_reverse", 40, "Reverse bits", "Bit 0 becomes the top bit.">;

def WIS_BitExtractOp : WIS_ShiftOp<"bit_extract", 41> {
  let summary = "Read a bit field";
  let description = [{
    Takes `length` bits from bit `start` on; of both only the low 8 bits count. The field stops at
    the top of `value`. It is extended with zeros, or for `signed` with its last bit (the top bit
    of `value` if it starts beyond). An empty field gives zero.
  }];
  let arguments = (ins WIS_Sign:$sign, WIS_Word:$value, I32:$start, I32:$length);
  let assemblyFormat = "$sign $value `,` $start `,` $length attr-dict `:` type($result)";
}

def WIS_BitInsertOp
    : WIS_Op<"bit_insert", 42, [Pure, AllTypesMatch<["field", "base", "result"]>]> {
  let summary = "Write a bit field";
  let description = [{
    `base` with `length` bits from bit `start` on replaced by the low bits of `field`. Of `start`
    and `length` only the low 8 bits count. The field stops at the top of `base`.
  }];
  let arguments = (ins WIS_Word:$field, WIS_Word:$base, I32:$start, I32:$length);
  let results = (outs WIS_Word:$result);
  let assemblyFormat = "$field `,` $base `,` $start `,` $length attr-dict `:` type($result)";
}

class WIS_TwoWordOp<string mnemonic, int number, string brief, string text>
    : WIS_Op<mnemonic, number, [Pure]> {
  let summary = brief;
  let description = text;
  let arguments = (ins I32:$low, I32:$high, I32:$control);
  let results = (outs I32:$result);
  let assemblyFormat = "$low `,` $high `,` $control attr-dict";
}

def WIS_PermuteOp : WIS_TwoWordOp<"permute", 43, "Pick four of eight bytes", [{
    Nibble N of `control` chooses byte N of the result. Its low 3 bits index the bytes of
    `high:low`; if its top bit is set, that byte's sign bit fills the result's byte.
}]>;
def WIS_FunnelLeftOp : WIS_TwoWordOp<"funnel_left", 44, "Shift two words left",
    "The upper word of `high:low` shifted left by `control` modulo 32.">;
def WIS_FunnelRightOp : WIS_TwoWordOp<"funnel_right", 45, "Shift two words right",
    "The lower word of `high:low` shifted right by `control` modulo 32.">;

class WIS_DotOp<string mnemonic, int number, string text> : WIS_Op<mnemonic, number, [Pure]> {
  let summary = "Dot product of packed integers";
  let description = text;
  let arguments = (ins WIS_Sign:$lhsSign, I32:$lhs, WIS_Sign:$rhsSign, I32:$rhs, I32:$addend);
  let results = (outs I32:$result);
  let assemblyFormat = "$lhsSign $lhs `,` $rhsSign $rhs `,` $addend attr-dict";
}

def WIS_Dot4Op : WIS_DotOp<"dot4", 46,
    "`addend` plus the products of the four bytes of `lhs` with those of `rhs`. It wraps.">;
def WIS_Dot2Op : WIS_DotOp<"dot2", 47,
    "`addend` plus the products of the halves of `lhs` with the low two bytes of `rhs`. It wraps.">;

def WIS_BitcastOp : WIS_Op<"bitcast", 48, [Pure]> {
  let summary = "The same bits as another type";
  let description = "Both types have the same width. Element 0 of a pair is the low half.";
  let arguments = (ins WIS_Data:$value);
  let results = (outs WIS_Data:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `to` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def WIS_PackOp : WIS_Op<"pack", 49, [Pure, SameTypeOperands]> {
  let summary = "Join values";
  let description = "The bits of two or more `parts` of one type, the first one lowest.";
  let arguments = (ins Variadic<WIS_Data>:$parts);
  let results = (outs WIS_Data:$result);
  let assemblyFormat = "$parts attr-dict `:` type($parts) `to` type($result)";
  let hasVerifier = 1;
}

def WIS_UnpackOp : WIS_Op<"unpack", 50, [Pure]> {
  let summary = "Split a value";
  let description = "The inverse of `wis.pack`.";
  let arguments = (ins WIS_Data:$value);
  let results = (outs Variadic<WIS_Data>:$parts);
  let assemblyFormat = "$value attr-dict `:` type($value) `to` type($parts)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // WIS_IR_INTEGEROPS_TD
