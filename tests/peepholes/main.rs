//! Every peephole, through the real simplifier: on all inputs at small widths, poison included, and on boundary values
//! at 16 to 128 bits. The programs are made from the rule's own example, so a new rule is covered at once.

mod example;
mod facts;

use example::{Random, Tree, Writer};
use swpp_midend::interp::Checker;
use swpp_midend::ir::{Module, Op, Value, ValueKind, eval};
use swpp_midend::pass::{Driver, Pipeline};
use swpp_midend::target::Target;
use swpp_midend::text;
use swpp_midend::transform::simplify::{Simplify, SimplifyOptions, peephole_examples};

/// How many programs are made for each rule at least, and at most while it has not applied.
const PROGRAMS: [usize; 2] = [60, 4000];
/// How many inputs a program with more than that gets.
const INPUTS: usize = 5000;
const SAMPLED_INPUTS: usize = 96;
const WIDTHS: [[u32; 3]; 8] = [
    [2, 3, 5],
    [2, 4, 6],
    [3, 4, 5],
    [2, 3, 4],
    [8, 16, 32],
    [16, 32, 64],
    [32, 64, 128],
    [64, 128, 256],
];

/// A machine for which narrowing pays at every width.
struct AnyWidth;

impl Target for AnyWidth {
    fn name(&self) -> &str {
        "any-width"
    }

    fn is_legal_int(&self, _: u32) -> bool {
        true
    }
}

/// The result of the one block of `@f`; none where it is undefined.
fn evaluate(module: &Module, args: &[Value]) -> Option<Value> {
    let func = module.function("f").unwrap();
    let mut results = vec![Value::PENDING; func.inst_capacity()];
    for inst in func.all_insts() {
        let read = |&operand: &Value| match operand.kind() {
            ValueKind::Inst(source) => results[source.as_u32() as usize],
            ValueKind::Arg(position) => args[position],
            _ => operand,
        };
        let operands: Vec<Value> = func.operands(inst).iter().map(read).collect();
        if func.op(inst) == Op::Return {
            return Some(operands[0]);
        }
        results[inst.as_u32() as usize] =
            eval::fold(&module.ctx, func.op(inst), func.flags(inst), func.ty(inst), &operands)?;
    }
    None
}

/// An input, as numbers with none for poison, on which `after` does not refine `before`.
fn counterexample(before: &Module, after: &Module, random: &mut Random) -> Option<Vec<Option<i128>>> {
    let params = before.function("f").unwrap().params();
    let widths: Vec<u32> = params.iter().map(|ty| ty.int_width().unwrap()).collect();
    let all = widths.iter().try_fold(1, |count, &width| {
        Some(count * ((1usize << width.min(20)) + 1)).filter(|&count| count <= INPUTS)
    });
    (0..all.unwrap_or(SAMPLED_INPUTS)).find_map(|mut number| {
        let mut choose = |&width: &u32| match all {
            None => (!random.one_in(24)).then(|| random.boundary(width.min(128))),
            Some(_) => {
                let digit = number % ((1 << width) + 1);
                number /= (1 << width) + 1;
                digit.checked_sub(1).map(|value| value as i128)
            }
        };
        let input: Vec<Option<i128>> = widths.iter().map(&mut choose).collect();
        let [old, new] = [before, after].map(|module| {
            let ctx = &module.ctx;
            let args: Vec<Value> = params
                .iter()
                .zip(&input)
                .map(|(&ty, n)| n.map_or_else(|| ctx.poison(ty), |n| ctx.int(ty, n)))
                .collect();
            evaluate(module, &args).map(|result| ctx.constant(result).filter(|_| !ctx.is_poison(result)))
        });
        let refines = old.is_none() || old == new || old == Some(None) && new.is_some();
        (!refines).then_some(input)
    })
}

/// Checks the rules whose place in the list leaves this remainder, so that several threads share the work.
fn check_rules(remainder: usize) {
    let mut options = SimplifyOptions::default();
    options.count_rules = true;
    let pipeline = Pipeline::new().then(Simplify::new(options));
    let mut problems = Vec::new();
    for (seed, example) in peephole_examples().enumerate().filter(|rule| rule.0 % 2 == remainder) {
        let (mut random, mut applied) = (Random(seed as u64), 0);
        for round in 0..PROGRAMS[1] {
            if round >= PROGRAMS[0] && applied >= 3 {
                break;
            }
            let mut tree = Tree::parse(&mut { example });
            (0..round % 3).for_each(|_| tree.mutate(&mut random));
            let has_pointers = ["ptr", "inbounds"].iter().any(|word| example.contains(word));
            let source = Writer::module(
                &tree,
                if has_pointers { WIDTHS[6] } else { random.pick(&WIDTHS) },
                &mut random,
            );
            let mut after = text::parse(&source).unwrap_or_else(|error| panic!("{example}: {error}\n{source}"));
            let before = after.clone();
            let report = Driver::new(&AnyWidth).verifying().run(&pipeline, &mut after);
            applied += report
                .unwrap_or_else(|error| panic!("{example}: {error}\n{source}"))
                .statistic("simplify", example);
            // Folding knows nothing of objects, of the freedom in `undef`, or of that in a NaN.
            let wrong = match ["ptr", "undef", "float", "{ i", "freeze"]
                .iter()
                .any(|word| source.contains(word))
                && !source.contains("overflow")
            {
                true => Checker::new(&before, &after)
                    .check_module()
                    .counterexample()
                    .map(ToString::to_string),
                false => counterexample(&before, &after, &mut random).map(|input| format!("{input:?}")),
            };
            if let Some(input) = wrong {
                problems.push(format!(
                    "{example} is wrong on {input}:\n{source}{}",
                    text::print(&after)
                ));
                applied += 1;
                break;
            }
        }
        if applied == 0 {
            problems.push(format!("{example} never applies"));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn even_rules_apply_and_refine() {
    check_rules(0);
}

#[test]
fn odd_rules_apply_and_refine() {
    check_rules(1);
}

#[test]
fn each_rule_has_its_own_example() {
    let mut examples: Vec<&str> = peephole_examples().collect();
    examples.sort_unstable();
    assert_eq!(examples.windows(2).find(|pair| pair[0] == pair[1]), None);
}
