//! Counting what runs, and pricing it.

use smallvec::SmallVec;

use super::flat::FlatMemory;
use super::memory::Memory;
use super::object::Origin;
use super::word::{Reg, Word};
use crate::ir::{Context, Function, Inst, Module, Op};

/// What the interpreter needs to know of a machine. Every [`Target`](crate::target::Target) gives one.
pub trait Platform {
    /// What one execution of an instruction costs. It is asked once for each instruction.
    fn price(&self, ctx: &Context, func: &Function, inst: Inst) -> Price;

    /// What entering a function costs, beyond the call instruction.
    fn entry_cost(&self, _ctx: &Context, _func: &Function) -> u64 {
        0
    }

    /// What starting the program costs.
    fn start_cost(&self, _module: &Module) -> u64 {
        0
    }

    /// What each byte of the heap at its peak adds to [`Counts::total_cost`].
    fn heap_byte_cost(&self) -> u64 {
        0
    }

    /// Why running this instruction is fatal on the machine, if it is.
    fn refusal(&self, _ctx: &Context, _func: &Function, _inst: Inst) -> Option<String> {
        None
    }

    /// The machine's memory map, if programs may rely on it.
    fn flat_memory(&self) -> Option<FlatMemory> {
        None
    }
}

/// What an instruction does about operands that an asynchronous load has yet to deliver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pending {
    /// It waits for all of them. A `select` waits for its condition and the operand that it chooses.
    #[default]
    Waits,
    /// Its result is ready when they are, as a phi's is.
    Forwards,
    /// It does not wait.
    Ignores,
}

/// What one execution of an instruction costs.
///
/// The address that matters is that of a load or a store, or a call's first argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Price {
    /// The cost, unless one of the next two applies.
    pub cost: u32,
    /// The cost where the address is not on the stack.
    pub off_stack: Option<u32>,
    /// The cost of a branch whose condition is true.
    pub if_true: Option<u32>,
    /// For an asynchronous load, the time from its start to its result: for the stack, then for other memory.
    pub latency: Option<(u32, u32)>,
    /// What it does about pending operands.
    pub pending: Pending,
}

impl From<u32> for Price {
    fn from(cost: u32) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }
}

/// What has been executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// All instructions, phis included.
    pub instructions: u64,
    /// Loads, atomic and asynchronous ones included.
    pub loads: u64,
    /// Stores.
    pub stores: u64,
    /// Calls, apart from those to intrinsics that are plain arithmetic or markers.
    pub calls: u64,
    /// Conditional branches and switches.
    pub branches: u64,
    /// The cost of execution by the [`Platform`]'s prices, waits included; 0 with no platform.
    pub cost: u64,
    /// The part of that which was spent waiting for asynchronous loads.
    pub waits: u64,
    /// The most bytes of heap that were live at once.
    pub peak_heap_bytes: u64,
    /// The cost of execution and that of the heap.
    pub total_cost: u64,
}

pub(super) struct Meter {
    pub price: Price,
    pub op: Op,
    pub operands: SmallVec<[Reg; 3]>,
    pub result: Reg,
    pub address: Reg,
}

impl Meter {
    /// Charges for an instruction that is about to run. `ready` says when each register's value arrives.
    #[inline]
    pub fn charge(&self, counts: &mut Counts, memory: &Memory, regs: &[Word], ready: &mut [u64]) {
        let price = &self.price;
        let is_true = |reg: Reg| regs[reg as usize].bits != 0;
        let arrival = match self.operands[..] {
            [condition, if_true, if_false] if self.op == Op::Select => {
                ready[condition as usize].max(ready[if is_true(condition) { if_true } else { if_false } as usize])
            }
            _ => self
                .operands
                .iter()
                .fold(0, |latest, &reg| ready[reg as usize].max(latest)),
        };
        if price.pending == Pending::Waits && arrival > counts.cost {
            counts.waits += arrival - counts.cost;
            counts.cost = arrival;
        }
        let is_off_stack = || {
            let address = regs[self.address as usize];
            match &memory.flat {
                Some(flat) => address.bits >= flat.map.stack_size,
                None => memory.objects[address.object()].origin != Origin::Stack,
            }
        };
        if self.result != 0 {
            ready[self.result as usize] = match price.latency {
                Some((near, far)) => counts.cost + u64::from(if is_off_stack() { far } else { near }),
                None if price.pending == Pending::Forwards => arrival,
                None => 0,
            };
        }
        let taken = price
            .if_true
            .filter(|_| self.op == Op::Branch && is_true(self.operands[0]));
        counts.cost += u64::from(
            taken
                .or_else(|| price.off_stack.filter(|_| is_off_stack()))
                .unwrap_or(price.cost),
        );
    }
}
