//! Copying a block into one of its predecessors, and repairing SSA form.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::analysis::Scratch;
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, Op, Position, Use, Value};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::clone::{CloneMap, clone_inst, clone_terminator};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::ssa::{Regions, SsaRepair};

#[derive(Default)]
pub struct BlockCopier {
    /// None until repairs have passed as many blocks as finding the regions does. They are then found anew each time.
    regions: Option<Rc<Regions>>,
    blocks_passed: usize,
}

impl BlockCopier {
    /// Appends a copy of `block` to `pred`, which jumps to it. The copy ends in a jump `to` a successor, if given.
    /// Gives the work done, in instructions, uses and blocks.
    pub fn copy_into(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        block: Block,
        pred: Block,
        to: Option<Block>,
    ) -> usize {
        if self.blocks_passed > func.block_count() {
            self.regions = Some(Regions::new(Rc::new(DomTree::new(func))));
            self.blocks_passed = 0;
        }
        if let Some(regions) = &self.regions {
            regions.note_bypassed(block);
        }
        let end = func.terminator(block);
        let insts: SmallVec<[Inst; 16]> = func.insts(block).filter(|&inst| inst != end).collect();
        let mut map = Scratch::<CloneMap>::take();
        map.clear();
        let jump = Edge { from: pred, index: 0 };
        for &inst in &insts {
            let copy = copy_inst(ctx, func, inst, jump, &mut map);
            map.values.insert(inst.into(), copy);
        }
        match to.and_then(|to| func.edge_between(block, to)) {
            Some(way_out) => redirect_like(func, jump, way_out, &map),
            None => {
                func.erase(func.terminator(pred));
                clone_terminator(ctx, func, block, pred, &mut map);
            }
        }
        let mut work = insts.len() + 1;
        for &inst in &insts {
            work += self.merge_with_copy(ctx, func, inst, pred, map.value(inst));
        }
        for &inst in insts.iter().rev() {
            erase_if_dead(ctx, func, map.value(inst));
        }
        work
    }

    /// Makes each use of `inst` in another block read whichever reaches it: `inst`, or the `copy` at the end of `pred`.
    fn merge_with_copy(&mut self, ctx: &Context, func: &mut Function, inst: Inst, pred: Block, copy: Value) -> usize {
        let home = func.block_of(inst);
        let uses: SmallVec<[Use; 8]> = func
            .uses(inst)
            .filter(|&site| func.block_of_use(site) != home)
            .collect();
        if uses.is_empty() {
            return 0;
        }
        let mut repair = SsaRepair::new(func.ty(inst));
        repair.define(home, inst);
        repair.define(pred, copy);
        if let Some(regions) = &self.regions {
            repair.skip_regions(regions.clone(), home);
        }
        for &site in &uses {
            repair.rewrite_use(ctx, func, site);
        }
        self.blocks_passed += repair.blocks_passed();
        uses.len() + repair.blocks_passed()
    }
}

/// What `inst` gives when its block is entered by `jump`: a value that exists, or a copy before the jump.
fn copy_inst(ctx: &Context, func: &mut Function, inst: Inst, jump: Edge, map: &mut CloneMap) -> Value {
    let op = func.op(inst);
    if op == Op::Phi {
        let (_, index) = func.edge_target(jump);
        return func.operand(inst, index);
    }
    let operands: SmallVec<[Value; 4]> = func.operands(inst).iter().map(|&operand| map.value(operand)).collect();
    match simplify_to_value(func, ctx, op, func.flags(inst), func.ty(inst), &operands) {
        Some(known) => known,
        None => clone_inst(ctx, func, inst, Position::End(jump.from), map).into(),
    }
}

/// Leads `edge` to where `model` leads, with the copies of the values that `model` gives the phis there.
fn redirect_like(func: &mut Function, edge: Edge, model: Edge, map: &CloneMap) {
    let (to, _) = func.edge_target(model);
    let new_index = func.redirect_edge(edge, to);
    let (_, model_index) = func.edge_target(model);
    let phis: SmallVec<[Inst; 8]> = func.phis(to).collect();
    for phi in phis {
        func.set_operand(phi, new_index, map.value(func.operand(phi, model_index)));
    }
}
