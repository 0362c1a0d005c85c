//! Sinking the instruction that every predecessor of a block ends with.

use std::mem::discriminant;

use smallvec::SmallVec;

use super::Cleaner;
use crate::ir::{Block, Function, Inst, Op, Position, TailKind, Value};

/// How many predecessors a block may have.
const PRED_BUDGET: usize = 16;

/// One instruction from each predecessor.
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

/// How the last instructions of a block's predecessors become one.
struct Sinking {
    row: Row,
    /// The phi that merges their results, if those are used.
    result: Option<Inst>,
    /// The operand in which they differ, which needs a phi.
    varying_operand: Option<usize>,
    /// The addresses that sink with them.
    addresses: SmallVec<[Row; 2]>,
}

impl Cleaner<'_> {
    /// Moves the last instruction of every predecessor into `block`, where they differ in one operand at most.
    pub(super) fn sink_common_tail(&mut self, block: Block) -> bool {
        let Some(sinking) = self.alike_tails(block).and_then(|row| self.plan_sinking(block, row)) else {
            return false;
        };
        let kept = sinking.row[0];
        if let Some(index) = sinking.varying_operand {
            let phi = self.phi_of(block, &column(self.func, &sinking.row, index));
            self.func.set_operand(kept, index, phi.into());
        }
        if let Some(phi) = sinking.result {
            self.func.replace(phi, kept);
        }
        self.merge_at_start(block, &sinking.row);
        for addresses in &sinking.addresses {
            self.merge_at_start(block, addresses);
        }
        for index in 0..self.func.preds(block).len() {
            let pred = self.func.preds(block)[index];
            self.revisit_preds(pred);
            self.revisit(pred);
        }
        true
    }

    /// The last instructions of the predecessors of `block`, if they do the same but for their operands.
    fn alike_tails(&self, block: Block) -> Option<Row> {
        let (func, ctx) = (&*self.func, self.ctx);
        let preds = func.preds(block);
        if !(2..=PRED_BUDGET).contains(&preds.len()) || self.tables.order.is_header(block) {
            return None;
        }
        let mut row = Row::new();
        for &pred in preds {
            let end = func.last_inst(pred)?;
            if func.op(end) != Op::Jump || pred == block {
                return None;
            }
            row.push(func.prev_inst(end)?);
            if discriminant(&func.op(row[row.len() - 1])) != discriminant(&func.op(row[0])) {
                return None;
            }
        }
        let first = row[0];
        let types = |inst| func.operands(inst).iter().map(|&operand| func.type_of(ctx, operand));
        let is_alike = |&inst: &Inst| {
            func.ty(inst) == func.ty(first)
                && func.merged_op(ctx, first, inst).is_some()
                && types(inst).eq(types(first))
        };
        (row.iter().all(|&inst| self.may_sink(inst)) && row[1..].iter().all(is_alike)).then_some(row)
    }

    fn plan_sinking(&self, block: Block, row: Row) -> Option<Sinking> {
        let func = &*self.func;
        let first = row[0];
        let is_in_block = |inst: Inst| func.block_of(inst) == block;
        let result = func
            .single_use(first)
            .map(|site| site.user)
            .filter(|&user| func.op(user) == Op::Phi && is_in_block(user));
        for (index, &inst) in row.iter().enumerate() {
            // The results must be unused, or be all the inputs of one phi.
            let is_merged = match result {
                Some(phi) => func.operand(phi, index) == inst.into() && func.single_use(inst).is_some(),
                None => !func.is_used(inst),
            };
            if !is_merged
                || func
                    .operands(inst)
                    .iter()
                    .filter_map(|operand| operand.as_inst())
                    .any(is_in_block)
            {
                return None;
            }
        }
        let mut varying_operand = None;
        let mut addresses = SmallVec::new();
        for index in 0..func.operands(first).len() {
            if row
                .iter()
                .all(|&inst| func.operand(inst, index) == func.operand(first, index))
            {
                continue;
            }
            if let Some(twins) = twin_addresses(func, &row, index) {
                addresses.push(twins);
            } else if varying_operand.is_none() && self.may_merge_operand(&row, index) {
                varying_operand = Some(index);
            } else {
                return None;
            }
        }
        Some(Sinking {
            row,
            result,
            varying_operand,
            addresses,
        })
    }

    /// A phi of `block` with these inputs, made if there is none.
    fn phi_of(&mut self, block: Block, inputs: &[Value]) -> Inst {
        if let Some(phi) = self
            .func
            .phis(block)
            .take(PRED_BUDGET)
            .find(|&phi| self.func.operands(phi) == inputs)
        {
            return phi;
        }
        let phi = self.func.add_phi(block, self.func.type_of(self.ctx, inputs[0]));
        self.func.set_operands(phi, inputs);
        phi
    }

    /// Moves the first of `row` to the start of `block`, where it stands for them all.
    fn merge_at_start(&mut self, block: Block, row: &[Inst]) {
        let kept = row[0];
        self.func.move_to(kept, Position::Start(block));
        for &other in &row[1..] {
            self.func.merge_promises(self.ctx, kept, other);
            let location = self
                .ctx
                .merge_locations(self.func.location(kept), self.func.location(other));
            self.func.set_location(kept, location);
            self.func.erase(other);
        }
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
