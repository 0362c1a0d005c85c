//! Dominators, frontiers, loops and the IR's edge edits, each against a slow and obvious version on random graphs.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swpp_midend::analysis::dominators::{DomTree, Frontiers, PostDomTree};
use swpp_midend::analysis::loops::LoopInfo;
use swpp_midend::ir::{BinaryOp, Block, Edge, Function, Module, Op, Position, Symbol, Type, Value, verify_function};

/// The successors of each block. Nothing leads to block 0, which is the entry.
fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (2..14usize).prop_flat_map(|n| prop::collection::vec(prop::collection::vec(1..n, 0..4), n))
}

fn build(graph: &[Vec<usize>]) -> (Module, Function, Vec<Block>) {
    let mut module = Module::new();
    let signature = module.ctx.plain_signature(Type::VOID, &[Type::I32]);
    let global = module.ctx.add_symbol(Symbol::function("f", signature)).unwrap();
    let mut func = Function::new(&module.ctx, global);
    let blocks: Vec<Block> = graph.iter().map(|_| func.add_block()).collect();
    for (&block, succs) in blocks.iter().zip(graph) {
        let cases = (1..succs.len()).map(|case| module.ctx.int(Type::I32, case as i128));
        let operands: Vec<Value> = [Value::arg(0)].into_iter().chain(cases).collect();
        match succs.iter().map(|&succ| blocks[succ]).collect::<Vec<_>>()[..] {
            [] => func.set_terminator(block, Op::Return, Type::VOID, &[], &[]),
            [only] => func.set_jump(block, only),
            ref several => func.set_terminator(block, Op::Switch, Type::VOID, &operands, several),
        };
    }
    (module, func, blocks)
}

/// The blocks that `next` leads to from `starts` without touching `avoided`.
fn reach<'a>(starts: &[Block], avoided: Option<Block>, next: impl Fn(Block) -> &'a [Block]) -> BTreeSet<Block> {
    let (mut seen, mut stack) = (BTreeSet::new(), starts.to_vec());
    while let Some(block) = stack.pop() {
        if Some(block) != avoided && seen.insert(block) {
            stack.extend(next(block));
        }
    }
    seen
}

