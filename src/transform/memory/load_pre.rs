//! `load-pre`: replaces a load after a join by a phi of the values that are known on the ways in.
//!
//! ```text
//! then:  store i32 %x, ptr %p             then:  store i32 %x, ptr %p
//! else:  call void @f()             =>    else:  call void @f()
//! join:  %v = load i32, ptr %p                   %w = load i32, ptr %p
//!                                         join:  %v = phi i32 [ %x, %then ], [ %w, %else ]
//! ```
//!
//! [`IncomingValues`] finds the values. One edge may lack its value, and then gets the load, provided that the load was
//! sure to follow or cannot fault. So no path runs more loads than before. At a loop's header that edge is the one from
//! outside, and the value is then carried from one iteration to the next.

use smallvec::SmallVec;

use crate::analysis::memory_ssa::{Incoming, IncomingValues, Join};
use crate::analysis::motion::is_safe_to_speculate_at;
use crate::ir::{Block, Cursor, DomTree, Flags, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::ssa::SsaRepair;

/// The pass. It counts loads that were `redundant` on every path, and `partial` ones that moved to one edge.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadPre {}

impl FunctionPass for LoadPre {
    fn name(&self) -> &'static str {
        "load-pre"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if func.block_count() < 3 {
            return;
        }
        let dom = cx.get::<DomTree>(func);
        let values = IncomingValues::new(func, cx);
        let accesses = values.accesses();
        let mut elimination = Elimination {
            cx,
            dom: &dom,
            values,
            unused_addresses: Vec::new(),
        };
        for &block in &dom.reverse_postorder()[1..] {
            for position in accesses.range(block) {
                let load = accesses.all()[position];
                match elimination.values.find(func, position) {
                    Some(Incoming::Dominating(value)) => elimination.reuse(func, load, value),
                    Some(Incoming::Joined(join)) => elimination.merge(func, load, &join),
                    None => {}
                }
            }
        }
        for address in elimination.unused_addresses {
            erase_if_dead(cx.ctx, func, address);
        }
    }
}

struct Elimination<'a, 'c> {
    cx: &'a PassContext<'c>,
    dom: &'a DomTree,
    values: IncomingValues<'c>,
    /// Addresses that may have lost their last use. They stay until the end, as the search may name them.
    unused_addresses: Vec<Value>,
}

impl Elimination<'_, '_> {
    /// Replaces `load` by a value that dominates it.
    fn reuse(&mut self, func: &mut Function, load: Inst, value: Value) {
        self.share(func, value);
        self.cx.count("redundant", 1);
        self.replace(func, load, value);
    }

    /// Replaces `load` by a phi of the values on the ways into `join`, unless the one that is missing cannot be loaded.
    fn merge(&mut self, func: &mut Function, load: Inst, join: &Join) {
        let mut variable = SsaRepair::new(func.ty(load));
        if let Some(pred) = join.missing {
            if !self.may_run_at_join(func, load, join) {
                return;
            }
            let Some(block) = self.block_on_edge(func, join.block, pred) else {
                return;
            };
            variable.define(block, self.copy_load(func, load, join, block));
        }
        for visit in &join.visits {
            if let Some(value) = visit.value {
                self.share(func, value);
                variable.define(visit.block, value);
            }
        }
        let value = variable.value_at_start(self.cx.ctx, func, join.block);
        let phis: SmallVec<[Inst; 4]> = variable.phis(func).collect();
        for phi in phis {
            func.set_location(phi, func.location(load));
            let block = func.block_of(phi);
            if let Some(visit) = join
                .visits
                .iter()
                .find(|visit| visit.block == block && visit.value.is_none())
            {
                self.values.define(block, visit.place, phi.into());
            }
        }
        self.values.define(join.block, join.place, value);
        self.cx
            .count(if join.missing.is_some() { "partial" } else { "redundant" }, 1);
        self.replace(func, load, value);
    }

    fn may_run_at_join(&self, func: &Function, load: Inst, join: &Join) -> bool {
        // A load behind a branch stays there even if it is safe, as other paths would pay for it.
        join.is_anticipated
            || func.block_of(load) == join.block
                && is_safe_to_speculate_at(self.cx.ctx, func, load, Position::Start(join.block))
    }

    /// A block that runs just when the edge from the predecessor at position `pred` is taken. Back edges are not split.
    fn block_on_edge(&self, func: &mut Function, join: Block, pred: usize) -> Option<Block> {
        let edge = func.pred_edge(join, pred);
        if func.op(func.terminator(edge.from)) == Op::Jump {
            return Some(edge.from);
        }
        let goes_forward = self.dom.rank(edge.from) < self.dom.rank(join);
        if !goes_forward || !func.can_split_edge(edge) {
            return None;
        }
        Some(func.split_edge(edge))
    }

    /// Puts a copy of `load` at the end of `block`, which jumps to the join.
    fn copy_load(&self, func: &mut Function, load: Inst, join: &Join, block: Block) -> Inst {
        let ctx = self.cx.ctx;
        let (_, pred) = func.edge_target(crate::ir::Edge { from: block, index: 0 });
        let place = join.place.translate(ctx, func, join.block, pred);
        let (op, ty) = (func.op(load), func.ty(load));
        let mut cursor = Cursor::new(func, ctx, Position::End(block));
        let address = place.address(&mut cursor);
        let copy = cursor.insert(op, Flags::empty(), ty, &[address]);
        func.copy_details(load, copy);
        func.drop_scopes(ctx, copy);
        if !join.is_anticipated {
            func.drop_guarded_promises(ctx, copy);
        }
        func.share_loaded_value(ctx, copy);
        copy
    }

    fn share(&self, func: &mut Function, value: Value) {
        if let Some(source) = value.as_inst() {
            func.share_loaded_value(self.cx.ctx, source);
        }
    }

    fn replace(&mut self, func: &mut Function, load: Inst, value: Value) {
        self.unused_addresses.push(func.operand(load, 0));
        self.values.replacing(load, value);
        func.replace(load, value);
    }
}
