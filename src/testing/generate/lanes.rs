//! Work that could be done in the lanes of vectors: like computations side by side, and loops over records.

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::{self, *};

/// One step of what each lane computes.
#[derive(Clone)]
enum Step {
    /// An operation with an element of an array, which lies at the lane's number exclusive-or this.
    Element(BinaryOp, Pointer, i128),
    /// An operation with a constant that grows by this from lane to lane.
    Constant(BinaryOp, i128),
    /// A sum in the even lanes and a difference in the odd, with one value for all.
    Alternating(Int),
    /// An operation with the value of the lane before.
    Neighbour,
    Minimum(Int),
    ThroughFloat,
}

impl Writer<'_> {
    /// The same computation for each element of a short run, perhaps summed over a loop, and then stored.
    pub(super) fn side_by_side(&mut self) {
        let (size, count) = (self.access_size(), self.choices.pick(&[4, 2, 4, 8, 3]));
        let steps: Vec<Step> = (0..self.choices.between(1, 4)).map(|_| self.lane_step(size)).collect();
        let (source, target) = (self.skewed_array(size), self.skewed_array(size));
        let first = self.frame.variables.len();
        let sums = self.frame.depth <= 2 && self.choices.one_in(4);
        if sums {
            let (trips, start) = (self.trips(), self.operand(8 * size as u32));
            self.frame.variables.extend(std::iter::repeat_n(start, count));
            self.loop_of(&trips, |writer, _| {
                writer.lanes_from(&source, size, count, &steps, |writer, lane, value| {
                    let total = writer.frame.variables[first + lane].clone();
                    writer.frame.variables[first + lane] = writer.binary(Add, &total, value);
                });
            });
        }
        let store = |writer: &mut Self, lane: usize, value: &Int| {
            let place = writer.offset(&target, lane as i128 * size);
            writer.store(value, &place);
        };
        self.frame
            .variables
            .split_off(first)
            .iter()
            .enumerate()
            .for_each(|(lane, total)| store(self, lane, total));
        if !sums {
            self.lanes_from(&source, size, count, &steps, store);
        }
    }

    /// An array with room for 128 bytes, which may overlap others in part.
    fn skewed_array(&mut self, size: i128) -> Pointer {
        let (array, skew) = (self.pointer(256), self.choices.pick(&[0, 0, 0, 1, 2, 8, 16]));
        self.offset(&array, skew * size)
    }

    fn lane_step(&mut self, size: i128) -> Step {
        let op = self.choices.pick(&[Add, Xor, Sub, Mul, And]);
        match self.choices.below(10) {
            0..=3 => Step::Element(op, self.skewed_array(size), self.choices.pick(&[0, 0, 0, 1, 3])),
            4 => Step::Constant(op, 5),
            5 => Step::Constant(self.choices.pick(&[Shl, AShr, UDiv]), self.choices.pick(&[0, 0, 0, 1])),
            6 => Step::Alternating(self.operand(8 * size as u32)),
            7 => Step::Neighbour,
            8 if size == 4 && self.allows(Profile::Native) => Step::ThroughFloat,
            _ => Step::Minimum(self.operand(8 * size as u32)),
        }
    }

    /// Loads, computes and finishes each lane: one lane after another, or all of them step by step.
    fn lanes_from(
        &mut self,
        source: &Pointer,
        size: i128,
        count: usize,
        steps: &[Step],
        mut finish: impl FnMut(&mut Self, usize, &Int),
    ) {
        let mut order: Vec<_> = (0..count)
            .flat_map(|lane| (0..steps.len() + 2).map(move |at| (lane, at)))
            .collect();
        match self.choices.below(4) {
            0 | 1 => order.sort_by_key(|entry| entry.1),
            2 => order.sort_by_key(|entry| count - entry.0),
            _ => {}
        }
        let (mut values, interrupted_at) = (vec![self.operand(8 * size as u32); count], self.choices.below(64));
        for (position, (lane, stage)) in order.into_iter().enumerate() {
            match stage.checked_sub(1).map(|step| steps.get(step)) {
                None => {
                    let place = self.offset(source, lane as i128 * size);
                    values[lane] = self.load(&place, size);
                }
                Some(Some(step)) => values[lane] = self.take_step(step, lane, &values),
                Some(None) => finish(self, lane, &values[lane]),
            }
            match (position == interrupted_at).then(|| self.choices.one_in(2)) {
                Some(true) => self.observe(&values[lane]),
                Some(false) => self.obstacle(),
                None => {}
            }
        }
    }

    fn take_step(&mut self, step: &Step, lane: usize, values: &[Int]) -> Int {
        let (value, size) = (&values[lane], i128::from(values[lane].bits / 8));
        match step {
            Step::Element(op, array, flip) => {
                let place = self.offset(array, (lane as i128 ^ flip) * size);
                let element = self.load(&place, size);
                let is_turned = op.is_commutative() && self.choices.one_in(3);
                if is_turned {
                    self.binary(*op, &element, value)
                } else {
                    self.binary(*op, value, &element)
                }
            }
            Step::Constant(op, growth) => self.with_constant(*op, value, 3 + growth * lane as i128),
            Step::Alternating(other) => self.binary([Add, Sub][lane % 2], value, other),
            Step::Neighbour => self.binary(Xor, value, &values[lane.saturating_sub(1)]),
            Step::Minimum(other) => {
                let is_less = define!(self, "icmp slt {value}, {}", other.name);
                self.select(&is_less, value, other)
            }
            Step::ThroughFloat => {
                let float = define!(self, "sitofp {value} to float");
                let moved = define!(self, "{} float {float}, 0.5", [FAdd, FSub][lane % 2]);
                Int::any(define!(self, "bitcast float {moved} to i32"), 32)
            }
        }
    }

    /// A loop over records, in either direction, with branches, with a value from the iteration before, and with
    /// subscripts that may wrap. It assigns no variable, so that it has no other phis.
    pub(super) fn records(&mut self) {
        let (size, counter_bits) = (self.choices.pick(&[4, 2, 1, 1, 8]), self.choices.pick(&[64, 32]));
        let some = self.small(counter_bits, (64 / size).min(32) - 1);
        let trips = self.with_constant(Add, &some, 1);
        let arrays = [(); 3].map(|()| self.skewed_array(size));
        let (initial, shift) = (self.operand(8 * size as u32), self.value_of(8));
        let (before, header, exit) = (self.frame.current, self.frame.label(), self.frame.label());
        self.frame.jump(header);
        self.frame.enter(header);
        let counter = Int::any(self.frame.fresh_name(), counter_bits).within(0, trips.high - 1);
        let walk = Walk {
            arrays,
            counter,
            shift,
            size,
        };
        let mut values = self.load_record(&walk);
        let carries = self
            .choices
            .one_in(3)
            .then(|| Int::any(self.frame.fresh_name(), initial.bits));
        values.extend(
            carries
                .iter()
                .map(|previous| self.binary(Sub, &values[0], previous))
                .collect::<Vec<_>>(),
        );
        for _ in 0..self.choices.between(1, 4) {
            let (a, b) = (self.choices.recent(&values), self.choices.pick(&values));
            let more = match self.choices.below(6) {
                0 => self.load_record(&walk),
                1 => vec![self.record_branch(&walk, &a, &b)],
                2 => self.store_record(&walk, &values),
                _ => vec![self.combine(&a, &b)],
            };
            values.extend(more);
        }
        self.store_record(&walk, &values);
        let (next, latch) = (self.with_constant(Add, &walk.counter, 1), self.frame.current);
        let more = define!(self, "icmp ult {next}, {}", trips.name);
        self.frame.branch(&more, header, exit);
        let zero = Int::constant(counter_bits, 0);
        for (phi, first, next) in
            carries
                .iter()
                .map(|it| (it, &initial, &values[0]))
                .chain([(&walk.counter, &zero, &next)])
        {
            let edges = format!("[ {}, {before} ], [ {}, {latch} ]", first.name, next.name);
            self.frame
                .prepend(header, format!("{} = phi i{} {edges}", phi.name, phi.bits));
        }
        self.frame.enter(exit);
    }

    fn combine(&mut self, a: &Int, b: &Int) -> Int {
        let op = self.choices.pick(&[Add, Sub, Mul, Xor]);
        self.binary(op, a, b)
    }

    /// The addresses of some fields of the current record of an array: mostly all, in some order.
    fn record_fields(&mut self, walk: &Walk) -> Vec<Pointer> {
        let (array, last) = (self.choices.pick(&walk.arrays), walk.counter.high);
        let fields = self
            .choices
            .pick(&[1, 1, 2, 2, 3, 4])
            .min(array.room / walk.size / (last + 1));
        let index = match self.choices.below(6) {
            0 => self.binary(Sub, &Int::constant(walk.counter.bits, last), &walk.counter),
            1 if walk.size == 1 && array.room == 256 => {
                let narrow = self.resize(&walk.counter, 8);
                let wrapping = Int::any(define!(self, "add {narrow}, {}", walk.shift.name), 8);
                let index = self.convert(&wrapping, 64, false);
                return vec![self.element(&array, &index, 1)];
            }
            _ => walk.counter.clone(),
        };
        let first = self.with_constant(Mul, &index, fields);
        let record = self.elements(&array, &first, walk.size, fields);
        let mut places: Vec<_> = (0..fields)
            .map(|field| self.offset(&record, field * walk.size))
            .collect();
        places.rotate_left(self.choices.below(fields as usize));
        if places.len() > 1 && self.choices.one_in(4) {
            places.pop();
        }
        places
    }

    fn load_record(&mut self, walk: &Walk) -> Vec<Int> {
        self.record_fields(walk)
            .iter()
            .map(|place| self.load(place, walk.size))
            .collect()
    }

    /// Gives what is loaded between the stores, now and then.
    fn store_record(&mut self, walk: &Walk, values: &[Int]) -> Vec<Int> {
        let mut loaded = Vec::new();
        for place in self.record_fields(walk) {
            let value = loaded.pop().unwrap_or_else(|| self.choices.recent(values));
            self.store(&value, &place);
            if self.choices.one_in(4) {
                loaded.extend(self.load_record(walk));
            }
        }
        loaded
    }

    /// A diamond whose arms may each load or store one place, which may also have been stored to before. Gives its phi.
    fn record_branch(&mut self, walk: &Walk, a: &Int, b: &Int) -> Int {
        let place = self.record_fields(walk).swap_remove(0);
        if self.choices.one_in(2) {
            self.store(b, &place);
        }
        let (condition, action) = (define!(self, "icmp slt {a}, {}", b.name), self.choices.below(4));
        let (arms, join) = ([(); 2].map(|()| self.frame.label()), self.frame.label());
        self.frame.branch(&condition, arms[0], arms[1]);
        let edges = arms.map(|arm| {
            self.frame.enter(arm);
            let mut value = self.combine(a, b);
            match action {
                _ if self.choices.one_in(3) => {}
                0 => value = self.load(&place, walk.size),
                1 | 2 => self.store(&value, &place),
                _ => value = self.record_branch_or(walk, value, a),
            }
            let edge = format!("[ {}, {} ]", value.name, self.frame.current);
            self.frame.jump(join);
            edge
        });
        self.frame.enter(join);
        Int::any(define!(self, "phi i{} {}", a.bits, edges.join(", ")), a.bits)
    }

    /// A branch within a branch, while the function's budget lasts; and otherwise `value`.
    fn record_branch_or(&mut self, walk: &Walk, value: Int, other: &Int) -> Int {
        let Some(left) = self.frame.budget.checked_sub(1) else {
            return value;
        };
        self.frame.budget = left;
        self.record_branch(walk, &value, other)
    }
}

/// What the accesses of a loop over records are made from.
struct Walk {
    arrays: [Pointer; 3],
    counter: Int,
    /// What is added to the counter, in 8 bits, for a subscript that may wrap.
    shift: Int,
    size: i128,
}
