//! Steps that leave a slot with only scalar loads and stores, and copies whose other end lies elsewhere.

use smallvec::SmallVec;

use super::accesses::{Accesses, Kind, known_size};
use super::selects::{SelectTree, outermost};
use crate::analysis::address::{is_accessed_before, is_dereferenceable_at};
use crate::ir::{Align, Block, Context, Cursor, Flags, Function, Inst, Intrinsic, Op, Position, Rewrite, Type, Value};
use crate::transform::utils::calls::promised_align;
use crate::transform::utils::fold::emit;
use crate::transform::utils::profile::copy_weights;

/// The most members, at any depth, of an aggregate that is loaded or stored one by one.
const MAX_MEMBERS: usize = 64;
/// The longest copy within one slot that is led through a temporary, in bytes.
const MAX_INNER_COPY: u64 = 64;
/// How far into its block a load through a phi may stand, in instructions.
const MAX_PHI_DISTANCE: usize = 32;
/// The most loads that one load through a phi may become.
const MAX_PHI_EDGES: usize = 16;
/// How often a slot's uses are rewritten and listed again.
const MAX_STEPS: usize = 4;

/// Lists the accesses of `slot`, after rewriting those that splitting cannot take. False if it does not qualify.
pub(super) fn gather(
    ctx: &Context,
    func: &mut Function,
    slot: Inst,
    size: u64,
    accesses: &mut Accesses,
    temporaries: &mut Vec<Inst>,
) -> bool {
    for _ in 0..MAX_STEPS {
        if !accesses.collect(ctx, func, slot, size) {
            return false;
        }
        let before = func.revision();
        if !accesses.merges.is_empty() {
            for merge in &mut accesses.merges {
                *merge = outermost(func, *merge);
            }
            accesses.merges.sort_unstable();
            accesses.merges.dedup();
            if !accesses.merges.iter().all(|&merge| can_load_in_arms(ctx, func, merge)) {
                return false;
            }
            // Rewriting one tree changes counts of uses, and so could make another grow beyond what was checked.
            let trees: Vec<_> = accesses
                .merges
                .iter()
                .map(|&merge| SelectTree::of(func, merge))
                .collect();
            for (&merge, tree) in accesses.merges.iter().zip(trees) {
                load_in_arms(ctx, func, merge, tree);
            }
            continue;
        }
        // The two ends of a copy within the slot become neighbours.
        accesses
            .list
            .sort_unstable_by_key(|access| (access.inst, access.kind == Kind::CopyOut));
        let inner = || accesses.list.windows(2).filter(|pair| pair[0].inst == pair[1].inst);
        let aggregates = || {
            accesses
                .list
                .iter()
                .filter(|access| access.ty().is_some_and(Type::is_aggregate))
        };
        if inner().any(|pair| pair[0].start != pair[1].start && pair[0].end - pair[0].start > MAX_INNER_COPY)
            || !aggregates().all(|access| access.ty().is_some_and(|ty| has_few_leaves(ctx, ty)))
        {
            return false;
        }
        for access in aggregates() {
            access_by_member(ctx, func, access.inst);
        }
        for pair in inner() {
            if pair[0].start != pair[1].start {
                temporaries.extend(copy_through_temporary(
                    ctx,
                    func,
                    slot,
                    pair[0].inst,
                    pair[0].end - pair[0].start,
                ));
            }
            func.erase(pair[0].inst);
        }
        if func.revision() == before {
            return true;
        }
    }
    false
}

fn copy_through_temporary(ctx: &Context, func: &mut Function, slot: Inst, copy: Inst, len: u64) -> Option<Inst> {
    let temporary = Cursor::before(func, ctx, slot).alloca(ctx.array_type(Type::I8, len), Align::ONE);
    let [to, from] = [0, 1].map(|i| (func.operand(copy, i + 1), promised_align(ctx, func, copy, i)));
    let size = func.operand(copy, 3);
    let mut cursor = Cursor::before(func, ctx, copy);
    cursor.memory_intrinsic(Intrinsic::MemCpy, (temporary, Align::ONE), from, size);
    cursor.memory_intrinsic(Intrinsic::MemCpy, to, (temporary, Align::ONE), size);
    temporary.as_inst()
}

