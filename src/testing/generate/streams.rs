//! Loops that treat every element of an array alike, as those that become `memset`, `memcpy` or vector code do.

use super::frame::{Int, Pointer};
use super::subroutines::PlainLoop;
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn fill(&mut self) {
        let trips = self.trips();
        let size = self.access_size();
        let to = self.pointer(256);
        let bits = 8 * size as u32;
        let filler = match self.choices.below(3) {
            0 => self.operand(bits),
            choice => Int::constant(bits, [0, -1][choice - 1]),
        };
        let from = match self.choices.below(4) {
            0 => Some(self.pointer(256)),
            1 => Some(self.offset(&to, size)),
            _ => None,
        };
        // Now and then the copy runs the other way, and so repeats its first element.
        let (to, from) = match from {
            Some(from) if self.choices.one_in(3) => (from, Some(to)),
            from => (to, from),
        };
        self.loop_of(&trips, |writer, counter| {
            let source = from.map(|from| writer.element(&from, counter, size));
            let value = source.map_or(filler, |source| writer.load(&source, size));
            let place = writer.element(&to, counter, size);
            writer.store(&value, &place);
            if writer.choices.one_in(4) {
                writer.obstacle();
            }
        });
    }

    /// A loop of one block that assigns no variable, so that its only phis are its counter and its total.
    pub(super) fn stream(&mut self) {
        let size = self.access_size();
        let counter_bits = self.choices.pick(&[64, 64, 32]);
        let bits = 8 * size as u32;
        let most = if size == 8 { 24 } else { 40 };
        let trips = if self.choices.one_in(3) {
            Int::constant(counter_bits, self.choices.between(1, most))
        } else {
            let some = self.small(counter_bits, if size == 8 { 15 } else { 31 });
            let least = self.choices.pick(&[1, 9]);
            self.with_constant(Add, &some, least)
        };
        let [first, second, target] = [(); 3].map(|()| {
            let array = self.pointer(256);
            let skew = self.choices.pick(&[0, 0, 0, 1, 2, 4, 7]);
            self.offset(&array, skew * size)
        });
        let step = self.choices.pick(&[1, 1, 1, -1]);
        let initial = self.operand(bits);
        let fixed = self.operand(bits);
        let (start, end) = match step {
            1 => (Int::constant(counter_bits, 0), trips.clone()),
            _ => (self.with_constant(Sub, &trips, 1), Int::constant(counter_bits, -1)),
        };

        let (blocks, exit) = self.loop_blocks();
        let header = blocks.header;
        self.frame.jump(header);
        self.frame.enter(header);
        let counter = Int::any(self.frame.fresh_name(), counter_bits).within(0, trips.high - 1);
        let place = self.element(&first, &counter, size);
        let mut value = self.load(&place, size);
        for _ in 0..=self.choices.below(2) {
            value = self.stream_step(&value, &counter, &second, &fixed);
        }
        let total = self
            .choices
            .one_in(3)
            .then(|| self.stream_total(&initial, &value, blocks));
        if total.is_none() || self.choices.one_in(2) {
            let place = self.element(&target, &counter, size);
            self.store(&value, &place);
        }
        let next = self.with_constant(Add, &counter, step);
        let predicate = self.choices.pick(&["ne", if step < 0 { "sgt" } else { "slt" }]);
        let more = define!(self, "icmp {predicate} {next}, {}", end.name);
        self.frame.branch(&more, header, exit);
        self.carry(
            blocks,
            &counter.name,
            &format!("i{counter_bits}"),
            &start.name,
            &next.name,
        );
        self.frame.enter(exit);
        let observes_last = self.choices.one_in(6);
        if let Some(total) = total {
            self.observe(&total);
        }
        if observes_last {
            self.observe(&value);
        }
    }

    /// One operation on the element of a stream.
    fn stream_step(&mut self, value: &Int, counter: &Int, array: &Pointer, fixed: &Int) -> Int {
        let size = (value.bits / 8).into();
        let other = match self.choices.below(8) {
            0..=2 => {
                let place = self.element(array, counter, size);
                self.load(&place, size)
            }
            3 => self.resize(counter, value.bits),
            4 => fixed.clone(),
            5 if size == 4 && self.allows(Profile::Native) => {
                let float = define!(self, "sitofp {value} to float");
                let scaled = define!(self, "{} float {float}, 1.5", self.choices.pick(&[FMul, FAdd, FDiv]));
                return Int::any(define!(self, "bitcast float {scaled} to i32"), 32);
            }
            _ => {
                let result = self.operation(value);
                return self.resize(&result, value.bits);
            }
        };
        let op = self.choices.pick(&[Add, Sub, Mul, Xor, And]);
        self.binary(op, value, &other)
    }

    /// Reduces `value` over the trips of a loop of one block.
    fn stream_total(&mut self, initial: &Int, value: &Int, blocks: PlainLoop) -> Int {
        let so_far = Int::any(self.frame.fresh_name(), value.bits);
        let total = match self.choices.pick(&["add", "add", "xor", "sub", "or", "smin", "umax"]) {
            name @ ("smin" | "umax") => self.intrinsic(name, &format!("i{}", value.bits), &[&so_far, value], None),
            op => define!(self, "{op} {so_far}, {}", value.name),
        };
        self.carry(blocks, &so_far.name, &format!("i{}", value.bits), &initial.name, &total);
        Int::any(total, value.bits)
    }
}
