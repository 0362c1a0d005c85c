//! Chooses which invariants of a crowded loop get no register, before Cranelift allocates.
//!
//! Its allocator knows no frequencies, and does not know that a value which has been spilled once need not be spilled
//! again. So where a loop wants more registers than there are, it gives up hot values as readily as cold ones, and
//! stores them on many edges. Here the least used are given homes in the frame instead:
//!
//! ```text
//! k = ...                         k = ...; home = k
//! loop {                   =>     loop {
//!   if rare { use(k) }              if rare { use(home) }
//! }                               }
//! ```
//!
//! A value with a home is stored once. It is loaded before each loop in which it does get a register, and elsewhere in
//! each block that uses it. Phis compete for the registers too, but those that lose are left to Cranelift.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    self as clif, InstBuilder, InstructionData, MemFlagsData, Opcode, StackSlotData, StackSlotKind, ValueDef,
};
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::state::{Origin, PLAIN};
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, DomTree};
use crate::native::machine::Machine;
use crate::native::scalar::POINTER;

/// The deepest nest that is looked at. Each use is weighed once for each loop around it.
const DEPTH_BUDGET: u32 = 12;
/// The most values that a block keeps at once, after loading them from their homes.
const COPY_BUDGET: usize = 4;

/// How many general registers a loop's invariants and phis may have. It is well under what the machine has, or what
/// outlasts a call: a load from the frame costs little, beside what Cranelift does when it runs short.
fn register_count(machine: Machine, has_call: bool) -> usize {
    match (machine.is_x86(), has_call) {
        // The five that outlast a call are best left to the values that change.
        (true, true) => 0,
        (true, false) => 7,
        (false, true) => 8,
        (false, false) => 18,
    }
}

/// How Cranelift's blocks stand to those of the IR.
pub(super) struct Regions<'a> {
    pub dominators: &'a DomTree,
    pub loops: &'a LoopInfo,
    pub frequency: &'a BlockFrequency,
    pub blocks: &'a SecondaryMap<Block, Option<clif::Block>>,
    pub origins: &'a SecondaryMap<clif::Block, Origin>,
}

/// What one loop wants registers for.
#[derive(Clone, Default)]
struct Demand {
    /// How often each invariant, and each parameter of the header, would be loaded if it had no register.
    loads: FxHashMap<clif::Value, f64>,
    /// The invariants that have no register in some inner loop, and so cannot keep one throughout this.
    excluded: FxHashSet<clif::Value>,
    has_call: bool,
}

struct Claim {
    value: clif::Value,
    loads: f64,
}

impl Demand {
    /// The strongest claim first.
    fn ranked(&self) -> Vec<Claim> {
        let mut claims: Vec<Claim> = self
            .loads
            .iter()
            .map(|(&value, &loads)| Claim { value, loads })
            .collect();
        claims.sort_unstable_by(|a, b| b.loads.total_cmp(&a.loads).then(a.value.cmp(&b.value)));
        claims
    }
}

#[derive(Default)]
struct Plan {
    /// The values that get homes.
    losers: IndexSet<clif::Value>,
    /// The invariants that keep a register throughout each loop.
    winners: FxHashSet<(Loop, clif::Value)>,
}

pub(super) fn give_homes(func: &mut clif::Function, machine: Machine, regions: &Regions<'_>) {
    let loops = regions.loops;
    if loops.is_empty() || loops.inner_first().any(|this| loops.depth(this) > DEPTH_BUDGET) {
        return;
    }
    let plan = regions.plan(func, machine);
    if plan.losers.is_empty() {
        return;
    }
    let mut rewriter = Rewriter {
        func,
        regions,
        winners: plan.winners,
        homes: SecondaryMap::new(),
        loaded_for_loop: FxHashMap::default(),
        copies: FxHashMap::default(),
    };
    for &value in &plan.losers {
        rewriter.store(value);
    }
    let mut next = rewriter.func.layout.entry_block();
    while let Some(block) = next {
        rewriter.load_in(block);
        next = rewriter.func.layout.next_block(block);
    }
}

fn defining_block(func: &clif::Function, definition: ValueDef) -> clif::Block {
    match definition {
        ValueDef::Result(inst, _) => func
            .layout
            .inst_block(inst)
            .expect("a value that is used is in a block"),
        ValueDef::Param(block, _) => block,
        ValueDef::Union(..) => unreachable!("only the optimiser makes unions"),
    }
}

