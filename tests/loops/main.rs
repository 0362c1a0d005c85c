//! The loop analyses and passes, judged by running random loops in the interpreter.
//!
//! `LOOP_SEEDS=N` runs more programs than the default.

mod programs;

use swpp_midend::analysis::alias::AliasAnalysis;
use swpp_midend::analysis::loop_access::{LoopAccesses, Overlap};
use swpp_midend::analysis::scev::{Recurrence, Scev};
use swpp_midend::analysis::{Analyses, loops::LoopInfo};
use swpp_midend::interp::{CheckOptions, CheckScope, Checker};
use swpp_midend::ir::{Cursor, DomTree, Function, Inst, IntPredicate, Intrinsic, Op, Position, Type, Use, Value};
use swpp_midend::pass::{Driver, FunctionPass, PassContext, Pipeline};
use swpp_midend::transform::loop_unroll::{LoopUnroll, LoopUnrollOptions};
use swpp_midend::transform::utils::loops::{Expander, Form, canonicalize, close_loop};
use swpp_midend::{pipeline, target, text};

/// Checks that `passes` refine random programs, and that they counted each of `statistics` at least once.
fn refines(passes: Pipeline, observes: bool, statistics: &[&str]) {
    let seeds = std::env::var("LOOP_SEEDS").map_or(400, |seeds| seeds.parse().expect("LOOP_SEEDS is a number"));
    let (driver, mut missing) = (Driver::new(&target::X86_64).verifying(), statistics.to_vec());
    let mut options = CheckOptions::default();
    (options.scope, options.inputs, options.fuel) = (CheckScope::Exported, 10, 8000);
    let (mut changed, mut unchecked) = (0, 0);
    for seed in 0..seeds {
        let mut before = text::parse(programs::program(seed, observes)).unwrap();
        driver.run(&pipeline::parse("sroa").unwrap(), &mut before).unwrap();
        let mut after = before.clone();
        let kernel =
            |module: &swpp_midend::ir::Module| text::print_function(&module.ctx, module.function("kernel").unwrap());
        let report = driver
            .run(&passes, &mut after)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", kernel(&before)));
        missing.retain(|&name| {
            !report
                .statistics
                .values()
                .any(|counts| counts.get(name).is_some_and(|&count| count > 0))
        });
        if kernel(&before) == kernel(&after) {
            continue;
        }
        let verdicts = Checker::new(&before, &after).with_options(options).check_module();
        if let Some(found) = verdicts.counterexample() {
            panic!("seed {seed}: {found}\n{}\n{}", kernel(&before), kernel(&after));
        }
        changed += 1;
        unchecked += verdicts.unchecked().count();
    }
    assert!(
        2 * unchecked < changed,
        "{unchecked} of {changed} changed programs never ran to their end"
    );
    assert!(missing.is_empty(), "no program reached {missing:?}");
}

fn named(passes: &str) -> Pipeline {
    pipeline::parse(passes).unwrap()
}

