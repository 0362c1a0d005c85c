//! Turns a switch that only picks constants into arithmetic, a test of bits, or a load from a table.
//!
//! ```text
//!   switch i32 %x, label %other [ i32 1, label %a          %i = add i32 %x, -1
//!     i32 2, label %b  i32 3, label %c ]                   %inside = icmp ult i32 %i, 3
//! ...                                                  =>  br i1 %inside, label %lookup, label %other
//! join:                                                  lookup:
//!   %r = phi i32 [ 7, %a ], [ 9, %b ], [ 11, %c ], ...     %twice = mul i32 %i, 2
//!                                                          %r = add i32 %twice, 7
//! ```
//!
//! Every case must reach one block, at once or through an empty one, and give all its phis constants. Gaps between
//! the cases take the default's constants, so the default must give some too unless there is no gap or it is
//! undefined. Where the selector has a small range, the table covers all of it and needs no test. Where the cases are
//! too sparse the switch stays, so a table is at most a few times the size of its switch and the cost is linear.
//!
//! Run it late: other passes see through a switch better than through a table.

mod table;

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use self::table::Table;
use crate::analysis::value_facts::{int_facts, tracked_width};
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Edge, Function, FunctionRules, Inst, IntPredicate, Op, Position, Value,
};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::profile::grouped_weights;

/// How many cases make a table in memory worth its load.
const LEAST_CASES_FOR_MEMORY: usize = 3;
/// How many entries a table in memory may have for each two cases.
const ENTRIES_PER_TWO_CASES: u64 = 5;
/// How many entries a table may have however few its cases, if it needs no memory.
const MAX_SPARSE_ENTRIES: u64 = 64;
/// How many tables one switch may become.
const TABLE_BUDGET: usize = 4;
/// How many phis its join may have.
const PHI_BUDGET: usize = 32;
/// How many selects may stand in for the branch to the default.
const SELECT_BUDGET: usize = 2;

/// The pass `switch-tables`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SwitchTables {}

impl FunctionPass for SwitchTables {
    fn name(&self) -> &'static str {
        "switch-tables"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let is_switch = |&block: &Block| func.succs(block).len() > 2 && func.op(func.terminator(block)) == Op::Switch;
        let blocks: SmallVec<[Block; 8]> = func.blocks().filter(is_switch).collect();
        if blocks.is_empty() || func.rules(cx.ctx).contains(FunctionRules::NO_TABLES) {
            return;
        }
        let mut joins = SmallVec::<[Block; 8]>::new();
        for block in blocks {
            if let Some(lookup) = Switch::of(cx.ctx, func, block).and_then(|switch| switch.plan(cx)) {
                joins.push(lookup.join);
                lookup.replace(cx.ctx, func, block);
            }
        }
        if joins.is_empty() {
            return;
        }
        cx.count("switches replaced", joins.len());
        remove_unreachable_blocks(func);
        for join in joins {
            absorb(func, join);
        }
    }
}

/// Joins a block to its predecessor, if nothing else leads to it any more.
fn absorb(func: &mut Function, block: Block) {
    let only_jumps_here = |pred| pred != block && func.op(func.terminator(pred)) == Op::Jump;
    if func.contains_block(block)
        && func.address_label(block).is_none()
        && func.single_pred(block).is_some_and(only_jumps_here)
    {
        while let Some(phi) = func.first_phi(block) {
            func.replace(phi, func.operand(phi, 0));
        }
        func.merge_into_pred(block);
    }
}

/// What the default of a switch does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fallback {
    Undefined,
    /// It reaches the join, as this one of its predecessors.
    Joins(usize),
    GoesElsewhere,
}

struct Case {
    number: i64,
    /// Which of the join's predecessors it arrives as.
    pred_index: usize,
}

/// A switch whose cases all reach one block.
struct Switch<'a> {
    func: &'a Function,
    selector: Value,
    width: u32,
    join: Block,
    cases: Vec<Case>,
    fallback: Fallback,
}

/// The table that gives one phi its value.
struct Column {
    phi: Inst,
    table: Table,
    /// Its value outside the table, where a select is to supply that.
    outside: Option<Value>,
}

/// What replaces a switch.
struct Lookup {
    join: Block,
    /// The selector's value for the first entry.
    least: i64,
    size: u64,
    /// Whether a branch leads to the default where the selector lies outside the table.
    is_guarded: bool,
    columns: Vec<Column>,
}

/// The block at which an edge ends once past one that holds only a jump, and its place among the predecessors there.
fn arrival(func: &Function, edge: Edge) -> (Block, usize) {
    let (next, _) = func.edge_target(edge);
    let is_empty = func.first_inst(next).is_some_and(|first| func.op(first) == Op::Jump);
    func.edge_target(if is_empty { Edge { from: next, index: 0 } } else { edge })
}

impl<'a> Switch<'a> {
    fn of(ctx: &Context, func: &'a Function, block: Block) -> Option<Self> {
        let (&selector, constants) = func.operands(func.terminator(block)).split_first()?;
        let width = tracked_width(func.type_of(ctx, selector))?;
        let arrive = |index| arrival(func, Edge { from: block, index });
        let (join, _) = arrive(1);
        if func.first_phi(join).is_none() || func.phis(join).nth(PHI_BUDGET).is_some() {
            return None;
        }
        let mut cases = Vec::new();
        for (index, &constant) in constants.iter().enumerate() {
            let (target, pred_index) = arrive(index + 1);
            if target != join {
                return None;
            }
            cases.push(Case {
                number: ctx.as_i64(constant)?,
                pred_index,
            });
        }
        let first_of_default = func.first_non_phi(func.succs(block)[0])?;
        let fallback = match arrive(0) {
            _ if func.op(first_of_default) == Op::Unreachable => Fallback::Undefined,
            (target, pred_index) if target == join => Fallback::Joins(pred_index),
            _ => Fallback::GoesElsewhere,
        };
        Some(Self {
            func,
            selector,
            width,
            join,
            cases,
            fallback,
        })
    }

