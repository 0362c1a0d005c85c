//! Takes an addition off the cycle that each iteration of a loop waits for.
//!
//! ```text
//! state = table[state + class[*p++]];         =>      state = (table + class[*p++])[state];
//! y = (u8)(((y + above) >> 1) + x);           =>      y = (u8)((y + (above + (x << 1))) >> 1);
//! ```
//!
//! The term that does not depend on the iteration before is added to another such, while the cycle is still on its way.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::erase_if_dead;

pub(super) fn shorten(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo) {
    let is_root = |op| matches!(op, Op::PtrAdd { .. } | Op::Cast(CastOp::Trunc));
    let roots: Vec<Inst> = func.insts_where(is_root).collect();
    let mut shortened = 0;
    for inst in roots {
        if !func.contains(inst) {
            continue;
        }
        let Some(this) = loops.loop_of(func.block_of(inst)) else {
            continue;
        };
        let cycles = Cycles {
            ctx: cx.ctx,
            func,
            loops,
            this,
        };
        if let Some(address) = cycles.address(inst) {
            address.rewrite(cx.ctx, func, inst);
            shortened += 1;
        } else if let Some(sum) = cycles.shifted_sum(inst) {
            sum.rewrite(cx.ctx, func);
            shortened += 1;
        }
    }
    cx.count("recurrences shortened", shortened);
}

/// A term of an address.
#[derive(Clone, Copy)]
struct Index {
    value: Value,
    scale: u32,
    /// Whether it is extended with its sign, if it is narrower than the address.
    is_signed: bool,
}

/// `base + early + late`, of which only `late` depends on what was loaded from there before.
struct Address {
    base: Value,
    early: Index,
    late: Index,
}

/// `root = trunc((early + late) >> amount) + outer`, of which only `late` depends on an earlier `root`.
struct ShiftedSum {
    root: Inst,
    early: Value,
    late: Value,
    amount: Value,
    outer: Value,
}

struct Cycles<'a> {
    ctx: &'a Context,
    func: &'a Function,
    loops: &'a LoopInfo,
    this: Loop,
}

