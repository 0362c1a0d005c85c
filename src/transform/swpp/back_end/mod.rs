//! A model of what the official back end does to legal IR before it emits one instruction for each.
//!
//! It gives loops preheaders and exit phis, makes addresses of globals and slots plain numbers, moves constants out
//! through sums and products, copies values into phis' registers, and spills. [`AsCompiled`] writes all that down as
//! instructions, so that the interpreter can price a program one instruction at a time.

mod constants;
mod copies;
mod registers;
mod spills;

pub(super) use constants::fold_constants;
pub(super) use copies::{copy_for_edge, set_incoming};
pub(super) use registers::{most_registers, most_spills};

use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::ir::BinaryOp::Add;
use crate::ir::{Align, CastOp, Context, Cursor, DomTree, Function, Inst, Module, Op, Position, Type, Value};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::swpp::{HEAP_START, Swpp, WORD_BYTES};
use crate::transform::utils::loops::{Form, canonicalize, close_loop};

/// The pass `swpp-as-compiled`. It legalizes the module first.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct AsCompiled;

impl ModulePass for AsCompiled {
    fn name(&self) -> &'static str {
        "swpp-as-compiled"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        cx.run(&super::legalize(), module)?;
        prepare_for_allocation(module);
        let Module { ctx, bodies, .. } = module;
        bodies
            .iter_mut()
            .for_each(|func| spills::spill(func, &Analyses::new(ctx, &Swpp)));
        Ok(())
    }
}

/// Makes a legal module into what the back end's register allocator sees.
pub(super) fn prepare_for_allocation(module: &mut Module) {
    let Module { ctx, bodies, .. } = module;
    let (mut addresses, mut next) = (FxHashMap::default(), HEAP_START);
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

/// The instruction whose register holds `value`. Constants, arguments and the frame's address take none of the 32.
fn register_holding(func: &Function, liveness: &Liveness, value: Value) -> Option<Inst> {
    liveness
        .register_of(value)
        .as_inst()
        .filter(|&def| !matches!(func.op(def), Op::Alloca { .. }))
}

/// Whether the back end emits nothing for an operation, whose result then shares its operand's register.
pub(super) fn is_move(op: Op) -> bool {
    matches!(op, Op::Cast(cast) if cast != CastOp::SExt)
}

/// How many instructions the back end counts in a legal function.
pub(super) fn oracle_size(ctx: &Context, mut func: Function) -> usize {
    canonicalize_loops(&mut func, &Analyses::new(ctx, &Swpp));
    func.inst_count()
}

fn canonicalize_loops(func: &mut Function, analyses: &Analyses<'_>) {
    let loops = canonicalize(func, analyses, Form::all(), |_, _, _| true);
    let dom = analyses.get::<DomTree>(func);
    loops
        .inner_first()
        .for_each(|this| close_loop(analyses.ctx, func, &dom, &loops, this));
}

/// Replaces the slots by offsets into one.
fn join_slots(ctx: &Context, func: &mut Function) {
    let slots: Vec<(Inst, u64)> = func
        .all_insts()
        .filter_map(|inst| Some((inst, func.slot_size(ctx, inst)?)))
        .collect();
    let Some(bytes) = slots.iter().map(|slot| slot.1).reduce(|a, b| a + b) else {
        return;
    };
    let frame = new_frame(ctx, func, bytes);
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

fn new_frame(ctx: &Context, func: &mut Function, bytes: u64) -> Inst {
    let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
    c.alloca(ctx.array_type(Type::I8, bytes), Align::of_offset(WORD_BYTES))
        .as_inst()
        .expect("a slot is an instruction")
}
