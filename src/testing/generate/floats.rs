//! Floats, with the values on which the laws of real numbers fail: NaNs, infinities and the two zeros.
//!
//! A computed NaN has an unspecified payload, so its bits are never observed.

use super::frame::Int;
use super::{Profile, Writer};
use crate::ir::BinaryOp::{FAdd, FDiv, FMul, FSub};
use crate::ir::FloatPredicate;

/// Each can be written in either type.
const SPECIAL: [&str; 8] = [
    NAN,
    "-0.0",
    "0.0",
    INFINITY,
    NAN,
    "0xFFF0000000000000",
    "0xFFF8000000000000",
    "1.0",
];
const NAN: &str = "0x7FF8000000000000";
const INFINITY: &str = "0x7FF0000000000000";

impl Writer<'_> {
    pub(super) fn floats(&mut self) {
        let ty = self.choices.pick(&["double", "float"]);
        match self.choices.below(11) {
            9 | 10 => self.partial_order(ty),
            8 if self.allows(Profile::Full) => self.flushed_denormal(),
            0 | 1 => self.ordinary_floats(ty),
            2..=4 => self.compared_floats(ty),
            5 | 6 => {
                // No NaN comes of these, but each is an identity only for one zero.
                let x = self.float_among(ty, &SPECIAL[1..3]);
                let zero = self.choices.pick(&SPECIAL[1..3]);
                let op = self.choices.pick(&[FAdd, FSub, FMul]);
                let swapped = self.choices.one_in(3);
                let (left, right) = if swapped { (zero, &*x) } else { (&*x, zero) };
                let result = define!(self, "{op} {ty} {left}, {right}");
                self.observe_float(ty, &result);
            }
            _ => {
                let x = self.float_among(ty, &SPECIAL);
                let y = if self.choices.one_in(2) {
                    x.clone()
                } else {
                    self.choices.pick(&SPECIAL).to_owned()
                };
                let result = define!(self, "{} {ty} {x}, {y}", self.choices.pick(&[FSub, FDiv, FMul, FAdd]));
                if self.choices.one_in(2) {
                    let test = self.float_test(ty, &result, &x);
                    self.if_else(&test, |writer, _| writer.arithmetic());
                }
                self.observe_computed_float(ty, &result);
            }
        }
    }

    /// A comparison in a function that reads denormals as zero.
    fn flushed_denormal(&mut self) {
        let attrs = " noinline \"denormal-fp-math\"=\"preserve-sign,preserve-sign\"";
        let name = self.subroutine("double %other", attrs, &[], |writer| {
            let other = writer.choices.pick(&["0.0", "%other"]);
            let test = writer.float_test("double", "0x0008000000000000", other);
            writer.observe_truth(&test);
        });
        self.call_subroutine(&name, "double 0.0", "");
    }

    /// The operands are small and no divisor is zero, so there is no NaN, and the result fits an integer.
    fn ordinary_floats(&mut self, ty: &str) {
        let a = self.value_of(16);
        let b = self.value_of(8);
        let x = define!(self, "sitofp {a} to {ty}");
        let y = define!(self, "uitofp {b} to {ty}");
        let y = define!(self, "fadd {ty} {y}, 1.5");
        let op = self.choices.pick(&[FAdd, FSub, FMul, FDiv]);
        let flags = self.choices.pick(&["", " nnan ninf"]);
        let z = define!(self, "{op}{flags} {ty} {x}, {y}");
        let negated = define!(self, "fneg {ty} {z}");
        let test = self.float_test(ty, &z, &x);
        let picked = define!(self, "select i1 {test}, {ty} {z}, {ty} {negated}");
        let result = Int::any(define!(self, "fptosi {ty} {picked} to i32"), 32);
        self.observe(&result);
    }

    /// Two tests of the same operands, of which the first may seem to decide the second.
    fn compared_floats(&mut self, ty: &str) {
        let x = self.float_among(ty, &SPECIAL);
        let y = match self.choices.below(4) {
            0 => x.clone(),
            1 => self.choices.pick(&SPECIAL).to_owned(),
            2 => define!(self, "fneg {ty} {x}"),
            _ => self.float_among(ty, &SPECIAL),
        };
        let first = self.float_test(ty, &x, &y);
        if self.choices.one_in(2) {
            let first = if self.choices.one_in(3) {
                define!(self, "xor i1 {first}, true")
            } else {
                first
            };
            let picked = define!(self, "select i1 {first}, {ty} {x}, {ty} {y}");
            return self.observe_float(ty, &picked);
        }
        self.if_else(&first, |writer, _| {
            let second = writer.float_test(ty, &y, &x);
            let truth = Int::any(define!(writer, "zext i1 {second} to i8"), 8);
            writer.observe(&truth);
            writer.observe_float(ty, &x);
        });
    }

    /// A choice by one comparison, on one side of which a second comparison may end the function.
    fn partial_order(&mut self, ty: &str) {
        let x = self.float_among(ty, &SPECIAL);
        let y = self.float_among(ty, &SPECIAL);
        let first = self.float_test(ty, &x, &y);
        let (left, right) = self.choices.pick(&[(&x, &y), (&y, &x), (&x, &x)]);
        let checked_side = self.choices.one_in(2);
        self.if_else(&first, |writer, side| {
            if side != checked_side {
                return writer.arithmetic();
            }
            let second = writer.float_test(ty, left, right);
            writer.require(&second);
        });
    }

    /// A recurrence over four numbers in turn, long enough for a loop that looks ahead. It may overflow or underflow.
    pub(super) fn float_cycle(&mut self) {
        let name = format!("@wave{}", self.items.len());
        let ty = self.choices.pick(&["double", "float"]);
        let shift = self
            .choices
            .pick(&["fadd TYPE %in, %x", "fadd TYPE %x, %in", "fsub TYPE %in, %x"]);
        let other = self.choices.pick(&[
            "fmul TYPE %in, 0.25",
            "fmul TYPE %in, 0.5",
            "fmul TYPE %in, 4.0",
            "fmul TYPE %in, 0.75",
            "select i1 %test, TYPE %in, TYPE %limit",
            "select i1 %test, TYPE %limit, TYPE %in",
        ]);
        let predicate = self.choices.pick(&["olt", "ule", "ogt", "uge", "one"]);
        let [first, second] = if self.choices.one_in(2) {
            [shift, other]
        } else {
            [other, shift]
        };
        let step = |result: &str, text: &str, input: &str| {
            let test = format!("{result}.test");
            let text = text.replace("TYPE", ty).replace("%in", input).replace("%test", &test);
            format!("{test} = fcmp {predicate} {ty} {input}, %limit\n  {result} = {text}")
        };
        let first = step("%half", first, "%r");
        let second = step("%whole", second, "%half");
        self.need(format!(
            "define internal {ty} {name}(ptr %numbers, {ty} %start, {ty} %limit, i64 %n) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi {ty} [ %start, %entry ], [ %whole, %loop ]
  %turn = and i64 %i, 3
  %at = getelementptr i64, ptr %numbers, i64 %turn
  %x = load {ty}, ptr %at, align 4
  {first}
  {second}
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret {ty} %whole
}}"
        ));
        let numbers = self.frame.alloca("[4 x i64]", 32);
        for turn in 0..4 {
            let number = self.number_of_cycle(ty);
            let place = self.offset(&numbers, 8 * turn);
            emit!(self, "store {ty} {number}, {place}, align 4");
        }
        let [start, limit] = [(); 2].map(|()| self.number_of_cycle(ty));
        let more_trips = self.small(64, 15);
        let trips = define!(self, "add {more_trips}, 124");
        let result = define!(
            self,
            "call {ty} {name}({numbers}, {ty} {start}, {ty} {limit}, i64 {trips})"
        );
        self.observe_computed_float(ty, &result);
    }

    fn number_of_cycle(&mut self, ty: &str) -> String {
        // The last two are the least and the greatest power of two that is a normal `float`.
        const ORDINARY: [&str; 5] = [
            "-1.5",
            "0x3FB99999A0000000",
            "-0.0",
            "0x3810000000000000",
            "0x47E0000000000000",
        ];
        let special: &[&str] = if self.choices.one_in(6) { &SPECIAL } else { &ORDINARY };
        self.float_among(ty, special)
    }

    /// A small whole number on some inputs, and one of `special` on others.
    fn float_among(&mut self, ty: &str, special: &[&str]) -> String {
        let small = self.small(8, 3);
        let condition = self.condition();
        let number = define!(self, "sitofp {small} to {ty}");
        define!(
            self,
            "select i1 {condition}, {ty} {}, {ty} {number}",
            self.choices.pick(special)
        )
    }

    fn float_test(&mut self, ty: &str, x: &str, y: &str) -> String {
        define!(self, "fcmp {} {ty} {x}, {y}", self.choices.pick(FloatPredicate::ALL))
    }

    fn observe_computed_float(&mut self, ty: &str, value: &str) {
        let is_nan = define!(self, "fcmp uno {ty} {value}, 0.0");
        let number = define!(self, "select i1 {is_nan}, {ty} 7.0, {ty} {value}");
        self.observe_float(ty, &number);
    }

    /// Makes the result depend on all bits of a float that is no computed NaN.
    fn observe_float(&mut self, ty: &str, value: &str) {
        let bits = if ty == "float" { 32 } else { 64 };
        if self.choices.one_in(3) {
            let place = self.pointer(8);
            emit!(self, "store {ty} {value}, {place}, align 4{}", place.tag);
            return self.observe_at(&place, (bits / 8).into());
        }
        let word = Int::any(define!(self, "bitcast {ty} {value} to i{bits}"), bits);
        self.observe(&word);
    }
}