    fn plan(&self, cx: &PassContext<'_>) -> Option<Lookup> {
        let numbers = || self.cases.iter().map(|case| case.number);
        let spanned = numbers().min()?..=numbers().max()?;
        if let Fallback::Joins(_) = self.fallback {
            let facts = int_facts(cx.ctx, self.func, self.selector)?;
            let possible = facts.signed_min().min(*spanned.start())..=facts.signed_max().max(*spanned.end());
            if let Some(lookup) = self.plan_over(cx, possible, false) {
                return Some(lookup);
            }
        }
        let covers_type = u128::from(spanned.end().abs_diff(*spanned.start())) + 1 == 1 << self.width;
        self.plan_over(cx, spanned, self.fallback != Fallback::Undefined && !covers_type)
    }

    /// Plans tables with an entry for each number of `range`, which holds all the cases.
    fn plan_over(&self, cx: &PassContext<'_>, range: RangeInclusive<i64>, may_lie_outside: bool) -> Option<Lookup> {
        let (ctx, func) = (cx.ctx, self.func);
        let least = *range.start();
        let size = range.end().abs_diff(least).checked_add(1)?;
        let is_dense = size <= self.cases.len() as u64 * ENTRIES_PER_TWO_CASES / 2;
        let has_gaps = size > self.cases.len() as u64;
        if !is_dense && size > MAX_SPARSE_ENTRIES || has_gaps && self.fallback == Fallback::GoesElsewhere {
            return None;
        }
        let may_use_memory = is_dense && self.cases.len() >= LEAST_CASES_FOR_MEMORY;
        let mut columns = Vec::new();
        for phi in func.phis(self.join) {
            let outside = match self.fallback {
                Fallback::Joins(pred_index) => Some(func.operand(phi, pred_index)),
                _ => None,
            };
            let mut entries = vec![outside.unwrap_or_else(|| ctx.poison(func.ty(phi))); size as usize];
            for case in &self.cases {
                entries[case.number.abs_diff(least) as usize] = func.operand(phi, case.pred_index);
            }
            let table = Table::of(cx, func.ty(phi), entries, may_use_memory)?;
            let outside = outside.filter(|&outside| may_lie_outside && table != Table::Same(outside));
            columns.push(Column { phi, table, outside });
        }
        let table_count = columns
            .iter()
            .filter(|column| !matches!(column.table, Table::Same(_)))
            .count();
        let can_select = matches!(self.fallback, Fallback::Joins(_))
            && columns.iter().filter(|column| column.outside.is_some()).count() <= SELECT_BUDGET
            && columns
                .iter()
                .all(|column| column.table.takes_any_index() && func.ty(column.phi).is_scalar())
            && cx.target.tuning().speculation_cost > 0;
        let is_guarded = may_lie_outside && !can_select;
        // Two cases are two branches, which a table with a branch of its own does not beat.
        if !(1..=TABLE_BUDGET).contains(&table_count) || is_guarded && self.cases.len() < LEAST_CASES_FOR_MEMORY {
            return None;
        }
        Some(Lookup {
            join: self.join,
            least,
            size,
            is_guarded,
            columns,
        })
    }
}

impl Lookup {
    fn replace(self, ctx: &Context, func: &mut Function, block: Block) {
        let switch = func.terminator(block);
        let default = func.succs(block)[0];
        let mut index = func.operand(switch, 0);
        let lookup = func.add_block_after(block);
        let jump = func.set_jump(lookup, self.join);
        func.set_location(jump, func.location(switch));
        let (_, pred_index) = func.edge_target(Edge { from: lookup, index: 0 });

        let mut cursor = Cursor::before(func, ctx, switch);
        if self.least != 0 {
            index = cursor.binary_const(BinaryOp::Add, index, -i128::from(self.least));
        }
        let needs_test = self.is_guarded || self.columns.iter().any(|column| column.outside.is_some());
        let size = ctx.int(cursor.type_of(index), self.size.into());
        let inside = if needs_test {
            cursor.icmp(IntPredicate::Ult, index, size)
        } else {
            Value::TRUE
        };

        cursor.position = Position::End(lookup);
        for Column { phi, table, outside } in self.columns {
            let ty = cursor.func.ty(phi);
            let mut value = table.read(&mut cursor, index, ty);
            if let Some(outside) = outside.filter(|_| !self.is_guarded) {
                value = cursor.select(inside, value, outside);
            }
            cursor.func.set_operand(phi, pred_index, value);
        }
        if self.is_guarded {
            // How much of the default's weight falls in the table's gaps is not known.
            let weights = grouped_weights(ctx, func, switch, |index| index != 0);
            let guard = func.set_branch(block, inside, lookup, default);
            if let Some(weights) = weights {
                func.set_branch_weights(ctx, guard, &weights);
            }
        } else {
            func.set_jump(block, lookup);
            func.merge_into_pred(lookup);
        }
    }
}
