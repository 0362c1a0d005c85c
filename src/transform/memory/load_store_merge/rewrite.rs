//! Rewriting: one vector access in place of a run.
//!
//! Members of different types are cut into integer lanes of the narrowest element by `bitcast`, which is defined by the
//! bytes in memory and so is right for either byte order. Shifts of one wide integer would not do: a poison field would
//! spoil its neighbours, whereas a poison lane does not.

use smallvec::SmallVec;

use super::{Member, Run};
use crate::analysis::address::base_and_offset;
use crate::analysis::loop_access::accessed_type;
use crate::ir::{CastOp, Context, Cursor, Flags, Function, MdKind, MdSet, Op, Position, Rewrite, Type, Value, eval};
use crate::pass::PassContext;
use crate::transform::utils::fold::{cast, insert_lanes, shuffle, without_pointers};

/// Replaces the members of `run`.
pub(super) fn apply(cx: &PassContext<'_>, func: &mut Function, run: &Run, prefers_integers: bool) {
    let (ctx, anchor) = (cx.ctx, run.anchor());
    if run.members[1..].iter().all(|member| member.is_repeat) {
        return remove_repeats(cx, func, run);
    }
    if let Some(slot) = run.realigned_slot
        && let Op::Alloca { ty, align, kind } = func.op(slot)
    {
        func.set_op(
            slot,
            Op::Alloca {
                ty,
                align: align.max(run.align),
                kind,
            },
        );
    }
    let element = |member: &Member| ctx.scalar_type(accessed_type(ctx, func, member.inst));
    let is_uniform = run
        .members
        .iter()
        .all(|member| element(member) == element(&run.members[0]));
    let lane = if is_uniform {
        element(&run.members[0])
    } else {
        Type::int(8 * run.lane_bytes as u32)
    };
    let vector = ctx.vector_type(lane, (run.bytes / run.lane_bytes) as u32);
    let metadata = common_metadata(ctx, func, run);
    let is_store = matches!(func.op(anchor.inst), Op::Store(_));
    let what = func.op(anchor.inst).mnemonic();
    cx.applied(func, anchor.inst, || {
        format!("merged {} {what}s into one of {} bytes", run.members.len(), run.bytes)
    });
    cx.count(if is_store { "wide stores" } else { "wide loads" }, 1);
    cx.count("accesses removed", run.members.len() - 1);

    let mut lanes = Lanes {
        cursor: Cursor::before(func, ctx, anchor.inst),
        run,
        lane,
        vector,
    };
    if is_store {
        let wants_integer = (prefers_integers || !is_uniform) && cx.target.is_legal_int(8 * run.bytes as u32);
        lanes.replace_stores(metadata, wants_integer);
    } else {
        lanes.replace_loads(metadata);
    }
}

/// Leaves the first load, or the last store, of a run whose members all have one address and one type.
fn remove_repeats(cx: &PassContext<'_>, func: &mut Function, run: &Run) {
    let kept = run.members[0].inst;
    let repeats = &run.members[1..];
    cx.applied(func, kept, || {
        format!("made {} more of its kind needless", repeats.len())
    });
    cx.count("accesses removed", repeats.len());
    for repeat in repeats {
        if matches!(func.op(kept), Op::Store(_)) {
            func.erase(repeat.inst);
        } else {
            func.merge_promises(cx.ctx, kept, repeat.inst);
            func.replace(repeat.inst, kept);
        }
    }
}

/// The attachments that all members have, and that hold for their bytes whatever the type.
fn common_metadata(ctx: &Context, func: &Function, run: &Run) -> MdSet {
    let all = run.members.iter().map(|member| func.metadata(member.inst));
    let common = all
        .reduce(|a, b| ctx.merge_md_sets(a, b))
        .filter(|_| !run.is_speculative)
        .unwrap_or_default();
    ctx.md_set_with(
        ctx.md_set_after(common, Rewrite::Retyped),
        MdKind::Tbaa,
        ctx.attachment(common, MdKind::Tbaa),
    )
}

/// A value for some lanes of the vector.
struct Part {
    span: std::ops::Range<u32>,
    value: Value,
}

/// Moves the members of a run into and out of the lanes of its vector.
struct Lanes<'a> {
    cursor: Cursor<'a>,
    run: &'a Run,
    lane: Type,
    vector: Type,
}

