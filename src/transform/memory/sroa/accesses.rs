//! Everything that touches one slot, by byte range.

use crate::ir::{CastOp, Context, Function, Inst, Intrinsic, Op, Type, TypeData, Use, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Load(Type),
    Store(Type),
    Fill,
    CopyIn,
    CopyOut,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub start: u64,
    pub end: u64,
    pub inst: Inst,
    pub kind: Kind,
}

impl Access {
    pub fn ty(&self) -> Option<Type> {
        if let Kind::Load(ty) | Kind::Store(ty) = self.kind {
            Some(ty)
        } else {
            None
        }
    }

    pub fn reads(&self) -> bool {
        matches!(self.kind, Kind::Load(_) | Kind::CopyOut)
    }

    /// The address at the other end of a copy.
    pub fn far_end(&self, func: &Function) -> Option<Value> {
        match self.kind {
            Kind::CopyIn => Some(func.operand(self.inst, 2)),
            Kind::CopyOut => Some(func.operand(self.inst, 1)),
            _ => None,
        }
    }
}

/// An address at a constant offset in the slot.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub inst: Inst,
    offset: i64,
}

#[derive(Default)]
pub(super) struct Accesses {
    pub list: Vec<Access>,
    /// The slot and the addresses derived from it, each after its base.
    pub addresses: Vec<Address>,
    /// Lifetime markers, and assumptions about the address.
    pub markers: Vec<Inst>,
    /// The phis and selects that an address goes into.
    pub merges: Vec<Inst>,
    /// The use that is not understood, if there is one.
    pub obstacle: Option<Inst>,
}

impl Accesses {
    /// Lists the uses of a slot of `size` bytes. False if one lets the address escape or is not understood.
    pub fn collect(&mut self, ctx: &Context, func: &Function, slot: Inst, size: u64) -> bool {
        self.list.clear();
        self.markers.clear();
        self.merges.clear();
        self.addresses.clear();
        self.addresses.push(Address { inst: slot, offset: 0 });
        let mut next = 0;
        self.obstacle = None;
        while let Some(&Address { inst: address, offset }) = self.addresses.get(next) {
            next += 1;
            for site in func.uses(address) {
                match classify(ctx, func, site, offset, size) {
                    Some(SlotUse::Access(access)) => self.list.push(access),
                    Some(SlotUse::Address(offset)) => self.addresses.push(Address {
                        inst: site.user,
                        offset,
                    }),
                    Some(SlotUse::Merge) => self.merges.push(site.user),
                    Some(SlotUse::Marker) => self.markers.push(site.user),
                    None => {
                        self.obstacle = Some(site.user);
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// A use of an address in the slot that splitting understands.
enum SlotUse {
    Access(Access),
    /// Another address, at this offset.
    Address(i64),
    Merge,
    Marker,
}

/// What `site` does with the address at `offset` in a slot of `size` bytes.
fn classify(ctx: &Context, func: &Function, site: Use, offset: i64, size: u64) -> Option<SlotUse> {
    let inst = site.user;
    let access = |kind, len: u64| {
        let start = u64::try_from(offset).ok()?;
        let end = start.checked_add(len).filter(|&end| end <= size)?;
        Some(SlotUse::Access(Access { start, end, inst, kind }))
    };
    match func.op(inst) {
        Op::Load(how) if how.is_plain() => access(Kind::Load(func.ty(inst)), known_size(ctx, func.ty(inst))?),
        Op::Store(how) if how.is_plain() && site.index == 1 => {
            let ty = func.type_of(ctx, func.operand(inst, 0));
            access(Kind::Store(ty), known_size(ctx, ty)?)
        }
        Op::PtrAdd { scale } if func.ty(inst).is_ptr() => {
            let step = ctx.as_i64(func.operand(inst, 1))?.checked_mul(scale.into())?;
            offset.checked_add(step).map(SlotUse::Address)
        }
        Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast) if func.ty(inst).is_ptr() => Some(SlotUse::Address(offset)),
        Op::Phi | Op::Select => Some(SlotUse::Merge),
        Op::Call(..) => {
            let call = func.call(ctx, inst)?;
            let kind = match (call.intrinsic?, site.index) {
                (Intrinsic::MemSet | Intrinsic::MemSetInline, 1) => Kind::Fill,
                (Intrinsic::MemCpy | Intrinsic::MemCpyInline | Intrinsic::MemMove, 1) => Kind::CopyIn,
                (Intrinsic::MemCpy | Intrinsic::MemCpyInline | Intrinsic::MemMove, 2) => Kind::CopyOut,
                (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume, _) => {
                    return Some(SlotUse::Marker);
                }
                _ => return None,
            };
            match *call.args {
                [_, _, len, Value::FALSE] => access(kind, ctx.as_u64(len)?),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The bytes that a load or store of `ty` moves, unless only the target knows what they mean.
pub(super) fn known_size(ctx: &Context, ty: Type) -> Option<u64> {
    ctx.store_size(ty)
        .filter(|_| !matches!(ctx.type_data(ty), TypeData::Target(_)))
}
