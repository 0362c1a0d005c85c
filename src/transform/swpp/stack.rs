//! Moves globals and allocations to the part of the stack that no frame can reach, where they cost less and the heap's
//! charge for size does not apply.
//!
//! ```text
//! p = malloc(n)     =>   if n < top: top -= n; p = top   else: p = malloc(n)
//! free(p)           =>   if p is on the heap: free(p)
//! ```
//!
//! Calls take no stack on this machine; only slots and spills do. So where no recursive function has either, each
//! frame exists at most once, and their sum bounds the stack for any input. What lies below that bound is never
//! touched, and so still zero, as globals and allocations must be. Nothing is reused, and a request that does not fit
//! goes to the heap. With a recursive function that has a frame, the pass does nothing.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{forget_memory_effects, legalize, mentioned_globals};
use crate::analysis::Analyses;
use crate::analysis::call_graph::CallGraph;
use crate::analysis::liveness::Liveness;
use crate::ir::{
    Align, Attr, BinaryOp, Block, CastOp, Constant, Context, Cursor, Flags, Function, Global, Inst, IntPredicate,
    Module, Op, Position, Type, TypeAttr, Value,
};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::RegisterClass;
use crate::target::swpp::{Builtin, HEAP_START, REGISTERS, STACK_BYTES, Swpp, WORD_BYTES};

/// The register pressure up to which the back end is trusted not to spill. Its colouring is greedy, and the passes
/// that follow add a few short-lived values, hence the margin.
pub(super) const SAFE_PRESSURE: u32 = REGISTERS - 8;
/// Registers kept for the copies that the back end adds.
const SPARE_REGISTERS: u32 = 3;
/// How many spill slots are reserved for each register of pressure in a function above that.
const SLOTS_PER_REGISTER: u64 = 4;
/// Bytes left unused between the frames and the data, beyond what the bound needs.
const GAP_BYTES: u64 = 1024;

/// The pass `swpp-stack`. It must come after every pass that adds slots or much register pressure.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stack;

impl ModulePass for Stack {
    fn name(&self) -> &'static str {
        "swpp-stack"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let Some(mut top) = unreachable_bytes(module) else { return Ok(()) };
        forget_memory_effects(module);
        cx.count("globals moved", place_globals(module, &mut top));
        cx.count("allocation sites moved", place_allocations(module, top));
        Ok(())
    }
}

/// How many bytes from address 0 up no frame can reach, if that can be shown of a program that the machine can run.
pub(super) fn unreachable_bytes(module: &Module) -> Option<u64> {
    let (ctx, graph) = (&module.ctx, CallGraph::new(module));
    let main = module.function("main")?.global();
    let mut free = STACK_BYTES - GAP_BYTES;
    for func in module.bodies.iter() {
        legalize::check(ctx, func).ok().filter(|()| !mentioned_globals(ctx, func).contains(&main))?;
        let frame = frame_bound(ctx, func);
        free = free.checked_sub(frame).filter(|_| frame == 0 || !graph.is_recursive(func.global()))?;
    }
    Some(free)
}

/// The bytes that a function's slots take, with its copies of `byval` arguments.
pub(super) fn slot_bytes(ctx: &Context, func: &Function) -> u64 {
    let copied =
        (0..func.params().len()).filter_map(|position| ctx.param_attrs(func.global(), position).typed(TypeAttr::ByVal));
    let slots =
        func.all_insts().filter_map(|inst| func.slot_size(ctx, inst)).chain(copied.filter_map(|ty| ctx.alloc_size(ty)));
    slots.map(|bytes| bytes.clamp(1, STACK_BYTES).next_multiple_of(WORD_BYTES)).sum()
}

fn frame_bound(ctx: &Context, func: &Function) -> u64 {
    let pressure = Analyses::new(ctx, &Swpp).get::<Liveness>(func).max_pressure(RegisterClass::General);
    let spills = if pressure > SAFE_PRESSURE { SLOTS_PER_REGISTER * u64::from(pressure) } else { 0 };
    slot_bytes(ctx, func) + spills * WORD_BYTES
}

/// The register pressure that passes should stay within. A spill in a function that may be recursive would make the
/// stack's depth depend on the input, so there the margin is wider.
pub(super) fn pressure_limit(ctx: &Context, func: &Function) -> u32 {
    let runs_once_at_a_time = func.name(ctx) == "main" || func.attrs(ctx).has(Attr::NoRecurse);
    (if runs_once_at_a_time { REGISTERS } else { SAFE_PRESSURE }) - SPARE_REGISTERS
}

fn address(ctx: &Context, number: u64) -> Value {
    let operands = &[ctx.int(Type::I64, number.into())];
    ctx.intern_constant(Constant::Expr {
        op: Op::Cast(CastOp::IntToPtr),
        flags: Flags::empty(),
        ty: Type::PTR,
        operands,
    })
}

