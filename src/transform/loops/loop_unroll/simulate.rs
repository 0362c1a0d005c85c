//! Counting a loop's trips by running its test on constants, where no formula gives them: `m = 128; m; m >>= 1`.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Context, Function, Inst, Op, Value, eval};
use crate::transform::utils::edges::way_taken;

/// The iterations that are tried.
const MAX_TRIPS: usize = 32;
/// The instructions and phis that the test may depend on.
const MAX_INSTS: usize = 8;

/// What running the test showed.
pub(super) struct Run {
    /// How many back edges are taken before the latch leaves the loop.
    pub back_edges: usize,
    /// The instructions that are constants in each iteration.
    pub folded: SmallVec<[Inst; MAX_INSTS]>,
}

/// Runs the test in the latch of a loop with a preheader, if it depends only on phis that start from constants.
pub(super) fn run(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Option<Run> {
    let (header, latch, preheader) = (
        loops.header(this),
        loops.latch(func, this)?,
        loops.preheader(func, this)?,
    );
    let branch = func.terminator(latch);
    let Some((Op::Branch, &[condition])) = func.definition(branch.into()) else {
        return None;
    };
    let leaving = func.succs(latch).iter().position(|&succ| !loops.contains(this, succ))?;
    let (mut folded, mut next) = (SmallVec::<[Inst; MAX_INSTS]>::from_elem(condition.as_inst()?, 1), 0);
    let mut phis = SmallVec::<[(Inst, Value); 4]>::new();
    while let Some(&inst) = folded.get(next) {
        next += 1;
        let carried;
        let inputs = if func.op(inst) == Op::Phi && func.block_of(inst) == header {
            phis.push((
                inst,
                func.phi_value(inst, preheader)
                    .filter(|&start| ctx.as_int(start).is_some())?,
            ));
            carried = [func.phi_value(inst, latch)?];
            &carried
        } else {
            (func.op(inst).is_pure() && loops.contains(this, func.block_of(inst))).then(|| func.operands(inst))?
        };
        for input in inputs.iter().filter(|input| !input.is_constant()) {
            let input = input.as_inst()?;
            if !folded.contains(&input) {
                (folded.len() < MAX_INSTS).then(|| folded.push(input))?;
            }
        }
    }
    for back_edges in 0..MAX_TRIPS {
        if way_taken(func, branch, evaluate(ctx, func, &phis, condition)?) == leaving {
            return Some(Run { back_edges, folded });
        }
        let step = |&(phi, _): &(Inst, Value)| Some((phi, evaluate(ctx, func, &phis, func.phi_value(phi, latch)?)?));
        phis = phis.iter().map(step).collect::<Option<_>>()?;
    }
    None
}

/// The integer that `value` is where the phis have these values. The recursion is within [`MAX_INSTS`].
fn evaluate(ctx: &Context, func: &Function, phis: &[(Inst, Value)], value: Value) -> Option<Value> {
    let result = match (value.as_inst(), phis.iter().find(|phi| value == phi.0.into())) {
        (None, _) => value,
        (_, Some(phi)) => phi.1,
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
