// Float arithmetic and conversions. An op on pairs works on each element.
//
// Rounding is `even` (to nearest, the default), `zero`, `down`, `up` or `away`
// (to nearest, ties away from zero). The flags are:
//
// - `ftz`: subnormal operands and results become zeros of their sign. A result
//   is subnormal if it would be after rounding with no bound on the exponent.
//   In a conversion the flag holds for the side that is f32, but in one to f16
//   it does nothing, as on NVIDIA's hardware.
// - `sat`: the result is clamped to [+0, 1], and a NaN becomes +0.
// - `relu`: a negative result becomes +0, and a NaN stays.
// - `finite`: an infinite result becomes the largest finite one of its sign.
// - `contract`: the op may be fused with another that says so. Only the pass
//   `wis-contract` does that, and it clears the flag.
// - `keep_nan` and `xorsign_abs`: see `wis.fmin`.

#ifndef WIS_IR_FLOATOPS_TD
#define WIS_IR_FLOATOPS_TD

include "wis/IR/Base.td"

defvar flagsArg = (ins WIS_Default<WIS_FloatFlags, "None">:$flags);
defvar modeArgs = !con((ins WIS_Default<WIS_Rounding, "Even">:$rounding), flagsArg);
defvar flagsFormat = " `` custom<Flags>($flags) attr-dict `:` ";
defvar modeFormat = !strconcat(" `` custom<Keyword>($rounding)", flagsFormat);

