//! Moves globals and allocations to the part of the stack that no frame can reach, where they cost less and the heap's
//! charge for size does not apply.
//!
//! ```text
//! p = malloc(n)     =>   if n < top: top -= n; p = top   else: p = malloc(n)
//! free(p)           =>   if p is on the heap: free(p)
//! ```
//!
//! What lies below the program's [`StackDepth`] is never touched, and so still zero, as globals and allocations must
//! be. Nothing is reused, and a request that does not fit goes to the heap. The new code takes registers, so the depth
//! is bounded again afterwards, and the result is kept only if the frames still end above the data. Where a recursive
//! function may have a frame, nothing moves.

use rustc_hash::FxHashMap;

use super::depth::StackDepth;
use super::legalize;
use super::symbols::{forget_memory_effects, mentioned_globals};
use crate::ir::{
    Align, BinaryOp, Block, CastOp, Constant, Context, Cursor, Flags, Function, Global, Inst, IntPredicate, Module, Op,
    Position, Type, Value,
};
use crate::pass::{ModuleContext, ModulePass, PassError, Pipeline};
use crate::target::swpp::{Builtin, HEAP_START, ORACLE, STACK_BYTES, WORD_BYTES};

/// Bytes left between the frames and the data, so that a slightly deeper result can still be kept.
const GAP_BYTES: u64 = 1024;
/// How often the data is placed, each time below the frames of the attempt before.
const MAX_ATTEMPTS: usize = 2;

/// The pass `swpp-stack`. No pass that can enlarge a frame may follow it.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    cleanup: Pipeline,
}

impl Stack {
    /// The pass, with `cleanup` run before the frames are bounded for the last time.
    pub fn new(cleanup: Pipeline) -> Self {
        Self { cleanup }
    }
}

impl ModulePass for Stack {
    fn name(&self) -> &'static str {
        "swpp-stack"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let mut unreached = unreachable_bytes(module);
        for _ in 0..MAX_ATTEMPTS {
            let Some(end) = unreached.and_then(|bytes| bytes.checked_sub(GAP_BYTES)) else {
                break;
            };
            let mut moved = module.clone();
            forget_memory_effects(&mut moved);
            let mut top = end;
            let globals = place_globals(&mut moved, &mut top);
            let sites = place_allocations(&mut moved, top);
            cx.run(&self.cleanup, &mut moved)?;
            unreached = unreachable_bytes(&moved);
            if unreached >= Some(end) {
                cx.count("globals moved", globals);
                cx.count("allocation sites moved", sites);
                *module = moved;
                return Ok(());
            }
        }
        cx.run(&self.cleanup, module)
    }
}

/// How many bytes from address 0 up no frame can reach, in a program whose `main` runs once.
pub(super) fn unreachable_bytes(module: &Module) -> Option<u64> {
    let main = module.function("main")?.global();
    if mentioned_globals(&module.ctx, module.bodies.iter()).contains(&main) {
        return None;
    }
    STACK_BYTES.checked_sub(StackDepth::of(module)?.deepest())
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
    for func in bodies.iter_mut() {
        legalize::expand_constants(ctx, func);
    }
    let with_size = |global: Global| Some((global, ctx.alloc_size(ctx.symbol(global).as_variable()?.ty)?));
    let mut variables: Vec<_> = mentioned_globals(ctx, bodies.iter())
        .into_iter()
        .filter_map(with_size)
        .collect();
    variables.sort_by_key(|&(_, bytes)| bytes);
    let mut places = FxHashMap::default();
    for (global, bytes) in variables {
        let align = ctx.symbol(global).align.map_or(1, Align::bytes).max(WORD_BYTES);
        let unaligned = top.saturating_sub(bytes.max(1));
        let start = unaligned - unaligned % align;
        // Address 0 is null.
        if start > 0 {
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

fn calls_of(ctx: &Context, func: &Function, builtin: Builtin) -> Vec<Inst> {
    let is_call = |&inst: &Inst| Builtin::called_by(ctx, func, inst) == Some(builtin);
    func.all_insts().filter(is_call).collect()
}

/// Serves `malloc` from below `top` while there is room, and gives how many calls of it there are.
fn place_allocations(module: &mut Module, mut top: u64) -> usize {
    let Module { ctx, bodies, .. } = module;
    let mut sites = 0;
    let mut only_main_allocates = true;
    for func in bodies.iter() {
        let mallocs = calls_of(ctx, func, Builtin::Malloc).len();
        // The oracle has no room for more instructions.
        if func.name(ctx) == ORACLE && mallocs + calls_of(ctx, func, Builtin::Free).len() > 0 {
            return 0;
        }
        sites += mallocs;
        only_main_allocates &= mallocs == 0 || func.name(ctx) == "main";
    }
    if sites == 0 || top <= 2 * WORD_BYTES {
        return 0;
    }
    // A cell holds the lowest address given out so far. Where functions share it, it is the highest word.
    if !only_main_allocates {
        top -= WORD_BYTES;
    }
    let word = Align::of_offset(WORD_BYTES);
    for func in bodies.iter_mut() {
        let mut cell = address(ctx, top);
        if func.name(ctx) == "main" {
            let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
            if only_main_allocates {
                // A slot of its own becomes a register once `sroa` has run.
                cell = c.alloca(Type::I64, word);
            }
            c.store(ctx.int(Type::I64, top.into()), cell, word);
        }
        let frees = calls_of(ctx, func, Builtin::Free);
        // From the end, so that splitting a block moves each instruction once.
        for call in calls_of(ctx, func, Builtin::Malloc).into_iter().rev() {
            allocate_on_stack(ctx, func, call, cell);
        }
        for call in frees.into_iter().rev() {
            let pointer = func.operand(call, 1);
            let on_heap = Cursor::before(func, ctx, call).icmp(IntPredicate::Uge, pointer, address(ctx, HEAP_START));
            only_if(ctx, func, on_heap, call);
        }
    }
    sites
}

/// Makes a call of `malloc` run only if its size does not fit below the address in `cell`.
fn allocate_on_stack(ctx: &Context, func: &mut Function, call: Inst, cell: Value) {
    let word = Align::of_offset(WORD_BYTES);
    let size = func.operand(call, 1);
    let mut c = Cursor::before(func, ctx, call);
    let room = c.load(Type::I64, cell, word).into();
    let is_full = c.icmp(IntPredicate::Uge, size, room);
    let (on_stack, join) = only_if(ctx, func, is_full, call);

    let mut c = Cursor::new(func, ctx, Position::End(on_stack));
    let start = c.binary(BinaryOp::Sub, room, size);
    c.store(start, cell, word);
    let pointer = c.cast(CastOp::IntToPtr, start, Type::PTR);

    let phi = func.add_phi(join, Type::PTR);
    func.replace_uses(call, phi);
    let result_from = |&pred: &Block| if pred == on_stack { pointer } else { call.into() };
    let incoming: Vec<Value> = func.preds(join).iter().map(result_from).collect();
    func.set_operands(phi, &incoming);
}

/// Makes `call` run only where `condition` holds, which is seldom. Gives the other way's block, and where they join.
fn only_if(ctx: &Context, func: &mut Function, condition: Value, call: Inst) -> (Block, Block) {
    let before = func.block_of(call);
    let join = func.split_block(func.next_inst(call).expect("a call does not end its block"));
    let taken = func.split_block(call);
    let other = func.add_block_after(before);
    func.set_jump(other, join);
    let branch = func.set_branch(before, condition, taken, other);
    func.set_branch_weights(ctx, branch, &[1, 8]);
    (other, join)
}
