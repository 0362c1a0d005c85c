//! A guess, from the code alone, at how often each branch goes each way and each block runs.

use cranelift_entity::SecondaryMap;

use crate::analysis::call_graph::CallGraph;
use crate::analysis::loops::LoopInfo;
use crate::ir::{Block, Context, DomTree, Function, Global, IntPredicate, Module, Op};

/// How often a loop is taken to repeat, and a recursive function to run for each call from outside.
pub(super) const TRIPS: f64 = 16.0;
/// How many jumps a look ahead from a branch follows.
const LOOK_AHEAD: usize = 3;

/// The chance that the conditional branch which ends `block` finds its condition true.
pub(super) fn chance_of_true(ctx: &Context, func: &Function, loops: &LoopInfo, block: Block) -> f64 {
    let branch = func.terminator(block);
    if let Some(&[yes, no]) = func.branch_weights(ctx, branch).as_deref() {
        return (f64::from(yes) + 0.5) / (f64::from(yes) + f64::from(no) + 1.0);
    }
    let ahead = |start: Block| {
        let next = |&block: &Block| (func.op(func.terminator(block)) == Op::Jump).then(|| func.succs(block)[0]);
        std::iter::successors(Some(start), next).take(LOOK_AHEAD)
    };
    let own = loops.loop_of(block);
    let survives = |succ| !ahead(succ).any(|next| func.op(func.terminator(next)) == Op::Unreachable);
    let stays = |succ| own.is_none_or(|own| loops.contains(own, succ));
    let enters_loop = |succ| {
        ahead(succ).any(|next| {
            loops
                .loop_with_header(next)
                .is_some_and(|it| !loops.contains(it, block))
        })
    };
    let signs: [(&dyn Fn(Block) -> bool, f64); 3] =
        [(&survives, 0.999), (&stays, 1.0 - 1.0 / TRIPS), (&enters_loop, 0.8)];
    for (favours, chance) in signs {
        match [0, 1].map(|index| favours(func.succs(block)[index])) {
            [true, false] => return chance,
            [false, true] => return 1.0 - chance,
            _ => {}
        }
    }
    // Two values are seldom equal, and numbers are seldom negative or tiny.
    use IntPredicate::*;
    match func.definition(func.operand(branch, 0)) {
        Some((Op::ICmp(Eq), _)) => 0.3,
        Some((Op::ICmp(Ne), _)) => 0.7,
        Some((Op::ICmp(predicate), &[_, limit])) if matches!(ctx.as_i64(limit), Some(-1..=2)) => {
            if matches!(predicate, Slt | Sle | Ult | Ule) {
                0.3
            } else {
                0.7
            }
        }
        _ => 0.5,
    }
}

/// How often each block runs in one call of the function.
pub(super) fn block_frequencies(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    loops: &LoopInfo,
) -> SecondaryMap<Block, f64> {
    let mut frequencies = SecondaryMap::<Block, f64>::new();
    frequencies[func.entry()] = 1.0;
    for &block in dom.reverse_postorder() {
        if loops.loop_with_header(block).is_some() {
            frequencies[block] *= TRIPS;
        }
        let succs = func.succs(block);
        let yes = (func.op(func.terminator(block)) == Op::Branch).then(|| chance_of_true(ctx, func, loops, block));
        for (index, &succ) in succs
            .iter()
            .enumerate()
            .filter(|entry| dom.rank(*entry.1) > dom.rank(block))
        {
            let chance = yes.map_or(1.0 / succs.len() as f64, |yes| if index == 0 { yes } else { 1.0 - yes });
            frequencies[succ] += frequencies[block] * chance;
        }
    }
    frequencies
}

/// How often each function is called in one run of the program.
pub(super) fn call_frequencies(module: &Module) -> SecondaryMap<Global, f64> {
    let (ctx, graph) = (&module.ctx, CallGraph::new(module));
    let mut frequencies = SecondaryMap::<Global, f64>::new();
    for func in graph
        .postorder()
        .iter()
        .rev()
        .filter_map(|&global| module.bodies.get(global))
    {
        let caller = func.global();
        let from_outside =
            frequencies[caller].max(f64::from(graph.call_count(caller) == 0 || graph.is_recursive(caller)));
        frequencies[caller] = from_outside * if graph.is_recursive(caller) { TRIPS } else { 1.0 };
        let dom = DomTree::new(func);
        let blocks = block_frequencies(ctx, func, &dom, &LoopInfo::new(func, &dom));
        for inst in func.all_insts() {
            if let Some(callee) = func
                .call(ctx, inst)
                .and_then(|call| call.direct_callee())
                .filter(|&to| to != caller)
            {
                frequencies[callee] += frequencies[caller] * blocks[func.block_of(inst)];
            }
        }
    }
    frequencies
}