// `allowed` is the flags that the op takes.
class WIS_FloatOp<string mnemonic, int number, list<string> allowed, list<Trait> traits = []>
    : WIS_Op<mnemonic, number, !listconcat([Pure], traits)> {
  let hasVerifier = 1;
  let extraClassDefinition = "::llvm::LogicalResult $cppClass::verify() { " #
      "return verifyFloatOp(*this, " #
      !interleave(!foreach(flag, allowed, "FloatFlags::" # flag), " | ") # "); }";
}

class WIS_RoundedOp<string mnemonic, int number, dag values, string format, list<string> allowed,
                    string brief, string text>
    : WIS_FloatOp<mnemonic, number, allowed, [SameOperandsAndResultType]> {
  let summary = brief;
  let description = text;
  let arguments = !con(values, modeArgs);
  let results = (outs WIS_FloatLike:$result);
  let assemblyFormat = !strconcat(format, modeFormat, "type($result)");
}

class WIS_RoundedBinaryOp<string mnemonic, int number, list<string> allowed, string what>
    : WIS_RoundedOp<mnemonic, number, (ins WIS_FloatLike:$lhs, WIS_FloatLike:$rhs),
                    "$lhs `,` $rhs", allowed, "Float " # what,
                    "The IEEE 754 " # what # ", rounded once.">;

def WIS_FAddOp : WIS_RoundedBinaryOp<"fadd", 64, ["Ftz", "Sat", "Contract"], "sum">;
def WIS_FSubOp : WIS_RoundedBinaryOp<"fsub", 65, ["Ftz", "Sat", "Contract"], "difference">;
def WIS_FMulOp : WIS_RoundedBinaryOp<"fmul", 66, ["Ftz", "Sat", "Contract"], "product">;
def WIS_FDivOp : WIS_RoundedBinaryOp<"fdiv", 67, ["Ftz"], "quotient">;
def WIS_FmaOp : WIS_RoundedOp<"fma", 68,
    (ins WIS_FloatLike:$lhs, WIS_FloatLike:$rhs, WIS_FloatLike:$addend),
    "$lhs `,` $rhs `,` $addend", ["Ftz", "Sat", "Relu"], "Fused multiply-add",
    "`lhs * rhs + addend`, rounded once.">;
def WIS_FSqrtOp : WIS_RoundedOp<"fsqrt", 69, (ins WIS_FloatLike:$value), "$value", ["Ftz"],
    "Square root", "The IEEE 754 square root, rounded once.">;
def WIS_FRoundOp : WIS_RoundedOp<"fround", 70, (ins WIS_FloatLike:$value), "$value",
    ["Ftz", "Sat"], "Round to a whole number",
    "The whole number in the direction of the rounding. It keeps the sign of `value`.">;

class WIS_SignOp<string mnemonic, int number, string brief, string text>
    : WIS_FloatOp<mnemonic, number, ["Ftz"], [SameOperandsAndResultType]> {
  let summary = brief;
  let description = text;
  let arguments = !con((ins WIS_FloatLike:$value), flagsArg);
  let results = (outs WIS_FloatLike:$result);
  let assemblyFormat = !strconcat("$value", flagsFormat, "type($result)");
}

def WIS_FNegOp : WIS_SignOp<"fneg", 71, "Negate", "Inverts the sign.">;
def WIS_FAbsOp : WIS_SignOp<"fabs", 72, "Magnitude", "Clears the sign.">;

class WIS_ExtremumOp<string mnemonic, int number, string which>
    : WIS_FloatOp<mnemonic, number, ["Ftz", "KeepNan", "XorSignAbs"], [SameOperandsAndResultType]> {
  let summary = "The " # which # " of two floats";
  let description = [{
    -0 is less than +0. If one operand is a NaN, quiet or not, the result is the other; with
    `keep_nan` it is a NaN. With `xorsign_abs` the magnitudes are compared, and the result's sign is
    the exclusive or of the operands' signs. A NaN result has every bit set but the sign.
  }];
  let arguments = !con((ins WIS_FloatLike:$lhs, WIS_FloatLike:$rhs), flagsArg);
  let results = (outs WIS_FloatLike:$result);
  let assemblyFormat = !strconcat("$lhs `,` $rhs", flagsFormat, "type($result)");
}

def WIS_FMinOp : WIS_ExtremumOp<"fmin", 73, "lesser">;
def WIS_FMaxOp : WIS_ExtremumOp<"fmax", 74, "greater">;

def WIS_Relation : WIS_Enum<"Relation", "a float comparison", [
  ["Oeq", "oeq"], ["One", "one"], ["Olt", "olt"], ["Ole", "ole"], ["Ogt", "ogt"], ["Oge", "oge"],
  ["Ord", "ord"], ["Ueq", "ueq"], ["Une", "une"], ["Ult", "ult"], ["Ule", "ule"], ["Ugt", "ugt"],
  ["Uge", "uge"], ["Uno", "uno"]]>;

def WIS_FCmpOp : WIS_FloatOp<"fcmp", 75, ["Ftz"], [SameTypeOperands]> {
  let summary = "Compare floats";
  let description = "With a NaN, relations that start with `o` are false and the others true.";
  let arguments = !con((ins WIS_Relation:$relation, WIS_Float:$lhs, WIS_Float:$rhs), flagsArg);
  let results = (outs I1:$result);
  let assemblyFormat = !strconcat("$relation $lhs `,` $rhs", flagsFormat, "type($lhs)");
}

def WIS_Approximation : WIS_Enum<"Approximation", "an approximate function", [
  ["Rcp", "rcp"], ["Sqrt", "sqrt"], ["Rsqrt", "rsqrt"], ["Sin", "sin"], ["Cos", "cos"],
  ["Log2", "log2"], ["Exp2", "exp2"], ["Tanh", "tanh"]]>;

def WIS_ApproxOp : WIS_FloatOp<"approx", 76, ["Ftz"], [SameOperandsAndResultType]> {
  let summary = "A fast approximate function";
  let description = [{
    Within the error that the PTX manual allows the `.approx` instruction of that name and type,
    and with its special values. On one target the result depends on the operand alone, so it is
    never folded. Only `rcp` and `rsqrt` take f64, and only `exp2` and `tanh` take 16-bit floats.
  }];
  let arguments = !con((ins WIS_Approximation:$function, WIS_FloatLike:$value), flagsArg);
  let results = (outs WIS_FloatLike:$result);
  let assemblyFormat = !strconcat("$function $value", flagsFormat, "type($result)");
}

def WIS_ApproxDivOp : WIS_FloatOp<"approx_div", 77, ["Ftz"]> {
  let summary = "A fast approximate quotient";
  let description = [{
    Within 2 ulp, and never folded. Without `full`, a divisor whose magnitude is between 2^126 and
    2^128 gives zero, or a NaN if `lhs` is infinite.
  }];
  let arguments = !con((ins F32:$lhs, F32:$rhs, UnitAttr:$full), flagsArg);
  let results = (outs F32:$result);
  let assemblyFormat = !strconcat("(`full` $full^)? $lhs `,` $rhs", flagsFormat, "type($result)");
}

class WIS_ConvertOp<string mnemonic, int number, dag values, Type to, string format,
                    list<string> allowed> : WIS_FloatOp<mnemonic, number, allowed> {
  let arguments = !con(values, modeArgs);
  let results = (outs to:$result);
  let assemblyFormat = !strconcat(format, modeFormat, "type($value) `to` type($result)");
}

def WIS_FConvertOp : WIS_ConvertOp<"fconvert", 78, (ins WIS_Float:$value), WIS_Float, "$value",
                                   ["Ftz", "Sat", "Relu", "Finite"]> {
  let summary = "Convert between floats";
  let description = "Rounds once. The types may be the same, and then only the flags act.";
}

def WIS_FloatToIntOp : WIS_ConvertOp<"float_to_int", 79, (ins WIS_Sign:$sign, WIS_Float:$value),
                                     AnyTypeOf<[I8, I16, I32, I64]>, "$sign $value", ["Ftz"]> {
  let summary = "Convert a float to an integer";
  let description = [{
    Rounds, then clamps to the range of the result. A NaN gives zero, unless either type has 64
    bits: then it gives the value with only the top bit set.
  }];
}

def WIS_IntToFloatOp : WIS_ConvertOp<"int_to_float", 80,
    (ins WIS_Sign:$sign, AnyTypeOf<[I8, I16, I32, I64]>:$value), WIS_Float, "$sign $value",
    ["Sat"]> {
  let summary = "Convert an integer to a float";
  let description = "Rounds once.";
}

def WIS_ToTf32Op : WIS_ConvertOp<"to_tf32", 81, (ins F32:$value), I32, "$value",
                                 ["Relu", "Finite"]> {
  let summary = "Round to TensorFloat-32";
  let description = [{
    The bits of the f32 that `value` rounds to with 10 bits of fraction. The rounding is `even`,
    `zero` or `away`; no other op takes `away`. With `away` a NaN only loses its low bits, and so may
    become infinite.
  }];
}

def WIS_Element : WIS_Enum<"Element", "the type of a packed element", [
  ["F16", "f16"], ["BF16", "bf16"], ["TF32", "tf32"], ["F32", "f32"], ["F64", "f64"],
  ["E4M3", "e4m3"], ["E5M2", "e5m2"], ["S8", "s8"], ["U8", "u8"], ["S4", "s4"], ["U4", "u4"],
  ["S32", "s32"]]>;

def WIS_ToFp8Op : WIS_FloatOp<"to_fp8", 82, ["Relu"]> {
  let summary = "Round two floats to 8 bits each";
  let description = [{
    `format` is `e4m3` or `e5m2`. Rounds to nearest even. What is too large, infinity too, becomes
    the largest finite value of its sign, and a NaN becomes 0x7f.
  }];
  let arguments = !con((ins WIS_Element:$format, F32:$low, F32:$high), flagsArg);
  let results = (outs I16:$result);
  let assemblyFormat = !strconcat("$format $low `,` $high", flagsFormat, "type($result)");
}

def WIS_FromFp8Op : WIS_FloatOp<"from_fp8", 83, ["Relu"]> {
  let summary = "Widen two 8-bit floats";
  let description = "`format` is `e4m3` or `e5m2`. The result is exact.";
  let arguments = !con((ins WIS_Element:$format, I16:$value), flagsArg);
  let results = (outs FixedVectorOfLengthAndType<[2], [F16]>:$result);
  let assemblyFormat = !strconcat("$format $value", flagsFormat, "type($result)");
}

#endif // WIS_IR_FLOATOPS_TD
