// Functions, calls, the ends of a thread, and the services of the runtime.
// Branches are upstream's cf.br, cf.cond_br and cf.switch.

#ifndef WIS_IR_CONTROLOPS_TD
#define WIS_IR_CONTROLOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "wis/IR/Base.td"

def WIS_FuncOp : WIS_Op<"func", 192,
    [FunctionOpInterface, IsolatedFromAbove, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A kernel or a function";
  let description = [{
    It always has a body. A `kernel` has no arguments or results and cannot be called. It reads
    its parameters from the param space, where `params` gives the offset and then the size of
    each. `max_threads` and `required_block` bound its launches; `min_blocks` (per processor) and
    `max_registers` are hints. `source_architecture` is what the source was written for (90 for
    sm_90); it changes no meaning.

    A function whose address is taken has an `index`, which is not zero and is unique in its
    module. A pointer to it is that number.

    `shared_bytes`, `shared_alignment`, `local_bytes` and `local_alignment` are set on a kernel by
    `wis-layout-memory`, and are never in a blob.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       UnitAttr:$kernel, OptionalAttr<DenseI32ArrayAttr>:$params,
                       OptionalAttr<I32Attr>:$max_threads,
                       OptionalAttr<DenseI32ArrayAttr>:$required_block,
                       OptionalAttr<I32Attr>:$min_blocks, OptionalAttr<I32Attr>:$max_registers,
                       OptionalAttr<I32Attr>:$source_architecture,
                       OptionalAttr<I32Attr>:$index, UnitAttr:$no_inline,
                       OptionalAttr<I32Attr>:$shared_bytes, OptionalAttr<I32Attr>:$shared_alignment,
                       OptionalAttr<I32Attr>:$local_bytes, OptionalAttr<I32Attr>:$local_alignment,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region MinSizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  // Also makes the first block, with the arguments of `type`.
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::FunctionType":$type)>];
  let members = [{
    ::mlir::Region *getCallableRegion() { return &getBody(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return getFunctionType().getResults(); }
    /// The end of a kernel's last parameter.
    uint32_t getParamBytes();
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def WIS_ReturnOp : WIS_Op<"return", 193, [Terminator, HasParent<"FuncOp">]> {
  let summary = "Return from a function";
  let description = "In a kernel it ends the thread.";
  let arguments = (ins Variadic<WIS_Value>:$values);
  let builders = [OpBuilder<(ins)>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def WIS_CallOp : WIS_Op<"call", 194, [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Call a function";
  let description = "Recursion is allowed. It records a stack overflow if there is no room.";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<WIS_Value>:$args);
  let results = (outs Variadic<WIS_Value>:$values);
  let assemblyFormat = "$callee `(` $args `)` attr-dict `:` functional-type($args, $values)";
}

def WIS_CallIndirectOp : WIS_Op<"call_indirect", 195> {
  let summary = "Call through a pointer";
  let description = [{
    Calls the function whose `index` is `callee`. If there is none, or its type is not that of the
    call, it records an invalid call and ends the thread.
  }];
  let arguments = (ins I64:$callee, Variadic<WIS_Value>:$args);
  let results = (outs Variadic<WIS_Value>:$values);
  let members = "::mlir::FunctionType getCalleeType();";
  let assemblyFormat = "$callee `(` $args `)` attr-dict `:` functional-type($args, $values)";
}

class WIS_EndOp<string mnemonic, int number, string brief, string text>
    : WIS_Op<mnemonic, number, [Terminator, HasParent<"FuncOp">]> {
  let summary = brief;
  let description = text;
  let assemblyFormat = "attr-dict";
}

def WIS_ExitOp : WIS_EndOp<"exit", 196, "End the thread",
    "At any depth of calls. Barriers and subgroup ops no longer wait for the thread.">;
def WIS_TrapOp : WIS_EndOp<"trap", 197, "Fail the launch",
    "Records a trap, which stops the tenant's kernels, and ends the thread.">;

def WIS_PrintOp : WIS_Op<"print", 198> {
  let summary = "Formatted output";
  let description = [{
    CUDA's `vprintf`: both addresses are generic, and each argument is aligned to its size. It
    gives the number of arguments that the format takes, or -1 if `format` is zero.
  }];
  let arguments = (ins I64:$format, I64:$args);
  let results = (outs I32:$result);
  let assemblyFormat = "$format `,` $args attr-dict";
}

def WIS_AssertFailOp : WIS_Op<"assert_fail", 199> {
  let summary = "Report a failed assertion";
  let description = [{
    Prints CUDA's message from three generic addresses of strings and a line, records a failed
    assertion and ends the thread. The ops after it are not reached.
  }];
  let arguments = (ins I64:$message, I64:$file, I32:$line, I64:$function);
  let assemblyFormat = "$message `,` $file `,` $line `,` $function attr-dict";
}

#endif // WIS_IR_CONTROLOPS_TD
