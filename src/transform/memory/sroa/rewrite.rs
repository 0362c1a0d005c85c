//! Replacing a slot by one for each piece, with each access rewritten for the pieces that it overlaps.

use smallvec::SmallVec;

use super::accesses::{Access, Accesses, Kind};
use super::bytes;
use super::debug::Variables;
use super::pieces::{Piece, overlapping};
use crate::ir::{Align, Context, Cursor, Flags, Function, Inst, Intrinsic, MdKind, MdSet, Op, Rewrite, Type, Value};
use crate::transform::utils::calls::promised_align;

/// A piece with its new slot.
#[derive(Clone, Copy)]
struct Home {
    piece: Piece,
    slot: Value,
    align: Align,
}

impl Home {
    /// Where the bytes that `access` shares with the piece start in the old slot, and how many they are.
    fn shared(&self, access: &Access) -> (u64, u64) {
        let start = access.start.max(self.piece.start);
        (start, access.end.min(self.piece.end) - start)
    }

    /// The type in which `len` of its bytes are moved.
    fn type_for(&self, len: u64) -> Type {
        self.piece
            .ty
            .filter(|_| len == self.piece.len())
            .unwrap_or_else(|| bytes::int_of(len))
    }

    fn read(&self, cursor: &mut Cursor<'_>, start: u64, ty: Type) -> Value {
        let whole = cursor.load(self.type_for(self.piece.len()), self.slot, self.align);
        bytes::extract(cursor, whole.into(), start - self.piece.start, ty)
    }

    fn write(&self, cursor: &mut Cursor<'_>, start: u64, value: Value) {
        let ty = self.type_for(self.piece.len());
        let whole = if cursor.ctx.store_size(cursor.type_of(value)) == Some(self.piece.len()) {
            bytes::extract(cursor, value, 0, ty)
        } else {
            let old = cursor.load(ty, self.slot, self.align);
            bytes::insert(cursor, old.into(), start - self.piece.start, value)
        };
        cursor.store(whole, self.slot, self.align);
    }
}

/// Replaces `slot`, and gives the new slots. Those of typed pieces are only ever accessed whole.
pub(super) fn split(
    ctx: &Context,
    func: &mut Function,
    slot: Inst,
    accesses: &Accesses,
    pieces: &[Piece],
    variables: &mut Variables,
) -> SmallVec<[Inst; 8]> {
    let Op::Alloca { align, kind, .. } = func.op(slot) else {
        unreachable!("only slots are split")
    };
    let mut made = SmallVec::new();
    let mut homes = SmallVec::<[Home; 8]>::new();
    for &piece in pieces {
        let ty = piece.ty.unwrap_or_else(|| ctx.array_type(Type::I8, piece.len()));
        let (align, pointer) = (align.at_offset(piece.start), func.ty(slot));
        let op = Op::Alloca { ty, align, kind };
        let new = Cursor::before(func, ctx, slot).insert(op, Flags::empty(), pointer, &[ctx.int(Type::I32, 1)]);
        variables.declare_piece(ctx, func, slot, new, piece.start, piece.len());
        made.push(new);
        homes.push(Home {
            piece,
            slot: new.into(),
            align,
        });
    }
    variables.forget(func, slot);
    for access in &accesses.list {
        rewrite(
            &mut Cursor::before(func, ctx, access.inst),
            access,
            &homes[overlapping(pieces, access)],
        );
    }
    for &marker in &accesses.markers {
        if func.contains(marker) {
            rewrite_marker(&mut Cursor::before(func, ctx, marker), marker, slot, &homes);
            func.erase(marker);
        }
    }
    for address in accesses.addresses.iter().rev() {
        func.erase(address.inst);
    }
    made
}

fn rewrite_marker(cursor: &mut Cursor<'_>, marker: Inst, slot: Inst, homes: &[Home]) {
    let (ctx, op) = (cursor.ctx, cursor.func.op(marker));
    let &[callee, address] = cursor.func.operands(marker) else {
        return;
    };
    let starts = cursor.func.intrinsic(ctx, marker) == Some(Intrinsic::LifetimeStart);
    for home in homes
        .iter()
        .filter(|home| address == slot.into() && (starts || home.piece.ty.is_none()))
    {
        cursor.insert(op, Flags::empty(), Type::VOID, &[callee, home.slot]);
    }
}

