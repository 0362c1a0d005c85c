//! Edits to accesses, and accesses and calls that get in the way of others.

use super::site::Site;
use crate::ir::{
    Access, Align, AtomicOrdering, Attr, Attribute, CastOp, Flags, Intrinsic, MemoryEffects, MemoryKind, ModRef, Op,
    RmwOp, Type, Value,
};

/// The widths of new accesses.
const WIDTHS: [u32; 8] = [8, 8, 16, 32, 32, 64, 24, 1];

fn is_load_or_store(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Store(_))
}

pub(super) fn change_access(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(is_load_or_store)?;
    let mut access = site.op().access()?;
    match site.choices.below(6) {
        0 => access.volatile ^= true,
        1 => access.ordering = site.choices.pick(AtomicOrdering::ALL),
        2 => access.align = Align::new(2 * access.align.bytes())?,
        _ => access.align = Align::default(),
    }
    let op = match site.op() {
        Op::Load(_) => Op::Load(access),
        _ => Op::Store(access),
    };
    site.func.set_op(site.inst, op);
    Some(())
}

/// Makes a load or a store touch more bytes or fewer, or the same ones at another type.
pub(super) fn change_width(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(is_load_or_store)?;
    let inst = site.inst;
    let operands = site.func.operands(inst).to_vec();
    let old = site.func.accessed_type(site.ctx, inst)?;
    let bits = u32::try_from(site.ctx.bit_size(old)?)
        .ok()
        .filter(|bits| (1..=128).contains(bits))?;
    let new = match site.choices.below(5) {
        _ if old.is_aggregate() || site.ctx.scalar_type(old).is_ptr() => return None,
        _ if !old.is_int() => Type::int(bits),
        0 if bits == 32 => Type::F32,
        1 if bits % 2 == 0 => site.ctx.vector_type(Type::int(bits / 2), 2),
        _ => Type::int(site.choices.pick(&WIDTHS)),
    };
    let convert = |site: &mut Site<'_, '_>, value, to| match old.is_int() && new.is_int() {
        true => site.before(inst).resize(value, to, false),
        false => site.before(inst).cast(CastOp::Bitcast, value, to),
    };
    if let [value, address] = operands[..] {
        let value = convert(site, value, new);
        site.before(inst).store(value, address, Align::default());
        site.func.erase(inst);
    } else {
        let load = site.before(inst).load(new, operands[0], Align::default());
        let value = convert(site, load.into(), old);
        site.func.replace(inst, value);
    }
    Some(())
}

/// A pointer that exists at the site, or one a few bytes from that.
fn address(site: &mut Site<'_, '_>) -> Option<Value> {
    let pointer = site.available(site.inst, Type::is_ptr)?;
    let offset = site.choices.pick(&[0, 0, 0, 0, 0, 1, 2, 4, 8, -1, -4]);
    Some(site.before(site.inst).ptr_offset(pointer, offset, Flags::empty()))
}

pub(super) fn insert_access(site: &mut Site<'_, '_>) -> Option<()> {
    let at = site.inst;
    let address = address(site)?;
    let ty = Type::int(site.choices.pick(&WIDTHS));
    let size = site.ctx.int(Type::I64, site.choices.pick(&[0, 1, 3, 4, 8, 12, 16]));
    match site.choices.below(10) {
        0..=2 => {
            let value = site.value(at, ty);
            site.before(at).store(value, address, Align::default());
        }
        3 => {
            let value = site.available(at, |ty| ty.is_scalar() || ty.is_vector())?;
            site.before(at).store(value, address, Align::default());
        }
        4 => {
            let byte = site.value(at, Type::I8);
            site.before(at)
                .intrinsic(Intrinsic::MemSet, Type::VOID, &[address, byte, size, Value::FALSE]);
        }
        5 => {
            let source = site.available(at, Type::is_ptr)?;
            let copy = site.choices.pick(&[Intrinsic::MemCpy, Intrinsic::MemMove]);
            site.before(at)
                .intrinsic(copy, Type::VOID, &[address, source, size, Value::FALSE]);
        }
        6 => {
            let access = Access {
                ordering: AtomicOrdering::Monotonic,
                ..Access::default()
            };
            let operands = [address, site.value(at, Type::I8)];
            site.before(at)
                .insert(Op::AtomicRmw(RmwOp::Add, access), Flags::empty(), Type::I8, &operands);
        }
        _ => {
            site.inst = site.before(at).load(ty, address, Align::default());
            return super::values::observe_result(site);
        }
    }
    Some(())
}

/// Inserts a call of an unknown function, which has some of the promises that passes ask for.
pub(super) fn insert_call(site: &mut Site<'_, '_>) -> Option<()> {
    let ctx = site.ctx;
    let memories = [
        MemoryEffects::ANY,
        MemoryEffects::NONE,
        MemoryEffects::everywhere(ModRef::READ),
        MemoryEffects::only(MemoryKind::Argument, ModRef::all()),
        MemoryEffects::only(MemoryKind::Argument, ModRef::READ),
    ];
    let memory = site.choices.below(memories.len());
    let mut name = format!("unknown {memory}");
    let mut attributes = vec![Attribute::Memory(memories[memory])];
    for promise in [Attr::NoUnwind, Attr::WillReturn, Attr::NoFree, Attr::NoSync] {
        if site.choices.one_in(2) {
            name += &format!(" {}", promise.keyword());
            attributes.push(promise.into());
        }
    }
    let pointer = site
        .available(site.inst, |ty| ty == Type::PTR)
        .filter(|_| site.choices.one_in(2));
    let keeps_pointer = site.choices.one_in(2);
    let signature = ctx.edit_signature(ctx.plain_signature(Type::VOID, &[Type::PTR]), |data| {
        data.attrs = ctx.attr_set(attributes);
        if !keeps_pointer {
            name += " nocapture";
            data.set_param(0, ctx.attr_set([Attribute::NoCapture]));
        }
    });
    let callee = ctx.declare_function(&name, signature);
    site.before(site.inst)
        .call(callee, &[pointer.unwrap_or(ctx.zero(Type::PTR))]);
    Some(())
}
