//! Counting a loop's trips by running its test on constants, where no formula gives them: `m = 128; m; m >>= 1`.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, Function, Inst, Op, Value, eval};
use crate::transform::utils::edges::way_taken;

/// The iterations that are tried.
const MAX_TRIPS: usize = 32;
/// The instructions and phis that the test may depend on.
const MAX_INSTS: usize = 8;

/// A constant trip count.
pub(super) struct Run {
    /// How many back edges are taken at most.
    pub back_edges: usize,
    /// The block whose branch then leaves the loop.
    pub counted: Option<Block>,
    /// The instructions that are constants in each iteration.
    pub folded: SmallVec<[Inst; MAX_INSTS]>,
}

/// A phi of the header, and the constant that it holds in one iteration.
struct PhiState {
    phi: Inst,
    value: Value,
}

/// All that an exit condition depends on.
struct Slice {
    insts: SmallVec<[Inst; MAX_INSTS]>,
    /// The phis among them, as they are in the first iteration.
    phis: SmallVec<[PhiState; 4]>,
}

/// Runs the test in the latch of a loop with a preheader, if it depends only on phis that start from constants.
pub(super) fn run(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Option<Run> {
    let latch = loops.latch(func, this)?;
    let branch = func.terminator(latch);
    let Some((Op::Branch, &[condition])) = func.definition(branch.into()) else {
        return None;
    };
    let leaving = func.succs(latch).iter().position(|&succ| !loops.contains(this, succ))?;
    let Slice { insts, mut phis } = backward_slice(ctx, func, loops, this, latch, condition.as_inst()?)?;
    for back_edges in 0..MAX_TRIPS {
        if way_taken(func, branch, evaluate(ctx, func, &phis, condition)?) == leaving {
            return Some(Run {
                back_edges,
                counted: Some(latch),
                folded: insts,
            });
        }
        let step = |&PhiState { phi, .. }: &PhiState| {
            let value = evaluate(ctx, func, &phis, func.phi_value(phi, latch)?)?;
            Some(PhiState { phi, value })
        };
        phis = phis.iter().map(step).collect::<Option<_>>()?;
    }
    None
}

/// The slice of `condition`, if it is small and has only pure instructions of the loop and phis that start as integers.
fn backward_slice(
    ctx: &Context,
    func: &Function,
    loops: &LoopInfo,
    this: Loop,
    latch: Block,
    condition: Inst,
) -> Option<Slice> {
    let preheader = loops.preheader(func, this)?;
    let mut slice = Slice {
        insts: SmallVec::from_elem(condition, 1),
        phis: SmallVec::new(),
    };
    let mut next = 0;
    while let Some(&inst) = slice.insts.get(next) {
        next += 1;
        let carried;
        let inputs: &[Value] = if func.op(inst) == Op::Phi && func.block_of(inst) == loops.header(this) {
            let value = func
                .phi_value(inst, preheader)
                .filter(|&start| ctx.as_int(start).is_some())?;
            slice.phis.push(PhiState { phi: inst, value });
            carried = [func.phi_value(inst, latch)?];
            &carried
        } else if func.op(inst).is_pure() && loops.contains(this, func.block_of(inst)) {
            func.operands(inst)
        } else {
            return None;
        };
        for input in inputs.iter().filter(|input| !input.is_constant()) {
            let input = input.as_inst()?;
            if slice.insts.contains(&input) {
                continue;
            }
            if slice.insts.len() == MAX_INSTS {
                return None;
            }
            slice.insts.push(input);
        }
    }
    Some(slice)
}

/// The integer that `value` is where the phis have these values. The recursion is within [`MAX_INSTS`].
fn evaluate(ctx: &Context, func: &Function, phis: &[PhiState], value: Value) -> Option<Value> {
    let result = match (value.as_inst(), phis.iter().find(|state| value == state.phi.into())) {
        (None, _) => value,
        (_, Some(state)) => state.value,
        (Some(inst), None) => {
            let operands = func
                .operands(inst)
                .iter()
                .map(|&operand| evaluate(ctx, func, phis, operand));
            let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
            eval::fold(ctx, func.op(inst), func.flags(inst), func.ty(inst), &operands)?
        }
    };
    ctx.as_int(result).map(|_| result)
}