fn fits_general_register(func: &clif::Function, value: clif::Value) -> bool {
    let ty = func.dfg.value_type(value);
    ty.is_int() && ty.bits() <= 64
}

fn is_constant(func: &clif::Function, value: clif::Value) -> bool {
    let definition = func.dfg.value_def(value).inst();
    definition.is_some_and(|inst| func.dfg.insts[inst].opcode() == Opcode::Iconst)
}

impl Regions<'_> {
    fn is_invariant(&self, this: Loop, defined_in: clif::Block) -> bool {
        let own_loop = self.origins[defined_in].within;
        own_loop.is_none_or(|own| !self.loops.contains_loop(this, own))
    }

    /// Whether `value` would hold a general register all the way round a loop.
    fn is_long_lived(&self, func: &clif::Function, this: Loop, value: clif::Value, used_in: clif::Block) -> bool {
        let block = match func.dfg.value_def(value) {
            ValueDef::Param(block, _) if Some(block) == self.blocks[self.loops.header(this)] => {
                return fits_general_register(func, value);
            }
            definition => defining_block(func, definition),
        };
        // A constant from another block is an immediate operand.
        block != used_in
            && self.is_invariant(this, block)
            && fits_general_register(func, value)
            && !is_constant(func, value)
    }

    /// Each loop's demand, from its own blocks alone.
    fn demands(&self, func: &clif::Function) -> SecondaryMap<Loop, Demand> {
        let mut demands = SecondaryMap::<Loop, Demand>::new();
        for block in func.layout.blocks() {
            let Origin { within, frequency, .. } = self.origins[block];
            let Some(this) = within else { continue };
            let demand = &mut demands[this];
            for inst in func.layout.block_insts(block) {
                let opcode = func.dfg.insts[inst].opcode();
                demand.has_call |= opcode.is_call() && !func.is_effectively_cold(block);
                for &value in func.dfg.inst_args(inst) {
                    if self.is_long_lived(func, this, value, block) {
                        *demand.loads.entry(value).or_default() += frequency;
                    }
                }
            }
        }
        demands
    }

    fn plan(&self, func: &clif::Function, machine: Machine) -> Plan {
        let mut demands = self.demands(func);
        let mut plan = Plan::default();
        for this in self.loops.inner_first() {
            let demand = std::mem::take(&mut demands[this]);
            let parent = self.loops.parent(this);
            let mut free = register_count(machine, demand.has_call);
            for Claim { value, loads } in demand.ranked() {
                let has_register = free > 0 && !demand.excluded.contains(&value);
                free -= usize::from(has_register);
                let block = defining_block(func, func.dfg.value_def(value));
                if !self.is_invariant(this, block) {
                    continue;
                }
                if has_register {
                    plan.winners.insert((this, value));
                } else {
                    plan.losers.insert(value);
                }
                let Some(parent) = parent.filter(|&parent| self.lasts_all_round(parent, block)) else {
                    continue;
                };
                let outer = &mut demands[parent];
                if has_register {
                    *outer.loads.entry(value).or_default() += self.entries(this);
                } else {
                    *outer.loads.entry(value).or_default() += loads;
                    outer.excluded.insert(value);
                }
            }
            if let Some(parent) = parent {
                demands[parent].has_call |= demand.has_call;
            }
        }
        plan
    }

    /// Whether what a block defines is there throughout a loop.
    fn lasts_all_round(&self, this: Loop, defined_in: clif::Block) -> bool {
        self.is_invariant(this, defined_in) || Some(defined_in) == self.blocks[self.loops.header(this)]
    }

    /// How often a loop is entered.
    fn entries(&self, this: Loop) -> f64 {
        self.frequency.of(self.loops.header(this)) / self.frequency.trips(self.loops, this)
    }
}

struct Rewriter<'a> {
    func: &'a mut clif::Function,
    regions: &'a Regions<'a>,
    winners: FxHashSet<(Loop, clif::Value)>,
    homes: SecondaryMap<clif::Value, Option<clif::StackSlot>>,
    loaded_for_loop: FxHashMap<(Loop, clif::Value), clif::Value>,
    /// What the current block has loaded.
    copies: FxHashMap<clif::Value, clif::Value>,
}

