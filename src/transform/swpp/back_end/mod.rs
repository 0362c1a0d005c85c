//! A model of what the official back end does to legal IR before it emits one instruction for each.
//!
//! It gives loops preheaders and exit phis, makes addresses of globals and slots plain numbers, moves constants out
//! through sums and products, copies values into phis' registers, and spills.

mod constants;
mod copies;
mod registers;
mod spills;
mod storage;

pub(super) use constants::fold_constants;
pub(super) use copies::{copy_for_edge, set_incoming};
pub(super) use registers::{most_registers, most_spills};
pub(super) use spills::spill;
pub(super) use storage::is_move;

use rustc_hash::FxHashMap;

use self::storage::new_frame;
use crate::analysis::Analyses;
use crate::ir::BinaryOp::Add;
use crate::ir::{CastOp, Context, Cursor, DomTree, Function, Inst, Module, Op, Type, Value};
use crate::target::swpp::{HEAP_START, Swpp};
use crate::transform::utils::loops::{Form, canonicalize, close_loop};

/// Makes a legal module into what the back end's register allocator sees.
pub(super) fn prepare_for_allocation(module: &mut Module) {
    let Module { ctx, bodies, .. } = module;
    let mut addresses = FxHashMap::default();
    let mut next = HEAP_START;
    for global in ctx.globals() {
        if let Some(bytes) = ctx
            .symbol(global)
            .as_variable()
            .and_then(|variable| ctx.alloc_size(variable.ty))
        {
            addresses.insert(Value::from(global), ctx.int(Type::I64, next.into()));
            next = next.saturating_add(bytes);
        }
    }
    for func in bodies.iter_mut() {
        let analyses = Analyses::new(ctx, &Swpp);
        canonicalize_loops(func, &analyses);
        for inst in func.all_insts().collect::<Vec<_>>() {
            if let (Op::Cast(CastOp::PtrToInt), &[global]) = (func.op(inst), func.operands(inst))
                && let Some(&address) = addresses.get(&global)
            {
                func.replace(inst, address);
            }
        }
        join_slots(ctx, func);
        fold_constants(ctx, func);
        copies::copy_into_phis(func, &analyses);
    }
}

/// How many instructions the back end counts in a legal function.
pub(super) fn oracle_size(ctx: &Context, mut func: Function) -> usize {
    canonicalize_loops(&mut func, &Analyses::new(ctx, &Swpp));
    func.inst_count()
}

fn canonicalize_loops(func: &mut Function, analyses: &Analyses<'_>) {
    let loops = canonicalize(func, analyses, Form::all(), |_, _, _| true);
    let dom = analyses.get::<DomTree>(func);
    for this in loops.inner_first() {
        close_loop(analyses.ctx, func, &dom, &loops, this);
    }
}

/// Replaces the slots by offsets into one.
fn join_slots(ctx: &Context, func: &mut Function) {
    let slots: Vec<(Inst, u64)> = func
        .all_insts()
        .filter_map(|inst| Some((inst, func.slot_size(ctx, inst)?)))
        .collect();
    if slots.is_empty() {
        return;
    }
    let frame = new_frame(ctx, func, slots.iter().map(|(_, size)| size).sum());
    let mut offset = 0;
    for (slot, size) in slots {
        let mut c = Cursor::before(func, ctx, slot);
        let base = c.cast(CastOp::PtrToInt, frame.into(), Type::I64);
        let number = c.binary_const(Add, base, offset.into());
        let address = c.cast(CastOp::IntToPtr, number, Type::PTR);
        func.replace(slot, address);
        offset += size;
    }
}