/// Gives addresses below `top` to the globals that fit, the smallest first.
fn place_globals(module: &mut Module, top: &mut u64) -> usize {
    if legalize::store_initial_values(module).is_err() {
        return 0;
    }
    let Module { ctx, bodies, .. } = module;
    bodies.iter_mut().for_each(|func| legalize::expand_constants(ctx, func));
    let used: IndexSet<Global> = bodies.iter().flat_map(|func| mentioned_globals(ctx, func)).collect();
    let size = |&global: &Global| Some((ctx.alloc_size(ctx.symbol(global).as_variable()?.ty)?, global));
    let mut variables: Vec<(u64, Global)> = used.iter().filter_map(size).collect();
    variables.sort_by_key(|variable| variable.0);
    let mut places = FxHashMap::default();
    for (bytes, global) in variables {
        let align = ctx.symbol(global).align.map_or(1, Align::bytes).max(WORD_BYTES);
        if let Some(start) = top.checked_sub(bytes.max(1)).map(|start| start - start % align).filter(|&start| start > 0)
        {
            *top = start;
            places.insert(Value::from(global), start);
        }
    }
    for func in bodies.iter_mut() {
        for inst in func.all_insts().collect::<Vec<_>>() {
            for index in 0..func.operands(inst).len() {
                if let Some(&start) = places.get(&func.operand(inst, index)) {
                    func.set_operand(inst, index, address(ctx, start));
                }
            }
        }
    }
    places.len()
}

/// Serves `malloc` from below `top` while there is room.
fn place_allocations(module: &mut Module, mut top: u64) -> usize {
    let Module { ctx, bodies, .. } = module;
    let calls = |func: &Function, builtin| -> Vec<Inst> {
        func.all_insts().filter(|&inst| Builtin::called_by(ctx, func, inst) == Some(builtin)).collect()
    };
    let sites: usize = bodies.iter().map(|func| calls(func, Builtin::Malloc).len()).sum();
    // The oracle has no room for more instructions.
    let in_oracle = |func: &Function| {
        func.name(ctx) == crate::target::swpp::ORACLE
            && [Builtin::Malloc, Builtin::Free].iter().any(|&it| !calls(func, it).is_empty())
    };
    if sites == 0 || top <= 2 * WORD_BYTES || bodies.iter().any(in_oracle) {
        return 0;
    }
    let word = Align::of_offset(WORD_BYTES);
    let only_main = bodies.iter().all(|func| func.name(ctx) == "main" || calls(func, Builtin::Malloc).is_empty());
    top -= if only_main { 0 } else { WORD_BYTES };
    for func in bodies.iter_mut() {
        let (mallocs, frees) = (calls(func, Builtin::Malloc), calls(func, Builtin::Free));
        let mut cell = address(ctx, top);
        if func.name(ctx) == "main" {
            let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
            // A slot of its own becomes a register once `sroa` has run.
            cell = if only_main { c.alloca(Type::I64, word) } else { cell };
            c.store(ctx.int(Type::I64, top.into()), cell, word);
        }
        for &call in mallocs.iter().rev() {
            let (size, mut c) = (func.operand(call, 1), Cursor::before(func, ctx, call));
            let room = c.load(Type::I64, cell, word).into();
            let full = c.icmp(IntPredicate::Uge, size, room);
            let (on_stack, join) = only_if(ctx, func, full, call);
            let mut c = Cursor::new(func, ctx, Position::End(on_stack));
            let start = c.binary(BinaryOp::Sub, room, size);
            c.store(start, cell, word);
            let pointer = c.cast(CastOp::IntToPtr, start, Type::PTR);
            let phi = func.add_phi(join, Type::PTR);
            func.replace_uses(call, phi);
            let incoming: Vec<Value> =
                func.preds(join).iter().map(|&pred| if pred == on_stack { pointer } else { call.into() }).collect();
            func.set_operands(phi, &incoming);
        }
        for &call in frees.iter().rev() {
            let pointer = func.operand(call, 1);
            let on_heap = Cursor::before(func, ctx, call).icmp(IntPredicate::Uge, pointer, address(ctx, HEAP_START));
            only_if(ctx, func, on_heap, call);
        }
    }
    sites
}

/// Makes `call` run only where `condition` holds, which is seldom. Gives the other way's block, and where they join.
fn only_if(ctx: &Context, func: &mut Function, condition: Value, call: Inst) -> (Block, Block) {
    let before = func.block_of(call);
    let join = func.split_block(func.next_inst(call).expect("a call does not end its block"));
    let (taken, other) = (func.split_block(call), func.add_block_after(before));
    func.set_jump(other, join);
    let branch = func.set_branch(before, condition, taken, other);
    func.set_branch_weights(ctx, branch, &[1, 8]);
    (other, join)
}
