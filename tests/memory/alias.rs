//! Alias analysis against the obvious version: work out both addresses for many inputs, and compare the bytes.
//!
//! Indices are `i8` arithmetic on two variables, so that wrapping happens all the time.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use swpp_midend::analysis::address::distance;
use swpp_midend::analysis::alias::{Alias, AliasAnalysis, Location};
use swpp_midend::text;

const INPUTS: [i8; 9] = [0, 1, 2, -1, -3, 31, 64, 127, -128];
const OPERATIONS: [&str; 5] = ["add", "sub", "mul", "shl", "or"];

/// An operation, whether it is `nsw` and `nuw`, and its right operand: a constant, or else the other variable.
type Operation = (usize, bool, bool, Option<i8>);

#[derive(Clone, Debug)]
struct Subscript {
    variable: usize,
    operations: Vec<Operation>,
    is_signed: bool,
    scale: i64,
}

#[derive(Clone, Debug)]
struct Pointer {
    subscripts: Vec<Subscript>,
    offset: i64,
    size: u64,
}

fn pointers() -> impl Strategy<Value = Pointer> {
    let right = proptest::option::weighted(0.85, prop_oneof![4 => 0..4i8, 1 => any::<i8>()]);
    let operations = vec((0..OPERATIONS.len(), any::<bool>(), any::<bool>(), right), 0..3);
    let subscript = (
        0..2usize,
        operations,
        any::<bool>(),
        prop::sample::select(vec![1, 4, 4, 12]),
    )
        .prop_map(|(variable, operations, is_signed, scale)| Subscript {
            variable,
            operations,
            is_signed,
            scale,
        });
    (vec(subscript, 0..3), -8..9i64, 1..5u64).prop_map(|(subscripts, offset, size)| Pointer {
        subscripts,
        offset,
        size,
    })
}

impl Pointer {
    /// Text that leaves the pointer in `%{name}`.
    fn text(&self, name: &str, flags: &str) -> String {
        let (mut text, mut pointer) = (String::new(), "%p".to_owned());
        for (i, subscript) in self.subscripts.iter().enumerate() {
            let mut value = format!("%x{}", subscript.variable);
            for (j, &(op, nsw, nuw, right)) in subscript.operations.iter().enumerate() {
                let promise = |holds, word| if holds && OPERATIONS[op] != "or" { word } else { "" };
                let right = right.map_or(format!("%x{}", 1 - subscript.variable), |constant| constant.to_string());
                let (op, nsw, nuw) = (OPERATIONS[op], promise(nsw, "nsw"), promise(nuw, "nuw"));
                writeln!(text, "%{name}{i}.{j} = {op} {nuw} {nsw} i8 {value}, {right}").unwrap();
                value = format!("%{name}{i}.{j}");
            }
            let (extension, scale) = (if subscript.is_signed { "sext" } else { "zext" }, subscript.scale);
            writeln!(text, "%{name}{i}.wide = {extension} i8 {value} to i64").unwrap();
            writeln!(
                text,
                "%{name}{i} = getelementptr {flags} [{scale} x i8], ptr {pointer}, i64 %{name}{i}.wide"
            )
            .unwrap();
            pointer = format!("%{name}{i}");
        }
        text + &format!(
            "%{name} = getelementptr {flags} i8, ptr {pointer}, i64 {}\n",
            self.offset
        )
    }

    /// The offset from the base; none where it is poison.
    fn evaluate(&self, inputs: [i8; 2]) -> Option<i64> {
        self.subscripts.iter().try_fold(self.offset, |sum, subscript| {
            let index =
                subscript
                    .operations
                    .iter()
                    .try_fold(inputs[subscript.variable], |left, &(op, nsw, nuw, right)| {
                        let right = right.unwrap_or(inputs[1 - subscript.variable]);
                        let exactly = |a: i64, b: i64| match OPERATIONS[op] {
                            "add" => Some(a + b),
                            "sub" => Some(a - b),
                            "mul" => Some(a * b),
                            "shl" => (0..8).contains(&b).then(|| a << b),
                            _ => Some(a | b),
                        };
                        let signed = exactly(left.into(), right.into())?;
                        let unsigned = exactly((left as u8).into(), (right as u8).into())?;
                        (!(nsw && i8::try_from(signed).is_err() || nuw && u8::try_from(unsigned).is_err()))
                            .then_some(signed as i8)
                    })?;
            Some(
                sum + subscript.scale
                    * if subscript.is_signed {
                        i64::from(index)
                    } else {
                        i64::from(index as u8)
                    },
            )
        })
    }
}

fn all_inputs() -> impl Iterator<Item = [i8; 2]> {
    INPUTS.into_iter().flat_map(|x| INPUTS.map(|y| [x, y]))
}

fn assert_agrees(answer: Alias, (a, size_a): (Option<i64>, u64), (b, size_b): (Option<i64>, u64)) {
    let (Some(a), Some(b)) = (a, b) else { return };
    let shares_a_byte = (a..a + size_a as i64).any(|byte| (b..b + size_b as i64).contains(&byte));
    let overlap = if (a, size_a) == (b, size_b) {
        Alias::Must
    } else {
        Alias::Partial
    };
    assert!(
        answer == Alias::May || answer == if shares_a_byte { overlap } else { Alias::No },
        "{answer:?}: {a}, {b}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8 * ProptestConfig::default().cases))]

    #[test]
    fn answers_hold_for_every_input(a in pointers(), mut b in pointers(), likeness in 0..3, inbounds: bool) {
        // Subscripts that are the same, or differ only in their last steps, are the ones that can cancel.
        for (own, model) in b.subscripts.iter_mut().zip(&a.subscripts).filter(|_| likeness > 0) {
            let extra = own.operations.pop().filter(|_| likeness == 1);
            *own = model.clone();
            own.operations.extend(extra);
        }
        let flags = if inbounds { "inbounds" } else { "" };
        let body = a.text("a", flags) + &b.text("b", flags);
        let variables = "%x0 = load i8, ptr %p\n%x1 = freeze i8 %y\n";
        let source = format!("define void @f(ptr %p, i8 %y) {{\n{variables}{body}store ptr %a, ptr %b\nret void\n}}");
        let module = text::parse(source).unwrap();
        let (ctx, func) = (&module.ctx, module.function("f").unwrap());
        let store = func.prev_inst(func.terminator(func.entry())).unwrap();
        let (first, second) = (Location::new(func.operand(store, 0), a.size), Location::new(func.operand(store, 1), b.size));

        let analysis = AliasAnalysis::default();
        let (answer, gap) = (analysis.alias(ctx, func, first, second), distance(ctx, func, first.pointer, second.pointer));
        assert_eq!(answer, analysis.alias(ctx, func, second, first));
        assert!(answer != Alias::May || !a.subscripts.is_empty() || !b.subscripts.is_empty());
        let all_but_x1 = |inst| func.value_name(swpp_midend::ir::Value::from(inst)) != "x1";
        let across = analysis.across_iterations(ctx, func, &all_but_x1).alias(first, second);
        for inputs in all_inputs() {
            let (at_a, at_b) = (a.evaluate(inputs), b.evaluate(inputs));
            assert_agrees(answer, (at_a, a.size), (at_b, b.size));
            if let (Some(gap), Some(at_a), Some(at_b)) = (gap, at_a, at_b) {
                assert_eq!(gap, at_b - at_a);
            }
            for later in INPUTS {
                assert_agrees(across, (at_a, a.size), (b.evaluate([later, inputs[1]]), b.size));
            }
        }
    }
}
