//! The value that a load would give, where an earlier access shows it.

use super::walk::accessed_value;
use super::{MemoryAccess, MemorySsa};
use crate::analysis::address::{base_and_offset, distance};
use crate::analysis::alias::{AliasAnalysis, Location, write_back_keeps_type};
use crate::ir::{BinaryOp, CastOp, Context, Cursor, Function, Inst, Intrinsic, MdKind, Op, Type, Value, eval};

/// The instructions before a place that are searched for a load of the same bytes.
const MAX_LOOK_BACK: usize = 64;
/// The size of the largest constant that is read out of a fill or a copy.
const MAX_CONSTANT_BYTES: usize = 16;

/// What some bytes of memory hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Available {
    /// A value of the wanted type that was stored there, or a constant.
    Stored(Value),
    /// The result of an earlier load.
    Loaded(Inst),
    /// Some of the bits of a stored value.
    Part {
        /// The whole value.
        stored: Value,
        /// How many of its bytes are less significant than the wanted ones.
        low_bytes: u64,
    },
}

impl Available {
    /// The value of type `ty` that a store, a fill or a copy of a constant puts `offset` bytes into its destination.
    pub fn from_write(ctx: &Context, func: &Function, write: Inst, ty: Type, offset: u64) -> Option<Self> {
        match func.op(write) {
            Op::Store(access) if access.is_plain() => Self::within(ctx, func, func.operand(write, 0), ty, offset),
            _ => transferred_constant(ctx, func, write, ty, offset).map(Self::Stored),
        }
    }

    fn within(ctx: &Context, func: &Function, stored: Value, ty: Type, offset: u64) -> Option<Self> {
        let stored_type = func.type_of(ctx, stored);
        if stored_type == ty && offset == 0 {
            return Some(Self::Stored(stored));
        }
        if stored_type.is_ptr() && ty.is_ptr() {
            return None;
        }
        let end = offset.checked_add(whole_bytes(ctx, ty)?)?;
        let beyond = whole_bytes(ctx, stored_type)?.checked_sub(end)?;
        let low_bytes = if ctx.layout().is_big_endian() { beyond } else { offset };
        Some(Self::Part { stored, low_bytes })
    }

    /// The value, as type `ty`, made at the cursor if it does not exist yet. An earlier load gives up the promises
    /// that the load which it stands for may not have made.
    pub fn materialize(self, cursor: &mut Cursor<'_>, ty: Type) -> Value {
        match self {
            Self::Stored(value) => value,
            Self::Loaded(load) => {
                cursor.func.share_loaded_value(cursor.ctx, load);
                load.into()
            }
            Self::Part { stored, low_bytes } => cut_out(cursor, stored, low_bytes, ty),
        }
    }
}

/// The size of a scalar whose bits can be taken apart as an integer's, and fill whole bytes.
fn whole_bytes(ctx: &Context, ty: Type) -> Option<u64> {
    let is_integral = ty.address_space().is_none_or(|space| ctx.layout().is_integral(space));
    // The halves of a `ppc_fp128` lie in one order whatever the byte order.
    let is_pair = ty.float_kind() == Some(crate::ir::FloatKind::DoubleDouble);
    let bits = ctx.bit_size(ty)?;
    (ty.is_scalar() && is_integral && !is_pair && bits % 8 == 0).then_some(bits / 8)
}

/// The constant of type `ty` that a fill, or a copy from a constant, puts `offset` bytes into its destination.
fn transferred_constant(ctx: &Context, func: &Function, write: Inst, ty: Type, offset: u64) -> Option<Value> {
    let transfer = func
        .intrinsic(ctx, write)
        .filter(|known| known.is_memory_transfer_or_set())?;
    let &[_, _, source, size, Value::FALSE] = func.operands(write) else {
        return None;
    };
    let bytes = ctx.store_size(ty)?;
    let fills_bytes = ctx.bit_size(ty) == Some(8 * bytes);
    if !source.is_constant() || !fills_bytes || bytes > MAX_CONSTANT_BYTES as u64 {
        return None;
    }
    if offset.checked_add(bytes)? > ctx.as_u64(size)? {
        return None;
    }
    if matches!(transfer, Intrinsic::MemSet | Intrinsic::MemSetInline) {
        let filled = ctx.byte_array(&[ctx.as_u64(source)? as u8; MAX_CONSTANT_BYTES]);
        return eval::load_constant(ctx, filled, 0, ty);
    }
    let (base, start) = eval::split_address(ctx, source);
    let contents = ctx.symbol(base.as_global()?).constant_initializer()?;
    eval::load_constant(ctx, contents, offset.checked_add_signed(start)?, ty)
}