struct Probe(fn(&mut Function, &PassContext<'_>));

impl FunctionPass for Probe {
    fn name(&self) -> &'static str {
        "probe"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        (self.0)(func, cx);
    }
}

#[test]
fn an_expression_equals_its_value_in_every_iteration() {
    let replace_by_expansions = Probe(|func, cx| {
        let mut scev = Scev::new(func, cx);
        let loops = scev.loops().clone();
        let insts: Vec<Inst> = func.all_insts().filter(|&inst| func.op(inst) != Op::Phi).collect();
        let mut expansions = Vec::new();
        for inst in insts {
            let (Some(expr), ty) = (scev.of(func, inst.into()), func.ty(inst)) else {
                continue;
            };
            let recurrence = loops
                .loop_of(func.block_of(inst))
                .and_then(|this| scev.recurrence(expr, this));
            cx.count(
                "recurrences",
                recurrence.is_some_and(|it| scev.as_constant(it.step) != Some(0)).into(),
            );
            expansions.push((inst, expr, ty, func.uses(inst).collect::<Vec<Use>>()));
        }
        for (inst, expr, ty, uses) in expansions {
            let value = Expander::new(Cursor::new(func, cx.ctx, Position::After(inst))).value(&mut scev, expr, ty);
            uses.into_iter()
                .for_each(|site| func.set_operand(site.user, site.index, value));
        }
    });
    refines(Pipeline::new().then(replace_by_expansions), true, &["recurrences"]);
}

#[test]
fn trip_counts_are_met_and_never_exceeded() {
    let assume_counts = Probe(|func, cx| {
        let loops = canonicalize(func, cx, Form::all(), |_, _, _| true);
        let mut scev = Scev::new(func, cx);
        let counts: Vec<_> = loops
            .inner_first()
            .map(|this| (this, scev.trip_count(func, this)))
            .collect();
        for (this, count) in counts {
            let counting = Recurrence {
                start: scev.constant(64, 0),
                step: scev.constant(64, 1),
            };
            let (iteration, header) = (scev.evolve(counting, this), loops.header(this));
            let greatest = count.greatest.map(|greatest| scev.constant(64, greatest as i64));
            let claims = [
                ("exact", loops.exit_blocks(func, this)[0], IntPredicate::Eq, count.exact),
                ("bound", header, IntPredicate::Ule, count.bound),
                ("greatest", header, IntPredicate::Ule, greatest),
            ];
            for (name, block, predicate, limit) in claims {
                let Some(limit) = limit else { continue };
                let mut expander = Expander::new(Cursor::new(func, cx.ctx, Position::Start(block)));
                let (left, right) = (expander.integer(&scev, iteration), expander.integer(&scev, limit));
                let holds = expander.cursor.icmp(predicate, left, right);
                expander.cursor.intrinsic(Intrinsic::Assume, Type::VOID, &[holds]);
                cx.count(name, 1);
            }
        }
    });
    refines(
        Pipeline::new().then(assume_counts),
        false,
        &["exact", "bound", "greatest"],
    );
}

#[test]
fn overlaps_agree_with_enumerating_the_bytes() {
    for stride in [-8, -3, -1, 1, 2, 4, 6i64] {
        let accesses: Vec<(i64, i64)> = [-7, -4, 0, 1, 8]
            .into_iter()
            .flat_map(|at| [(at, 1), (at, 4), (at, 8)])
            .collect();
        let body: String = accesses
            .iter()
            .enumerate()
            .map(|(n, (offset, size))| {
                format!(
                    "%a{n} = getelementptr i8, ptr %at, i64 {offset}\nstore i{} 0, ptr %a{n}\n",
                    size * 8
                )
            })
            .collect();
        let module = text::parse(format!(
            "define void @f(ptr %p) {{\nentry:\nbr label %loop\nloop:\n%at = phi ptr [%p, %entry], [%next, %loop]\n\
             {body}%next = getelementptr i8, ptr %at, i64 {stride}\nbr label %loop\n}}"
        ))
        .unwrap();
        let (ctx, func) = (&module.ctx, module.function("f").unwrap());
        let analyses = Analyses::new(ctx, &target::Generic);
        let (mut scev, aliases) = (Scev::new(func, &analyses), analyses.get::<AliasAnalysis>(func));
        let this = scev.loops().inner_first().next().unwrap();
        let all = LoopAccesses::new(ctx, func, &analyses.get(func), &mut scev, this).unwrap();
        for (first, &(a, a_size)) in accesses.iter().enumerate() {
            for (second, &(b, b_size)) in accesses.iter().enumerate() {
                let meets = |&later: &i64| b + later * stride < a + a_size && a < b + later * stride + b_size;
                let distances: Vec<i64> = (-40..40).filter(meets).collect();
                let expected = distances
                    .first()
                    .zip(distances.last())
                    .map_or(Overlap::Never, |(&low, &high)| Overlap::At(low..=high));
                let found = all.overlap(&scev, aliases.across_iterations(ctx, func, &|_| true), first, second);
                assert_eq!(found, expected, "stride {stride}, accesses {first} and {second}");
            }
        }
    }
}

#[test]
fn canonical_loops_have_their_form() {
    let shape = Probe(|func, cx| {
        canonicalize(func, cx, Form::all(), |_, _, _| true);
        let (dom, loops) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
        loops
            .inner_first()
            .for_each(|this| close_loop(cx.ctx, func, &dom, &loops, this));
        for this in loops.inner_first() {
            assert!(loops.preheader(func, this).is_some() && loops.latch(func, this).is_some());
            let is_inside = |&block| loops.contains(this, block);
            assert!(
                loops
                    .exit_blocks(func, this)
                    .into_iter()
                    .flat_map(|exit| func.preds(exit))
                    .all(is_inside)
            );
            let values = loops
                .blocks(this)
                .iter()
                .flat_map(|&block| func.insts(block))
                .map(Value::from);
            assert!(
                values
                    .flat_map(|value| func.uses(value))
                    .all(|site| loops.contains(this, func.block_of_use(site)))
            );
            cx.count("loops", 1);
        }
    });
    refines(Pipeline::new().then(shape), false, &["loops"]);
}

#[test]
fn loop_rotate_refines() {
    refines(named("loop-rotate"), true, &["loops rotated"]);
}

#[test]
fn licm_refines() {
    refines(
        named("licm"),
        false,
        &["instructions hoisted", "locations promoted", "exits unswitched"],
    );
}

#[test]
fn indvars_refines() {
    refines(
        named("indvars"),
        true,
        &[
            "counters widened",
            "comparisons decided",
            "results replaced",
            "loops deleted",
        ],
    );
}

#[test]
fn loop_unroll_refines() {
    let mut options = LoopUnrollOptions::default();
    options.partial_size = 120;
    refines(
        Pipeline::new().then(LoopUnroll::new(options)),
        true,
        &["loops unrolled in full", "loops unrolled in part"],
    );
}

#[test]
fn loop_load_elim_refines() {
    refines(
        named("loop-load-elim"),
        false,
        &[
            "loads forwarded from stores",
            "loads reused from loads",
            "loops versioned",
        ],
    );
}

#[test]
fn the_loop_passes_refine_together() {
    refines(
        named("simplify,simplify-cfg,loop-rotate,licm,indvars,loop-unroll,loop-load-elim<unroll_size=200>"),
        false,
        &["loops rotated"],
    );
}