/// A scalar or vector within an aggregate.
struct Leaf {
    ty: Type,
    offset: u64,
    path: SmallVec<[Value; 4]>,
}

fn leaves(ctx: &Context, ty: Type) -> Option<Vec<Leaf>> {
    let mut pending = vec![Leaf {
        ty,
        offset: 0,
        path: SmallVec::new(),
    }];
    let mut leaves = Vec::new();
    let mut members = 0;
    while let Some(outer) = pending.pop() {
        if !outer.ty.is_aggregate() {
            known_size(ctx, outer.ty)?;
            leaves.push(outer);
            continue;
        }
        let count = ctx.member_count(outer.ty)?;
        members = count
            .checked_add(members)
            .filter(|&members| members <= MAX_MEMBERS as u64)?;
        for index in (0..count).rev() {
            let path = outer
                .path
                .iter()
                .copied()
                .chain([ctx.int(Type::I32, index.into())])
                .collect();
            let offset = outer.offset + ctx.member_offset(outer.ty, index)?;
            pending.push(Leaf {
                ty: ctx.member_type(outer.ty, index)?,
                offset,
                path,
            });
        }
    }
    Some(leaves)
}

pub(super) fn has_few_leaves(ctx: &Context, ty: Type) -> bool {
    leaves(ctx, ty).is_some()
}

/// Replaces a load or store of an aggregate by one for each leaf.
fn access_by_member(ctx: &Context, func: &mut Function, inst: Inst) {
    let (Some(address), Some(access)) = (func.accessed_address(inst), func.op(inst).access()) else {
        return;
    };
    let stored = matches!(func.op(inst), Op::Store(_)).then(|| func.operand(inst, 0));
    let ty = stored.map_or(func.ty(inst), |value| func.type_of(ctx, value));
    let mut cursor = Cursor::before(func, ctx, inst);
    let mut loaded = ctx.poison(ty);
    for leaf in leaves(ctx, ty).into_iter().flatten() {
        let address = cursor.ptr_offset(address, leaf.offset as i64, Flags::INBOUNDS);
        let align = access.align.at_offset(leaf.offset);
        let with_path = |head: &[Value]| head.iter().chain(&leaf.path).copied().collect::<SmallVec<[Value; 6]>>();
        if let Some(whole) = stored {
            let member = emit(&mut cursor, Op::ExtractValue, leaf.ty, &with_path(&[whole]));
            cursor.store(member, address, align);
        } else {
            let member = cursor.load(leaf.ty, address, align).into();
            loaded = cursor
                .insert(Op::InsertValue, Flags::empty(), ty, &with_path(&[loaded, member]))
                .into();
        }
    }
    func.replace(inst, loaded);
}

/// The one address that a phi or a select can give, if there is just one and it is no instruction after the merge.
fn only_address(func: &Function, merge: Inst) -> Option<Value> {
    let arms = &func.operands(merge)[usize::from(func.op(merge) == Op::Select)..];
    let mut others = arms.iter().copied().filter(|&arm| arm != merge.into());
    others.next().filter(|&first| others.all(|arm| arm == first))
}