impl Lanes<'_> {
    fn replace_stores(&mut self, metadata: MdSet, wants_integer: bool) {
        let mut value = self.pack();
        if wants_integer {
            value = self.as_integer(value).unwrap_or(value);
        }
        let address = self.cursor.func.operand(self.run.members[0].inst, 1);
        let wide = self.cursor.store(value, address, self.run.align);
        self.cursor.func.set_metadata(wide, metadata);
        for member in &self.run.members {
            self.cursor.func.erase(member.inst);
        }
    }

    fn replace_loads(&mut self, metadata: MdSet) {
        // The lowest address may be computed later, so it is derived from the anchor's.
        let anchor = self.run.anchor();
        let mut address = self.cursor.func.operand(anchor.inst, 0);
        if anchor.offset != 0 {
            let (base, offset) = base_and_offset(self.cursor.ctx, self.cursor.func, address);
            address = self
                .cursor
                .ptr_offset(base, offset.wrapping_sub_unsigned(anchor.offset), Flags::empty());
        }
        let wide = self.cursor.load(self.vector, address, self.run.align);
        self.cursor.func.set_metadata(wide, metadata);
        // One lane of another type would spoil them all.
        self.cursor
            .func
            .set_attachment(self.cursor.ctx, wide, MdKind::Tbaa, None);
        for member in &self.run.members {
            self.cursor.position = Position::Before(member.inst);
            self.cursor.location = self.cursor.func.location(member.inst);
            let value = self.unpack(wide.into(), member);
            let func = &mut *self.cursor.func;
            let name = func.value_name(member.inst.into()).to_owned();
            func.set_value_name(value, &name);
            func.replace(member.inst, value);
        }
    }

    /// The lanes that a member takes.
    fn span(&self, member: &Member) -> std::ops::Range<u32> {
        (member.offset / self.run.lane_bytes) as u32..((member.offset + member.bytes) / self.run.lane_bytes) as u32
    }

    /// `ty` with integers in place of pointers, unless the lanes are pointers themselves.
    fn castable(&self, ty: Type) -> Type {
        if self.lane.is_ptr() {
            ty
        } else {
            without_pointers(self.cursor.ctx, ty)
        }
    }

    /// The value that a load of the run gave.
    fn unpack(&mut self, wide: Value, member: &Member) -> Value {
        let (span, ty) = (self.span(member), self.cursor.func.ty(member.inst));
        let part = match span.len() {
            1 => self.cursor.extract_element(wide, span.start),
            _ => shuffle(&mut self.cursor, wide, None, span.map(Some)),
        };
        let castable = self.castable(ty);
        let bits = cast(&mut self.cursor, CastOp::Bitcast, part, castable);
        cast(&mut self.cursor, CastOp::IntToPtr, bits, ty)
    }

    /// The vector that the stores of the run leave in memory.
    fn pack(&mut self) -> Value {
        let ctx = self.cursor.ctx;
        let count = (self.run.bytes / self.run.lane_bytes) as u32;
        let mut constants = SmallVec::<[Value; 16]>::from_elem(ctx.poison(self.lane), count as usize);
        let mut variables = SmallVec::<[_; 8]>::new();
        for member in self.run.members.iter().filter(|member| !member.is_repeat) {
            let part = self.stored_part(member);
            match self.constant_lanes(&part) {
                Some(lanes) => constants[part.span.start as usize..part.span.end as usize].copy_from_slice(&lanes),
                None => variables.push(part),
            }
        }
        if variables.len() == count as usize
            && let Some(whole) = self.copied_vector(&variables)
        {
            return whole;
        }
        let mut packed = ctx.aggregate(self.vector, &constants);
        for Part { span, value } in variables {
            packed = match span.len() {
                1 => self.cursor.insert_element(packed, value, span.start),
                _ => insert_lanes(&mut self.cursor, packed, value, span),
            };
        }
        packed
    }

    /// What a member stores, as lanes.
    fn stored_part(&mut self, member: &Member) -> Part {
        let span = self.span(member);
        let stored = self.cursor.func.operand(member.inst, 0);
        let castable = self.castable(self.cursor.type_of(stored));
        let bits = cast(&mut self.cursor, CastOp::PtrToInt, stored, castable);
        let ty = match span.len() {
            1 => self.lane,
            lanes => self.cursor.ctx.vector_type(self.lane, lanes as u32),
        };
        Part {
            span,
            value: cast(&mut self.cursor, CastOp::Bitcast, bits, ty),
        }
    }

    /// The lanes of a part that is plain data. The address of a global in a vector constant would need a relocation.
    fn constant_lanes(&self, part: &Part) -> Option<SmallVec<[Value; 16]>> {
        let ctx = self.cursor.ctx;
        if !part.value.is_constant() {
            return None;
        }
        let lane = |index: usize| match part.span.len() {
            1 => Some(part.value),
            _ => ctx.constant_member(part.value, index as u64),
        };
        let is_data = |&lane: &Value| {
            ctx.constant(lane)
                .is_some_and(|constant| constant.operands().is_empty())
        };
        (0..part.span.len()).map(|index| lane(index).filter(is_data)).collect()
    }

    /// The vector from which each of these parts was taken at the very lane that it goes to.
    fn copied_vector(&self, parts: &[Part]) -> Option<Value> {
        let source = |part: &Part| match self.cursor.func.definition(part.value)? {
            (Op::ExtractElement, &[vector, lane]) if self.cursor.ctx.as_u64(lane)? == u64::from(part.span.start) => {
                Some(vector)
            }
            _ => None,
        };
        let vector = source(parts.first()?).filter(|&vector| self.cursor.type_of(vector) == self.vector)?;
        parts.iter().all(|part| source(part) == Some(vector)).then_some(vector)
    }

    /// A constant vector as one integer, if none of its lanes is poison or `undef`.
    fn as_integer(&self, vector: Value) -> Option<Value> {
        let ctx = self.cursor.ctx;
        let lanes = ctx
            .constant(vector)
            .filter(|_| !ctx.is_undef_or_poison(vector) && !self.lane.is_ptr())?
            .operands();
        if lanes.iter().any(|&lane| ctx.is_undef_or_poison(lane)) {
            return None;
        }
        eval::fold(
            ctx,
            Op::Cast(CastOp::Bitcast),
            Flags::empty(),
            Type::int(8 * self.run.bytes as u32),
            &[vector],
        )
    }
}
