# The stored form of a WIS module. A blob is the header of Format.h, then one
# packed message whose root is a Module. docs/isa.md describes `code`.

@0xd5a7c3e91b64f028;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("wis::blob");

struct Module {
  symbols @0 :List(Symbol);
  forms @1 :List(Form);
  files @2 :List(Data);
  # The names in source locations.
}

struct Symbol {
  # A function or a variable.
  name @0 :Data;
  form @1 :Form;
  code @2 :Data;
  # The location, then a function's blocks, as LEB128 numbers.
}

struct Form {
  # All that is known of an op but its operands, successors and location. Ops
  # that agree on this share one Form.
  opcode @0 :UInt16;
  operands @1 :UInt32;
  successors @2 :UInt32;
  results @3 :List(Type);
  attributes @4 :List(Attribute);
}

enum Type {
  i1 @0;
  i8 @1;
  i16 @2;
  i32 @3;
  i64 @4;
  i128 @5;
  f16 @6;
  bf16 @7;
  f32 @8;
  f64 @9;
  f16x2 @10;
  bf16x2 @11;
}

struct Attribute {
  key @0 :UInt16;
  # A position in attributeKeys of Format.h.

  union {
    i32 @1 :UInt32;
    i64 @2 :UInt64;
    unit @3 :Void;
    bytes @4 :Data;
    symbol @5 :Data;
    i32s @6 :List(Int32);
    i64s @7 :List(Int64);
    cases @8 :Cases;
    signature @9 :Signature;
  }
}

struct Cases {
  type @0 :Type;
  values @1 :List(UInt64);
}

struct Signature {
  inputs @0 :List(Type);
  results @1 :List(Type);
}
