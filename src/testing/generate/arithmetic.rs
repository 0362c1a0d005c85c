//! Integers, with the flags that their ranges prove, and the rarer types.

use super::frame::{CHECKSUM, Int, Interval};
use super::{Profile, Writer};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Flags, IntPredicate};

/// How many variables statements assign to, after the checksum.
pub(super) const ASSIGNABLE: usize = 2;

/// The range of `op` on two ranges, without wrapping.
fn exact_range(op: BinaryOp, a: Interval, b: Interval) -> Option<Interval> {
    let apply = |x: i128, y: i128| match op {
        Add => x.checked_add(y),
        Sub => x.checked_sub(y),
        Mul => x.checked_mul(y),
        Shl if (0..127).contains(&y) => x.checked_mul(1 << y),
        AShr if (0..128).contains(&y) => Some(x >> y),
        _ => None,
    };
    let corners = [
        apply(a.low, b.low)?,
        apply(a.low, b.high)?,
        apply(a.high, b.low)?,
        apply(a.high, b.high)?,
    ];
    Some(Interval::new(corners.into_iter().min()?, corners.into_iter().max()?))
}

/// The range of `left op right`, before it is cut to the type.
fn result_range(op: BinaryOp, left: &Int, right: &Int) -> Option<Interval> {
    // The greatest value of each side that is never negative.
    let highs = [left, right].map(|side| (side.low >= 0).then_some(side.high));
    match (op, highs) {
        (And, _) => highs.into_iter().flatten().min().map(|high| Interval::new(0, high)),
        (Or | Xor, [Some(a), Some(b)]) => Some(Interval::new(0, i128::MAX >> ((a | b).leading_zeros() - 1))),
        (URem, [_, Some(divisor)]) => Some(Interval::new(0, divisor - 1)),
        (SRem, [_, Some(divisor)]) => Some(Interval::new(1 - divisor, divisor - 1)),
        (UDiv, [Some(high), _]) => Some(Interval::new(0, high)),
        (LShr, _) => {
            let Interval { low, high } = left.unsigned()?;
            Some(Interval::new(low >> right.high, high >> right.low))
        }
        _ => exact_range(op, left.signed(), right.signed()),
    }
}

/// Those of the `wanted` flags that the ranges prove of `left op right`.
fn proved_flags(op: BinaryOp, left: &Int, right: &Int, wanted: Flags) -> String {
    let mut flags = String::new();
    if !matches!(op, Add | Sub | Mul | Shl) {
        return flags;
    }
    let limits = Int::any("", left.bits);
    if wanted.contains(Flags::NUW)
        && let (Some(a), Some(b)) = (left.unsigned(), right.unsigned())
        && exact_range(op, a, b).is_some_and(|range| range.low >= 0 && range.high >> 1 <= limits.high)
    {
        flags += " nuw";
    }
    if wanted.contains(Flags::NSW)
        && let Some(range) = exact_range(op, left.signed(), right.signed())
        && limits.low <= range.low
        && range.high <= limits.high
    {
        flags += " nsw";
    }
    flags
}

