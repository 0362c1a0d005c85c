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
                let is_nan = define!(self, "fcmp uno {ty} {result}, 0.0");
                let result = define!(self, "select i1 {is_nan}, {ty} 7.0, {ty} {result}");
                self.observe_float(ty, &result);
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
