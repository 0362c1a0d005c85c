//! Turns a masked access into a branch and a plain access for each lane.

use crate::ir::{Align, CastOp, Context, Cursor, Flags, Function, Inst, Op, Type, Value};

/// The most lanes that get a branch each.
const LANE_BUDGET: u64 = 1024;

#[derive(Clone, Copy)]
enum Addresses {
    /// Each lane has its place after this address.
    Consecutive(Value),
    /// A vector of them.
    Each(Value),
    /// The lanes that are on lie side by side from this address.
    Compressed(Value),
}

struct MaskedAccess {
    addresses: Addresses,
    mask: Value,
    /// What is stored, or what a load gives in the lanes that are off.
    data: Value,
    is_store: bool,
}

impl MaskedAccess {
    /// Before LLVM 22 an alignment came just before the mask.
    fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let (Op::Call(..), [callee, args @ ..]) = (func.op(inst), func.operands(inst)) else {
            return None;
        };
        let name = ctx.symbol(callee.as_global()?).name().strip_prefix("llvm.masked.")?;
        let (addresses, mask, data, is_store) = match (name.split('.').next()?, args) {
            ("load", &[address, .., mask, data]) => (Addresses::Consecutive(address), mask, data, false),
            ("gather", &[address, .., mask, data]) => (Addresses::Each(address), mask, data, false),
            ("expandload", &[address, mask, data]) => (Addresses::Compressed(address), mask, data, false),
            ("store", &[data, address, .., mask]) => (Addresses::Consecutive(address), mask, data, true),
            ("scatter", &[data, address, .., mask]) => (Addresses::Each(address), mask, data, true),
            ("compressstore", &[data, address, mask]) => (Addresses::Compressed(address), mask, data, true),
            _ => return None,
        };
        Some(Self {
            addresses,
            mask,
            data,
            is_store,
        })
    }
}

pub(super) fn is_masked_access(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let Some(access) = MaskedAccess::of(ctx, func, inst) else {
        return false;
    };
    let ty = func.type_of(ctx, access.data);
    let lane = ctx.scalar_type(ty);
    let fills_its_bytes = ctx.bit_size(lane) == ctx.alloc_size(lane).map(|bytes| 8 * bytes);
    let has_few_lanes = ctx.bit_size(ty).is_some() && ctx.member_count(ty) <= Some(LANE_BUDGET);
    let has_mask = func.type_of(ctx, access.mask) == ctx.with_scalar_type(ty, Type::I1);
    ty.is_vector() && fills_its_bytes && has_few_lanes && has_mask
}

pub(super) fn scalarize(ctx: &Context, func: &mut Function, inst: Inst) {
    let mut access = MaskedAccess::of(ctx, func, inst).expect("`is_masked_access` has said so");
    let ty = func.type_of(ctx, access.data);
    let lane_type = ctx.scalar_type(ty);
    let lane_size = ctx.alloc_size(lane_type).unwrap_or(0) as u32;
    // The access is the last of its block from now on, so that each further split is cheap.
    func.split_block(func.next_inst(inst).expect("a call is no terminator"));
    // An undefined lane of the mask may be taken either way, but a branch on it would be undefined.
    let mask = Cursor::before(func, ctx, inst).freeze(access.mask);
    let mut result = access.data;
    for lane in 0..ctx.member_count(ty).unwrap_or(0) as u32 {
        let mut cursor = Cursor::before(func, ctx, inst);
        let is_on = cursor.extract_element(mask, lane);
        let address = match access.addresses {
            Addresses::Consecutive(first) => cursor.ptr_offset(first, (lane * lane_size).into(), Flags::empty()),
            Addresses::Each(addresses) => cursor.extract_element(addresses, lane),
            Addresses::Compressed(next) => {
                let step = cursor.cast(CastOp::ZExt, is_on, Type::I64);
                access.addresses = Addresses::Compressed(cursor.ptr_add(next, step, lane_size, Flags::empty()));
                next
            }
        };
        let given = cursor.extract_element(access.data, lane);
        let guarded = match access.is_store {
            true => cursor.store(given, address, Align::default()),
            false => cursor.load(lane_type, address, Align::default()),
        };

        let head = func.block_of(guarded);
        let rest = func.split_block(inst);
        let on = func.split_block(guarded);
        func.set_branch(head, is_on, on, rest);
        if !access.is_store {
            let phi = func.add_phi(rest, lane_type);
            for position in 0..2 {
                let is_loaded = func.preds(rest)[position] == on;
                func.set_operand(phi, position, if is_loaded { guarded.into() } else { given });
            }
            result = Cursor::before(func, ctx, inst).insert_element(result, phi.into(), lane);
        }
    }
    func.replace(inst, result);
}
