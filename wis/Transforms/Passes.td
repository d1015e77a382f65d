// The target-independent passes, in the order in which a pipeline runs them.

include "mlir/Pass/PassBase.td"

class WIS_Pass<string name, string brief, string text> : Pass<name, "::mlir::ModuleOp"> {
  let summary = brief;
  let description = text;
}

def Contract : WIS_Pass<"wis-contract", "Decide which products and sums are fused", [{
  A sum or difference with `contract` takes in a product with `contract` that has the same
  rounding and `ftz`, no `sat`, and no uses but such sums. No `contract` flag is left, so nothing
  later can fuse differently. It runs before fencing and specialisation.
}]>;

def Specialise : WIS_Pass<"wis-specialise", "Fold a block shape and arguments into a kernel", [{
  Integers that are read from the given words of the parameters become constants, as do the block's
  dimensions, and the kernel requires that block. It fails on a module with an approximate op,
  because an assembler folds one of constants to other bits than the hardware gives.
}]> {
  let options = [ListOption<"launch", "launch", "unsigned",
                            "The block's x, y and z, then the offset and value of each word">];
}

def LowerCalls : WIS_Pass<"wis-lower-calls", "Make indirect calls direct", [{
  `call_indirect` becomes a switch over the functions that have an index and the call's type. Any
  other pointer is a fault, so no target ever jumps to an address that a tenant chose.
}]>;

def ExpandServices : WIS_Pass<"wis-expand-services", "Expand print and assert_fail", [{
  They become calls of ordinary WIS functions that write the records of `abi::Services`. Those
  functions use local variables and accesses that must be fenced, so this runs before
  `wis-layout-memory` and the fence.
}]>;

def LayoutMemory : WIS_Pass<"wis-layout-memory", "Place variables and the stack", [{
  Needs exactly one kernel and no indirect call. Removes the functions that the kernel cannot reach,
  and all of `variable`, `address_of`, `local`, `alloca`, `stack_save` and `stack_restore`.
  Addresses become offsets from `segment` or from the header's `globals`, and the kernel gets the
  size and alignment of both segments. A function that needs stack takes the offset of its frame as
  a last argument. With recursion or `alloca` the segment has `dynamic-stack` more bytes, and going
  past it is a fault. Every recursive call takes at least 16 of them, which bounds the depth.
}]> {
  let options = [Option<"dynamicStack", "dynamic-stack", "unsigned", "1024",
                        "Bytes per thread for recursion and alloca">];
}

def Expand : WIS_Pass<"wis-expand", "Expand what the target lacks into simpler WIS", [{
  What is left is native or primitive. The primitives, which every target has, are:

  - the `arith` and `cf` ops, `shl`, `shr`, `div`, `rem`, `popcount`, `clz`, `bit_reverse` and
    `bitcast`;
  - on f32 and f64 with no flags: `fcmp`; `fround`; `fadd`, `fsub`, `fmul`, `fdiv`, `fma`, `fsqrt`
    and `fconvert` rounding to even; `int_to_float` from i32 or i64 rounding to even;
    `float_to_int` to i32 or i64 rounding to zero;
  - `load`, `store`, `compare_swap` and `atomic` on i32 and i64 but for `inc` and `dec`,
    `compare_swap` on i128, `fence`, `to_generic`, `from_generic` and `in_space`;
  - `special` for thread ids, block dimensions and processors, `clock` and `sleep`;
  - `barrier`, `barrier_arrive`, `barrier_reduce count`, `subgroup_sync`, `active_mask`, `ballot`,
    and `shuffle index` with a constant clamp of 31;
  - `func`, `call`, `return`, `exit`, `header`, `device_block_id` and `segment`.

  It runs after `wis-layout-memory`. It may add accesses, so it runs before the fence, and once more
  after it for the faults that the fence adds. A target has all of the `async_*` ops or none.
}]> {
  let options = [ListOption<"native", "native", "std::string", "Ops to leave, such as wis.fma">];
}
