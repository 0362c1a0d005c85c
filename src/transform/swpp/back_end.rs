//! A model of what the official back end does to legal IR before it emits one instruction for each.
//!
//! It gives loops preheaders and exit phis, makes addresses of globals and slots plain numbers, moves constants out
//! through sums and products, copies values into phis' registers, and spills. [`AsCompiled`] writes all that down as
//! instructions, so that the interpreter can price a program one instruction at a time. Spills are an estimate: the
//! back end spills a whole register's values, and which share one depends on its colouring.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sweep;
use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::analysis::loops::LoopInfo;
use crate::ir::BinaryOp::{Add, Mul, Sub, UDiv};
use crate::ir::{Align, Block, CastOp, Context, Cursor, DomTree, Function, Inst, Module, Op, Position, Type, Value};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::RegisterClass;
use crate::target::swpp::{HEAP_START, REGISTERS, Swpp, WORD_BYTES};
use crate::transform::utils::loops::{Form, canonicalize, close_loop};

/// The most values that the model spills in one function.
const MAX_SPILLS: usize = 256;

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
        let Module { ctx, bodies, .. } = module;
        let (mut addresses, mut next) = (FxHashMap::default(), HEAP_START);
        for global in ctx.globals() {
            if let Some(bytes) = ctx.symbol(global).as_variable().and_then(|variable| ctx.alloc_size(variable.ty)) {
                addresses.insert(Value::from(global), ctx.int(Type::I64, next.into()));
                next += bytes.next_multiple_of(WORD_BYTES);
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
            let frame = join_slots(ctx, func);
            fold_constants(ctx, func);
            copy_into_phis(func, &analyses);
            spill(func, &analyses, frame);
        }
        Ok(())
    }
}

/// Whether the back end emits nothing for an operation, whose result then shares its operand's register.
pub(super) fn is_move(op: Op) -> bool {
    matches!(op, Op::Cast(cast) if cast != CastOp::SExt)
}

/// How many instructions the back end counts in a legal function.
pub(super) fn oracle_size(ctx: &Context, func: &Function) -> usize {
    let mut copy = func.clone();
    canonicalize_loops(&mut copy, &Analyses::new(ctx, &Swpp));
    copy.inst_count()
}

fn canonicalize_loops(func: &mut Function, analyses: &Analyses<'_>) {
    let loops = canonicalize(func, analyses, Form::all(), |_, _, _| true);
    let dom = analyses.get::<DomTree>(func);
    loops.inner_first().for_each(|this| close_loop(analyses.ctx, func, &dom, &loops, this));
}

/// Makes `phi` read a copy, made at the end of `pred`, of its value from there.
pub(super) fn copy_for_edge(ctx: &Context, func: &mut Function, phi: Inst, pred: Block) {
    let Some(value) = func.phi_value(phi, pred) else { return };
    let copy = Cursor::new(func, ctx, Position::End(pred)).binary_const(UDiv, value, 1);
    for index in 0..func.operands(phi).len() {
        if func.preds(func.block_of(phi))[index] == pred {
            func.set_operand(phi, index, copy);
        }
    }
}

/// `constant + term`, or `constant - term`.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub term: Option<Value>,
    negated: bool,
    pub constant: i64,
}

impl Offset {
    pub(super) fn of(ctx: &Context, func: &Function, value: Value) -> Self {
        let with = |term, negated, constant| Self { term: Some(term), negated, constant };
        match (ctx.as_i64(value), func.definition(value)) {
            (Some(constant), _) => Self { term: None, negated: false, constant },
            (_, Some((Op::Binary(op @ (Add | Sub)), &[a, b]))) => match (ctx.as_i64(a), ctx.as_i64(b)) {
                (None, Some(constant)) => with(a, false, if op == Add { constant } else { constant.wrapping_neg() }),
                (Some(constant), None) => with(b, op == Sub, constant),
                _ => with(value, false, 0),
            },
            _ => with(value, false, 0),
        }
    }

    fn emit(self, c: &mut Cursor<'_>, ty: Type) -> Value {
        let constant = c.ctx.int(ty, self.constant.into());
        match (self.term, self.negated, c.ctx.is_zero(constant)) {
            (None, ..) => constant,
            (Some(term), false, true) => term,
            (Some(term), true, true) => scaled(c, term, -1),
            (Some(term), false, false) => c.binary(Add, term, constant),
            (Some(term), true, false) => c.binary(Sub, constant, term),
        }
    }
}

fn as_product(c: &Cursor<'_>, value: Value) -> Option<(Value, i64)> {
    let (Op::Binary(Mul), &[term, factor]) = c.func.definition(value)? else { return None };
    Some((term, c.ctx.as_i64(factor)?))
}