impl Rewriter<'_> {
    fn store(&mut self, value: clif::Value) {
        let home = self
            .func
            .create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3));
        self.homes[value] = Some(home);
        let definition = self.func.dfg.value_def(value);
        let mut cursor = FuncCursor::new(self.func);
        match definition {
            ValueDef::Param(block, _) => cursor.goto_first_insertion_point(block),
            _ => cursor.goto_after_inst(definition.unwrap_inst()),
        }
        let address = cursor.ins().stack_addr(POINTER, home, 0);
        cursor.ins().store(PLAIN, value, address, 0);
    }

    /// Makes each use in `block` of a value with a home that of a copy.
    fn load_in(&mut self, block: clif::Block) {
        self.copies.clear();
        let mut next = self.func.layout.first_inst(block);
        while let Some(inst) = next {
            next = self.func.layout.next_inst(inst);
            let wanted = self.operands_with_homes(inst, next.is_none());
            for &value in &wanted {
                if !self.copies.contains_key(&value) {
                    let copy = self.copy_for(value, block, inst);
                    self.copies.insert(value, copy);
                }
            }
            if !wanted.is_empty() {
                let copy_of = |value| self.copies.get(&value).copied().unwrap_or(value);
                self.func.dfg.map_inst_values(inst, copy_of);
            }
            // A copy that is kept for long would only be spilled again.
            if self.copies.len() > COPY_BUDGET || self.func.dfg.insts[inst].opcode().is_call() {
                self.copies.clear();
                self.copies.shrink_to(2 * COPY_BUDGET);
            }
        }
    }

    fn operands_with_homes(&self, inst: clif::Inst, is_terminator: bool) -> SmallVec<[clif::Value; 4]> {
        let mut operands = SmallVec::new();
        let mut look_at = |value| {
            if self.homes[value].is_some() {
                operands.push(value);
            }
        };
        // Only a terminator has more values than its arguments, and listing those is slow.
        if is_terminator {
            self.func.dfg.inst_values(inst).for_each(look_at);
        } else {
            self.func.dfg.inst_args(inst).iter().for_each(|&value| look_at(value));
        }
        operands
    }

    fn copy_for(&mut self, value: clif::Value, block: clif::Block, user: clif::Inst) -> clif::Value {
        let Regions { dominators, loops, .. } = *self.regions;
        let defined_in = defining_block(self.func, self.func.dfg.value_def(value));
        if defined_in == block {
            return value;
        }
        let has_register = |this: &Loop| self.winners.contains(&(*this, value));
        let around = std::iter::successors(self.regions.origins[block].within, |&this| loops.parent(this));
        let Some(this) = around.take_while(has_register).last() else {
            return self.load(value, user);
        };
        if let Some(&copy) = self.loaded_for_loop.get(&(this, value)) {
            return copy;
        }
        let above = dominators.idom(loops.header(this)).expect("the entry is in no loop");
        // The definition dominates the header, so it lies in this block or above it.
        let copy = if self.regions.origins[defined_in].block != Some(above) {
            let above = self.regions.blocks[above].expect("a dominator is reachable");
            let end = self.func.layout.last_inst(above).expect("a block has a terminator");
            self.load(value, end)
        } else {
            value
        };
        self.loaded_for_loop.insert((this, value), copy);
        copy
    }

    fn load(&mut self, value: clif::Value, before: clif::Inst) -> clif::Value {
        let home = self.homes[value].expect("only such values are loaded");
        let (ty, location) = (self.func.dfg.value_type(value), self.func.srcloc(before));
        let meets_constant = match self.func.dfg.insts[before] {
            InstructionData::Binary { args: [_, second], .. } => is_constant(self.func, second),
            _ => false,
        };
        let mut cursor = FuncCursor::new(self.func).at_inst(before).with_srcloc(location);
        let address = cursor.ins().stack_addr(POINTER, home, 0);
        let copy = cursor.ins().load(ty, PLAIN, address, 0);
        if !meets_constant {
            return copy;
        }
        // Or Cranelift would make the load the operand, and put the constant in a register.
        cursor.ins().bitcast(ty, MemFlagsData::new(), copy)
    }
}
