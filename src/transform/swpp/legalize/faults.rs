//! Steers round the code that the back end takes without complaint and compiles wrongly.
//!
//! The remedy is always `udiv x, 1`: it costs 1, clears the high bits, fills a new register, and unlike `mul x, 1` the
//! back end does not fold it away.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::ir::{BinaryOp, Block, CastOp, Context, Cursor, Edge, Function, Inst, Op, Position, Type, Value};
use crate::target::swpp::{Builtin, Swpp};
use crate::transform::swpp::back_end::{copy_for_edge, is_move};

/// Steers round the faults in functions that are otherwise legal. Calls from elsewhere must pass no stray high bits.
pub(super) fn steer(ctx: &Context, funcs: &mut [&mut Function]) {
    for (place, inst) in stray_high_bits(ctx, funcs) {
        let func = &mut *funcs[place];
        let sites: Vec<_> = func.uses(inst).collect();
        let clean = Cursor::new(func, ctx, Position::After(inst)).binary_const(BinaryOp::UDiv, inst.into(), 1);
        for site in sites {
            func.set_operand(site.user, site.index, clean);
        }
    }
    for func in funcs {
        let liveness = Analyses::new(ctx, &Swpp).get::<Liveness>(func);
        for block in func.blocks().collect::<Vec<_>>() {
            protect_condition(ctx, func, &liveness, block);
            protect_last_value(ctx, func, &liveness, block);
        }
    }
}

/// A value, with the index of its function.
type Located = (usize, Value);

/// Where values cross between functions, and where their high bits matter.
struct Flow {
    index_of: FxHashMap<Value, usize>,
    /// For each function, its calls with the index of each caller.
    calls: Vec<Vec<(usize, Inst)>>,
    /// For each function, the values that it returns.
    returned: Vec<Vec<Located>>,
    /// The values of which all 64 bits are read.
    read_whole: Vec<Located>,
}

impl Flow {
    fn new(ctx: &Context, funcs: &[&mut Function]) -> Self {
        let mut flow = Self {
            index_of: funcs.iter().map(|func| func.global().into()).zip(0..).collect(),
            calls: vec![Vec::new(); funcs.len()],
            returned: vec![Vec::new(); funcs.len()],
            read_whole: Vec::new(),
        };
        for (index, func) in funcs.iter().enumerate() {
            for inst in func.all_insts() {
                let operands = func.operands(inst).iter().map(|&value| (index, value));
                match (func.op(inst), Builtin::called_by(ctx, func, inst)) {
                    (Op::Cast(CastOp::ZExt) | Op::Select | Op::Branch | Op::Switch, _) => {
                        flow.read_whole.extend(operands.take(1));
                    }
                    (_, Some(Builtin::AssertEq(_))) => flow.read_whole.extend(operands),
                    (Op::Return, _) => flow.returned[index].extend(operands),
                    (Op::Call(..), _) => {
                        if let Some(&callee) = flow.index_of.get(&func.operand(inst, 0)) {
                            flow.calls[callee].push((index, inst));
                        }
                    }
                    _ => {}
                }
            }
        }
        flow
    }
}

/// `trunc` emits nothing and `sum` ignores its width, so both leave bits above their type. Arithmetic, comparisons
/// and stores ignore those. This finds the ones that reach anything else, through phis, choices, calls and returns,
/// each with the index of its function.
fn stray_high_bits(ctx: &Context, funcs: &[&mut Function]) -> Vec<(usize, Inst)> {
    let Flow {
        index_of,
        calls,
        mut returned,
        read_whole: mut work,
    } = Flow::new(ctx, funcs);
    let mut seen = FxHashSet::default();
    let mut stray = Vec::new();
    while let Some((index, value)) = work.pop() {
        if !seen.insert((index, value)) {
            continue;
        }
        if let Some(position) = value.as_arg() {
            for &(caller, call) in &calls[index] {
                work.push((caller, funcs[caller].operand(call, position + 1)));
            }
        }
        let Some(inst) = value.as_inst() else { continue };
        let func = &*funcs[index];
        match (func.op(inst), Builtin::called_by(ctx, func, inst)) {
            (Op::Phi | Op::Select, _) => work.extend(func.operands(inst).iter().map(|&operand| (index, operand))),
            (Op::Cast(CastOp::Trunc), _) | (_, Some(Builtin::Sum(_))) if func.ty(inst) != Type::I64 => {
                stray.push((index, inst));
            }
            (Op::Call(..), _) => {
                if let Some(&callee) = index_of.get(&func.operand(inst, 0)) {
                    work.append(&mut returned[callee]);
                }
            }
            _ => {}
        }
    }
    stray
}

/// The copies for a successor's phis land before the terminator, so it must not read one of those phis.
fn protect_condition(ctx: &Context, func: &mut Function, liveness: &Liveness, block: Block) {
    let terminator = func.terminator(block);
    if !matches!(func.op(terminator), Op::Branch | Op::Switch) {
        return;
    }
    let condition = func.operand(terminator, 0);
    let phi = liveness
        .register_of(condition)
        .as_inst()
        .filter(|&inst| func.op(inst) == Op::Phi);
    if phi.is_some_and(|phi| func.succs(block).contains(&func.block_of(phi))) {
        let copy = Cursor::before(func, ctx, terminator).binary_const(BinaryOp::UDiv, condition, 1);
        func.set_operand(terminator, 0, copy);
    }
}

/// The back end takes a block's last instruction for a copy of its own making, and gives it the register of the phi
/// that it feeds even while it is still needed where that phi has another value.
fn protect_last_value(ctx: &Context, func: &mut Function, liveness: &Liveness, block: Block) {
    // Address arithmetic may yet be folded into a constant, and leave what comes before it last.
    let mut last = Vec::new();
    for inst in func.insts_rev(block).skip(1).filter(|&inst| !is_move(func.op(inst))) {
        last.push(Value::from(inst));
        let is_address = |value: &Value| matches!(func.definition(*value), Some((Op::Cast(CastOp::PtrToInt), _)));
        if func.op(inst) != Op::Binary(BinaryOp::Add) || !func.operands(inst).iter().any(is_address) {
            break;
        }
    }
    for index in 0..func.succs(block).len() {
        let (succ, slot) = func.edge_target(Edge { from: block, index });
        for phi in func.phis(succ).collect::<Vec<_>>() {
            let value = liveness.register_of(func.operand(phi, slot));
            let needed_after = |pred: Block| {
                let tested = func
                    .operands(func.terminator(pred))
                    .first()
                    .map(|&tested| liveness.register_of(tested));
                pred != block
                    && (tested == Some(value) || func.succs(pred).iter().any(|&next| liveness.is_live_in(next, value)))
            };
            let is_shared = func.single_use(value).is_none_or(|site| site.user != phi);
            if last.contains(&value) && is_shared && func.preds(succ).iter().any(|&pred| needed_after(pred)) {
                copy_for_edge(ctx, func, phi, block);
            }
        }
    }
}
