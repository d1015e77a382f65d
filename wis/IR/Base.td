// The WIS dialect, its types and enumerations, and the base classes of its ops.
// Op numbers and enumeration values are stored in blobs: never change or reuse
// one.

#ifndef WIS_IR_BASE_TD
#define WIS_IR_BASE_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def WIS_Dialect : Dialect {
  let name = "wis";
  let cppNamespace = "::wis::isa";
  let summary = "A closed, total, vendor-neutral instruction set for GPU kernels";
  let description = [{
    Every op gives a value or a recorded fault for every input. Where an op says
    that a result is *unspecified*, it is some fixed value of its type, never
    poison. Where a float result is a NaN, its sign and payload are unspecified.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect"];
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

class WIS_Type<string test, string summary>
    : Type<CPred<"::wis::isa::" # test # "($_self)">, summary>;

def WIS_Int : WIS_Type<"isInteger", "i8, i16, i32, i64 or i128">;
def WIS_Float : WIS_Type<"isFloat", "f16, bf16, f32 or f64">;
def WIS_FloatLike : WIS_Type<"isFloatLike", "a float, or a pair of f16 or bf16">;
def WIS_Data : WIS_Type<"isData", "an integer, a float, or a pair of f16 or bf16">;
def WIS_Value : WIS_Type<"isValue", "i1, an integer, a float, or a pair of f16 or bf16">;
def WIS_Word : AnyTypeOf<[I32, I64], "i32 or i64">;

//===----------------------------------------------------------------------===//
// Enumerations
//===----------------------------------------------------------------------===//

// Cases are numbered by position, so only append. A keyword is its C++ name in
// snake case.
class WIS_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
                                          I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::wis::isa";
}

class WIS_Default<Attr attr, string value>
    : DefaultValuedAttr<attr, attr.returnType # "::" # value>;

def WIS_Sign : WIS_Enum<"Sign", "how an integer is read", [
  ["Unsigned", "unsigned"], ["Signed", "signed"]]>;

def WIS_Rounding : WIS_Enum<"Rounding", "a rounding direction", [
  ["Even", "even"], ["Zero", "zero"], ["Down", "down"], ["Up", "up"], ["Away", "away"]]>;

def WIS_FloatFlags : I32BitEnumAttr<"FloatFlags", "modifiers of a float op", [
  I32BitEnumAttrCaseNone<"None", "none">,
  I32BitEnumAttrCaseBit<"Ftz", 0, "ftz">,
  I32BitEnumAttrCaseBit<"Sat", 1, "sat">,
  I32BitEnumAttrCaseBit<"Relu", 2, "relu">,
  I32BitEnumAttrCaseBit<"Finite", 3, "finite">,
  I32BitEnumAttrCaseBit<"Contract", 4, "contract">,
  I32BitEnumAttrCaseBit<"KeepNan", 5, "keep_nan">,
  I32BitEnumAttrCaseBit<"XorSignAbs", 6, "xorsign_abs">]> {
  let cppNamespace = "::wis::isa";
}

// `raw` is global memory that is never fenced. Only the server may use it.
def WIS_Space : WIS_Enum<"Space", "an address space", [
  ["Generic", "generic"], ["Global", "global"], ["Const", "const"], ["Shared", "shared"],
  ["Local", "local"], ["Param", "param"], ["Raw", "raw"]]>;

def WIS_Order : WIS_Enum<"Order", "a memory order", [
  ["Weak", "weak"], ["Invariant", "invariant"], ["Volatile", "volatile"],
  ["Relaxed", "relaxed"], ["Acquire", "acquire"], ["Release", "release"],
  ["AcqRel", "acq_rel"], ["SeqCst", "seq_cst"]]>;

def WIS_Scope : WIS_Enum<"Scope", "the threads that an order holds for", [
  ["Device", "device"], ["Block", "block"], ["Cluster", "cluster"], ["System", "system"]]>;

def WIS_Cache : WIS_Enum<"Cache", "a cache hint", [
  ["Default", "default"], ["AllLevels", "all_levels"], ["GlobalLevel", "global_level"],
  ["Streaming", "streaming"], ["LastUse", "last_use"], ["Bypass", "bypass"]]>;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

class WIS_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::wis::isa";
}

// Threads meet at the op, so no pass may duplicate it or move it across a
// branch.
def Collective : WIS_Trait<"Collective">;

// `number` stands for the op in blobs. Numbers below 32 are those of the
// upstream ops in Opcodes.cpp.
class WIS_Op<string mnemonic, int number, list<Trait> traits = []>
    : Op<WIS_Dialect, mnemonic, traits> {
  code members = "";
  let extraClassDeclaration = "static constexpr unsigned opcode = " # number # ";\n" # members;
}

// An op that has no number, and so is never in a blob.
class WIS_ServerOp<string mnemonic, list<Trait> traits = []> : WIS_Op<mnemonic, 0, traits>;

#endif // WIS_IR_BASE_TD
