//! Branches and switches.

use super::frame::{Int, Label, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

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
        let (inside, join) = (self.frame.label(), self.frame.label());
        self.frame.branch(condition, inside, join);
        self.arm(inside, join, then);
        self.frame.enter(join);
    }

    /// A diamond; `write` is told which arm it writes.
    pub(super) fn if_else(&mut self, condition: &str, mut write: impl FnMut(&mut Self, bool)) {
        let (first, second, join) = (self.frame.label(), self.frame.label(), self.frame.label());
        self.frame.branch(condition, first, second);
        self.arm(first, join, |writer| write(writer, true));
        self.arm(second, join, |writer| write(writer, false));
        if self.choices.one_in(16) && self.allows(Profile::Full) {
            // In a block that nothing leads to, a value may use itself.
            let (dead, name) = (self.frame.label(), self.frame.fresh_name());
            self.frame.variables = self
                .frame
                .variables
                .iter()
                .map(|value| Int::constant(value.bits, 0))
                .collect();
            self.arm(dead, join, |writer| {
                emit!(writer, "{name} = add i64 {name}, 1");
                writer.frame.variables[0] = Int::any(name, 64);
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
        let ([first, second], place) = ([(); 2].map(|()| self.operand(8 * size as u32)), self.place(size));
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
            let (out, second) = (self.frame.label(), self.new_condition());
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
        let (start, mut own) = (self.choices, self.choices);
        (0..64).for_each(|_| _ = own.below(1));
        let mut write = |writer: &mut Self, is_narrowed: bool| {
            let (scope, variables) = (writer.frame.scope.clone(), writer.frame.variables.clone());
            writer.choices = own;
            writer.obstacle();
            let altered = writer.choices.one_in(4).then(|| writer.choices.below(24));
            // The work must start from the same values in every arm.
            let sum = std::mem::replace(&mut writer.frame.variables, variables).swap_remove(0);
            (own, writer.frame.scope) = (writer.choices, scope);
            writer.frame.scope.ints.push(if is_narrowed {
                narrowed.clone()
            } else {
                narrowed.clone().widened()
            });
            writer.choices = start.altered_at(altered);
            writer.sibling_work();
            if sum != writer.frame.variables[0] {
                writer.observe(&sum);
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

    pub(super) fn correlated(&mut self) {
        let bits = self.frame.variables[1].bits;
        let constants = [0, 1].map(|_| Int::constant(bits, self.choices.between(0, 2)));
        let first = match self.choices.below(4) {
            0 => define!(self, "icmp sle {}, {}", constants[0], constants[1].name),
            _ => self.new_condition(),
        };
        let both_constant = !self.choices.one_in(3);
        self.if_else(&first, |writer, taken| {
            writer.statements(1);
            if taken || both_constant {
                writer.frame.variables[1] = constants[usize::from(taken)].clone();
            }
        });
        if self.choices.one_in(3) {
            self.simple_statement();
        }
        let flag = self.frame.variables[1].clone();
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
        let (bits, mask) = (self.choices.pick(&[32, 8, 64]), self.choices.pick(&[7, 3, 15, -1]));
        let value = self.value_of(bits);
        let value = if mask < 0 { value } else { self.masked(&value, mask) };
        let (join, default) = (self.frame.label(), self.frame.label());
        let (mut arms, mut targets) = (vec![default], vec![default]);
        let (mut case, mut cases) = (self.choices.pick(&[0, 0, 1, -2]), String::new());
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

    pub(super) fn lookup(&mut self) {
        let (bits, slope) = (self.frame.variables[1].bits, self.choices.pick(&[0, 0, 3]));
        self.frame.variables[1] = self.constant(bits);
        self.switch_with(|writer, number| {
            writer.frame.variables[1] = if slope == 0 {
                writer.constant(bits)
            } else {
                Int::constant(bits, slope * number)
            };
        });
        self.observe(&self.frame.variables[1].clone());
    }

    /// A value that is defined only where a test holds. It travels, but decides nothing where that fails.
    pub(super) fn poison(&mut self) {
        let (is_defined, narrowed) = self.range_test();
        let bits = narrowed.bits;
        let mut risky = match self.choices.below(4) {
            0 => Int::any(
                define!(
                    self,
                    "select i1 {is_defined}, {narrowed}, i{bits} {}",
                    self.choices.pick(&["poison", "undef"])
                ),
                bits,
            ),
            1 => self.binary(Shl, &Int::constant(bits, 1), &narrowed),
            _ => {
                let (op, other) = (self.choices.pick(&[Add, Mul, Sub]), self.constant(bits));
                self.binary(op, &narrowed, &other)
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

    pub(super) fn guarded(&mut self) {
        if self.choices.one_in(8) {
            return self.store_again();
        }
        match self.choices.below(6) {
            0 => {
                // The operation may be poison, but is then not selected.
                let (condition, narrowed) = self.range_test();
                let (op, other) = (self.choices.pick(&[Add, Mul, Sub, Shl]), self.constant(narrowed.bits));
                let risky = self.binary(op, &narrowed, &other);
                let result = self.select(&condition, &risky, &other);
                self.observe(&result);
            }
            1 => {
                let (condition, divisor) = self.range_test();
                let (op, dividend) = (
                    self.choices.pick(&[UDiv, SDiv, URem, SRem, Shl]),
                    self.value_of(divisor.bits),
                );
                self.if_then(&condition, |writer| {
                    let quotient = writer.binary(op, &dividend, &divisor);
                    writer.assign(&quotient);
                });
            }
            2 => {
                let (condition, index) = self.range_test();
                let (base, size) = (self.pointer(64), self.access_size());
                self.if_then(&condition, |writer| {
                    let place = writer.element(&base, &index, size);
                    writer.load_or_store(&place, size);
                });
            }
            3 => {
                let (condition, pointer) = (self.condition(), self.pointer(8));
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
