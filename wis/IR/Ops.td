// The whole instruction set.

include "wis/IR/ControlOps.td"
include "wis/IR/FloatOps.td"
include "wis/IR/IntegerOps.td"
include "wis/IR/MatrixOps.td"
include "wis/IR/MemoryOps.td"
include "wis/IR/ServerOps.td"
include "wis/IR/ThreadOps.td"
