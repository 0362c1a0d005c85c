//! The memory analyses against slow and obvious versions, and the memory passes against the interpreter.

mod alias;
mod kernels;
mod memory_ssa;
mod passes;
mod programs;
