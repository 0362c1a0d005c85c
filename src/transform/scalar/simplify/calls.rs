//! Calls: the intrinsics that speak to the optimiser, small copies and fills, and calls that are made twice.

use super::walk::Walk;

use crate::analysis::alias::write_back_keeps_type;
use crate::ir::{
    Access, Attr, Constant, Cursor, Flags, Inst, Intrinsic, MdKind, Op, Rewrite, TailKind, Type, Value, eval,
};
use crate::transform::utils::calls::promised_align;

/// The weights of the expected and of any other way out of a branch.
const EXPECTED_WEIGHTS: [u32; 2] = [2000, 1];
/// How many casts and comparisons may lie between an expectation and its branch.
const EXPECTATION_DEPTH: u32 = 4;

impl Walk<'_> {
    pub(super) fn visit_call(&mut self, inst: Inst) {
        let ctx = self.ctx;
        let op = self.func.op(inst);
        let ty = self.func.ty(inst);
        let Some(call) = self.func.call(ctx, inst) else { return };

        let intrinsic = call.intrinsic;
        let memory = call.memory().overall();
        let is_ordinary =
            matches!(op, Op::Call(_, tail) if tail != TailKind::MustTail) && call.bundle_operands.is_empty();

        // An equal earlier call cannot stand for such a one.
        let is_unique = memory.writes()
            || matches!(ty, Type::TOKEN | Type::VOID)
            || call.ret_has(Attr::NoAlias)
            || !self.func.is_mergeable(ctx, inst)
            || self.func.may_change_thread(ctx, &call);
        let has_range = ty.is_int()
            && (call.ret_attrs().iter().any(|attrs| attrs.range().is_some())
                || self.func.metadata(inst) != Default::default());
        if (!memory.writes() || intrinsic.is_some_and(|known| !known.is_memory_transfer_or_set()))
            && self.func.is_dead(ctx, inst)
        {
            return self.erase(inst);
        }
        if is_ordinary {
            let is_handled = match intrinsic {
                Some(known) => self.visit_intrinsic(inst, known),
                None => self.simplify_library_call(inst),
            };
            if is_handled {
                return;
            }
        }
        if memory.writes() {
            self.note_write(inst);
        }
        if !is_ordinary {
            return;
        }
        if is_unique {
            if has_range {
                self.learn(inst);
            }
        } else if intrinsic.is_some() && !memory.reads() {
            self.visit_pure(inst);
        } else {
            self.number_call(inst, memory.reads());
        }
    }

    /// Replaces a call that writes nothing by an earlier one, with no write between them if it `reads`.
    fn number_call(&mut self, inst: Inst, reads: bool) {
        if self.learn(inst) || reads && self.is_revisiting() {
            return;
        }
        let (func, ctx, dom) = (&*self.func, self.ctx, self.dom);
        let memory = &mut self.tables.memory;
        memory.note_read(inst);
        let usable = |other| dom.inst_dominates(func, other, inst) && (!reads || memory.saw_same_state(other, inst));
        if let Some(other) = self.tables.expressions.find_or_record(ctx, func, inst, usable) {
            self.merge(inst, other);
        }
    }

    /// Says whether the call has been dealt with.
    fn visit_intrinsic(&mut self, inst: Inst, known: Intrinsic) -> bool {
        let ctx = self.ctx;
        match (known, &self.func.operands(inst)[1..]) {
            (Intrinsic::Expect | Intrinsic::ExpectWithProbability, &[value, expected, ref probability @ ..]) => {
                let weights = match probability.first().and_then(|&probability| ctx.constant(probability)) {
                    Some(Constant::Float(Type::F64, bits)) => {
                        let share = f64::from_bits(bits as u64).clamp(0.0, 1.0);
                        [share, 1.0 - share].map(|share| (share * f64::from(1 << 20)) as u32 + 1)
                    }
                    _ => EXPECTED_WEIGHTS,
                };
                if ctx.as_int(expected).is_some() {
                    self.weigh_users(inst, expected, weights, EXPECTATION_DEPTH);
                }
                self.replace(inst, value);
            }
            (Intrinsic::IsConstant, &[value]) => {
                let folded = value
                    .is_constant()
                    .then(|| eval::fold_intrinsic(ctx, known, Flags::empty(), Type::I1, &[value]));
                let Some(answer) = folded.flatten().or(self.options.after_inlining.then_some(Value::FALSE)) else {
                    return false;
                };
                self.replace(inst, answer);
            }
            (Intrinsic::ObjectSize, &[pointer, at_least, ..]) => {
                let unknown = self
                    .options
                    .after_inlining
                    .then_some(if at_least == Value::TRUE { 0 } else { -1 });
                let is_dynamic = self.func.operands(inst).last() != Some(&Value::FALSE);
                let Some(size) = self.bytes_left(pointer).or(unknown.filter(|_| !is_dynamic)) else {
                    return false;
                };
                self.replace(inst, ctx.int(self.func.ty(inst), size));
            }
            (Intrinsic::Assume, &[condition]) if !self.is_revisiting() => {
                self.assume(condition, true);
            }
            (_, &[to, from, size, Value::FALSE]) if known.is_memory_transfer_or_set() => {
                return self.simplify_transfer(inst, known, to, from, size);
            }
            _ => return false,
        }
        true
    }

    /// How many bytes lie from `pointer` to the end of the slot or global that it points into.
    fn bytes_left(&self, pointer: Value) -> Option<i128> {
        let (base, offset) = self.split_address(pointer);
        let size = match base.as_inst() {
            Some(slot) => self.func.slot_size(self.ctx, slot)?,
            None => {
                let symbol = self.ctx.symbol(base.as_global()?);
                let is_settled = symbol.is_definition() && !symbol.is_interposable();
                self.ctx.alloc_size(symbol.as_variable().filter(|_| is_settled)?.ty)?
            }
        };
        Some(
            u64::try_from(offset)
                .map_or(0, |offset| size.saturating_sub(offset))
                .into(),
        )
    }

    /// Erases a copy or fill that does nothing, and makes one of a register's size a plain store.
    fn simplify_transfer(&mut self, inst: Inst, known: Intrinsic, to: Value, from: Value, size: Value) -> bool {
        let ctx = self.ctx;
        let fills = matches!(known, Intrinsic::MemSet | Intrinsic::MemSetInline);
        let bytes = ctx.as_u64(size);
        let changes_nothing = bytes == Some(0) || to == from && write_back_keeps_type(ctx, None);
        if changes_nothing || fills && ctx.is_poison(from) {
            self.erase(inst);
            return true;
        }
        let is_register =
            |&bytes: &u64| bytes <= 8 && bytes.is_power_of_two() && self.cx.target.is_legal_int(8 * bytes as u32);
        let Some(bytes) = bytes.filter(is_register) else {
            return false;
        };
        if self.is_revisiting() {
            return false;
        }
        let ty = Type::int(8 * bytes as u32);
        let [to_align, from_align] = [0, 1].map(|position| promised_align(ctx, self.func, inst, position));
        // A tag on a copy names the type of the whole, and so holds for one access to the whole.
        let tag = self.func.attachment(ctx, inst, MdKind::Tbaa);
        let kept = ctx.md_set_with(
            ctx.md_set_after(self.func.metadata(inst), Rewrite::Retyped),
            MdKind::Tbaa,
            tag,
        );
        let (value, first) = if fills {
            let Some(byte) = ctx.as_u64(from) else { return false };
            (ctx.int(ty, u64::from_le_bytes([byte as u8; 8]).into()), inst)
        } else {
            let load = Cursor::before(self.func, ctx, inst).load(ty, from, from_align);
            self.func.set_metadata(load, kept);
            (load.into(), load)
        };
        self.func
            .rewrite(inst, Op::Store(Access::plain(to_align)), Flags::empty(), &[value, to]);
        self.func.set_metadata(inst, kept);
        self.visit_next(&[first]);
        true
    }

    /// A pointer as a base and a constant distance from it in bytes.
    #[inline]
    pub(super) fn split_address(&self, pointer: Value) -> (Value, i64) {
        match self.func.definition(pointer) {
            Some((Op::PtrAdd { scale: 1 }, &[base, index])) => {
                self.ctx.as_i64(index).map_or((pointer, 0), |offset| (base, offset))
            }
            None if pointer.is_constant() => eval::split_address(self.ctx, pointer),
            _ => (pointer, 0),
        }
    }
}
