//! Branches and switches.

use super::frame::{CHECKSUM, Int, Label, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

/// How many decisions are set aside for the work that sibling arms share.
const SIBLING_CHOICES: usize = 64;
/// The position of the variable that the arms of a branch set, and a later statement reads.
const FLAG: usize = 1;

impl Writer<'_> {
    /// Writes something whose values do not dominate what follows.
    pub(super) fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let scope = self.frame.scope.clone();
        write(self);
        self.frame.scope = scope;
    }

    pub(super) fn arm(&mut self, label: Label, join: Label, write: impl FnOnce(&mut Self)) {
        self.frame.enter(label);
        self.scoped(write);
        self.frame.jump(join);
    }

    pub(super) fn if_then(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        let inside = self.frame.label();
        let join = self.frame.label();
        self.frame.branch(condition, inside, join);
        self.arm(inside, join, then);
        self.frame.enter(join);
    }

    /// A diamond; `write` is told which arm it writes.
    pub(super) fn if_else(&mut self, condition: &str, mut write: impl FnMut(&mut Self, bool)) {
        let first = self.frame.label();
        let second = self.frame.label();
        let join = self.frame.label();
        self.frame.branch(condition, first, second);
        self.arm(first, join, |writer| write(writer, true));
        self.arm(second, join, |writer| write(writer, false));
        if self.choices.one_in(16) && self.allows(Profile::Full) {
            // In a block that nothing leads to, a value may use itself.
            let dead = self.frame.label();
            let name = self.frame.fresh_name();
            self.frame.variables = self
                .frame
                .variables
                .iter()
                .map(|value| Int::constant(value.bits, 0))
                .collect();
            self.arm(dead, join, |writer| {
                emit!(writer, "{name} = add i64 {name}, 1");
                writer.frame.variables[CHECKSUM] = Int::any(name, 64);
            });
        }
        self.frame.enter(join);
    }

    pub(super) fn branch(&mut self) {
        let condition = self.condition();
        match self.choices.below(8) {
            0..=2 => self.if_then(&condition, |writer| writer.statements(2)),
            3 => self.if_else(&condition, |writer, _| writer.arithmetic()),
            4 => self.leave_early(&condition),
            5 => self.work_for_one_arm(&condition),
            _ => self.if_else(&condition, |writer, _| writer.statements(2)),
        }
    }

    /// A store in a triangle, mostly just after another to the same place.
    fn store_again(&mut self) {
        let size = self.access_size();
        let [first, second] = [(); 2].map(|()| self.operand(8 * size as u32));
        let place = self.place(size);
        let condition = self.condition();
        self.store(&first, &place);
        self.obstacle();
        self.if_then(&condition, |writer| writer.store(&second, &place));
    }

    /// Work before a branch whose result only one arm uses.
    fn work_for_one_arm(&mut self, condition: &str) {
        let mut value = self.value();
        if !self.frame.pure {
            let place = self.place(4);
            value = self.load(&place, 4);
            self.obstacle();
        }
        let value = self.operation(&value);
        self.if_then(condition, |writer| writer.observe(&value));
    }

    /// Leaves a loop, or else the function, if `condition` holds.
    pub(super) fn leave_early(&mut self, condition: &str) {
        let stay = self.frame.label();
        if self.frame.scope.loops.is_empty() {
            // Most of a function should run on most inputs.
            let out = self.frame.label();
            let second = self.new_condition();
            let both = define!(self, "and i1 {condition}, {second}");
            self.frame.branch(&both, out, stay);
            self.frame.enter(out);
            self.scoped(Self::finish_body);
        } else {
            let exit = self.choices.recent(&self.frame.scope.loops).exit;
            self.frame.branch(condition, exit, stay);
        }
        self.frame.enter(stay);
    }

    /// Arms that are written from the same decisions. They differ where a range is narrower in the first, where an
    /// obstacle comes before the work, and where one decision is altered.
    pub(super) fn siblings(&mut self) {
        let (condition, narrowed) = self.range_test();
        let condition = if self.choices.one_in(3) { None } else { Some(condition) };
        // The work of every arm reads its decisions from `shared`. All else reads those that come after.
        let shared = self.choices;
        let mut own = self.choices;
        for _ in 0..SIBLING_CHOICES {
            own.below(1);
        }
        let mut write = |writer: &mut Self, is_narrowed: bool| {
            let scope = writer.frame.scope.clone();
            let variables = writer.frame.variables.clone();
            writer.choices = own;
            writer.obstacle();
            let altered = writer.choices.one_in(4).then(|| writer.choices.below(24));
            own = writer.choices;

            // The work must start from the same values in every arm, so the obstacle's are observed after it.
            let checksum = writer.frame.variables[CHECKSUM].clone();
            writer.frame.variables = variables;
            writer.frame.scope = scope;
            let tested = if is_narrowed {
                narrowed.clone()
            } else {
                narrowed.clone().widened()
            };
            writer.frame.scope.ints.push(tested);
            writer.choices = shared.altered_at(altered);
            writer.sibling_work();
            if checksum != writer.frame.variables[CHECKSUM] {
                writer.observe(&checksum);
            }
            writer.choices = own;
        };
        match condition {
            Some(condition) => self.if_else(&condition, write),
            None if self.choices.one_in(2) => self.switch_with(|writer, _| write(writer, false)),
            None => {
                let condition = self.condition();
                self.if_else(&condition, |writer, _| write(writer, false));
            }
        }
    }

    fn sibling_work(&mut self) {
        for _ in 0..=self.choices.below(3) {
            match self.choices.below(8) {
                0..=2 => self.arithmetic(),
                3..=5 => self.access(),
                6 => self.call(),
                _ => self.division_after_check(),
            }
        }
    }

    /// A test of one of two three-way comparisons, as a sort by two keys makes.
    fn tested_ordering(&mut self) {
        let bits = self.frame.variables[FLAG].bits;
        let compare = |writer: &mut Self| {
            let name = format!("@llvm.{}cmp.i{bits}.i32", writer.choices.pick(&["s", "u"]));
            let (left, right) = (writer.value_of(32), writer.value_of(32));
            writer.need(format!("declare i{bits} {name}(i32, i32)"));
            let order = define!(writer, "call i{bits} {name}({left}, {right})");
            writer.frame.variables[FLAG] = Int::any(order, bits);
        };
        compare(self);
        let is_tie = self.condition();
        self.if_then(&is_tie, compare);
        let order = std::mem::replace(&mut self.frame.variables[FLAG], Int::constant(bits, 0));
        let predicate = self.choices.pick(&["eq", "ne", "slt", "ugt"]);
        let test = define!(self, "icmp {predicate} {order}, {}", self.choices.between(-1, 1));
        self.observe_truth(&test);
    }

    /// Two diamonds, of which the first may decide the second: by its condition, or by a constant that it sets.
    pub(super) fn correlated(&mut self) {
        if self.choices.one_in(6) && self.allows(Profile::Full) {
            return self.tested_ordering();
        }
        let bits = self.frame.variables[FLAG].bits;
        let constants = [0, 1].map(|_| Int::constant(bits, self.choices.between(0, 2)));
        let first = match self.choices.below(4) {
            0 => define!(self, "icmp sle {}, {}", constants[0], constants[1].name),
            _ => self.new_condition(),
        };
        let both_constant = !self.choices.one_in(3);
        self.if_else(&first, |writer, taken| {
            writer.statements(1);
            if taken || both_constant {
                writer.frame.variables[FLAG] = constants[usize::from(taken)].clone();
            }
        });
        if self.choices.one_in(3) {
            self.simple_statement();
        }
        let flag = self.frame.variables[FLAG].clone();
        let second = match self.choices.below(4) {
            0 => first,
            choice => define!(
                self,
                "icmp {} {flag}, {}",
                ["eq", "ne", "slt"][choice - 1],
                constants[1].name
            ),
        };
        self.if_else(&second, |writer, _| writer.simple_statement());
    }

    /// A switch; `write` is given a number that differs between its arms.
    fn switch_with(&mut self, mut write: impl FnMut(&mut Self, i128)) {
        let bits = self.choices.pick(&[32, 8, 64]);
        let mask = self.choices.pick(&[7, 3, 15, -1]);
        let value = self.value_of(bits);
        let value = if mask < 0 { value } else { self.masked(&value, mask) };
        let join = self.frame.label();
        let default = self.frame.label();
        let mut arms = vec![default];
        let mut targets = vec![default];
        let mut case = self.choices.pick(&[0, 0, 1, -2]);
        let mut cases = String::new();
        for _ in 0..self.choices.between(2, 6) {
            let target = match self.choices.below(12) {
                10 => join,
                11 => self.choices.pick(&arms),
                _ => *arms.push_mut(self.frame.label()),
            };
            cases += &format!(" i{bits} {case}, label {target}");
            targets.push(target);
            case += self.choices.pick(&[1, 1, 1, 1, 2]);
        }
        emit!(self, "switch {value}, label {default} [{cases} ]");
        self.frame.edges(&targets);
        for (arm, number) in arms.into_iter().zip(0..) {
            self.arm(arm, join, |writer| write(writer, number));
        }
        self.frame.enter(join);
    }

    pub(super) fn switch(&mut self) {
        self.switch_with(|writer, _| writer.statements(1));
    }

    /// A switch whose arms only pick constants, which are sometimes linear in the case.
    pub(super) fn lookup(&mut self) {
        let bits = self.frame.variables[FLAG].bits;
        let slope = self.choices.pick(&[0, 0, 3]);
        self.frame.variables[FLAG] = self.constant(bits);
        self.switch_with(|writer, number| {
            writer.frame.variables[FLAG] = if slope == 0 {
                writer.constant(bits)
            } else {
                Int::constant(bits, slope * number)
            };
        });
        self.observe(&self.frame.variables[FLAG].clone());
    }

    /// A value that is poison or `undef` unless `is_defined`, which gives `narrowed` its range. It may have been
    /// through memory or a call.
    fn risky_value(&mut self, is_defined: &str, narrowed: &Int) -> Int {
        let bits = narrowed.bits;
        let mut risky = match self.choices.below(4) {
            0 => {
                let otherwise = self.choices.pick(&["poison", "undef"]);
                Int::any(
                    define!(self, "select i1 {is_defined}, {narrowed}, i{bits} {otherwise}"),
                    bits,
                )
            }
            1 => self.binary(Shl, &Int::constant(bits, 1), narrowed),
            _ => {
                let op = self.choices.pick(&[Add, Mul, Sub]);
                let other = self.constant(bits);
                self.binary(op, narrowed, &other)
            }
        };
        match self.choices.below(5) {
            0 => {
                let cell = self.frame.alloca("[16 x i8]", 16);
                emit!(self, "store {risky}, {cell}, align 8");
                self.obstacle();
                risky.name = define!(self, "load i{bits}, {cell}, align 8");
            }
            1 => {
                self.need(format!(
                    "define internal i{bits} @pass{bits}(i{bits} %x) {{\n  ret i{bits} %x\n}}"
                ));
                risky.name = define!(self, "call i{bits} @pass{bits}({risky})");
            }
            _ => {}
        }
        risky
    }

    /// A value that is defined only where a test holds, and that decides nothing where it fails.
    pub(super) fn poison(&mut self) {
        if self.allows(Profile::Full) && self.choices.one_in(4) {
            return match self.choices.below(3) {
                0 => self.lane_beside_poison(),
                _ => self.copy_beside_poison(),
            };
        }
        let (is_defined, narrowed) = self.range_test();
        let risky = self.risky_value(&is_defined, &narrowed);
        let bits = risky.bits;
        if self.choices.one_in(6) {
            return self.sum_of_risky_steps(&is_defined, &risky);
        }
        let is_low = define!(self, "icmp ult {risky}, 9");
        match self.choices.below(5) {
            0 => {
                let both = define!(self, "select i1 {is_defined}, i1 {is_low}, i1 false");
                self.if_then(&both, Self::simple_statement);
            }
            1 => self.if_then(&is_defined, |writer| writer.if_then(&is_low, Self::simple_statement)),
            2 => self.counted_loop(|writer, _| {
                writer.if_then(&is_defined, |writer| {
                    writer.if_else(&is_low, |writer, _| writer.simple_statement())
                });
            }),
            3 => {
                // Whatever a `freeze` gives, it gives the same to both operands.
                let frozen = Int::any(define!(self, "freeze {risky}"), bits);
                let shifted = self.with_constant(Add, &frozen, 3);
                let difference = self.binary(Sub, &shifted, &frozen);
                self.observe(&difference);
            }
            _ => self.if_then(&is_defined, |writer| writer.assign(&risky)),
        }
    }

    /// An operation that only a test before it makes safe.
    pub(super) fn guarded(&mut self) {
        if self.choices.one_in(8) {
            return self.store_again();
        }
        match self.choices.below(6) {
            0 => {
                // The operation may be poison, but is then not selected.
                let (condition, narrowed) = self.range_test();
                let op = self.choices.pick(&[Add, Mul, Sub, Shl]);
                let other = self.constant(narrowed.bits);
                let risky = self.binary(op, &narrowed, &other);
                let result = self.select(&condition, &risky, &other);
                self.observe(&result);
            }
            1 => {
                let (condition, divisor) = self.range_test();
                let op = self.choices.pick(&[UDiv, SDiv, URem, SRem, Shl]);
                let dividend = self.value_of(divisor.bits);
                self.if_then(&condition, |writer| {
                    let quotient = writer.binary(op, &dividend, &divisor);
                    writer.assign(&quotient);
                });
            }
            2 => {
                let (condition, index) = self.range_test();
                let base = self.pointer(64);
                let size = self.access_size();
                self.if_then(&condition, |writer| {
                    let place = writer.element(&base, &index, size);
                    writer.load_or_store(&place, size);
                });
            }
            3 => {
                let condition = self.condition();
                let pointer = self.pointer(8);
                let maybe = Pointer {
                    name: define!(self, "select i1 {condition}, {pointer}, ptr null"),
                    ..pointer
                };
                let is_there = define!(self, "icmp ne {maybe}, null");
                self.if_then(&is_there, |writer| {
                    writer.frame.scope.pointers.push(maybe);
                    writer.obstacle();
                    writer.access();
                });
            }
            4 => self.division_after_check(),
            _ => {
                let (condition, narrowed) = self.range_test();
                self.if_then(&condition, |writer| {
                    if writer.choices.one_in(3) {
                        writer.need("declare void @llvm.assume(i1)");
                        emit!(writer, "call void @llvm.assume(i1 {condition})");
                    }
                    writer.frame.scope.ints.push(narrowed);
                    writer.arithmetic();
                    writer.statements(1);
                });
            }
        }
    }
}
