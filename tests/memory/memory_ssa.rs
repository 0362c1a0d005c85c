//! Memory SSA against a search of every path, when it is fresh and after each of a series of changes.

use std::collections::HashSet;
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use swpp_midend::analysis::alias::AliasAnalysis;
use swpp_midend::analysis::memory_ssa::{MemoryAccess, MemorySsa, is_def};
use swpp_midend::ir::{Context, DomTree, Function, Inst, Op, Position};
use swpp_midend::text;

use crate::programs::programs;

/// The first instruction that `stops` accepts on each path back from `from`; none stands for the entry.
fn last_before(func: &Function, dom: &DomTree, from: Inst, stops: impl Fn(Inst) -> bool) -> HashSet<Option<Inst>> {
    let (mut found, mut seen, mut pending) = (HashSet::new(), HashSet::new(), vec![from]);
    while let Some(inst) = pending.pop() {
        let preds = func
            .preds(func.block_of(inst))
            .iter()
            .filter(|&&pred| dom.is_reachable(pred));
        let earlier: Vec<Inst> = match func.prev_inst(inst) {
            Some(previous) => vec![previous],
            None => preds.map(|&pred| func.terminator(pred)).collect(),
        };
        if earlier.is_empty() {
            found.insert(None);
        }
        for inst in earlier.into_iter().filter(|&inst| seen.insert(inst)) {
            if stops(inst) {
                found.insert(Some(inst));
            } else {
                pending.push(inst);
            }
        }
    }
    found
}

/// The writes that a version can stand for, through its phis.
fn expand(func: &Function, dom: &DomTree, ssa: &MemorySsa, version: MemoryAccess) -> HashSet<Option<Inst>> {
    let (mut found, mut seen, mut pending) = (HashSet::new(), HashSet::new(), vec![version]);
    while let Some(version) = pending.pop() {
        match version {
            MemoryAccess::LiveOnEntry => found.extend([None]),
            MemoryAccess::Def(def) => found.extend([Some(def)]),
            MemoryAccess::Phi(block) if seen.insert(block) => {
                pending.extend(
                    func.preds(block)
                        .iter()
                        .filter(|&&it| dom.is_reachable(it))
                        .map(|&it| ssa.at_end(it)),
                );
            }
            MemoryAccess::Phi(_) => {}
        }
    }
    found
}

fn check(ctx: &Context, func: &Function, dom: &DomTree, ssa: &MemorySsa) {
    let alias = AliasAnalysis::default();
    for inst in dom.preorder().iter().flat_map(|&block| func.insts(block)) {
        let reaching = last_before(func, dom, inst, |inst| is_def(ctx, func, inst));
        assert_eq!(expand(func, dom, ssa, ssa.defining_access(func, inst)), reaching);
        if !matches!(func.op(inst), Op::Load(_)) {
            continue;
        }
        // The addresses are the same in every iteration, so plain queries will do.
        let clobbers = |def| is_def(ctx, func, def) && alias.query(ctx, func).must_precede(def, inst);
        let nearest = last_before(func, dom, inst, clobbers);
        match ssa.clobber(ctx, func, &alias, inst) {
            MemoryAccess::LiveOnEntry => assert_eq!(nearest, [None].into()),
            MemoryAccess::Def(def) => assert_eq!(nearest, [Some(def)].into()),
            MemoryAccess::Phi(block) => {
                assert!(dom.dominates(block, func.block_of(inst)) && nearest != [None].into());
                let first = func.first_inst(block).unwrap();
                assert!(
                    inst == first
                        || last_before(func, dom, inst, |it| it == first || clobbers(it)) == [Some(first)].into()
                );
            }
        }
    }
}

proptest! {
    #[test]
    fn versions_and_clobbers_match_the_paths(program in programs(), edits in vec(any::<(Index, Option<Index>)>(), 0..4)) {
        let mut module = text::parse(program.text()).unwrap();
        let ctx = &module.ctx;
        let func = module.bodies.get_mut(ctx.lookup("f").unwrap()).unwrap();
        let dom = Rc::new(DomTree::new(func));
        let mut ssa = MemorySsa::new(ctx, func, dom.clone());
        check(ctx, func, &dom, &ssa);
        for (which, destination) in edits {
            let insts: Vec<Inst> = dom.preorder().iter().flat_map(|&block| func.insts(block)).collect();
            let stores: Vec<Inst> = insts.iter().copied().filter(|&inst| matches!(func.op(inst), Op::Store(_))).collect();
            let Some(&store) = stores.get(which.index(stores.len().max(1))) else { break };
            ssa.removing(func, store);
            match destination.map(|index| *index.get(&insts)).filter(|&at| at != store) {
                Some(at) => {
                    func.move_to(store, Position::Before(at));
                    ssa.moved(ctx, func, store);
                }
                None => func.erase(store),
            }
            check(ctx, func, &dom, &ssa);
        }
    }
}

/// Few writes in a large graph leave room for the phis that a moved write needs.
#[test]
fn a_write_moved_into_an_empty_region_gets_its_phis() {
    let graphs = (vec((0..10usize, 0..10usize), 10), vec(any::<Index>(), 1..5));
    proptest!(|((edges, destinations) in graphs)| {
        let blocks = edges.iter().enumerate().map(|(i, (a, b))| format!("b{i}:\n  br i1 %c, label %b{a}, label %b{b}\n"));
        let stores = "  store i8 0, ptr %p\n".repeat(destinations.len());
        let source = format!("define void @f(i1 %c, ptr %p) {{\n{stores}  br label %b0\n{}}}", blocks.collect::<String>());
        let mut module = text::parse(source).unwrap();
        let ctx = &module.ctx;
        let func = module.bodies.get_mut(ctx.lookup("f").unwrap()).unwrap();
        let dom = Rc::new(DomTree::new(func));
        let mut ssa = MemorySsa::new(ctx, func, dom.clone());
        for (store, destination) in ssa.defs(func.entry()).to_vec().into_iter().zip(destinations) {
            ssa.removing(func, store);
            func.move_to(store, Position::End(*destination.get(dom.preorder())));
            ssa.moved(ctx, func, store);
            check(ctx, func, &dom, &ssa);
        }
    });
}

#[test]
fn a_clobber_is_found_again_when_an_address_changes() {
    use swpp_midend::analysis::{Analyses, memory_ssa::MemoryAccess};
    use swpp_midend::ir::{Module, Type};

    let source = "define i8 @f(ptr %p) {
        %q = getelementptr i8, ptr %p, i64 1
        store i8 0, ptr %p
        %v = load i8, ptr %q
        ret i8 %v
    }";
    let Module { ctx, mut bodies, .. } = swpp_midend::text::parse(source).unwrap();
    let (func, analyses) = (
        bodies.iter_mut().next().unwrap(),
        Analyses::new(&ctx, &swpp_midend::target::Generic),
    );
    let [address, store, load, _] = func.all_insts().collect::<Vec<_>>()[..] else {
        unreachable!()
    };
    for (offset, expected) in [(1, MemoryAccess::LiveOnEntry), (0, MemoryAccess::Def(store))] {
        func.set_operand(address, 1, ctx.int(Type::I64, offset));
        assert_eq!(
            analyses
                .get::<MemorySsa>(func)
                .clobber(&ctx, func, &analyses.get(func), load),
            expected
        );
    }
}
