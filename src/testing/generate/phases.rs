//! Loops whose iterations are not all alike: by an invariant test, a special first one, or a point in their range.

use super::Writer;
use super::frame::Int;
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn phases(&mut self) {
        match self.choices.below(8) {
            0 => return self.chosen_operation(),
            1 | 2 => return self.clamped_subscripts(),
            _ => {}
        }
        let trips = self.small(64, 31);
        let trips = self.with_constant(Add, &trips, 1);
        let turn = self.small(64, 31);
        let flag = self.condition();
        let [array, other] = [(); 2].map(|()| self.pointer(256));
        let shared = self.element(&array, &turn, 4);
        let kind = self.choices.below(5);
        let previous = self.frame.fresh_name();
        self.plain_loop(&trips, |writer, index, blocks| {
            let place = writer.element(&array, index, 4);
            let source = match kind {
                0 => shared,
                1 => writer.element(&other, &Int::any(&previous, 64).within(0, 31), 4),
                _ => writer.element(&other, index, 4),
            };
            let value = writer.load(&source, 4);
            let value = writer.with_constant(Add, &value, 3);
            let test = match kind {
                2 => Some(flag),
                3 => Some(define!(
                    writer,
                    "icmp {} {index}, 0",
                    writer.choices.pick(&["eq", "ne", "sgt"])
                )),
                4 => {
                    let predicate = writer.choices.pick(&["slt", "ult", "sge", "ugt", "sle"]);
                    Some(define!(writer, "icmp {predicate} {index}, {}", turn.name))
                }
                _ => None,
            };
            match test {
                Some(test) => writer.if_then(&test, |writer| writer.store(&value, &place)),
                None => writer.store(&value, &place),
            }
            if kind == 1 {
                writer.carry(blocks, &previous, "i64", &turn.name, &index.name);
            }
        });
        let start = self.offset(&array, 0);
        self.observe_at(&start, 8);
    }

    /// A loop in which a switch on an invariant, or a test of an invariant and of data, chooses what is stored.
    fn chosen_operation(&mut self) {
        let trips = self.positive(64, 31);
        let (selector, flag) = (self.small(32, 7), self.condition());
        let array = self.pointer(256);
        self.plain_loop(&trips, |writer, index, _| {
            let place = writer.element(&array, index, 4);
            let old = writer.load(&place, 4);
            let update = |writer: &mut Self, amount| {
                let new = writer.with_constant(Add, &old, amount);
                writer.store(&new, &place);
            };
            if writer.choices.one_in(2) {
                let is_less = define!(writer, "icmp slt {old}, 0");
                let [first, second] = writer.choices.pick(&[[&flag, &is_less], [&is_less, &flag]]);
                let test = match writer.choices.below(4) {
                    0 => define!(writer, "and i1 {first}, {second}"),
                    1 => define!(writer, "or i1 {first}, {second}"),
                    2 => define!(writer, "select i1 {first}, i1 {second}, i1 false"),
                    _ => define!(writer, "select i1 {first}, i1 true, i1 {second}"),
                };
                return writer.if_then(&test, |writer| update(writer, 1));
            }
            let [first, second, other, join] = [(); 4].map(|()| writer.frame.label());
            let cases = [(0, first), (1, second), (3, first), (4, join), (5, other)];
            let listed = cases.map(|(case, arm)| format!("i32 {case}, label {arm}")).join(" ");
            emit!(writer, "switch {selector}, label {other} [ {listed} ]");
            writer.frame.edges(&[other, first, second, first, join, other]);
            for (arm, amount) in [(first, 1), (second, 2), (other, 3)] {
                writer.arm(arm, join, |writer| update(writer, amount));
            }
            writer.frame.enter(join);
        });
        self.observe_at(&array, 8);
    }

    /// A loop that reads its neighbours, with subscripts that stop at the ends of the array or wrap round them.
    fn clamped_subscripts(&mut self) {
        let bits = self.choices.pick(&[64, 32]);
        let trips = self.positive(bits, 31);
        let last = if self.choices.one_in(4) {
            self.small(bits, 31)
        } else {
            self.with_constant(Sub, &trips, 1)
        };
        let [array, other] = [(); 2].map(|()| self.pointer(256));
        let (ty, zero) = (format!("i{bits}"), Int::constant(bits, 0));
        self.plain_loop(&trips, |writer, index, _| {
            let next = writer.with_constant(Add, index, 1);
            let mut sum = Int::constant(32, 1);
            for _ in 0..writer.choices.between(1, 2) {
                let subscript = match writer.choices.below(4) {
                    0 => {
                        let name = writer.choices.pick(&["smin", "umin", "smax", "umax"]);
                        writer.intrinsic(name, &ty, &[&next, &last], None)
                    }
                    1 => {
                        let previous = writer.with_constant(Sub, index, 1);
                        writer.intrinsic("smax", &ty, &[&previous, &zero], None)
                    }
                    2 => define!(writer, "{} {next}, {}", writer.choices.pick(&[URem, SRem]), trips.name),
                    _ => {
                        let predicate = writer.choices.pick(&["eq", "ne", "sge"]);
                        let is_last = define!(writer, "icmp {predicate} {index}, {}", last.name);
                        define!(writer, "select i1 {is_last}, {zero}, {next}")
                    }
                };
                let place = writer.element(&other, &Int::any(subscript, bits).within(0, 32), 4);
                let element = writer.load(&place, 4);
                sum = writer.binary(Xor, &sum, &element);
            }
            let place = writer.element(&array, index, 4);
            writer.store(&sum, &place);
        });
        self.observe_at(&array, 8);
    }
}
