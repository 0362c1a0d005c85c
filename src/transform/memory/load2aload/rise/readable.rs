//! Where the address of a load is known to be readable, from the other accesses to it.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::analysis::alias::Location;
use crate::analysis::memory_ssa::MemoryAccess;
use crate::analysis::motion::{always_continues, is_safe_to_speculate};
use crate::analysis::value_numbering::ValueNumbers;
use crate::ir::{Attr, Block, Context, DomTree, Function, Inst, Value};

/// The instructions that one search along paths may visit.
const MAX_VISITS: usize = 256;
/// The most successors of a block that such a search passes.
const MAX_SUCCESSORS: usize = 12;
/// How many accesses to one address are asked to vouch for it.
const MAX_WITNESSES: usize = 32;

/// The nearest write above a load that may change its bytes.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub access: MemoryAccess,
    pub block: Block,
}

/// The accesses of a function, by the value number of their address.
pub(super) struct Accesses<'a> {
    ctx: &'a Context,
    dom: &'a DomTree,
    numbers: &'a ValueNumbers,
    by_address: FxHashMap<Value, SmallVec<[Inst; 2]>>,
    /// Whether any call of the function may free memory.
    may_free: bool,
}

impl<'a> Accesses<'a> {
    pub fn new(ctx: &'a Context, func: &Function, dom: &'a DomTree, numbers: &'a ValueNumbers) -> Self {
        let mut calls = func.insts_unordered().filter_map(|inst| func.call(ctx, inst));
        let may_free = calls.any(|call| call.memory().overall().writes() && !call.has(Attr::NoFree));
        Self {
            ctx,
            dom,
            numbers,
            by_address: FxHashMap::default(),
            may_free,
        }
    }

    /// Notes `inst`, if it is an access.
    pub fn record(&mut self, func: &Function, inst: Inst) {
        if let Some(location) = Location::of(self.ctx, func, inst) {
            let address = self.numbers.leader(location.pointer);
            self.by_address.entry(address).or_default().push(inst);
        }
    }

    /// Whether `other` touches the bytes that `load` does, and promises as much of their alignment.
    fn covers(&self, func: &Function, other: Inst, load: Inst) -> bool {
        let (Some(access), Some(wanted)) = (func.op(other).access(), func.op(load).access()) else {
            return false;
        };
        let (Some(touched), Some(read)) = (Location::of(self.ctx, func, other), Location::of(self.ctx, func, load))
        else {
            return false;
        };
        access.is_plain()
            && access.align >= wanted.align
            && touched.extent.bytes() >= read.extent.bytes()
            && self.numbers.leader(touched.pointer) == self.numbers.leader(read.pointer)
    }

    /// Whether every path from the end of `top` accesses the address of `load` before anything that could make it valid.
    pub fn is_anticipated(&self, func: &Function, load: Inst, top: Block) -> bool {
        let mut blocks: SmallVec<[Block; 8]> = smallvec![top];
        let mut next = 0;
        let mut visits = 0;
        'blocks: while let Some(&block) = blocks.get(next) {
            next += 1;
            if block != top {
                for inst in func.body(block) {
                    visits += 1;
                    if inst == load || self.covers(func, inst, load) {
                        continue 'blocks;
                    }
                    if visits > MAX_VISITS || !always_continues(self.ctx, func, inst) {
                        return false;
                    }
                }
            }
            let succs = func.succs(block);
            let is_back_edge = |&succ: &Block| self.dom.rank(succ) <= self.dom.rank(block);
            if succs.is_empty() || succs.len() > MAX_SUCCESSORS || succs.iter().any(is_back_edge) {
                return false;
            }
            for &succ in succs {
                if !blocks.contains(&succ) {
                    blocks.push(succ);
                }
            }
        }
        true
    }

    /// Whether `load` is safe at the end of `top`: anywhere, or since an access to its address has run by then.
    pub fn is_readable(&self, func: &Function, load: Inst, top: Block, floor: Floor) -> bool {
        if is_safe_to_speculate(self.ctx, func, load) {
            return true;
        }
        // A write that frees the bytes would be the floor, so an access below the floor vouches for them.
        let is_below_floor = |access: Inst| match floor.access {
            MemoryAccess::Def(write) => write == access || self.dom.inst_dominates(func, write, access),
            _ => self.dom.dominates(floor.block, func.block_of(access)),
        };
        let vouches = |&access: &Inst| {
            func.contains(access)
                && self.dom.dominates(func.block_of(access), top)
                && self.covers(func, access, load)
                && (!self.may_free || is_below_floor(access))
        };
        let witnesses = self.by_address.get(&self.numbers.leader(func.operand(load, 0)));
        witnesses.is_some_and(|witnesses| witnesses.iter().take(MAX_WITNESSES).any(vouches))
    }
}
