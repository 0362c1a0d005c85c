//! Work that could be done in the lanes of vectors: like computations side by side, and loops over records.

use std::cmp::Reverse;

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::{self, *};

/// One step of what each lane computes.
#[derive(Clone)]
enum Step {
    /// An operation with an element of an array, which lies at the lane's number exclusive-or `flip`.
    Element {
        op: BinaryOp,
        array: Pointer,
        flip: i128,
    },
    /// An operation with a constant that grows from lane to lane.
    Constant {
        op: BinaryOp,
        growth: i128,
    },
    /// A sum in the even lanes and a difference in the odd, with one value for all.
    Alternating(Int),
    /// An operation with the value of the lane before.
    Neighbour,
    Minimum(Int),
    ThroughFloat,
}

/// One stage of one lane's work.
struct Task {
    lane: usize,
    stage: usize,
}

impl Writer<'_> {
    /// The same computation for each element of a short run, perhaps summed over a loop, and then stored.
    pub(super) fn side_by_side(&mut self) {
        if self.choices.one_in(8) {
            return self.long_sum();
        }
        let size = self.access_size();
        let count = self.choices.pick(&[4, 2, 4, 8, 3]);
        let steps: Vec<Step> = (0..self.choices.between(1, 4)).map(|_| self.lane_step(size)).collect();
        let source = self.skewed_array(size);
        let target = self.skewed_array(size);
        let first = self.frame.variables.len();
        let sums = self.frame.depth <= 2 && self.choices.one_in(4);
        if sums {
            let trips = self.trips();
            let start = self.operand(8 * size as u32);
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
        let totals = self.frame.variables.split_off(first);
        for (lane, total) in totals.iter().enumerate() {
            store(self, lane, total);
        }
        if !sums {
            self.lanes_from(&source, size, count, &steps, store);
        }
    }

    /// A sum of many like terms, each of which may be the sum of a short row.
    fn long_sum(&mut self) {
        let size = self.choices.pick(&[4, 4, 2]);
        let count = self.choices.pick(&[8, 8, 9, 13]);
        let row = self.choices.pick(&[1, 1, 2, 4]).min(128 / size / count);
        let step = self.lane_step(size);
        let source = self.skewed_array(size);
        let mut total = self.operand(8 * size as u32);
        let mut terms = Vec::new();
        for lane in 0..count {
            let elements: Vec<Int> = (0..row)
                .map(|column| {
                    let place = self.offset(&source, (lane * row + column) * size);
                    self.load(&place, size)
                })
                .collect();
            let mut term = elements[0].clone();
            for element in &elements[1..] {
                term = self.binary(Sub, &term, element);
            }
            terms.push(term);
            let term = self.take_step(&step, lane as usize, &terms);
            total = self.binary(Add, &total, &term);
            if self.choices.one_in(32) {
                self.obstacle();
            }
        }
        self.observe(&total);
    }

    /// An array with room for 128 bytes, which may overlap others in part.
    fn skewed_array(&mut self, size: i128) -> Pointer {
        let array = self.pointer(256);
        let skew = self.choices.pick(&[0, 0, 0, 1, 2, 8, 16]);
        self.offset(&array, skew * size)
    }

    fn lane_step(&mut self, size: i128) -> Step {
        let op = self.choices.pick(&[Add, Xor, Sub, Mul, And]);
        match self.choices.below(10) {
            0..=3 => Step::Element {
                op,
                array: self.skewed_array(size),
                flip: self.choices.pick(&[0, 0, 0, 1, 3]),
            },
            4 => Step::Constant { op, growth: 5 },
            5 => Step::Constant {
                op: self.choices.pick(&[Shl, AShr, UDiv]),
                growth: self.choices.pick(&[0, 0, 0, 1]),
            },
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
        // Each lane has a stage for its load, one for each step, and one to finish.
        let last_stage = steps.len() + 1;
        let mut order = Vec::new();
        for lane in 0..count {
            order.extend((0..=last_stage).map(|stage| Task { lane, stage }));
        }
        match self.choices.below(4) {
            0 | 1 => order.sort_by_key(|task| task.stage),
            2 => order.sort_by_key(|task| Reverse(task.lane)),
            _ => {}
        }
        let mut values = vec![self.operand(8 * size as u32); count];
        let interrupted_at = self.choices.below(64);
        for (position, Task { lane, stage }) in order.into_iter().enumerate() {
            if stage == 0 {
                let place = self.offset(source, lane as i128 * size);
                values[lane] = self.load(&place, size);
            } else if stage == last_stage {
                finish(self, lane, &values[lane]);
            } else {
                values[lane] = self.take_step(&steps[stage - 1], lane, &values);
            }
            if position == interrupted_at {
                if self.choices.one_in(2) {
                    self.observe(&values[lane]);
                } else {
                    self.obstacle();
                }
            }
        }
    }

    fn take_step(&mut self, step: &Step, lane: usize, values: &[Int]) -> Int {
        let value = &values[lane];
        let size = i128::from(values[lane].bits / 8);
        match step {
            Step::Element { op, array, flip } => {
                let place = self.offset(array, (lane as i128 ^ flip) * size);
                let element = self.load(&place, size);
                let is_turned = op.is_commutative() && self.choices.one_in(3);
                if is_turned {
                    self.binary(*op, &element, value)
                } else {
                    self.binary(*op, value, &element)
                }
            }
            Step::Constant { op, growth } => self.with_constant(*op, value, 3 + growth * lane as i128),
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
        let size = self.choices.pick(&[4, 2, 1, 1, 8]);
        let counter_bits = self.choices.pick(&[64, 32]);
        let some = self.small(counter_bits, (64 / size).min(32) - 1);
        let trips = self.with_constant(Add, &some, 1);
        let arrays = [(); 3].map(|()| self.skewed_array(size));
        let initial = self.operand(8 * size as u32);
        let shift = self.value_of(8);
        let (blocks, exit) = self.loop_blocks();
        let header = blocks.header;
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
        // The first field as it was in the iteration before.
        let previous = self
            .choices
            .one_in(3)
            .then(|| Int::any(self.frame.fresh_name(), initial.bits));
        if let Some(previous) = &previous {
            let change = self.binary(Sub, &values[0], previous);
            values.push(change);
        }
        for _ in 0..self.choices.between(1, 4) {
            let a = self.choices.recent(&values);
            let b = self.choices.pick(&values);
            let more = match self.choices.below(6) {
                0 => self.load_record(&walk),
                1 => vec![self.record_branch(&walk, &a, &b)],
                2 => self.store_record(&walk, &values),
                _ => vec![self.combine(&a, &b)],
            };
            values.extend(more);
        }
        self.store_record(&walk, &values);
        let next = self.with_constant(Add, &walk.counter, 1);
        let more = define!(self, "icmp ult {next}, {}", trips.name);
        self.frame.branch(&more, header, exit);
        if let Some(previous) = previous {
            self.carry(
                blocks,
                &previous.name,
                &format!("i{}", previous.bits),
                &initial.name,
                &values[0].name,
            );
        }
        self.carry(blocks, &walk.counter.name, &format!("i{counter_bits}"), "0", &next.name);
        self.frame.enter(exit);
    }

    fn combine(&mut self, a: &Int, b: &Int) -> Int {
        let op = self.choices.pick(&[Add, Sub, Mul, Xor]);
        self.binary(op, a, b)
    }

    /// The addresses of some fields of the current record of an array: mostly all, in some order.
    fn record_fields(&mut self, walk: &Walk) -> Vec<Pointer> {
        let array = self.choices.pick(&walk.arrays);
        let last = walk.counter.high;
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
        let condition = define!(self, "icmp slt {a}, {}", b.name);
        let action = self.choices.below(4);
        let arms = [(); 2].map(|()| self.frame.label());
        let join = self.frame.label();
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