fn scaled(c: &mut Cursor<'_>, value: Value, factor: i64) -> Value {
    let (term, inner) = as_product(c, value).unwrap_or((value, 1));
    let factor = c.ctx.int(c.type_of(value), factor.wrapping_mul(inner).into());
    match c.ctx.as_u64(factor) {
        Some(0) => factor,
        Some(1) => term,
        _ => c.binary(Mul, term, factor),
    }
}

fn combined(c: &mut Cursor<'_>, subtracts: bool, a: Value, b: Value) -> Value {
    let (b, subtracts) = match as_product(c, b) {
        Some((term, -1)) => (term, !subtracts),
        _ => (b, subtracts),
    };
    c.binary(if subtracts { Sub } else { Add }, a, b)
}

/// Rewrites sums and products into the form that the back end would, so that it finds nothing left to change, and
/// removes choices that choose nothing.
pub(super) fn fold_constants(ctx: &Context, func: &mut Function) {
    let dom = DomTree::new(func);
    for inst in dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)).collect::<Vec<_>>() {
        if let Some(value) = folded(&mut Cursor::before(func, ctx, inst), inst) {
            func.replace(inst, value);
        }
    }
    sweep(ctx, func);
}

fn folded(c: &mut Cursor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, ty) = (c.ctx, c.func.ty(inst));
    match (c.func.op(inst), c.func.operands(inst)) {
        (Op::Select, &[condition, a, b]) if a == b || condition.is_constant() => {
            Some(if condition == Value::TRUE { a } else { b })
        }
        (Op::Cast(CastOp::PtrToInt), &[pointer]) => match c.func.definition(pointer)? {
            (Op::Cast(CastOp::IntToPtr), &[number]) => Some(number),
            _ => None,
        },
        (Op::Cast(cast), &[value]) if ty.is_int() && ctx.as_int(value).is_some() => {
            Some(c.resize(value, ty, cast == CastOp::SExt))
        }
        (Op::Binary(Mul), &[a, b]) => {
            let (value, factor) = ctx.as_i64(b).map(|factor| (a, factor)).or_else(|| Some((b, ctx.as_i64(a)?)))?;
            let offset = Offset::of(ctx, c.func, value);
            let signed = if offset.negated { factor.wrapping_neg() } else { factor };
            let term = offset.term.map(|term| scaled(c, term, signed)).filter(|&term| !ctx.is_zero(term));
            Some(Offset { term, negated: false, constant: offset.constant.wrapping_mul(factor) }.emit(c, ty))
        }
        (Op::Binary(op @ (Add | Sub)), &[a, b]) => {
            let (left, mut right) = (Offset::of(ctx, c.func, a), Offset::of(ctx, c.func, b));
            if op == Sub {
                (right.negated, right.constant) = (!right.negated, right.constant.wrapping_neg());
            }
            let (term, negated) = match (left.term, right.term) {
                (Some(a), Some(b)) if left.negated && !right.negated => (Some(combined(c, true, b, a)), false),
                (Some(a), Some(b)) => (Some(combined(c, left.negated != right.negated, a, b)), left.negated),
                (Some(a), None) => (Some(a), left.negated),
                (None, b) => (b, right.negated),
            };
            Some(Offset { term, negated, constant: left.constant.wrapping_add(right.constant) }.emit(c, ty))
        }
        _ => None,
    }
}

/// Replaces the slots by offsets into one, which it gives.
fn join_slots(ctx: &Context, func: &mut Function) -> Option<Inst> {
    let slots: Vec<(Inst, u64)> =
        func.all_insts().filter_map(|inst| Some((inst, func.slot_size(ctx, inst)?))).collect();
    let bytes = slots.iter().map(|slot| slot.1).reduce(|a, b| a + b)?;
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
    Some(frame)
}

fn new_frame(ctx: &Context, func: &mut Function, bytes: u64) -> Inst {
    let mut c = Cursor::new(func, ctx, Position::Start(func.entry()));
    c.alloca(ctx.array_type(Type::I8, bytes), Align::of_offset(WORD_BYTES)).as_inst().expect("a slot is an instruction")
}

/// Whether `value` is still needed once `inst` has run.
fn is_live_after(func: &Function, liveness: &Liveness, value: Value, inst: Inst) -> bool {
    let block = func.block_of(inst);
    let defined_later = value.as_inst().is_some_and(|def| func.block_of(def) == block && func.comes_before(inst, def));
    let reads = |later: Inst| func.operands(later).iter().any(|&operand| liveness.register_of(operand) == value);
    let mut rest = func.insts_rev(block).take_while(|&later| later != inst).filter(|&later| !is_move(func.op(later)));
    !defined_later && (liveness.is_live_out(block, value) || rest.any(reads))
}

