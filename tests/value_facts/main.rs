//! The solver against brute force: whatever it proves must hold for every input of small programs at a narrow width.

mod execute;
mod programs;

use std::rc::Rc;

use swpp_midend::analysis::value_facts::{Place, ValueFacts};
use swpp_midend::ir::{BinaryOp, Block, DomTree, Flags, Function, IntPredicate, Module, Type, Value};
use swpp_midend::text;

use self::execute::{Int, WIDTH, run_on_all_inputs};

/// Something that may hold of two values.
#[derive(Clone, Copy, Debug)]
enum Relation {
    Comparison(IntPredicate),
    NoWrap(BinaryOp, Flags),
}

const RELATIONS: [Relation; 10] = [
    Relation::Comparison(IntPredicate::Ult),
    Relation::Comparison(IntPredicate::Ule),
    Relation::Comparison(IntPredicate::Slt),
    Relation::Comparison(IntPredicate::Sle),
    Relation::Comparison(IntPredicate::Ne),
    Relation::Comparison(IntPredicate::Eq),
    Relation::NoWrap(BinaryOp::Add, Flags::NSW),
    Relation::NoWrap(BinaryOp::Add, Flags::NUW),
    Relation::NoWrap(BinaryOp::Sub, Flags::NSW),
    Relation::NoWrap(BinaryOp::Sub, Flags::NUW),
];

impl Relation {
    fn holds(self, x: Int, y: Int) -> bool {
        match self {
            Self::Comparison(predicate) => x.compare(predicate, y),
            Self::NoWrap(op, flag) => !x.wraps(op, flag, y),
        }
    }
}

/// For each pair of values that exist at the end of a block, the set of the pairs of numbers that they have been there.
struct Observations {
    block: Block,
    values: Vec<Value>,
    seen: Vec<[bool; 1 << (2 * WIDTH)]>,
}

fn observe(module: &Module, func: &Function) -> Vec<Observations> {
    let (ctx, ty) = (&module.ctx, Type::int(WIDTH));
    let dom = DomTree::new(func);
    let at_end = |block| {
        let is_available = |&value: &Value| dom.is_available(func, value, func.terminator(block));
        let insts = func.all_insts().filter(|&inst| func.ty(inst) == ty).map(Value::from);
        let leaves = [Value::arg(0), Value::arg(1), ctx.int(ty, 0), ctx.int(ty, 5)];
        let values: Vec<Value> = insts.filter(is_available).chain(leaves).collect();
        let seen = vec![[false; 1 << (2 * WIDTH)]; values.len() * values.len()];
        Observations { block, values, seen }
    };
    // The later blocks know the most.
    let mut all: Vec<Observations> = dom
        .preorder()
        .iter()
        .rev()
        .step_by(2)
        .take(4)
        .copied()
        .map(at_end)
        .collect();
    run_on_all_inputs(ctx, func, |block, value_of| {
        let Some(here) = all.iter_mut().find(|it| it.block == block) else {
            return;
        };
        let numbers: Vec<Option<Int>> = here.values.iter().map(|&value| value_of(value)).collect();
        for (row, x) in here.seen.chunks_mut(numbers.len()).zip(&numbers) {
            for (seen, y) in row.iter_mut().zip(&numbers) {
                if let (Some(x), Some(y)) = (x, y) {
                    seen[(x.unsigned() << WIDTH | y.unsigned()) as usize] = true;
                }
            }
        }
    });
    all
}

/// Asks about the claims that are true or nearly so. Gives how many were proved that the quick test leaves open.
fn check_program(source: &str) -> usize {
    /// A claim with more counterexamples than this is too plainly false to tempt the solver.
    const NEAR_MISS: usize = 6;
    let module = text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let (ctx, func) = (&module.ctx, module.function("f").unwrap());
    let dom = Rc::new(DomTree::new(func));
    let mut hard_proofs = 0;
    for Observations { block, values, seen } in observe(&module, func) {
        let place = Place::Before(func.terminator(block));
        for (index, seen) in seen.iter().enumerate() {
            let (x, y) = (values[index / values.len()], values[index % values.len()]);
            let pairs: Vec<i64> = (0..seen.len() as i64).filter(|&pair| seen[pair as usize]).collect();
            if x == y || pairs.is_empty() {
                continue;
            }
            for relation in RELATIONS {
                let fails = |&&pair: &&i64| !relation.holds(Int::new(WIDTH, pair >> WIDTH), Int::new(WIDTH, pair));
                let counterexamples = pairs.iter().filter(fails).take(NEAR_MISS + 1).count();
                if counterexamples > NEAR_MISS || 2 * counterexamples > pairs.len() {
                    continue;
                }
                // Each question gets the solver's whole budget.
                let facts = ValueFacts::new(func, dom.clone());
                let is_proved = match relation {
                    Relation::Comparison(predicate) => facts.prove(ctx, func, place, predicate, x, y),
                    Relation::NoWrap(op, flag) => facts.prove_no_wrap(ctx, func, place, op, flag, [x, y]),
                };
                if is_proved && counterexamples > 0 {
                    let names = text::Names::new(ctx, func);
                    let (x, y, block) = (names.value(x), names.value(y), names.block(block));
                    panic!("{relation:?} of {x} and {y} is false at the end of {block}:\n{source}");
                }
                if let (true, Relation::Comparison(predicate)) = (is_proved, relation) {
                    hard_proofs += usize::from(facts.decide(ctx, func, place, predicate, x, y).is_none());
                }
            }
        }
    }
    hard_proofs
}

fn check_programs(seeds: std::ops::Range<u64>) {
    let count = seeds.clone().count();
    let hard_proofs: usize = seeds.map(|seed| check_program(&programs::generate(seed))).sum();
    println!("{hard_proofs} claims needed the solver");
    assert!(hard_proofs > 5 * count, "only {hard_proofs} claims needed the solver");
}

#[test]
fn what_is_proved_holds_for_every_input() {
    check_programs(0..150);
}

#[test]
#[ignore = "takes minutes"]
fn what_is_proved_holds_in_many_more_programs() {
    check_programs(150..3000);
}
