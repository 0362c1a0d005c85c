//! A custom analysis and a custom pass, placed into -O2 and tested on generated programs.
//!
//! `cargo run --features testing --example custom_pass`

use std::error::Error;

use swpp_midend::analysis::loops::LoopInfo;
use swpp_midend::analysis::{Analyses, Analysis};
use swpp_midend::ir::{BinaryOp, Cursor, Function, Inst, InstView};
use swpp_midend::pass::{FunctionPass, PassContext, Pipeline};
use swpp_midend::target::X86_64;
use swpp_midend::testing::{PassTest, Shape};
use swpp_midend::{pipeline, text};

/// The multiplications in loops by one less than a power of two: each with the exponent.
struct HotProducts(Vec<(Inst, u32)>);

impl Analysis for HotProducts {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let loops = analyses.get::<LoopInfo>(func);
        let product = |inst| {
            let InstView::Binary(BinaryOp::Mul, _, factor) = func.view(inst) else {
                return None;
            };
            let power = analyses.ctx.as_i64(factor).filter(|&factor| factor > 1)?.unsigned_abs() + 1;
            power.is_power_of_two().then(|| (inst, power.ilog2()))
        };
        Self(
            func.all_insts()
                .filter(|&inst| loops.block_depth(func.block_of(inst)) > 0)
                .filter_map(product)
                .collect(),
        )
    }
}

/// Turns `x * 31` into `(x << 5) - x`, as a machine with a slow multiplier would like.
struct ShiftAndSubtract;

impl FunctionPass for ShiftAndSubtract {
    fn name(&self) -> &'static str {
        "shift-and-subtract"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        for &(product, shift) in &cx.get::<HotProducts>(func).0 {
            let value = func.operand(product, 0);
            let mut cursor = Cursor::before(func, cx.ctx, product);
            // The operand is now read twice, and an `undef` could differ between the two.
            let value = cursor.freeze(value);
            let shifted = cursor.binary_const(BinaryOp::Shl, value, shift.into());
            let difference = cursor.binary(BinaryOp::Sub, shifted, value);
            func.replace(product, difference);
            cx.count("rewritten", 1);
        }
    }
}

const HASH: &str = "define i64 @hash(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ 7, %entry ], [ %mixed, %loop ]
  %scaled = mul i64 %hash, 31
  %mixed = xor i64 %scaled, %i
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %mixed
}";

fn main() -> Result<(), Box<dyn Error>> {
    // After the last `simplify`, which would make a multiplication of it again.
    let mut passes = pipeline::o2(&X86_64);
    passes.insert_after("simplify", ShiftAndSubtract)?;
    let mut module = text::parse(HASH)?;
    let report = passes.run(&mut module)?;
    assert!(report.statistic("shift-and-subtract", "rewritten") > 0);
    print!("{}", text::print(&module));

    // The property: on generated programs, the pass leaves valid IR that does what the input did.
    let summary = PassTest::new(Pipeline::new().then(ShiftAndSubtract))
        .focused_on(&[Shape::Loop])
        .run(0..50)?;
    assert!(
        5 * summary.changed >= summary.programs,
        "too few programs exercise the pass: {summary}"
    );
    println!("; {summary}");
    Ok(())
}

#[test]
fn the_pass_acts_and_is_right() {
    main().unwrap();
}