/// The value of type `ty` that lies above the lowest `low_bytes` of `value`.
fn cut_out(cursor: &mut Cursor<'_>, value: Value, low_bytes: u64, ty: Type) -> Value {
    let ctx = cursor.ctx;
    let as_integer = |ty| Type::int(ctx.bit_size(ty).unwrap_or(1) as u32);
    let stored = cursor.type_of(value);
    let to_bits = if stored.is_ptr() {
        CastOp::PtrToInt
    } else {
        CastOp::Bitcast
    };
    let from_bits = if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Bitcast };
    let mut bits = cursor.cast(to_bits, value, as_integer(stored));
    if low_bytes > 0 {
        bits = cursor.binary_const(BinaryOp::LShr, bits, (8 * low_bytes).into());
    }
    let bits = cursor.cast(CastOp::Trunc, bits, as_integer(ty));
    cursor.cast(from_bits, bits, ty)
}

/// Whether `store` writes what the `earlier` load or store of its address found or put there, with the same type.
///
/// A store that gives its bytes a new type is needed even if it writes what is there, as later loads of the new type
/// look past earlier stores of the old. A load does not show the type: its tag need only alias it.
#[inline]
pub(super) fn writes_back(ctx: &Context, func: &Function, earlier: Inst, store: Inst) -> bool {
    if func.operand(store, 0) != accessed_value(func, earlier) {
        return false;
    }
    let [old, new] = [earlier, store].map(|access| func.attachment(ctx, access, MdKind::Tbaa));
    match func.op(earlier) {
        Op::Store(_) => old == new || old.is_none(),
        _ => old == new && write_back_keeps_type(ctx, new),
    }
}

impl MemorySsa {
    /// What a plain load would give, if a write or another load that dominates it shows that.
    pub fn available_value(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        load: Inst,
    ) -> Option<Available> {
        if !matches!(func.op(load), Op::Load(access) if access.is_plain()) {
            return None;
        }
        self.available_at(ctx, func, alias, Location::of(ctx, func, load)?, func.ty(load), load)
    }

    /// What a load of type `ty` from `location` would give just before `at`.
    pub fn available_at(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        location: Location,
        ty: Type,
        at: Inst,
    ) -> Option<Available> {
        if let MemoryAccess::Def(write) = self.clobber_of(ctx, func, alias, location, at)
            && let Some(written) = Location::written_by(ctx, func, write)
            && let Some(offset) = distance(ctx, func, written.pointer, location.pointer)
            && let Ok(offset) = u64::try_from(offset)
            && let Some(available) = Available::from_write(ctx, func, write, ty, offset)
        {
            return Some(available);
        }
        let place = base_and_offset(ctx, func, location.pointer);
        let is_same_load = |&inst: &Inst| {
            matches!(func.op(inst), Op::Load(access) if access.is_plain())
                && func.ty(inst) == ty
                && base_and_offset(ctx, func, func.operand(inst, 0)) == place
        };
        let earlier = self.dominating_insts(func, at).take(MAX_LOOK_BACK).find(is_same_load)?;
        self.is_unchanged(ctx, func, alias, location, earlier, at)
            .then_some(Available::Loaded(earlier))
    }

    /// Whether a plain store writes back the value that was loaded from its address, with nothing changed since.
    pub fn is_redundant_store(&self, ctx: &Context, func: &Function, alias: &AliasAnalysis, store: Inst) -> bool {
        let (Op::Store(access), &[value, address]) = (func.op(store), func.operands(store)) else {
            return false;
        };
        let (Some(load), Some((Op::Load(loaded), &[source]))) = (value.as_inst(), func.definition(value)) else {
            return false;
        };
        if !access.is_plain() || !loaded.is_plain() || source != address || !writes_back(ctx, func, load, store) {
            return false;
        }
        // The bytes may have held another type in between, which this store ends.
        Location::of(ctx, func, store)
            .is_some_and(|location| self.is_unchanged(ctx, func, alias, location.untyped(ctx), load, store))
    }

    /// The instructions that dominate `at`, nearest first.
    fn dominating_insts<'a>(&'a self, func: &'a Function, at: Inst) -> impl Iterator<Item = Inst> + 'a {
        let previous = move |&inst: &Inst| {
            let above = || Some(func.terminator(self.dom.idom(func.block_of(inst))?));
            func.prev_inst(inst).or_else(above)
        };
        std::iter::successors(previous(&at), previous)
    }
}
