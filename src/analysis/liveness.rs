//! Which values are live where, how many registers that takes, and which values must not be spilled.
//!
//! The unit is the register: a cast that costs nothing on the target shares its operand's, so a use of the cast is a
//! use of the operand. A phi's operand is used at the end of its predecessor, and the phi is defined at the start of
//! its block, so it is not live into that block.
//!
//! Each value is traced back from its uses to its definition. That takes time for each block that a value is live in,
//! which can be quadratic; past a budget the analysis gives up, calls everything live and every pressure unbounded.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use super::{Analyses, Analysis};
use crate::ir::{Block, DomTree, Function, Inst, Op, Type, Value};
use crate::target::{Region, RegisterClass};

/// How many blocks values may be live in, for each instruction of the function.
const BUDGET_PER_INST: usize = 256;

/// Liveness and register pressure of a function.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    /// For each free cast, the value whose register it shares.
    sources: SecondaryMap<Inst, Option<Value>>,
    /// Both lists are in the order of [`Value::bits`].
    live_in: SecondaryMap<Block, Vec<Value>>,
    live_out: SecondaryMap<Block, Vec<Value>>,
    /// General registers, then vector registers.
    pressure: SecondaryMap<Block, [u32; 2]>,
    pending: SecondaryMap<Inst, bool>,
    complete: bool,
}

impl Liveness {
    /// Whether the analysis finished within its budget. If not, the lists are empty and the other answers are safe.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The value whose register holds `value`: itself, unless it is a free cast.
    pub fn register_of(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.sources[inst]).unwrap_or(value)
    }

    /// The instructions and arguments that are live on entry to a block, its phis excluded.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// Those that are live after its terminator, the operands of its successors' phis included.
    pub fn live_out(&self, block: Block) -> &[Value] {
        &self.live_out[block]
    }

    /// Whether a value may be live on entry to a block.
    pub fn is_live_in(&self, block: Block, value: Value) -> bool {
        self.holds(&self.live_in[block], value)
    }

    /// Whether a value may be live after a block's terminator.
    pub fn is_live_out(&self, block: Block, value: Value) -> bool {
        self.holds(&self.live_out[block], value)
    }

    /// The most registers of a class that are in use at once within a block.
    pub fn pressure(&self, block: Block, class: RegisterClass) -> u32 {
        if self.complete {
            self.pressure[block][class_index(class)]
        } else {
            u32::MAX
        }
    }

    /// The most that are in use at once anywhere.
    pub fn max_pressure(&self, class: RegisterClass) -> u32 {
        let most = self
            .pressure
            .values()
            .map(|pressure| pressure[class_index(class)])
            .max();
        if self.complete {
            most.unwrap_or_default()
        } else {
            u32::MAX
        }
    }

    /// Whether a back end may keep a value in memory at the usual price. It may not where the value can still be
    /// pending, as the result of an asynchronous load or a phi of one: storing that pays the whole wait.
    pub fn is_spillable(&self, value: Value) -> bool {
        !self.register_of(value).as_inst().is_some_and(|inst| self.pending[inst])
    }

    fn holds(&self, list: &[Value], value: Value) -> bool {
        !self.complete
            || list
                .binary_search_by_key(&self.register_of(value).bits(), |live| live.bits())
                .is_ok()
    }

    fn find_sources(&mut self, func: &Function, analyses: &Analyses<'_>) {
        let dom = analyses.get::<DomTree>(func);
        for inst in dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
            if matches!(func.op(inst), Op::Cast(_) | Op::Freeze) && analyses.target.cost(analyses.ctx, func, inst) == 0
            {
                let source = func.operand(inst, 0);
                if RegisterClass::of(func.type_of(analyses.ctx, source)) == RegisterClass::of(func.ty(inst)) {
                    self.sources[inst] = Some(self.register_of(source));
                }
            }
        }
    }

    fn find_pending(&mut self, func: &Function, analyses: &Analyses<'_>) {
        let is_async = |&inst: &Inst| is_async_load(func, analyses, inst);
        let mut work: Vec<Inst> = func.insts_unordered().filter(is_async).collect();
        while let Some(inst) = work.pop() {
            if self.pending[inst] {
                continue;
            }
            self.pending[inst] = true;
            let passes_on = |&user: &Inst| func.op(user) == Op::Phi || self.sources[user].is_some();
            work.extend(func.users(inst).filter(passes_on));
        }
    }

    /// Fills the lists, or answers false on running out of budget.
    fn trace(&mut self, func: &Function) -> bool {
        let mut budget = BUDGET_PER_INST * func.inst_count();
        // The value being traced, and the free casts that share its register.
        let mut aliases = Vec::new();
        // The blocks in which it is used, or out of which it is live.
        let mut work = Vec::new();
        let insts = func
            .insts_unordered()
            .filter(|&inst| self.sources[inst].is_none())
            .map(Value::from);
        for value in insts.chain((0..func.params().len()).map(Value::arg)) {
            aliases.push(value);
            while let Some(alias) = aliases.pop() {
                for site in func.uses(alias) {
                    if self.sources[site.user].is_some() {
                        aliases.push(site.user.into());
                        continue;
                    }
                    let block = func.block_of_use(site);
                    work.push(block);
                    if func.op(site.user) == Op::Phi {
                        add_live(&mut self.live_out[block], value);
                    }
                }
            }
            let defining_block = value.as_inst().map(|inst| func.block_of(inst));
            while let Some(block) = work.pop() {
                if Some(block) == defining_block || self.live_in[block].last() == Some(&value) {
                    continue;
                }
                self.live_in[block].push(value);
                let preds = func.preds(block);
                if preds.len() > budget {
                    return false;
                }
                budget -= preds.len();
                for &pred in preds {
                    add_live(&mut self.live_out[pred], value);
                    if self.live_in[pred].last() != Some(&value) {
                        work.push(pred);
                    }
                }
            }
        }
        true
    }

    /// Finds the pressure in each block, by walking back from the values that are live out of it.
    fn measure(&mut self, func: &Function, analyses: &Analyses<'_>) {
        let class_of = |value| class_index(RegisterClass::of(func.type_of(analyses.ctx, value)));
        let mut live = FxHashSet::default();
        for block in func.blocks() {
            live.clear();
            let mut in_use = [0, 0];
            for &value in &self.live_out[block] {
                live.insert(value);
                in_use[class_of(value)] += 1;
            }
            let mut peak = in_use;
            for inst in func.insts_rev(block).take_while(|&inst| func.op(inst) != Op::Phi) {
                if self.sources[inst].is_some() {
                    continue;
                }
                let class = class_of(inst.into());
                if live.remove(&inst.into()) {
                    in_use[class] -= 1;
                } else if func.ty(inst) != Type::VOID {
                    // An unused result still overwrites a register.
                    peak[class] = peak[class].max(in_use[class] + 1);
                }
                for operand in func.operands(inst).iter().map(|&operand| self.register_of(operand)) {
                    if !operand.is_constant() && live.insert(operand) {
                        in_use[class_of(operand)] += 1;
                    }
                }
                peak = [peak[0].max(in_use[0]), peak[1].max(in_use[1])];
            }
            self.pressure[block] = peak;
        }
    }
}

