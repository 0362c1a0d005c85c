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

#[derive(Default)]
pub(super) struct Accesses {
    pub list: Vec<Access>,
    /// The slot and the addresses derived from it, each after its base, with their offsets.
    pub addresses: Vec<(Inst, i64)>,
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
        self.addresses.push((slot, 0));
        let mut next = 0;
        while let Some(&(address, offset)) = self.addresses.get(next) {
            next += 1;
            let obstacle = func
                .uses(address)
                .find(|&site| self.add(ctx, func, site, offset, size).is_none());
            self.obstacle = obstacle.map(|site| site.user);
            if obstacle.is_some() {
                return false;
            }
        }
        true
    }

    fn add(&mut self, ctx: &Context, func: &Function, site: Use, offset: i64, size: u64) -> Option<()> {
        let inst = site.user;
        let typed = |ty: Type| {
            ctx.store_size(ty)
                .filter(|_| !matches!(ctx.type_data(ty), TypeData::Target(_)))
        };
        let (kind, len) = match func.op(inst) {
            Op::Load(access) if access.is_plain() => (Kind::Load(func.ty(inst)), typed(func.ty(inst))?),
            Op::Store(access) if access.is_plain() && site.index == 1 => {
                let ty = func.type_of(ctx, func.operand(inst, 0));
                (Kind::Store(ty), typed(ty)?)
            }
            Op::PtrAdd { scale } if func.ty(inst).is_ptr() => {
                let step = ctx.as_i64(func.operand(inst, 1))?.checked_mul(scale.into())?;
                self.addresses.push((inst, offset.checked_add(step)?));
                return Some(());
            }
            Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast) if func.ty(inst).is_ptr() => {
                self.addresses.push((inst, offset));
                return Some(());
            }
            Op::Phi | Op::Select => {
                self.merges.push(inst);
                return Some(());
            }
            Op::Call(..) => {
                let call = func.call(ctx, inst)?;
                let kind = match (call.intrinsic?, site.index) {
                    (Intrinsic::MemSet | Intrinsic::MemSetInline, 1) => Kind::Fill,
                    (Intrinsic::MemCpy | Intrinsic::MemCpyInline | Intrinsic::MemMove, 1) => Kind::CopyIn,
                    (Intrinsic::MemCpy | Intrinsic::MemCpyInline | Intrinsic::MemMove, 2) => Kind::CopyOut,
                    (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume, _) => {
                        self.markers.push(inst);
                        return Some(());
                    }
                    _ => return None,
                };
                (
                    kind,
                    ctx.as_u64(*call.args.get(2)?)
                        .filter(|_| !call.is_volatile() && call.args.len() == 4)?,
                )
            }
            _ => return None,
        };
        let start = u64::try_from(offset).ok()?;
        let end = start.checked_add(len).filter(|&end| end <= size)?;
        self.list.push(Access { start, end, inst, kind });
        Some(())
    }
}
