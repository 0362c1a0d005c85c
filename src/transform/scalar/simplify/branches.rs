//! Branches and switches: folding those that are decided, and dropping the cases that cannot occur.

use smallvec::SmallVec;

use super::walk::Walk;
use crate::analysis::value_facts::{IntRange, null_is_invalid, tracked_width};
use crate::ir::{BinaryOp, CastOp, Edge, Flags, Inst, IntConstant, IntPredicate, MdKind, Op, Value, eval};
use crate::transform::utils::edges::{fold_to_jump, remove_cases, swap_branch, way_taken};

/// How many uses of a pointer are searched for an access that shows it not to be null.
const ACCESS_BUDGET: usize = 24;
/// How many uses of each offset from that pointer are searched too.
const OFFSET_ACCESS_BUDGET: usize = 4;

impl Walk<'_> {
    pub(super) fn visit_branch(&mut self, branch: Inst) {
        let condition = self.func.operand(branch, 0);
        if let Some((Op::Binary(BinaryOp::Xor), &[opposite, Value::TRUE])) = self.func.definition(condition) {
            swap_branch(self.ctx, self.func, branch);
            self.set_operand(branch, 0, opposite);
        }
        let condition = self.func.operand(branch, 0);
        if condition.is_constant() && (self.ctx.as_int(condition).is_some() || self.ctx.is_undef_or_poison(condition)) {
            self.keep_only(branch, way_taken(self.func, branch, condition));
        }
    }

    pub(super) fn visit_switch(&mut self, switch: Inst) {
        while self.undo_selector(switch) {}
        let selector = self.func.operand(switch, 0);
        let cases = &self.func.operands(switch)[1..];
        if self.ctx.as_int(selector).is_some() || self.ctx.is_undef_or_poison(selector) {
            return self.keep_only(switch, way_taken(self.func, switch, selector));
        }
        let Some(width) = tracked_width(self.func.type_of(self.ctx, selector)).filter(|_| !self.is_revisiting()) else {
            return;
        };
        let cannot_occur = |&index: &usize| {
            let case = self
                .ctx
                .as_u64(cases[index - 1])
                .map(|case| IntRange::new(width, case, case));
            case.and_then(|case| self.tables.known.lies_in(self.ctx, self.func, selector, case)) == Some(false)
        };
        let dead: SmallVec<[usize; 8]> = (1..=cases.len()).rev().filter(cannot_occur).collect();
        if dead.len() == cases.len() {
            return self.keep_only(switch, 0);
        }
        if !dead.is_empty() {
            let from = self.func.block_of(switch);
            for &index in &dead {
                self.lose_edge(Edge { from, index });
            }
            remove_cases(self.ctx, self.func, switch, dead);
        }
    }

    /// Makes a switch on an extension, or on a sum with a constant, one on the operand of that.
    fn undo_selector(&mut self, switch: Inst) -> bool {
        let ctx = self.ctx;
        let selector = self.func.operand(switch, 0);
        let Some((op, &[inner, ref rest @ ..])) = self.func.definition(selector) else {
            return false;
        };
        let ty = self.func.type_of(ctx, inner);
        let Some(width) = tracked_width(ty).filter(|&width| width == 1 || self.cx.target.is_legal_int(width)) else {
            return false;
        };
        let is_lossless = selector
            .as_inst()
            .is_some_and(|inst| self.func.flags(inst).contains(Flags::NUW));
        let undo = |&case: &Value| {
            let case = ctx.as_int(case)?;
            let cut = IntConstant::new(width, case.unsigned());
            let number = match op {
                Op::Cast(CastOp::ZExt) if cut.unsigned() == case.unsigned() => cut.signed(),
                Op::Cast(CastOp::SExt) if cut.signed() == case.signed() => cut.signed(),
                Op::Cast(CastOp::Trunc) if is_lossless => case.unsigned() as i128,
                Op::Binary(BinaryOp::Add) => case.signed() - ctx.as_int(rest[0])?.signed(),
                _ => return None,
            };
            Some(ctx.int(ty, number))
        };
        let cases: Option<SmallVec<[Value; 8]>> = self.func.operands(switch)[1..].iter().map(undo).collect();
        let Some(cases) = cases.filter(|cases| !cases.is_empty()) else {
            return false;
        };
        for (index, case) in cases.into_iter().enumerate() {
            self.func.set_operand(switch, index + 1, case);
        }
        self.set_operand(switch, 0, inner);
        true
    }

    /// Replaces a terminator by a jump along one of its edges. Second visits leave that to the next walk, as only
    /// a walk clears away the blocks that are cut off.
    fn keep_only(&mut self, terminator: Inst, kept: usize) {
        if self.is_revisiting() {
            return;
        }
        let from = self.func.block_of(terminator);
        let selector = self.func.operand(terminator, 0);
        for index in 0..self.func.succs(from).len() {
            self.lose_edge(Edge { from, index });
        }
        fold_to_jump(self.ctx, self.func, from, self.func.succs(from)[kept]);
        self.make_room();
        self.release(selector);
    }

    /// Takes `condition` to be `truth` from here on.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        self.tables
            .known
            .assume_condition(self.ctx, self.func, condition, truth);
    }

    /// An access through a choice between null and another pointer shows which way the choice went.
    #[inline]
    pub(super) fn avoid_null(&mut self, access: Inst, index: usize) {
        if !self.has_selects {
            return;
        }
        let (func, ctx) = (&*self.func, self.ctx);
        let address = func.operand(access, index);
        let Some((Op::Select, &[condition, if_true, if_false])) = func.definition(address) else {
            return;
        };
        let truth = ctx.is_zero(if_false);
        if (truth || ctx.is_zero(if_true)) && self.null_cannot_be_accessed(address) && !self.is_revisiting() {
            self.assume(condition, truth);
            self.set_operand(access, index, if truth { if_true } else { if_false });
        }
    }

    fn null_cannot_be_accessed(&self, pointer: Value) -> bool {
        null_is_invalid(self.ctx, self.func, self.func.type_of(self.ctx, pointer)) && !self.cx.target.null_is_readable()
    }

    /// Decides a comparison with null of a pointer that has already been read or written through.
    #[inline]
    pub(super) fn decide_null_test(&mut self, inst: Inst) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let (Op::ICmp(predicate), &[pointer, null]) = (func.op(inst), func.operands(inst)) else {
            return false;
        };
        let ty = func.type_of(ctx, pointer);
        if !ty.is_ptr() || !predicate.is_equality() || !ctx.is_zero(null) || func.single_use(pointer).is_some() {
            return false;
        }
        let accesses = |user: Inst, address: Value| {
            let is_plain = func.op(user).access().is_some_and(|access| access.is_plain());
            is_plain && func.accessed_address(user) == Some(address) && self.dom.inst_dominates(func, user, inst)
        };
        let proves = |user: Inst| match func.op(user) {
            Op::PtrAdd { .. } if func.flags(user).contains(Flags::INBOUNDS) => {
                self.dom.inst_dominates(func, user, inst)
                    && func
                        .users(user)
                        .take(OFFSET_ACCESS_BUDGET)
                        .any(|next| accesses(next, user.into()))
            }
            _ => accesses(user, pointer),
        };
        let decided = func.users(pointer).take(ACCESS_BUDGET).any(proves) && self.null_cannot_be_accessed(pointer);
        if decided {
            self.replace(inst, (predicate == IntPredicate::Ne).into());
        }
        decided
    }

    /// Gives weights to the branches, switches and selects that `value` decides, given what it is `expected` to be.
    pub(super) fn weigh_users(&mut self, value: Inst, expected: Value, [likely, unlikely]: [u32; 2], depth: u32) {
        let users: SmallVec<[Inst; 4]> = self
            .func
            .uses(value)
            .filter(|site| site.index == 0)
            .map(|site| site.user)
            .collect();
        for user in users {
            let (op, operands) = (self.func.op(user), self.func.operands(user));
            let (ways, taken) = match op {
                Op::Branch | Op::Select => (2, usize::from(expected != Value::TRUE)),
                Op::Switch => (
                    operands.len(),
                    operands.iter().position(|&case| case == expected).unwrap_or(0),
                ),
                _ => {
                    let guessed: SmallVec<[Value; 2]> =
                        [expected].into_iter().chain(operands.iter().copied().skip(1)).collect();
                    let result = eval::fold(self.ctx, op, Flags::empty(), self.func.ty(user), &guessed);
                    if let Some(result) = result.filter(|&result| depth > 0 && self.ctx.as_int(result).is_some()) {
                        self.weigh_users(user, result, [likely, unlikely], depth - 1);
                    }
                    continue;
                }
            };
            if self.func.attachment(self.ctx, user, MdKind::Prof).is_none() {
                let weights: SmallVec<[u32; 2]> = (0..ways)
                    .map(|way| if way == taken { likely } else { unlikely })
                    .collect();
                self.func.set_branch_weights(self.ctx, user, &weights);
            }
        }
    }
}