fn dominates(func: &Function, a: Block, b: Block) -> bool {
    let reaches = |avoided| reach(&[func.entry()], avoided, |block| func.succs(block)).contains(&b);
    reaches(None) && !reaches(Some(a))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn dominators_cut_every_path(graph in graphs()) {
        let (_, func, blocks) = build(&graph);
        let dom = DomTree::new(&func);
        for &b in &blocks {
            let above: Vec<Block> = blocks.iter().copied().filter(|&a| dominates(&func, a, b)).collect();
            for &a in &blocks {
                prop_assert_eq!(dom.dominates(a, b), above.contains(&a));
                let common = above.iter().copied().filter(|&c| dominates(&func, c, a)).max_by_key(|&c| dom.depth(c));
                prop_assert_eq!(dom.common_dominator(a, b), common);
            }
            prop_assert_eq!(dom.depth(b) as usize, above.len().saturating_sub(1));
            prop_assert!(dom.children(b).eq(dom.reverse_postorder().iter().copied().filter(|&child| dom.idom(child) == Some(b))));
        }
    }

    #[test]
    fn post_dominators_cut_every_path_to_an_exit(graph in graphs()) {
        let (_, func, blocks) = build(&graph);
        let post = PostDomTree::new(&func);
        prop_assert!(blocks.iter().all(|block| !func.succs(*block).is_empty() || post.exits().contains(block)));
        for &a in &blocks {
            let escaping = reach(post.exits(), Some(a), |block| func.preds(block));
            for &b in &blocks {
                prop_assert_eq!(post.post_dominates(a, b), !escaping.contains(&b));
            }
        }
    }

    #[test]
    fn iterated_frontiers_are_the_closure_of_the_definition(graph in graphs(), chosen in any::<u16>()) {
        let (_, func, blocks) = build(&graph);
        let dom = DomTree::new(&func);
        let definitions: Vec<Block> = blocks.iter().copied().filter(|b| chosen >> b.as_u32() & 1 != 0).collect();
        let in_frontier = |of, block| func.preds(block).iter().any(|&pred| dom.dominates(of, pred)) && (of == block || !dom.dominates(of, block));
        let mut expected = BTreeSet::new();
        for _ in &blocks {
            let sources: Vec<Block> = definitions.iter().chain(&expected).copied().collect();
            expected.extend(blocks.iter().filter(|&&block| sources.iter().any(|&of| in_frontier(of, block))));
        }
        let (mut frontiers, mut found) = (Frontiers::default(), BTreeSet::new());
        frontiers.reset(&func, &dom);
        frontiers.iterated(&func, &dom, definitions, |block| found.insert(block));
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn loops_are_what_leads_back_to_a_dominating_header(graph in graphs()) {
        let (_, func, blocks) = build(&graph);
        let dom = DomTree::new(&func);
        let loops = LoopInfo::new(&func, &dom);
        let body = |header: Block| {
            let latches: Vec<Block> = func.preds(header).iter().copied().filter(|&pred| dominates(&func, header, pred)).collect();
            let inside = reach(&latches, Some(header), |block| func.preds(block)).into_iter().filter(|&block| dom.is_reachable(block));
            inside.chain(latches.first().map(|_| header)).collect::<BTreeSet<Block>>()
        };
        for &block in &blocks {
            let found = loops.loop_with_header(block).map_or(&[][..], |this| loops.blocks(this));
            prop_assert_eq!(found.iter().copied().collect::<BTreeSet<_>>(), body(block));
            prop_assert_eq!(loops.block_depth(block) as usize, blocks.iter().filter(|&&header| body(header).contains(&block)).count());
            prop_assert!(loops.inner_first().all(|this| loops.contains(this, block) == loops.blocks(this).contains(&block)));
        }
        let forward: Vec<Vec<Block>> = blocks.iter().map(|&b| func.succs(b).iter().copied().filter(|&to| !dom.dominates(to, b)).collect()).collect();
        let next = |block: Block| &forward[block.as_u32() as usize][..];
        let has_cycle = dom.preorder().iter().any(|&block| reach(next(block), None, next).contains(&block));
        prop_assert_eq!(loops.is_irreducible(), has_cycle);
    }

    /// Each phi starts with the number of the block that each edge comes from, and must keep it through every edit.
    #[test]
    fn edge_edits_keep_phis_right(graph in graphs(), edits in prop::collection::vec((0..4, 0..14usize, 0..4usize), 0..20)) {
        let (module, mut func, blocks) = build(&graph);
        let number = |block: Block| module.ctx.int(Type::I32, block.as_u32().into());
        for &block in &blocks[1..] {
            let phi = func.add_phi(block, Type::I32);
            func.set_operands(phi, &func.preds(block).iter().map(|&pred| number(pred)).collect::<Vec<_>>());
        }
        for (kind, from, index) in edits {
            let from = blocks[from % blocks.len()];
            let Some(&to) = func.succs(from).get(index) else { continue };
            match kind {
                0 => _ = func.split_edge(Edge { from, index }),
                1 => _ = func.set_jump(from, to),
                2 if index > 0 => func.remove_case(func.terminator(from), index),
                _ if func.succs(from).len() == 2 => func.swap_succs(from),
                _ => {}
            }
        }
        for &block in &blocks[1..] {
            for (slot, &pred) in func.preds(block).iter().enumerate() {
                prop_assert_eq!(func.edge_target(func.pred_edge(block, slot)), (block, slot));
                let origin = std::iter::successors(Some(pred), |&at| func.single_pred(at)).find(|at| blocks.contains(at));
                prop_assert!(origin.is_none_or(|origin| func.operand(func.first_phi(block).unwrap(), slot) == number(origin)));
            }
        }
    }

    #[test]
    fn sequence_numbers_follow_the_order(places in prop::collection::vec(prop_oneof![9 => Just(0usize), 1 => 0..50usize], 200)) {
        let (module, mut func, blocks) = build(&[vec![]]);
        for place in places {
            let before = func.insts(blocks[0]).nth(place).unwrap_or(func.terminator(blocks[0]));
            func.insert(Position::Before(before), Op::Binary(BinaryOp::Add), Type::I32, &[Value::arg(0); 2]);
        }
        prop_assert!(func.insts(blocks[0]).zip(func.insts(blocks[0]).skip(1)).all(|(a, b)| func.comes_before(a, b)));
        prop_assert_eq!(func.uses(Value::arg(0)).count(), 400);
        func.compact(&module.ctx);
        prop_assert!(verify_function(&module.ctx, &func).is_ok());
    }
}