impl Writer<'_> {
    pub(super) fn width(&mut self) -> u32 {
        match self.choices.below(24) {
            22 if self.allows(Profile::Native) => 128,
            23 if self.allows(Profile::Full) => self.choices.pick(&[24, 7, 33]),
            choice => [32, 64, 8, 32, 64, 16][choice % 6],
        }
    }

    pub(super) fn constant(&mut self, bits: u32) -> Int {
        let limits = Int::any("", bits);
        let shift = self.choices.below(bits as usize);
        let small = self.choices.between(0, 8);
        let number = match self.choices.below(12) {
            0..=4 => small,
            5 => -1,
            6 => -small,
            7 => 1 << shift,
            8 => (1i128 << shift).wrapping_sub(1),
            9 => limits.high - small / 4,
            10 => limits.low + small / 4,
            _ => (small + 1) * 0x1234_5679,
        };
        Int::constant(bits, number)
    }

    /// A value that is in scope.
    pub(super) fn value(&mut self) -> Int {
        if self.choices.one_in(4) {
            self.choices.pick(&self.frame.variables)
        } else {
            self.choices.recent(&self.frame.scope.ints)
        }
    }

    pub(super) fn value_of(&mut self, bits: u32) -> Int {
        let value = self.value();
        self.resize(&value, bits)
    }

    /// A value or a constant.
    pub(super) fn operand(&mut self, bits: u32) -> Int {
        if self.choices.one_in(2) {
            self.value_of(bits)
        } else {
            self.constant(bits)
        }
    }

    /// A value from 0 to `mask`, which is one below a power of two.
    pub(super) fn small(&mut self, bits: u32, mask: i128) -> Int {
        let value = self.value_of(bits);
        self.masked(&value, mask)
    }

    pub(super) fn masked(&mut self, value: &Int, mask: i128) -> Int {
        if value.lies_in(0, mask) {
            value.clone()
        } else {
            self.with_constant(And, value, mask)
        }
    }

    pub(super) fn resize(&mut self, value: &Int, bits: u32) -> Int {
        let signed = self.choices.one_in(2);
        self.convert(value, bits, signed)
    }

    pub(super) fn convert(&mut self, value: &Int, bits: u32, signed: bool) -> Int {
        let flagged = self.choices.one_in(2);
        if bits == value.bits {
            return value.clone();
        }
        let limits = Int::any("", bits);
        let mut range = value.signed();
        let op = if bits < value.bits {
            if flagged && value.lies_in(limits.low, limits.high) {
                "trunc nsw"
            } else if flagged && value.lies_in(0, 2 * limits.high + 1) {
                "trunc nuw"
            } else {
                "trunc"
            }
        } else if signed {
            "sext"
        } else {
            range = value.unsigned().unwrap_or(range);
            if flagged && value.low >= 0 { "zext nneg" } else { "zext" }
        };
        Int::any(define!(self, "{op} {value} to i{bits}"), bits).within(range.low, range.high)
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, left: &Int, constant: i128) -> Int {
        self.binary(op, left, &Int::constant(left.bits, constant))
    }

    /// `left op right`, with some of the flags that hold, and with a shift count or a divisor that is safe.
    pub(super) fn binary(&mut self, op: BinaryOp, left: &Int, right: &Int) -> Int {
        let both = Flags::NSW | Flags::NUW;
        let wanted = self
            .choices
            .pick(&[both, Flags::NSW, Flags::empty(), Flags::NUW, both, Flags::NSW]);
        let right = self.safe_right_operand(op, right);
        let flags = proved_flags(op, left, &right, wanted);
        let result = Int::any(define!(self, "{op}{flags} {left}, {}", right.name), left.bits);
        match result_range(op, left, &right) {
            Some(Interval { low, high }) => result.within(low, high),
            None => result,
        }
    }

    /// Masks a shift count or a divisor, unless its range shows that it is safe.
    fn safe_right_operand(&mut self, op: BinaryOp, right: &Int) -> Int {
        let bits = right.bits;
        if matches!(op, Shl | LShr | AShr) && !right.lies_in(0, i128::from(bits) - 1) {
            let mask = (1 << bits.ilog2()) - 1;
            if right.low == right.high {
                return Int::constant(bits, right.low & mask);
            }
            return Int::any(define!(self, "and {right}, {mask}"), bits).within(0, mask);
        }
        let may_be_zero_or_minus_one = right.low <= 0 && right.high >= -1;
        if op.is_division() && may_be_zero_or_minus_one {
            let even = define!(self, "and {right}, 14");
            return Int::any(define!(self, "or i{bits} {even}, 1"), bits).within(1, 15);
        }
        right.clone()
    }

    /// A test that is not known in advance.
    pub(super) fn new_condition(&mut self) -> String {
        let left = self.value();
        let predicate = self.choices.pick(IntPredicate::ALL);
        let right = self.operand(left.bits);
        let condition = match self.choices.below(8) {
            0..=2 => {
                let mask = self.choices.pick(&[1, 2, 3, 4]);
                let bit = self.with_constant(And, &left, mask);
                define!(self, "icmp eq {bit}, 0")
            }
            3 if !self.frame.scope.conditions.is_empty() => {
                let first = self.choices.recent(&self.frame.scope.conditions);
                let second = define!(self, "icmp {predicate} {left}, {}", right.name);
                match self.choices.below(5) {
                    0 => define!(self, "select i1 {first}, i1 {second}, i1 false"),
                    1 => define!(self, "select i1 {first}, i1 true, i1 {second}"),
                    choice => define!(self, "{} i1 {first}, {second}", [And, Or, Xor][choice - 2]),
                }
            }
            choice => {
                let flag = if choice == 7 && left.low >= 0 && right.low >= 0 {
                    " samesign"
                } else {
                    ""
                };
                define!(self, "icmp{flag} {predicate} {left}, {}", right.name)
            }
        };
        self.frame.scope.conditions.push(condition.clone());
        condition
    }

    pub(super) fn condition(&mut self) -> String {
        if self.choices.one_in(4) && !self.frame.scope.conditions.is_empty() {
            self.choices.recent(&self.frame.scope.conditions)
        } else {
            self.new_condition()
        }
    }

    /// A test of a value, and that value with the range that it has where the test holds.
    pub(super) fn range_test(&mut self) -> (String, Int) {
        let value = self.value();
        let limits = Int::any("", value.bits);
        let bound = self.choices.pick(&[4, 8, 16, 50]);
        let (predicate, constant, low, high) = match self.choices.below(5) {
            0 | 1 => ("ult", bound, 0, bound - 1),
            2 => ("sgt", 0, 1, limits.high),
            3 => ("slt", bound, limits.low, bound - 1),
            _ => ("sgt", -bound, 1 - bound, limits.high),
        };
        let condition = define!(self, "icmp {predicate} {value}, {constant}");
        let low = low.max(value.low);
        let high = high.min(value.high);
        (condition, if low <= high { Int { low, high, ..value } } else { value })
    }

    pub(super) fn select(&mut self, condition: &str, a: &Int, b: &Int) -> Int {
        Int::any(define!(self, "select i1 {condition}, {a}, {b}"), a.bits).within(a.low.min(b.low), a.high.max(b.high))
    }

    /// Calls an intrinsic on integers of one type; `flag` is its last argument, if it has an `i1` there.
    pub(super) fn intrinsic(&mut self, name: &str, ret: &str, args: &[&Int], flag: Option<bool>) -> String {
        let name = format!("@llvm.{name}.i{}", args[0].bits);
        let types: Vec<_> = args
            .iter()
            .map(|arg| format!("i{}", arg.bits))
            .chain(flag.map(|_| "i1".to_owned()))
            .collect();
        let args: Vec<_> = args
            .iter()
            .map(|arg| arg.to_string())
            .chain(flag.map(|flag| format!("i1 {flag}")))
            .collect();
        self.need(format!("declare {ret} {name}({})", types.join(", ")));
        define!(self, "call {ret} {name}({})", args.join(", "))
    }

    /// One new value from `left`.
    pub(super) fn operation(&mut self, left: &Int) -> Int {
        let bits = left.bits;
        let right = self.operand(left.bits);
        let ty = format!("i{bits}");
        let is_plain = bits.is_power_of_two() && bits <= 64;
        match self.choices.below(20) {
            0..=10 => {
                let op = self.choices.pick(&[
                    Add, Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, Add, Sub, And, UDiv, SDiv, URem, SRem,
                ]);
                if self.choices.one_in(4) {
                    self.binary(op, &right, left)
                } else {
                    self.binary(op, left, &right)
                }
            }
            11 | 12 => {
                let bits = self.width();
                self.resize(left, bits)
            }
            13 => {
                let condition = self.condition();
                self.select(&condition, left, &right)
            }
            14 => {
                let predicate = self.choices.pick(IntPredicate::ALL);
                let condition = define!(self, "icmp {predicate} {left}, {}", right.name);
                self.select(&condition, left, &right)
            }
            15 => {
                let condition = self.condition();
                let (op, low) = self.choices.pick(&[("zext", 0), ("sext", -1)]);
                Int::any(define!(self, "{op} i1 {condition} to {ty}"), bits).within(low, low + 1)
            }
            16 => {
                // Low bits that are known to be zero allow the flags that ranges cannot prove.
                let scaled = self.with_constant(Shl, left, 2);
                let op = self
                    .choices
                    .pick(&["or disjoint", "lshr exact", "ashr exact", "sdiv exact", "udiv exact"]);
                Int::any(define!(self, "{op} {scaled}, 2"), bits)
            }
            17 => Int {
                name: define!(self, "freeze {left}"),
                ..left.clone()
            },
            18 if is_plain && self.allows(Profile::Native) => Int::any(self.bit_intrinsic(left, &right), bits),
            _ => {
                let name = self.choices.pick(&["smin", "smax", "umin", "umax"]);
                let result = Int::any(self.intrinsic(name, &ty, &[left, &right], None), bits);
                result.within(left.low.min(right.low), left.high.max(right.high))
            }
        }
    }

    /// Calls an intrinsic that counts or rotates bits, or saturates.
    fn bit_intrinsic(&mut self, left: &Int, right: &Int) -> String {
        let ty = format!("i{}", left.bits);
        let name = self
            .choices
            .pick(&["ctpop", "ctlz", "cttz", "abs", "fshl", "fshr", "uadd.sat", "ssub.sat"]);
        match name {
            "ctpop" => self.intrinsic(name, &ty, &[left], None),
            "ctlz" | "cttz" | "abs" => self.intrinsic(name, &ty, &[left], Some(left.low > 0)),
            "fshl" | "fshr" => self.intrinsic(name, &ty, &[left, left, right], None),
            _ => self.intrinsic(name, &ty, &[left, right], None),
        }
    }

    /// Several terms under one associative operation, in any grouping.
    pub(super) fn sum(&mut self) {
        let bits = self.width();
        let op = self.choices.pick(&[Add, Add, Add, Xor, Or, Mul, And]);
        let mut terms = Vec::new();
        for _ in 0..self.choices.between(3, 8) {
            let value = self.value_of(bits);
            // Small terms allow flags.
            terms.push(if self.choices.one_in(3) {
                value
            } else {
                self.with_constant(LShr, &value, 2)
            });
        }
        while let [.., left, right] = &terms[..] {
            let sum = self.binary(op, left, right);
            terms.truncate(terms.len() - 2);
            terms.insert(if self.choices.one_in(4) { 0 } else { terms.len() }, sum);
        }
        self.observe(&terms[0]);
    }

    pub(super) fn arithmetic(&mut self) {
        let mut value = self.value();
        for _ in 0..=self.choices.below(3) {
            self.frame.scope.ints.push(value.clone());
            value = self.operation(&value);
        }
        match self.choices.below(8) {
            0..=3 => self.observe(&value),
            4..=6 => self.assign(&value),
            _ => {}
        }
    }

    /// Makes the function's result depend on all bits of `value`, and puts that in scope.
    pub(super) fn observe(&mut self, value: &Int) {
        self.frame.scope.ints.push(value.clone());
        let mut folded = value.clone();
        if value.bits > 64 {
            let high = self.with_constant(LShr, value, 61);
            folded = self.binary(Add, value, &high);
        }
        let word = self.resize(&folded, 64);
        let sum = self.frame.variables[CHECKSUM].clone();
        let scaled = define!(self, "mul {sum}, 31");
        self.frame.variables[CHECKSUM] = Int::any(define!(self, "add i64 {scaled}, {}", word.name), 64);
    }

    pub(super) fn assign(&mut self, value: &Int) {
        let variable = 1 + self.choices.below(ASSIGNABLE);
        self.frame.scope.ints.push(value.clone());
        self.frame.variables[variable] = self.resize(value, self.frame.variables[variable].bits);
    }

    pub(super) fn exotic(&mut self) {
        let result = match self.choices.below(5) {
            _ if !self.allows(Profile::Native) => return self.access(),
            1 => return self.address_spaces(),
            2 => self.vectors(),
            3 => self.checked_arithmetic(),
            _ => return self.ordered_access(),
        };
        self.observe(&result);
    }

    fn vectors(&mut self) -> Int {
        const TYPE: &str = "<4 x i32>";
        let lane = self.value_of(32);
        let place = self.place(16);
        let suffix = format!("{place}, align {}{}", place.align.min(4), place.tag);
        let loaded = define!(self, "load {TYPE}, {suffix}");
        let changed = define!(
            self,
            "insertelement {TYPE} {loaded}, {lane}, i32 {}",
            self.choices.below(4)
        );
        let mixed = define!(
            self,
            "shufflevector {TYPE} {loaded}, {TYPE} {changed}, {TYPE} <i32 5, i32 0, i32 7, i32 6>"
        );
        let result = define!(
            self,
            "{} {TYPE} {mixed}, {changed}",
            self.choices.pick(&[Add, Xor, Mul, Sub])
        );
        if self.choices.one_in(2) {
            emit!(self, "store {TYPE} {result}, {suffix}");
        }
        Int::any(
            define!(self, "extractelement {TYPE} {result}, i32 {}", self.choices.below(4)),
            32,
        )
    }

    fn checked_arithmetic(&mut self) -> Int {
        let bits = self.choices.pick(&[32, 8, 64]);
        let a = self.value_of(bits);
        let b = self.operand(bits);
        let ty = format!("{{ i{bits}, i1 }}");
        let name = format!(
            "{}.with.overflow",
            self.choices.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"])
        );
        let pair = self.intrinsic(&name, &ty, &[&a, &b], None);
        let result = define!(self, "extractvalue {ty} {pair}, 0");
        let overflow = define!(self, "extractvalue {ty} {pair}, 1");
        self.select(&overflow, &a, &Int::any(result, bits))
    }
}
