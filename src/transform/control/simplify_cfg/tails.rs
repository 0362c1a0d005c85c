//! Sinking the instruction that every predecessor of a block ends with.

use smallvec::SmallVec;

use super::Cleaner;
use crate::ir::{Block, Function, Inst, Op, Position, TailKind, Value};

/// How many predecessors a block may have.
const PRED_BUDGET: usize = 16;

type Row = SmallVec<[Inst; 4]>;

/// The operand at `index` of each of `row`.
fn column(func: &Function, row: &[Inst], index: usize) -> SmallVec<[Value; 4]> {
    row.iter().map(|&inst| func.operand(inst, index)).collect()
}

/// The instructions that make one operand of each of `row`, if they are the same address made anew for it alone.
fn twin_addresses(func: &Function, row: &[Inst], index: usize) -> Option<Row> {
    let twin = |&inst: &Inst| {
        let address = func
            .operand(inst, index)
            .as_inst()
            .filter(|&address| matches!(func.op(address), Op::PtrAdd { .. }))?;
        let is_same = func.definition(address.into()) == func.definition(func.operand(row[0], index));
        (is_same && func.single_use(address).is_some()).then_some(address)
    };
    row.iter().map(twin).collect()
}

impl Cleaner<'_> {
    /// Moves the last instruction of every predecessor into `block`, where they differ in one operand at most.
    pub(super) fn sink_common_tail(&mut self, block: Block) -> bool {
        let (func, ctx, preds) = (&*self.func, self.ctx, self.func.preds(block));
        if !(2..=PRED_BUDGET).contains(&preds.len()) || self.tables.order.is_header(block) {
            return false;
        }
        let last = |&pred: &Block| {
            let jump = Some(func.terminator(pred)).filter(|&end| func.op(end) == Op::Jump && pred != block)?;
            func.prev_inst(jump).filter(|&last| self.may_sink(last))
        };
        let kind = |pred: &Block| {
            Some(std::mem::discriminant(
                &func.op(func.prev_inst(func.last_inst(*pred)?)?),
            ))
        };
        if kind(&preds[0]).is_none_or(|first| preds[1..].iter().any(|pred| kind(pred) != Some(first))) {
            return false;
        }
        let Some(row) = preds.iter().map(last).collect::<Option<Row>>() else {
            return false;
        };
        let (first, count) = (row[0], func.operands(row[0]).len());
        let types = |inst| func.operands(inst).iter().map(|&operand| func.type_of(ctx, operand));
        let is_alike = |&inst: &Inst| {
            func.ty(inst) == func.ty(first)
                && func.merged_op(ctx, first, inst).is_some()
                && types(inst).eq(types(first))
        };
        if !row[1..].iter().all(is_alike) {
            return false;
        }
        // The results must be unused, or be all the inputs of one phi.
        let result = func
            .single_use(first)
            .map(|site| site.user)
            .filter(|&phi| func.op(phi) == Op::Phi && func.block_of(phi) == block);
        let is_merged = |(slot, &inst): (usize, &Inst)| match result {
            Some(phi) => func.operand(phi, slot) == inst.into() && func.single_use(inst).is_some(),
            None => !func.is_used(inst),
        };
        let differs = |&index: &usize| {
            row.iter()
                .any(|&inst| func.operand(inst, index) != func.operand(first, index))
        };
        let (twins, merged): (SmallVec<[usize; 2]>, SmallVec<[usize; 2]>) = (0..count)
            .filter(differs)
            .partition(|&index| twin_addresses(func, &row, index).is_some());
        let is_own = |value: &Value| value.as_inst().is_some_and(|inst| func.block_of(inst) == block);
        if !row.iter().enumerate().all(is_merged)
            || merged.len() > 1
            || merged.iter().any(|&index| !self.may_merge_operand(&row, index))
            || row.iter().any(|&inst| func.operands(inst).iter().any(is_own))
        {
            return false;
        }
        let addresses: SmallVec<[Row; 2]> = twins
            .iter()
            .filter_map(|&index| twin_addresses(func, &row, index))
            .collect();
        for index in merged {
            let inputs = column(self.func, &row, index);
            let known = self
                .func
                .phis(block)
                .take(PRED_BUDGET)
                .find(|&phi| self.func.operands(phi) == &inputs[..]);
            let phi = known.unwrap_or_else(|| self.func.add_phi(block, self.func.type_of(ctx, inputs[0])));
            self.func.set_operands(phi, &inputs);
            self.func.set_operand(first, index, phi.into());
        }
        result.inspect(|&phi| self.func.replace(phi, first));
        for row in [row].into_iter().chain(addresses) {
            self.func.move_to(row[0], Position::Start(block));
            for &other in &row[1..] {
                self.func.merge_promises(ctx, row[0], other);
                self.func.set_location(
                    row[0],
                    ctx.merge_locations(self.func.location(row[0]), self.func.location(other)),
                );
                self.func.erase(other);
            }
        }
        for index in 0..self.func.preds(block).len() {
            let pred = self.func.preds(block)[index];
            self.revisit_preds(pred);
            self.revisit(pred);
        }
        true
    }

    fn may_sink(&self, inst: Inst) -> bool {
        match self.func.op(inst) {
            Op::Load(access) | Op::Store(access) => access.is_plain(),
            Op::Call(_, TailKind::None | TailKind::Tail) => self.func.call(self.ctx, inst).is_some_and(|call| {
                call.direct_callee().is_some()
                    && call.bundle_operands.is_empty()
                    && self.func.is_mergeable(self.ctx, inst)
            }),
            op => op.is_pure(),
        }
    }

    /// Whether a phi for one operand of `row` loses nothing that the separate operands give.
    fn may_merge_operand(&self, row: &[Inst], index: usize) -> bool {
        let (func, ctx, inputs) = (&*self.func, self.ctx, column(self.func, row, index));
        let any_constant = inputs.iter().any(|input| input.is_constant());
        let is_address = func.type_of(ctx, inputs[0]).is_ptr();
        func.operand_may_vary(ctx, row[0], index)
            && match func.op(row[0]) {
                Op::Store(_) => index == 0,
                // A phi of addresses hides from alias analysis which object is meant.
                Op::Load(_) | Op::Call(..) => false,
                Op::ExtractValue | Op::InsertValue => false,
                _ => !any_constant && !is_address,
            }
    }
}
