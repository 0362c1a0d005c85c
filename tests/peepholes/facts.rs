//! Ranges and integer facts against plain enumeration.

use swpp_midend::analysis::value_facts::{IntFacts, IntRange};
use swpp_midend::ir::eval::{compare_ints, fold};
use swpp_midend::ir::{BinaryOp, CastOp, Context, Flags, IntConstant, IntPredicate, Op, Type};

use crate::example::Random;

#[test]
fn ranges_are_the_sets_that_they_stand_for() {
    let set = |range: Option<IntRange>| {
        (0..8)
            .filter(|&x| range.is_some_and(|range| range.contains(x)))
            .map(|x| 1u8 << x)
            .sum::<u8>()
    };
    let all: Vec<IntRange> = (0..64).map(|ends| IntRange::new(3, ends / 8, ends % 8)).collect();
    for &a in &all {
        assert_eq!(set(a.complement()), !set(Some(a)));
        if let Some((predicate, bound)) = a.as_comparison() {
            assert_eq!(set(IntRange::satisfying(predicate, 3, bound)), set(Some(a)));
        }
        for &b in &all {
            let (x, y) = (set(Some(a)), set(Some(b)));
            assert_eq!(a.covers(b), y & !x == 0, "{a:?} {b:?}");
            assert_eq!(
                a.exact_union(b).map(|both| set(Some(both))),
                all.iter().map(|&c| set(Some(c))).find(|&c| c == x | y),
                "{a:?} {b:?}"
            );
        }
    }
}

/// A few values, and facts that hold of them all.
fn sample(random: &mut Random, width: u32) -> (Vec<u64>, IntFacts) {
    let values: Vec<u64> = (0..random.pick(&[1, 2, 3]))
        .map(|_| random.boundary(width) as u64 & u64::MAX >> (64 - width))
        .collect();
    let facts = values
        .iter()
        .map(|&value| IntFacts::constant(width, value))
        .reduce(|a, b| a.union(&b));
    (values, facts.unwrap())
}

#[test]
fn facts_allow_every_result() {
    let (ctx, mut random) = (Context::default(), Random(1));
    let mut informative = 0;
    for _ in 0..100_000 {
        let width = random.pick(&[1, 3, 4, 8, 32, 63, 64]);
        let ((xs, a), (ys, b), ty) = (sample(&mut random, width), sample(&mut random, width), Type::int(width));
        let (op, predicate) = (random.pick(&BinaryOp::ALL[..13]), random.pick(IntPredicate::ALL));
        let wraps = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl);
        let flags = if wraps {
            Flags::from_bits_truncate(random.next() as u16 & 3)
        } else {
            Flags::empty()
        };
        let result = a.binary(op, flags, &b);
        informative += usize::from(!result.is_unknown());
        for (x, y) in xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y))) {
            let run = |op, flags, to, operands: &[u64]| {
                let operands: Vec<_> = operands.iter().map(|&bits| ctx.int(ty, bits.into())).collect();
                ctx.as_u64(fold(&ctx, op, flags, to, &operands)?)
            };
            let case = || format!("{op} {flags:?} {predicate} {x} {y} {a:?} {b:?}");
            assert!(
                run(Op::Binary(op), flags, ty, &[x, y]).is_none_or(|bits| result.allows(bits)),
                "{}",
                case()
            );
            if wraps && run(Op::Binary(op), Flags::empty(), ty, &[x, y]).is_some() {
                assert!(
                    run(Op::Binary(op), a.wrap_flags(op, &b), ty, &[x, y]).is_some(),
                    "{}",
                    case()
                );
            }
            let holds = compare_ints(
                predicate,
                IntConstant::new(width, x.into()),
                IntConstant::new(width, y.into()),
            );
            assert!(
                a.compare(predicate, &b).is_none_or(|answer| answer == holds),
                "{}",
                case()
            );
            assert!(!holds || a.given(predicate, &b).allows(x), "{}", case());
            let (cast, to, converted) = match width {
                64 => (CastOp::Trunc, 7, a.truncate(7, Flags::empty())),
                _ if holds => (CastOp::SExt, 64, a.sign_extend(64)),
                _ => (CastOp::ZExt, 64, a.zero_extend(64)),
            };
            assert!(
                run(Op::Cast(cast), Flags::empty(), Type::int(to), &[x]).is_some_and(|bits| converted.allows(bits)),
                "{}",
                case()
            );
        }
    }
    assert!(informative > 50_000, "only {informative} results had any facts");
}