fn copy_into_phis(func: &mut Function, analyses: &Analyses<'_>) {
    let liveness = analyses.get::<Liveness>(func);
    let (mut taken, mut copies) = (FxHashSet::default(), Vec::new());
    for phi in func.all_insts().filter(|&inst| func.op(inst) == Op::Phi) {
        let block = func.block_of(phi);
        let sources: Vec<Value> = func.operands(phi).iter().map(|&value| liveness.register_of(value)).collect();
        for (&source, &pred) in sources.iter().zip(func.preds(block)) {
            let own = source
                .as_inst()
                .filter(|&def| !matches!(func.op(def), Op::Phi | Op::Alloca { .. }) && taken.insert(def));
            let overlaps = |def: Inst| {
                let is_written =
                    |other: &Value| other.as_inst().filter(|&other| other != def && func.op(other) != Op::Phi);
                liveness.is_live_in(block, source)
                    || is_live_after(func, &liveness, phi.into(), def)
                    || sources.iter().filter_map(is_written).any(|other| is_live_after(func, &liveness, source, other))
            };
            if own.is_none_or(overlaps) {
                copies.push((phi, pred));
            }
        }
    }
    copies.into_iter().for_each(|(phi, pred)| copy_for_edge(analyses.ctx, func, phi, pred));
}

fn spill(func: &mut Function, analyses: &Analyses<'_>, mut frame: Option<Inst>) {
    let ctx = analyses.ctx;
    let mut spilled = SecondaryMap::<Inst, bool>::new();
    for _ in 0..MAX_SPILLS {
        let (liveness, loops) = (analyses.get::<Liveness>(func), analyses.get::<LoopInfo>(func));
        let crowded = func.blocks().max_by_key(|&block| liveness.pressure(block, RegisterClass::General));
        let Some(block) = crowded.filter(|&block| liveness.pressure(block, RegisterClass::General) > REGISTERS) else {
            return;
        };
        let in_registers = peak(func, &liveness, block);
        if in_registers.len() <= REGISTERS as usize {
            return;
        }
        let weight = |inst: Inst| if loops.loop_of(func.block_of(inst)).is_some() { 100 } else { 1 };
        // A short life shares its register with many others, so spilling that register is dear.
        let places: FxHashMap<Inst, usize> = func.insts(block).zip(0..).collect();
        let price = |&inst: &Inst| {
            let last_use = func.users(inst).filter_map(|user| places.get(&user).copied()).max();
            let end = last_use.filter(|_| !liveness.is_live_out(block, inst.into())).unwrap_or(places.len());
            let life = end.saturating_sub(places.get(&inst).copied().unwrap_or_default()).max(1);
            ((weight(inst) + func.users(inst).map(weight).sum::<usize>()) * places.len() / life, inst)
        };
        let Some(victim) = in_registers.into_iter().filter(|&inst| !spilled[inst]).min_by_key(price) else { return };
        let offset = frame.and_then(|frame| func.slot_size(ctx, frame)).unwrap_or_default();
        let grown = new_frame(ctx, func, offset + WORD_BYTES);
        frame.replace(grown).into_iter().for_each(|old| func.replace(old, grown));
        let (ty, sites) = (func.ty(victim), func.uses(victim).collect::<Vec<_>>());
        let align = Align::of_offset(WORD_BYTES);
        let mut c = Cursor::new(func, ctx, Position::After(victim));
        if c.func.block_of(victim) == c.func.entry() && c.func.comes_before(victim, grown) {
            return;
        }
        let slot = c.ptr_offset(grown.into(), offset as i64, crate::ir::Flags::empty());
        c.store(victim.into(), slot, align);
        spilled[victim] = true;
        for site in sites {
            let is_phi = c.func.op(site.user) == Op::Phi;
            c.position = if is_phi { Position::End(c.func.block_of_use(site)) } else { Position::Before(site.user) };
            let slot = c.ptr_offset(grown.into(), offset as i64, crate::ir::Flags::empty());
            let reload = c.load(ty, slot, align);
            spilled[reload] = true;
            c.func.set_operand(site.user, site.index, reload.into());
        }
    }
}

/// The instructions whose results fill registers where a block has the most of them.
fn peak(func: &Function, liveness: &Liveness, block: Block) -> Vec<Inst> {
    let in_register = |value: &Value| {
        liveness.register_of(*value).as_inst().filter(|&def| !matches!(func.op(def), Op::Alloca { .. }))
    };
    let mut live: FxHashSet<Inst> = liveness.live_out(block).iter().filter_map(in_register).collect();
    let mut most = Vec::from_iter(live.iter().copied());
    for inst in func.insts_rev(block).filter(|&inst| func.op(inst) != Op::Phi && !is_move(func.op(inst))) {
        live.remove(&inst);
        live.extend(func.operands(inst).iter().filter_map(in_register));
        if live.len() > most.len() {
            most = live.iter().copied().collect();
        }
    }
    most
}