fn rewrite(cursor: &mut Cursor<'_>, access: &Access, homes: &[Home]) {
    let inst = access.inst;
    match (access.kind, homes) {
        (Kind::Load(ty) | Kind::Store(ty), [home]) if home.piece.ty == Some(ty) => {
            return cursor.func.set_operand(inst, usize::from(!access.reads()), home.slot);
        }
        (Kind::Load(ty), [home]) => {
            let value = home.read(cursor, access.start, ty);
            cursor.func.replace_uses(inst, value);
        }
        (Kind::Load(ty), _) => {
            let mut joined = None;
            for home in homes {
                let (start, len) = home.shared(access);
                let mut part = home.read(cursor, start, bytes::int_of(len));
                if may_stand_for_copy(cursor.ctx, cursor.func, inst) {
                    part = bytes::frozen(cursor, part);
                }
                joined = Some(bytes::join(
                    cursor,
                    joined,
                    access.end - access.start,
                    start - access.start,
                    part,
                ));
            }
            cursor
                .func
                .replace_uses(inst, joined.unwrap_or_else(|| cursor.ctx.undef(ty)));
        }
        (Kind::Store(_), [home]) => home.write(cursor, access.start, cursor.func.operand(inst, 0)),
        (Kind::Store(_), _) => {
            for home in homes {
                let (start, len) = home.shared(access);
                let part = bytes::extract(
                    cursor,
                    cursor.func.operand(inst, 0),
                    start - access.start,
                    home.type_for(len),
                );
                home.write(cursor, start, part);
            }
        }
        _ => {
            for home in homes {
                rewrite_range(cursor, access, home);
            }
        }
    }
    cursor.func.erase(inst);
}

/// Whether `load` may be what is left of a copy, in which poison in some bytes must not spoil the others.
fn may_stand_for_copy(ctx: &Context, func: &Function, load: Inst) -> bool {
    func.attachment(ctx, load, MdKind::NoUndef).is_none()
}

/// Does one piece's share of a copy or a fill.
fn rewrite_range(cursor: &mut Cursor<'_>, access: &Access, home: &Home) {
    let (ctx, inst) = (cursor.ctx, access.inst);
    let (start, len) = home.shared(access);
    let skipped = start - access.start;
    let far = match access.far_end(cursor.func) {
        Some(address) => {
            let align = promised_align(ctx, cursor.func, inst, usize::from(access.kind == Kind::CopyIn));
            (
                cursor.ptr_offset(address, skipped as i64, Flags::INBOUNDS),
                align.at_offset(skipped),
            )
        }
        None => (cursor.func.operand(inst, 2), Align::ONE),
    };
    if home.piece.ty.is_none() {
        let within = start - home.piece.start;
        let near = (
            cursor.ptr_offset(home.slot, within as i64, Flags::INBOUNDS),
            home.align.at_offset(within),
        );
        let intrinsic = match cursor.func.intrinsic(ctx, inst) {
            Some(Intrinsic::MemMove) | None => Intrinsic::MemCpy,
            Some(same) => same,
        };
        let (to, from) = if access.reads() { (far, near) } else { (near, far) };
        let size = ctx.int(cursor.type_of(cursor.func.operand(inst, 3)), len.into());
        let part = cursor.memory_intrinsic(intrinsic, to, from, size);
        return cursor
            .func
            .set_metadata(part, ctx.md_set_after(cursor.func.metadata(inst), Rewrite::Retyped));
    }
    let ty = home.type_for(len);
    // The other end is an address, or the byte of a fill.
    let (other_end, other_align) = far;
    let outside = match access.kind {
        Kind::Fill => {
            let value = bytes::repeat(cursor, other_end, ty);
            return home.write(cursor, start, value);
        }
        Kind::CopyIn => {
            let load = cursor.load(ty, other_end, other_align);
            home.write(cursor, start, load.into());
            load
        }
        _ => {
            let value = home.read(cursor, start, ty);
            cursor.store(value, other_end, other_align)
        }
    };
    cursor
        .func
        .set_metadata(outside, field_metadata(ctx, cursor.func.metadata(inst), skipped, len));
}

/// The attachments for an access to some bytes of a copy, with the type of the field if `!tbaa.struct` has it.
fn field_metadata(ctx: &Context, copy: MdSet, offset: u64, len: u64) -> MdSet {
    let tag = ctx.attachment(copy, MdKind::TbaaStruct).and_then(|fields| {
        // Each field is its offset, its size and its tag.
        let fields = ctx.md(fields);
        let number = |index| ctx.as_u64(fields.operand(index).as_value()?);
        let mut starts = (0..fields.operands().len()).step_by(3);
        let field = starts.find(|&start| number(start) == Some(offset) && number(start + 1) == Some(len))?;
        fields.operand(field + 2).as_node()
    });
    ctx.md_set_with(ctx.md_set_after(copy, Rewrite::Retyped), MdKind::Tbaa, tag)
}
