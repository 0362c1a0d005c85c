//! The engine that runs the peepholes. `tools/prove` proves the rules; here programs made from each rule's pattern go
//! through the real simplifier, which must match, commute and build as the proof assumes.

mod example;
mod facts;
mod language;

use std::collections::BTreeMap;

use example::{Random, Writer};
use swpp_midend::interp::Checker;
use swpp_midend::ir::{Attr, BinaryOp, Module, Op, Value, ValueKind, eval};
use swpp_midend::pass::{Driver, Pipeline};
use swpp_midend::target::Target;
use swpp_midend::text;
use swpp_midend::transform::simplify::{RuleSet, Simplify, SimplifyOptions};

/// How many programs are made for each rule at least, and at most while it has not applied.
const PROGRAMS: [usize; 2] = [24, 1500];
/// A program with at most this many inputs gets them all.
const INPUTS: usize = 600;
const SAMPLED_INPUTS: usize = 64;
const WIDTHS: [&[u32]; 5] = [&[1, 2, 3], &[2, 3, 4], &[3, 4, 8], &[8, 16, 32], &[32, 64, 128]];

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
    for (position, &arg) in args.iter().enumerate() {
        if module.ctx.is_poison(arg) && module.ctx.param_attrs(func.global(), position).has(Attr::NoUndef) {
            return None;
        }
    }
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
        // Poison may turn out to be the least integer.
        let divides = matches!(func.op(inst), Op::Binary(BinaryOp::SDiv | BinaryOp::SRem));
        if divides && module.ctx.is_poison(operands[0]) && module.ctx.as_i64(operands[1]) == Some(-1) {
            return None;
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

/// Simplifies `source`, which must keep its meaning, and says whether `rule` applied.
fn simplify_and_check(pipeline: &Pipeline, rule: &str, source: &str, random: &mut Random) -> bool {
    let mut after = text::parse(source).unwrap_or_else(|error| panic!("{rule}: {error}\n{source}"));
    let before = after.clone();
    let report = Driver::new(&AnyWidth).verifying().run(pipeline, &mut after);
    let report = report.unwrap_or_else(|error| panic!("{rule}: {error}\n{source}"));
    // Folding knows nothing of objects, of the freedom in `undef`, or of that in a NaN.
    let words = ["ptr", " undef", "float", "double", "freeze", "<"];
    let wrong = if words.iter().any(|word| source.contains(word)) {
        let verdict = Checker::new(&before, &after).check_module();
        verdict.counterexample().map(ToString::to_string)
    } else {
        counterexample(&before, &after, random).map(|input| format!("{input:?}"))
    };
    if let Some(input) = wrong {
        panic!("{rule} is wrong on {input}:\n{source}{}", text::print(&after));
    }
    report.statistic("simplify", rule) > 0
}

#[test]
fn rules_apply_and_refine() {
    let mut options = SimplifyOptions::default();
    options.count_rules = true;
    let pipeline = Pipeline::new().then(Simplify::new(options));
    let mut forms = BTreeMap::<String, Vec<serde_json::Value>>::new();
    for line in RuleSet::built_in().to_json_lines().lines() {
        let form: serde_json::Value = serde_json::from_str(line).unwrap();
        let rule = form["text"].as_str().unwrap().to_owned();
        forms.entry(rule).or_default().push(form);
    }
    let mut idle = Vec::new();
    for (rule, forms) in &forms {
        let mut random = Random(rule.bytes().map(u64::from).sum());
        let mut has_applied = false;
        for round in 0..PROGRAMS[1] {
            if round >= PROGRAMS[0] && has_applied {
                break;
            }
            let widths = if rule.contains("ptr") {
                &[64]
            } else {
                random.pick(&WIDTHS)
            };
            if let Some(source) = Writer::module(&forms[round % forms.len()], widths, &mut random) {
                has_applied |= simplify_and_check(&pipeline, rule, &source, &mut random);
            }
        }
        if !has_applied {
            idle.push(rule.as_str());
        }
    }
    // Some conditions want surroundings that these programs lack, such as a branch or a second comparison.
    println!("never applied:\n{}", idle.join("\n"));
    assert!(
        idle.len() * 10 <= forms.len(),
        "{} of {} rules never applied",
        idle.len(),
        forms.len()
    );
}