impl Cycles<'_> {
    fn is_off_cycle(&self, value: Value, root: Inst) -> bool {
        self.loops.depends_on(self.func, self.this, value, root) == Some(false)
    }

    fn is_on_cycle(&self, value: Value, root: Inst) -> bool {
        self.loops.depends_on(self.func, self.this, value, root) == Some(true)
    }

    /// Which of two terms of `root` is on a cycle through it, if the other is not.
    fn late_one(&self, [first, second]: [Value; 2], root: Inst) -> Option<usize> {
        match self.loops.depends_on(self.func, self.this, first, root)? {
            true => self.is_off_cycle(second, root).then_some(0),
            false => self.is_on_cycle(second, root).then_some(1),
        }
    }

    /// The parts of the address `root`, if its late term is not yet the last to be added.
    fn address(&self, root: Inst) -> Option<Address> {
        let func = self.func;
        let (Op::PtrAdd { scale }, &[base, index]) = (func.op(root), func.operands(root)) else {
            return None;
        };
        let is_load = |user| matches!(func.op(user), Op::Load(_));
        if index.is_constant() || !func.ty(root).is_ptr() || !func.users(root).all(is_load) {
            return None;
        }
        let address = match self.terms_of_index(index, scale) {
            Some(terms) => {
                let late = self.late_one(terms.map(|term| term.value), root)?;
                Address {
                    base,
                    early: terms[1 - late],
                    late: terms[late],
                }
            }
            None => self.row_and_column(root)?,
        };
        // An address as wide as its indices wraps as their sum does.
        let width = self.ctx.index_type(func.ty(root)).int_width();
        let is_full_width = func.type_of(self.ctx, index).int_width() == width;
        (is_full_width && self.is_off_cycle(address.base, root)).then_some(address)
    }

    /// The two variable terms of an index that is a sum, or the extension of one that does not wrap.
    fn terms_of_index(&self, index: Value, scale: u32) -> Option<[Index; 2]> {
        let func = self.func;
        let (sum, needed) = match func.definition(index)? {
            (Op::Cast(CastOp::SExt), &[sum]) => (sum.as_inst()?, Flags::NSW),
            (Op::Cast(CastOp::ZExt), &[sum]) => (sum.as_inst()?, Flags::NUW),
            _ => (index.as_inst()?, Flags::empty()),
        };
        let (Op::Binary(BinaryOp::Add), &[left, right]) = (func.op(sum), func.operands(sum)) else {
            return None;
        };
        if !func.flags(sum).contains(needed) || left.is_constant() || right.is_constant() {
            return None;
        }
        let is_signed = needed != Flags::NUW;
        Some([left, right].map(|value| Index {
            value,
            scale,
            is_signed,
        }))
    }

    /// The parts of `table[row][column]`, if the row is late.
    fn row_and_column(&self, root: Inst) -> Option<Address> {
        let func = self.func;
        let index_of = |inst: Inst| match func.op(inst) {
            Op::PtrAdd { scale } => Some(Index {
                value: func.operand(inst, 1),
                scale,
                is_signed: true,
            }),
            _ => None,
        };
        let row = func.operand(root, 0).as_inst()?;
        let (late, early) = (index_of(row)?, index_of(root)?);
        if func.single_use(row).is_none() || self.late_one([late.value, early.value], root) != Some(0) {
            return None;
        }
        let base = func.operand(row, 0);
        Some(Address { base, early, late })
    }

    /// The sum that takes in the truncation `narrow`, if a term can cross the shift under that.
    fn shifted_sum(&self, narrow: Inst) -> Option<ShiftedSum> {
        let func = self.func;
        let only_used = |value: Value| func.single_use(value).and(func.definition(value));
        let (Op::Cast(CastOp::Trunc), &[shifted]) = (func.op(narrow), func.operands(narrow)) else {
            return None;
        };
        let (Op::Binary(BinaryOp::LShr | BinaryOp::AShr), &[sum, amount]) = only_used(shifted)? else {
            return None;
        };
        let (Op::Binary(BinaryOp::Add), &[left, right]) = only_used(sum)? else {
            return None;
        };
        let site = func.single_use(narrow)?;
        let root = site.user;
        // The bits that are kept must all be the sum's own, and none that the shift brings in.
        let room = func.type_of(self.ctx, sum).int_width()? - func.ty(narrow).int_width()?;
        if func.op(root) != Op::Binary(BinaryOp::Add) || self.ctx.as_u64(amount)? > room.into() {
            return None;
        }
        let outer = func.operand(root, 1 - site.index);
        let terms = [left, right];
        let late = self.late_one(terms, root)?;
        self.is_off_cycle(outer, root).then_some(ShiftedSum {
            root,
            early: terms[1 - late],
            late: terms[late],
            amount,
            outer,
        })
    }
}

impl Address {
    /// The address between the two additions may lie anywhere, so neither has flags.
    fn rewrite(&self, ctx: &Context, func: &mut Function, root: Inst) {
        let index_type = ctx.index_type(func.ty(root));
        let mut cursor = Cursor::before(func, ctx, root);
        let mut address = self.base;
        for Index {
            value,
            scale,
            is_signed,
        } in [self.early, self.late]
        {
            let index = cursor.resize(value, index_type, is_signed);
            address = cursor.ptr_add(address, index, scale, Flags::empty());
        }
        func.replace_uses(root, address);
        erase_if_dead(ctx, func, root);
    }
}

impl ShiftedSum {
    fn rewrite(&self, ctx: &Context, func: &mut Function) {
        let (narrow, wide) = (func.ty(self.root), func.type_of(ctx, self.late));
        let mut cursor = Cursor::before(func, ctx, self.root);
        let outer = cursor.resize(self.outer, wide, false);
        let scaled = cursor.binary(BinaryOp::Shl, outer, self.amount);
        let early = cursor.binary(BinaryOp::Add, self.early, scaled);
        let sum = cursor.binary(BinaryOp::Add, early, self.late);
        let shifted = cursor.binary(BinaryOp::LShr, sum, self.amount);
        let result = cursor.resize(shifted, narrow, false);
        func.replace_uses(self.root, result);
        erase_if_dead(ctx, func, self.root);
    }
}
