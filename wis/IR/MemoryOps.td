// Variables, addresses and accesses.
//
// An address is a plain integer: i64 in the spaces generic, global, const and
// raw, and i32 in shared, local and param. A global or const address is also
// the generic address of the same byte. A param address is an offset in the
// kernel's parameters. An access must be aligned to its whole size. A fenced
// access that is misaligned, or outside the tenant's memory, is not performed
// and records a fault.

#ifndef WIS_IR_MEMORYOPS_TD
#define WIS_IR_MEMORYOPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "wis/IR/Base.td"

def WIS_VariableOp : WIS_Op<"variable", 96, [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A global, constant or shared variable";
  let description = [{
    A global or const variable lies at `offset` in the module's segment. It starts as
    `initialiser` followed by zeros, with the segment's address added to the 64-bit word at each of
    `relocations`.

    A shared variable exists once per block, starts with unspecified contents, and has no offset.
    All `dynamic` ones have size zero and name the start of the launch's dynamic shared memory.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, WIS_Space:$space, I64Attr:$size,
                       I32Attr:$alignment, OptionalAttr<I64Attr>:$offset,
                       OptionalAttr<StrAttr>:$initialiser,
                       OptionalAttr<DenseI64ArrayAttr>:$relocations, UnitAttr:$managed,
                       UnitAttr:$dynamic);
  let assemblyFormat = [{
    $space $sym_name `size` $size `align` $alignment (`at` $offset^)? attr-dict
  }];
  let hasVerifier = 1;
}

def WIS_AddressOfOp
    : WIS_Op<"address_of", 97, [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The address of a variable";
  let description = "The address is in the variable's own space.";
  let arguments = (ins FlatSymbolRefAttr:$variable);
  let results = (outs WIS_Word:$result);
  let assemblyFormat = "$variable attr-dict `:` type($result)";
}

def WIS_LocalOp : WIS_Op<"local", 98, [MemoryEffects<[MemAlloc]>]> {
  let summary = "A local variable";
  let description = [{
    The local address of `size` bytes with unspecified contents, which last until the function
    returns. The op is in its function's first block.
  }];
  let arguments = (ins I32Attr:$size, I32Attr:$alignment);
  let results = (outs I32:$result);
  let assemblyFormat = "`size` $size `align` $alignment attr-dict";
  let hasVerifier = 1;
}

def WIS_AllocaOp : WIS_Op<"alloca", 99> {
  let summary = "Grow the stack";
  let description = [{
    Like `wis.local`, anywhere and for a size that is computed. It records a stack overflow if
    there is no room.
  }];
  let arguments = (ins I32:$size, I32Attr:$alignment);
  let results = (outs I32:$result);
  let assemblyFormat = "$size `align` $alignment attr-dict";
  let hasVerifier = 1;
}

def WIS_StackSaveOp : WIS_Op<"stack_save", 100> {
  let summary = "Mark the top of the stack";
  let description = "The mark is good for `wis.stack_restore` in the same call.";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def WIS_StackRestoreOp : WIS_Op<"stack_restore", 101> {
  let summary = "Shrink the stack";
  let description = [{
    Frees what `wis.alloca` gave since `mark`. After a value that is no mark, later local variables
    may overlap or overflow the stack.
  }];
  let arguments = (ins I32:$mark);
  let assemblyFormat = "$mark attr-dict";
}

def WIS_ToGenericOp : WIS_Op<"to_generic", 102, [Pure]> {
  let summary = "The generic address of a shared, local or param byte";
  let description = "A param byte can only be read through the result.";
  let arguments = (ins WIS_Space:$space, I32:$address);
  let results = (outs I64:$result);
  let assemblyFormat = "$space $address attr-dict";
  let hasVerifier = 1;
}

def WIS_FromGenericOp : WIS_Op<"from_generic", 103, [Pure]> {
  let summary = "The shared, local or param address of a generic one";
  let description = "The result is unspecified if the address is not in that space.";
  let arguments = (ins WIS_Space:$space, I64:$address);
  let results = (outs I32:$result);
  let assemblyFormat = "$space $address attr-dict";
  let hasVerifier = 1;
}

def WIS_InSpaceOp : WIS_Op<"in_space", 104, [Pure]> {
  let summary = "Whether a generic address is in a space";
  let description = [{
    `space` is shared, local, param or global. An address is global if it is neither shared nor
    local.
  }];
  let arguments = (ins WIS_Space:$space, I64:$address);
  let results = (outs I1:$result);
  let assemblyFormat = "$space $address attr-dict";
  let hasVerifier = 1;
}

def WIS_AccessInterface : OpInterface<"AccessOp"> {
  let cppNamespace = "::wis::isa";
  let description = "An op that accesses memory at one address, which is its first operand.";
  let methods = [
    InterfaceMethod<"", "::wis::isa::Space", "getSpace">,
    InterfaceMethod<"", "void", "setSpace", (ins "::wis::isa::Space":$space)>,
    InterfaceMethod<"The size, which is also the alignment.", "unsigned", "getAccessBytes">
  ];
}

class WIS_AccessOp<string mnemonic, int number, list<Trait> traits = []>
    : WIS_Op<mnemonic, number, !listconcat([WIS_AccessInterface], traits)> {
  let members = "unsigned getAccessBytes();";
  let hasVerifier = 1;
}

defvar scopeArg = (ins WIS_Default<WIS_Scope, "Device">:$scope);
defvar plainArgs = !con((ins WIS_Default<WIS_Order, "Weak">:$order), scopeArg,
                        (ins WIS_Default<WIS_Cache, "Default">:$cache));
defvar plainFormat = " `` custom<Keyword>($order) `` custom<Keyword>($scope) " #
                     "`` custom<Keyword>($cache) attr-dict `:` type($address) ";
defvar atomicArgs = !con((ins WIS_Default<WIS_Order, "Relaxed">:$order), scopeArg);
defvar atomicFormat = " `` custom<Keyword>($order) `` custom<Keyword>($scope) attr-dict " #
                      "`:` type($address) `,` type($result)";

def WIS_LoadOp : WIS_AccessOp<"load", 105> {
  let summary = "Read memory";
  let description = [{
    Reads 1, 2, 4 or 8 consecutive values of one type, 32 bytes at most. Orders and scopes are
    those of the PTX memory model, and hold for each value alone. The order is `weak`, `volatile`,
    `relaxed`, `acquire` or `invariant`, which like the const space may give any value that the
    memory held during the kernel. The scope matters to `relaxed` and `acquire` only. The hints
    `global_level` and `bypass` never read a cache that is private to a block.
  }];
  let arguments = !con((ins WIS_Space:$space, WIS_Word:$address), plainArgs);
  let results = (outs Variadic<WIS_Data>:$values);
  let assemblyFormat = !strconcat("$space $address", plainFormat, "`->` type($values)");
}

def WIS_StoreOp : WIS_AccessOp<"store", 106> {
  let summary = "Write memory";
  let description = [{
    The counterpart of `wis.load`. The order is `weak`, `volatile`, `relaxed` or `release`, and the
    space is neither const nor param.
  }];
  let arguments = !con((ins WIS_Space:$space, WIS_Word:$address, Variadic<WIS_Data>:$values),
                       plainArgs);
  let assemblyFormat = !strconcat("$space $address `,` $values", plainFormat, "`,` type($values)");
}

def WIS_Combiner : WIS_Enum<"Combiner", "how two values are combined", [
  ["Add", "add"], ["And", "and"], ["Or", "or"], ["Xor", "xor"], ["MinS", "min_s"],
  ["MaxS", "max_s"], ["MinU", "min_u"], ["MaxU", "max_u"], ["Exchange", "exchange"],
  ["Inc", "inc"], ["Dec", "dec"], ["FAdd", "fadd"], ["FMin", "fmin"], ["FMax", "fmax"]]>;

def WIS_AtomicOp : WIS_AccessOp<"atomic", 107, [AllTypesMatch<["value", "result"]>]> {
  let summary = "Read, combine and write";
  let description = [{
    Gives the old value. `inc` stores `old >= value ? 0 : old + 1` and `dec` stores
    `old == 0 || old > value ? value : old - 1`, both unsigned. `fadd` rounds to nearest even; on
    f32 in global memory it flushes subnormals. `fmin` and `fmax` are as `wis.fmin` and `wis.fmax`.
    Integers are i32 or i64, and for `exchange` also i128. The order is `relaxed` or stronger, and
    the space is generic, global or shared.
  }];
  let arguments = !con((ins WIS_Combiner:$combiner, WIS_Space:$space, WIS_Word:$address,
                            WIS_Data:$value), atomicArgs);
  let results = (outs WIS_Data:$result);
  let assemblyFormat = !strconcat("$combiner $space $address `,` $value", atomicFormat);
}

def WIS_CompareSwapOp
    : WIS_AccessOp<"compare_swap", 108, [AllTypesMatch<["expected", "value", "result"]>]> {
  let summary = "Compare and swap";
  let description = [{
    Stores `value` if the old value, which it gives, is `expected`. The type is i16 or wider.
    Orders and spaces are those of `wis.atomic`.
  }];
  let arguments = !con((ins WIS_Space:$space, WIS_Word:$address, WIS_Int:$expected,
                            WIS_Int:$value), atomicArgs);
  let results = (outs WIS_Int:$result);
  let assemblyFormat = !strconcat("$space $address `,` $expected `,` $value", atomicFormat);
}

def WIS_FenceOp : WIS_Op<"fence", 109> {
  let summary = "Order accesses";
  let description = "The order is `acquire`, `release`, `acq_rel` or `seq_cst`.";
  let arguments = (ins WIS_Order:$order, WIS_Scope:$scope);
  let assemblyFormat = "$order $scope attr-dict";
  let hasVerifier = 1;
}

def WIS_AsyncCopyOp : WIS_Op<"async_copy", 110> {
  let summary = "Start a copy from global to shared memory";
  let description = [{
    Writes `size` bytes (4, 8 or 16) at `target`: the first `sourceSize` from `source`, then zeros.
    A larger `sourceSize` counts as `size`. Both addresses are aligned to `size`, but `source` is
    not looked at if `sourceSize` is zero. The copy happens at some time before the
    `wis.async_wait` that covers it returns.
  }];
  let arguments = (ins I32:$target, I64:$source, I32:$sourceSize, I32Attr:$size,
                       WIS_Default<WIS_Cache, "Default">:$cache);
  let assemblyFormat = [{
    $target `,` $source `,` $sourceSize `size` $size `` custom<Keyword>($cache) attr-dict
  }];
  let hasVerifier = 1;
}

def WIS_AsyncCommitOp : WIS_Op<"async_commit", 111> {
  let summary = "Close a group of copies";
  let description = "The thread's copies that are in no group become one, which may be empty.";
  let assemblyFormat = "attr-dict";
}

def WIS_AsyncWaitOp : WIS_Op<"async_wait", 112> {
  let summary = "Wait for groups of copies";
  let description = "Waits for all of the thread's groups but the latest `pending`.";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def WIS_BulkCopyOp : WIS_Op<"bulk_copy", 113> {
  let summary = "Copy a run of bytes";
  let description = [{
    Copies `size` bytes, rounded down to a multiple of 16, as weak accesses in any order. Each space
    is global or shared, and both addresses are aligned to 16 bytes. The copy is done when the op
    is.
  }];
  let arguments = (ins WIS_Space:$targetSpace, WIS_Word:$target, WIS_Space:$sourceSpace,
                       WIS_Word:$source, I32:$size);
  let assemblyFormat = [{
    $targetSpace $target `,` $sourceSpace $source `,` $size attr-dict `:` type($target) `,`
    type($source)
  }];
  let hasVerifier = 1;
}

#endif // WIS_IR_MEMORYOPS_TD
