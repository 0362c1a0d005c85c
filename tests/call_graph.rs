//! The call graph against a slow, obvious version on random modules, and the inliner on the same.

use std::fmt::Write;

use proptest::prelude::*;
use swpp_midend::analysis::call_graph::CallGraph;
use swpp_midend::ir::{self, Global, Module};
use swpp_midend::{pipeline, text};

/// A module in which function `i` calls each of `calls[i]`, and only the first is external.
fn module_of(calls: &[Vec<usize>], attributes: &str) -> Module {
    let mut source = String::from("declare void @use(i64)\n");
    for (caller, callees) in calls.iter().enumerate() {
        let linkage = if caller == 0 { "" } else { "internal" };
        writeln!(
            source,
            "define {linkage} void @f{caller}() {attributes} {{\n  call void @use(i64 {caller})"
        )
        .unwrap();
        callees
            .iter()
            .for_each(|callee| writeln!(source, "  call void @f{callee}()").unwrap());
        source += "  ret void\n}\n";
    }
    text::parse(&source).unwrap()
}

fn graphs() -> impl Strategy<Value = Vec<Vec<usize>>> {
    (1..9usize).prop_flat_map(|count| prop::collection::vec(prop::collection::vec(0..count, 0..3), count))
}

/// Whether one or more calls lead from `from` to `to`.
fn reaches(calls: &[Vec<usize>], from: usize, to: usize) -> bool {
    let mut reached = calls[from].clone();
    for _ in calls {
        reached.extend(reached.clone().into_iter().flat_map(|function| calls[function].clone()));
        reached.sort_unstable();
        reached.dedup();
    }
    reached.contains(&to)
}

fn size(module: &Module) -> usize {
    module.bodies.iter().map(|func| func.inst_count()).sum()
}

proptest! {
    #[test]
    fn components_and_waves_follow_reachability(calls in graphs()) {
        let module = module_of(&calls, "");
        let (graph, count) = (CallGraph::new(&module), calls.len());
        let functions: Vec<Global> = (0..count).map(|i| module.ctx.lookup(&format!("f{i}")).unwrap()).collect();
        let waves = graph.waves();
        let wave = |i: usize| waves.iter().position(|wave| wave.contains(&functions[i])).unwrap();
        prop_assert_eq!(waves.concat().len(), count);
        for a in 0..count {
            prop_assert_eq!(graph.is_recursive(functions[a]), reaches(&calls, a, a));
            prop_assert_eq!(graph.call_count(functions[a]), calls.concat().iter().filter(|&&b| b == a).count());
            for b in (0..count).filter(|&b| b != a) {
                let is_cycle = reaches(&calls, a, b) && reaches(&calls, b, a);
                prop_assert_eq!(graph.in_same_component(functions[a], functions[b]), is_cycle);
                prop_assert!(!calls[a].contains(&b) || wave(b) < wave(a) || is_cycle && wave(b) > wave(a));
                let leaves_cycle = |&&callee: &&usize| is_cycle && !reaches(&calls, callee, a);
                prop_assert!(calls[b].iter().filter(leaves_cycle).all(|&callee| wave(callee) < wave(a)));
            }
        }
    }

    #[test]
    fn inlining_ends_and_frees_no_function_that_is_still_called(calls in graphs()) {
        let mut module = module_of(&calls, "");
        pipeline::parse("inline").unwrap().run(&mut module).unwrap();
        prop_assert!(ir::verify(&module).is_ok());
        prop_assert!(text::parse(text::print(&module)).is_ok());
    }
}

#[test]
fn doubling_calls_do_not_grow_exponentially() {
    let calls: Vec<Vec<usize>> = (0..60)
        .map(|i| if i < 59 { vec![i + 1; 2] } else { Vec::new() })
        .collect();
    let mut module = module_of(&calls, "inlinehint");
    let before = size(&module);
    let report = pipeline::parse("inline").unwrap().run(&mut module).unwrap();
    assert!(report.statistic("inline", "calls inlined") > 0);
    assert!(size(&module) < 4 * before);
}