/// Whether a phi or select of addresses is only loaded from, and each load could be done for each arm instead.
fn can_load_in_arms(ctx: &Context, func: &Function, merge: Inst) -> bool {
    let block = func.block_of(merge);
    let can_move = |load: Inst| {
        let Op::Load(access) = func.op(load) else { return false };
        let is_safe = |address, at| {
            ctx.store_size(func.ty(load))
                .is_some_and(|size| is_dereferenceable_at(ctx, func, address, size, access.align, at))
        };
        if func.op(merge) == Op::Select {
            // As in `std::max(a[i], x + 1)`, which has loaded both to compare them.
            let was_accessed = |address| {
                ctx.store_size(func.ty(load))
                    .is_some_and(|size| is_accessed_before(ctx, func, address, size, access.align, load))
            };
            let can_load = |&address: &Value| is_safe(address, Position::Before(load)) || was_accessed(address);
            return access.is_plain()
                && SelectTree::of(func, merge).is_some_and(|tree| tree.addresses.iter().all(can_load));
        }
        let mut quiet = func
            .body(block)
            .take(MAX_PHI_DISTANCE)
            .take_while(|&inst| !func.effects(ctx, inst).is_observable());
        let can_load_at_end = |(&pred, &arm): (&Block, &Value)| match func.op(func.terminator(pred)) {
            Op::Jump => true,
            Op::Branch | Op::Switch => is_safe(arm, Position::End(pred)),
            _ => false,
        };
        access.is_plain()
            && func.preds(block).len() <= MAX_PHI_EDGES
            && quiet.any(|inst| inst == load)
            && func.preds(block).iter().zip(func.operands(merge)).all(can_load_at_end)
    };
    only_address(func, merge).is_some() || func.users(merge).all(can_move)
}

fn load_in_arms(ctx: &Context, func: &mut Function, merge: Inst, tree: Option<SelectTree>) {
    if let Some(address) = only_address(func, merge) {
        return func.replace(merge, address);
    }
    let block = func.block_of(merge);
    let arms = SmallVec::<[Value; 4]>::from(func.operands(merge));
    for load in func.users(merge).collect::<SmallVec<[Inst; 4]>>() {
        let (op, ty, location) = (func.op(load), func.ty(load), func.location(load));
        let metadata = ctx.md_set_after(func.metadata(load), Rewrite::Speculated);
        let load_from = |func: &mut Function, position, address| {
            let copy = func.insert(position, op, ty, &[address]);
            func.set_metadata(copy, metadata);
            func.set_location(copy, location);
            Value::from(copy)
        };
        let merged = if let Some(tree) = &tree {
            select_among_loads(ctx, func, tree, load, load_from)
        } else {
            let phi = func.add_phi(block, ty);
            for (index, &arm) in arms.iter().enumerate() {
                let pred = func.preds(block)[index];
                let value = match func.preds(block)[..index].iter().position(|&earlier| earlier == pred) {
                    Some(twin) => func.operand(phi, twin),
                    None => load_from(func, Position::End(pred), arm),
                };
                func.set_operand(phi, index, value);
            }
            phi.into()
        };
        func.replace(load, merged);
    }
    match tree {
        Some(tree) => tree.selects.into_iter().for_each(|select| func.erase(select)),
        None => func.erase(merge),
    }
}

/// Loads from each address of `tree` before `load`, and chooses among the values as it does among the addresses.
fn select_among_loads(
    ctx: &Context,
    func: &mut Function,
    tree: &SelectTree,
    load: Inst,
    load_from: impl Fn(&mut Function, Position, Value) -> Value,
) -> Value {
    let ty = func.ty(load);
    // What is found at each select's address, in the order of the tree.
    let mut values: SmallVec<[Value; 8]> = SmallVec::from_elem(Value::PENDING, tree.selects.len());
    for (index, &select) in tree.selects.iter().enumerate().rev() {
        let [if_true, if_false] = [1, 2].map(|arm| {
            let address = func.operand(select, arm);
            match tree.selects.iter().position(|&inner| address == inner.into()) {
                Some(inner) => values[inner],
                None => load_from(func, Position::Before(load), address),
            }
        });
        let operands = [func.operand(select, 0), if_true, if_false];
        let chosen = Cursor::before(func, ctx, load).insert(Op::Select, Flags::empty(), ty, &operands);
        copy_weights(ctx, func, select, chosen);
        values[index] = chosen.into();
    }
    values[0]
}