/// Adds the value being traced to a list, unless it is there. Values are traced in ascending order, so each list stays
/// sorted, and its last entry says whether the present value is in it.
fn add_live(list: &mut Vec<Value>, value: Value) {
    if list.last() != Some(&value) {
        list.push(value);
    }
}

/// Whether `inst` calls the target's asynchronous load for a result of its size.
fn is_async_load(func: &Function, analyses: &Analyses<'_>, inst: Inst) -> bool {
    if func.op(inst).signature().is_none() {
        return false;
    }
    let Some(callee) = func.operand(inst, 0).as_global() else {
        return false;
    };
    let Some(size) = analyses.ctx.store_size(func.ty(inst)) else {
        return false;
    };
    let load = analyses.target.async_load(size, Region::Heap);
    load.is_some_and(|load| analyses.ctx.symbol(callee).name() == load.function)
}

/// The place of a class in the counts of registers.
fn class_index(class: RegisterClass) -> usize {
    usize::from(class != RegisterClass::General)
}

impl Analysis for Liveness {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let mut this = Self::default();
        this.find_sources(func, analyses);
        this.find_pending(func, analyses);
        this.complete = this.trace(func);
        if this.complete {
            this.measure(func, analyses);
        } else {
            this.live_in.clear();
            this.live_out.clear();
        }
        this
    }

    fn describe(&self, func: &Function, _: &Analyses<'_>) -> String {
        let name = |&value: &Value| match func.value_name(value) {
            "" => format!(" {value:?}"),
            name => format!(" %{name}{}", if self.is_spillable(value) { "" } else { "(pending)" }),
        };
        let line = |block: Block| {
            let label = Some(func.block_name(block)).filter(|name| !name.is_empty());
            let label = label.map_or_else(|| format!("block{}", block.index()), str::to_owned);
            let [live_in, live_out] =
                [self.live_in(block), self.live_out(block)].map(|list| list.iter().map(name).collect::<String>());
            format!(
                "{label}: pressure {}; in:{live_in}; out:{live_out}\n",
                self.pressure(block, RegisterClass::General)
            )
        };
        func.blocks().map(line).collect()
    }
}
