//! Redundant-load and dead-store elimination, from the public analyses alone, and tested by execution.
//!
//! Run it with `cargo run --features testing --example memory_pass`.

use std::error::Error;

use swpp_midend::analysis::alias::AliasAnalysis;
use swpp_midend::analysis::memory_ssa::MemorySsa;
use swpp_midend::ir::{Cursor, DomTree, Function, Inst, Op};
use swpp_midend::pass::{FunctionPass, PassContext, Pipeline};
use swpp_midend::testing::PassTest;
use swpp_midend::text;

struct CleanMemory;

impl FunctionPass for CleanMemory {
    fn name(&self) -> &'static str {
        "clean-memory"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let dom = cx.get::<DomTree>(func);
        let alias = cx.get::<AliasAnalysis>(func);
        // This pass erases writes, so it takes memory SSA out of the cache and keeps it up to date.
        let mut memory = cx.take::<MemorySsa>(func);
        let blocks = dom.reverse_postorder().iter();
        let insts: Vec<Inst> = blocks.flat_map(|&block| func.body(block)).collect();

        for &load in &insts {
            if let Some(available) = memory.available_value(ctx, func, &alias, load) {
                let ty = func.ty(load);
                let value = available.materialize(&mut Cursor::before(func, ctx, load), ty);
                func.replace(load, value);
                cx.count("loads", 1);
            }
        }
        for &store in insts.iter().rev() {
            if !func.contains(store) || !matches!(func.op(store), Op::Store(_)) {
                continue;
            }
            let is_dead = memory.next_reader(ctx, func, &alias, store).is_none();
            if is_dead || memory.is_redundant_store(ctx, func, &alias, store) {
                memory.removing(func, store);
                func.erase(store);
                cx.count("stores", 1);
            }
        }
        cx.put(func, memory);
    }
}

const INPUT: &str = "define i32 @bump(ptr noalias %count, ptr %log) {
  store i32 1, ptr %count
  store i32 7, ptr %log
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  ret i32 %new
}";

fn main() -> Result<(), Box<dyn Error>> {
    let passes = Pipeline::new().then(CleanMemory);
    let mut module = text::parse(INPUT)?;
    let report = passes.run(&mut module)?;
    assert_eq!(report.statistic("clean-memory", "loads"), 1);
    assert_eq!(report.statistic("clean-memory", "stores"), 1);
    print!("{}", text::print(&module));

    let summary = PassTest::new(passes).run(0..100)?;
    for statistic in ["loads", "stores"] {
        assert!(
            summary.report.statistic("clean-memory", statistic) >= 20,
            "too few {statistic} went: {summary}"
        );
    }
    println!("; {summary}");
    Ok(())
}

#[test]
fn the_pass_acts_and_is_right() {
    main().unwrap();
}
