// A thread's place in the launch, and the ops at which threads meet.
//
// A subgroup is 32 threads of a block with consecutive linear ids, on every
// target. An op with a `mask` waits until each lane in it has reached an op of
// the same kind with the same mask, or has exited; those that reached one take
// part. If the thread's own lane is not in the mask, results are unspecified.

#ifndef WIS_IR_THREADOPS_TD
#define WIS_IR_THREADOPS_TD

include "wis/IR/Base.td"
include "wis/IR/MemoryOps.td"

def WIS_Special : WIS_Enum<"Special", "a special register", [
  ["ThreadIdX", "thread_id_x"], ["ThreadIdY", "thread_id_y"], ["ThreadIdZ", "thread_id_z"],
  ["BlockDimX", "block_dim_x"], ["BlockDimY", "block_dim_y"], ["BlockDimZ", "block_dim_z"],
  ["BlockIdX", "block_id_x"], ["BlockIdY", "block_id_y"], ["BlockIdZ", "block_id_z"],
  ["GridDimX", "grid_dim_x"], ["GridDimY", "grid_dim_y"], ["GridDimZ", "grid_dim_z"],
  ["LaneId", "lane_id"], ["SubgroupId", "subgroup_id"], ["ProcessorId", "processor_id"],
  ["ProcessorCount", "processor_count"], ["DynamicSharedBytes", "dynamic_shared_bytes"],
  ["TotalSharedBytes", "total_shared_bytes"], ["GridWorkspaceLow", "grid_workspace_low"],
  ["GridWorkspaceHigh", "grid_workspace_high"]]>;

def WIS_SpecialOp : WIS_Op<"special", 128, [Pure]> {
  let summary = "Read a special register";
  let description = [{
    Block ids and the grid are those that the program asked for, however the server splits the
    launch. `lane_id` and `subgroup_id` are the linear thread id modulo and over 32.
    `processor_id` names the processor that ran the block at some time, and is less than
    `processor_count`. The grid workspace is the global address of the grid's barrier in a
    cooperative launch, and otherwise zero.
  }];
  let arguments = (ins WIS_Special:$which);
  let results = (outs I32:$result);
  let assemblyFormat = "$which attr-dict";
}

def WIS_Clock : WIS_Enum<"Clock", "a clock", [
  ["Cycles", "cycles"], ["Nanoseconds", "nanoseconds"]]>;

def WIS_ClockOp : WIS_Op<"clock", 129> {
  let summary = "Read a clock";
  let description = "Within a thread it never goes back. Its start is unspecified.";
  let arguments = (ins WIS_Clock:$which);
  let results = (outs I64:$result);
  let assemblyFormat = "$which attr-dict";
}

def WIS_SleepOp : WIS_Op<"sleep", 130> {
  let summary = "Let other threads run";
  let description = "Pauses for between zero and twice `nanoseconds`, and 1 ms at most.";
  let arguments = (ins I32:$nanoseconds);
  let assemblyFormat = "$nanoseconds attr-dict";
}

defvar barrierArgs = (ins I32:$id, Optional<I32>:$threads, UnitAttr:$aligned);
defvar barrierFormat = "$id (`threads` $threads^)? (`aligned` $aligned^)? attr-dict";

def WIS_BarrierOp : WIS_Op<"barrier", 131, [Collective]> {
  let summary = "Wait for threads of the block";
  let description = [{
    Arrives at barrier `id` (modulo 16) and waits until `threads` have arrived, or without that
    operand all of the block that have not exited. A subgroup arrives when all its live threads
    have, and counts as 32. Accesses before it are ordered before those after it, among the threads
    that take part. `aligned` says that a subgroup's threads all reach this very op together.
  }];
  let arguments = barrierArgs;
  let assemblyFormat = barrierFormat;
}

def WIS_BarrierArriveOp : WIS_Op<"barrier_arrive", 132, [Collective]> {
  let summary = "Arrive at a barrier";
  let description = "Like `wis.barrier`, without waiting for other subgroups.";
  let arguments = (ins I32:$id, I32:$threads, UnitAttr:$aligned);
  let assemblyFormat = "$id `threads` $threads (`aligned` $aligned^)? attr-dict";
}

def WIS_Tally : WIS_Enum<"Tally", "how predicates are combined", [
  ["All", "all"], ["Any", "any"], ["Count", "count"]]>;

def WIS_BarrierReduceOp : WIS_Op<"barrier_reduce", 133, [Collective]> {
  let summary = "A barrier that combines predicates";
  let description = [{
    Like `wis.barrier`. `count` gives the number of threads whose predicate is true; `all` and
    `any` give 1 or 0.
  }];
  let arguments = !con((ins WIS_Tally:$tally, I1:$predicate), barrierArgs);
  let results = (outs I32:$result);
  let assemblyFormat = !strconcat("$tally $predicate `,` ", barrierFormat);
}

def WIS_TxBarrierInitOp : WIS_Op<"tx_barrier_init", 143> {
  let summary = "Set up a transaction barrier";
  let description = [{
    The barrier is 8 aligned bytes of shared memory with unspecified contents. It works in phases,
    from phase 0 on. A phase ends when `arrivals` (1 to 2^20 - 1) have been counted and no bytes are
    outstanding. If a count leaves its range, later results of that barrier are unspecified.
  }];
  let arguments = (ins I32:$address, I32:$arrivals);
  let assemblyFormat = "$address `,` $arrivals attr-dict";
}

