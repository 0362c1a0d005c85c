//! Keeps what is live across `setjmp` in stack slots.
//!
//! A register allocator gives a value's spill slot to another once the value is dead on the path that it can see. A
//! `longjmp` then comes back to code that still wants the value. A slot of the IR is never given to anything else.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{Attr, Block, Context, Cursor, DomTree, Edge, Function, Inst, Op, Position, Use, Value};

/// C compilers know these by name, even where a declaration does not say what they do.
const KNOWN_NAMES: &[&str] = &[
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "__sigsetjmp",
    "savectx",
    "vfork",
    "getcontext",
];

fn returns_twice(ctx: &Context, func: &Function, inst: Inst) -> bool {
    func.call(ctx, inst).is_some_and(|call| {
        let name = call.callee.as_global().map_or("", |callee| ctx.symbol(callee).name());
        call.has(Attr::ReturnsTwice) || KNOWN_NAMES.contains(&name)
    })
}

/// Whether a function calls `setjmp`, or another that may return twice.
pub fn calls_returns_twice(ctx: &Context, func: &Function) -> bool {
    func.calls().any(|inst| returns_twice(ctx, func, inst))
}

pub(super) fn demote_live_values(ctx: &Context, func: &mut Function) {
    let calls: Vec<Inst> = func
        .all_insts()
        .filter(|&inst| returns_twice(ctx, func, inst))
        .collect();
    if calls.is_empty() {
        return;
    }
    // An invocation's result is stored, and what its phis take is loaded, in a block of their own after it.
    for from in func.blocks().collect::<Vec<_>>() {
        if matches!(func.op(func.terminator(from)), Op::Invoke(_) | Op::CallBr(_))
            && func.can_split_edge(Edge { from, index: 0 })
        {
            func.split_edge(Edge { from, index: 0 });
        }
    }
    for value in live_across(ctx, func, &calls) {
        demote(ctx, func, value);
    }
}

/// Each value that is defined before one of the calls on every path, and has a use that one of them can reach.
fn live_across(ctx: &Context, func: &Function, calls: &[Inst]) -> Vec<Value> {
    let dominators = DomTree::new(func);
    let mut first_call = SecondaryMap::<Block, Option<Inst>>::new();
    // For each block that dominates a call, the instruction before which its values do.
    let mut dominating_end = SecondaryMap::<Block, Option<Inst>>::new();
    for &call in calls {
        first_call[func.block_of(call)].get_or_insert(call);
        dominating_end[func.block_of(call)] = Some(call);
    }
    let mut is_above_call = EntitySet::new();
    for &call in calls {
        let mut above = dominators.idom(func.block_of(call));
        while let Some(block) = above {
            above = if is_above_call.insert(block) {
                dominators.idom(block)
            } else {
                None
            };
        }
    }
    let mut is_reached = EntitySet::new();
    let mut pending: Vec<Block> = calls.iter().map(|&call| func.block_of(call)).collect();
    while let Some(block) = pending.pop() {
        for &next in func.succs(block) {
            if is_reached.insert(next) {
                pending.push(next);
            }
        }
    }

    let is_after_call = |site: Use| {
        let block = func.block_of_use(site);
        let is_later = |call| func.op(site.user) == Op::Phi || func.comes_before(call, site.user);
        is_reached.contains(block) || first_call[block].is_some_and(is_later)
    };
    let is_before_call = |&inst: &Inst| {
        let block = func.block_of(inst);
        is_above_call.contains(block) || dominating_end[block].is_some_and(|call| func.comes_before(inst, call))
    };
    // The address of a fixed slot is worked out anew at each use.
    let is_fixed_slot = |&inst: &Inst| func.block_of(inst) == func.entry() && func.slot_size(ctx, inst).is_some();
    let results = func
        .all_insts()
        .filter(|inst| is_before_call(inst) && !is_fixed_slot(inst));
    let values = (0..func.params().len()).map(Value::arg).chain(results.map(Value::from));
    let can_be_stored = |value| ctx.store_size(func.type_of(ctx, value)).is_some();
    values
        .filter(|&value| func.uses(value).any(is_after_call) && can_be_stored(value))
        .collect()
}

fn demote(ctx: &Context, func: &mut Function, value: Value) {
    let ty = func.type_of(ctx, value);
    let align = ctx.align_of(ty);
    let sites: Vec<Use> = func.uses(value).collect();
    let first = func.first_inst(func.entry()).expect("a block has a terminator");
    let mut cursor = Cursor::before(func, ctx, first);
    let slot = cursor.alloca(ty, align);
    if let Some(inst) = value.as_inst() {
        cursor.position = after_definition(cursor.func, inst);
    }
    cursor.store(value, slot, align);

    // All edges from one block must bring a phi the same value.
    let mut loaded_before = FxHashMap::<Inst, Value>::default();
    for site in sites {
        let before = match func.op(site.user) {
            Op::Phi => func.terminator(func.block_of_use(site)),
            _ => site.user,
        };
        let load = || Cursor::before(func, ctx, before).load(ty, slot, align).into();
        let loaded = *loaded_before.entry(before).or_insert_with(load);
        func.set_operand(site.user, site.index, loaded);
    }
}

/// The first place at which an instruction's result can be used.
fn after_definition(func: &Function, inst: Inst) -> Position {
    let block = match func.op(inst) {
        Op::Phi => func.block_of(inst),
        op if op.is_terminator() => func.succs(func.block_of(inst))[0],
        _ => return Position::After(inst),
    };
    match func.first_non_phi(block).expect("a block has a terminator") {
        pad if func.op(pad).is_pad() => Position::After(pad),
        first => Position::Before(first),
    }
}
