// Ops that only the server's passes make. With accesses to the raw space, they
// reach the structures of wis/ABI/KernelABI.h.

#ifndef WIS_IR_SERVEROPS_TD
#define WIS_IR_SERVEROPS_TD

include "wis/IR/Base.td"

def WIS_HeaderOp : WIS_ServerOp<"header", [Pure]> {
  let summary = "Read the launch header (server only)";
  let description = "The field of `abi::LaunchHeader` at `offset`. Any function may read it.";
  let arguments = (ins I32Attr:$offset);
  let results = (outs WIS_Word:$result);
  let assemblyFormat = "$offset attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def WIS_DeviceBlockIdOp : WIS_ServerOp<"device_block_id", [Pure]> {
  let summary = "The block's id in the device's grid (server only)";
  let description = "`axis` is 0, 1 or 2. The header's `blockOffset` is not added.";
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def WIS_SegmentOp : WIS_ServerOp<"segment", [Pure]> {
  let summary = "The start of shared or local memory (server only)";
  let description = [{
    The shared address of the kernel's `shared_bytes`, which the launch's dynamic shared memory
    follows directly, or the local address of the thread's `local_bytes`. It is the same in every
    function, and is aligned as the kernel says.
  }];
  let arguments = (ins WIS_Space:$space);
  let results = (outs I32:$result);
  let assemblyFormat = "$space attr-dict";
  let hasVerifier = 1;
}

def WIS_FaultOp : WIS_ServerOp<"fault", [Terminator]> {
  let summary = "Record a fault and end the thread (server only)";
  let description = [{
    `kind` is an `abi::Fault`. If the tenant was not yet stopped, stops it and fills in its
    `abi::ErrorRecord`.
  }];
  let arguments = (ins I32:$kind, I64:$address, I32:$line);
  let assemblyFormat = "$kind `,` $address `,` $line attr-dict";
}

#endif // WIS_IR_SERVEROPS_TD