def WIS_TxBarrierArriveOp : WIS_Op<"tx_barrier_arrive", 144> {
  let summary = "Count arrivals and bytes at a transaction barrier";
  let description = [{
    In one step, with release order in the block, counts `arrivals` and adds the signed `bytes` to
    those outstanding (under 2^20 in magnitude). Either may be zero. With `drop`, later phases
    expect `arrivals` fewer. Gives the phase's parity and the arrivals that it lacked before.
  }];
  let arguments = (ins I32:$address, I32:$arrivals, I32:$bytes, UnitAttr:$drop);
  let results = (outs I1:$parity, I32:$pending);
  let assemblyFormat = "(`drop` $drop^)? $address `,` $arrivals `,` $bytes attr-dict";
}

def WIS_TxBarrierTestOp : WIS_Op<"tx_barrier_test", 145> {
  let summary = "Whether a phase of a transaction barrier has ended";
  let description = [{
    True, with acquire order in the block, if the present phase's parity is not `parity`. It may
    let other threads run before it says no.
  }];
  let arguments = (ins I32:$address, I1:$parity);
  let results = (outs I1:$result);
  let assemblyFormat = "$address `,` $parity attr-dict";
}

class WIS_SubgroupOp<string mnemonic, int number, string brief, string text>
    : WIS_Op<mnemonic, number, [Collective]> {
  let summary = brief;
  let description = text;
}

def WIS_SubgroupSyncOp : WIS_SubgroupOp<"subgroup_sync", 134, "Wait for lanes",
    "Orders the accesses of the lanes that take part."> {
  let arguments = (ins I32:$mask);
  let assemblyFormat = "$mask attr-dict";
}

def WIS_ActiveMaskOp : WIS_SubgroupOp<"active_mask", 135, "The lanes that run together",
    "The lanes that execute this op with the thread, which is one of them. It does not wait."> {
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def WIS_Shuffle : WIS_Enum<"Shuffle", "how a shuffle finds its source", [
  ["Index", "index"], ["Up", "up"], ["Down", "down"], ["Xor", "xor"]]>;

def WIS_ShuffleOp : WIS_SubgroupOp<"shuffle", 136, "Read another lane's value", [{
    With `b` the low 5 bits of `lane`, `c` those of `clamp` and `s` bits 8 to 12 of `clamp`, the
    bound is `(self & s) | (c & ~s)`. The source is `(self & s) | (b & ~s)`, `self - b`,
    `self + b` or `self ^ b`. It is `valid` if it is at most the bound, or for `up` at least the
    bound; otherwise the thread reads its own value. A source that takes no part gives an
    unspecified value.
}]> {
  let arguments = (ins WIS_Shuffle:$mode, I32:$mask, I32:$value, I32:$lane, I32:$clamp);
  let results = (outs I32:$result, I1:$valid);
  let assemblyFormat = "$mode $mask `,` $value `,` $lane `,` $clamp attr-dict";
}

def WIS_BallotOp : WIS_SubgroupOp<"ballot", 137, "Gather predicates",
    "Bit N is set if lane N takes part and its predicate is true."> {
  let arguments = (ins I32:$mask, I1:$predicate);
  let results = (outs I32:$result);
  let assemblyFormat = "$mask `,` $predicate attr-dict";
}

def WIS_Vote : WIS_Enum<"Vote", "a question about predicates", [
  ["All", "all"], ["Any", "any"], ["Uniform", "uniform"]]>;

def WIS_VoteOp : WIS_SubgroupOp<"vote", 138, "Combine predicates",
    "Whether all predicates are true, any is, or all are the same."> {
  let arguments = (ins WIS_Vote:$question, I32:$mask, I1:$predicate);
  let results = (outs I1:$result);
  let assemblyFormat = "$question $mask `,` $predicate attr-dict";
}

class WIS_MatchOp<string mnemonic, int number, string text>
    : WIS_SubgroupOp<mnemonic, number, "Compare values across lanes", text> {
  let arguments = (ins I32:$mask, WIS_Word:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$mask `,` $value attr-dict `:` type($value)";
}

def WIS_MatchAnyOp : WIS_MatchOp<"match_any", 139,
    "The lanes that take part and have the thread's value.">;
def WIS_MatchAllOp : WIS_MatchOp<"match_all", 140,
    "The lanes that take part if all have the same value, else zero.">;

def WIS_ReduceOp : WIS_SubgroupOp<"reduce", 141, "Combine integers across lanes",
    "The combiner is `add`, `and`, `or`, `xor`, or an integer minimum or maximum."> {
  let arguments = (ins WIS_Combiner:$combiner, I32:$mask, I32:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$combiner $mask `,` $value attr-dict";
  let hasVerifier = 1;
}

def WIS_ElectOp : WIS_SubgroupOp<"elect", 142, "Choose one lane",
    "One of the lanes that take part, the same for the same lanes, and whether it is this one."> {
  let arguments = (ins I32:$mask);
  let results = (outs I32:$lane, I1:$elected);
  let assemblyFormat = "$mask attr-dict";
}

#endif // WIS_IR_THREADOPS_TD
