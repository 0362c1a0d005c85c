//! Loops that carry more than a sum: the first match, the place of the best element, and recurrences beside other work.

use super::frame::{Int, Pointer};
use super::subroutines::PlainLoop;
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

/// One iteration of such a loop, while it is being written.
struct Iteration {
    counter: Int,
    /// The element that it starts from, and the array that has it.
    element: Int,
    source: Pointer,
    /// Other arrays, which may overlap.
    arrays: [Pointer; 2],
    /// Two values from before the loop, of the element's type.
    fixed: [Int; 2],
    phis: Vec<Phi>,
}

/// A phi of the header.
struct Phi {
    old: Int,
    first: Int,
    next: Int,
}

impl Iteration {
    fn size(&self) -> i128 {
        (self.element.bits / 8).into()
    }
}

impl Writer<'_> {
    pub(super) fn recurrences(&mut self) {
        let size = self.choices.pick(&[4, 4, 2, 1, 8]);
        let bits = 8 * size as u32;
        let counter_bits = self.choices.pick(&[64, 64, 32]);
        let some = self.small(counter_bits, if size == 8 { 15 } else { 31 });
        let trips = self.with_constant(Add, &some, 9);
        let [source, arrays @ ..] = [(); 3].map(|()| self.pointer(256));
        let fixed = [(); 2].map(|()| self.operand(bits));
        let (blocks, exit) = self.loop_blocks();
        self.frame.jump(blocks.header);
        self.frame.enter(blocks.header);
        let counter = Int::any(self.frame.fresh_name(), counter_bits).within(0, trips.high - 1);
        let mut iteration = Iteration {
            counter,
            element: fixed[0].clone(),
            source,
            arrays,
            fixed,
            phis: Vec::new(),
        };
        if self.choices.one_in(6) {
            self.guarded_first_match(&mut iteration);
        } else {
            iteration.element = self.load_at(&iteration.source, &iteration.counter, size);
            for _ in 0..self.choices.between(1, 3) {
                self.recurrence_statement(&mut iteration);
                // Now and then the next statement goes on from a carried value, which is then no longer private.
                if let Some(phi) = iteration.phis.last().filter(|_| self.choices.one_in(5)) {
                    let seen = self.choices.pick(&[&phi.old, &phi.next]);
                    iteration.element = self.resize(seen, bits);
                }
            }
        }
        let next = self.with_constant(Add, &iteration.counter, 1);
        let more = define!(self, "icmp slt {next}, {}", trips.name);
        self.frame.branch(&more, blocks.header, exit);
        self.carry_phi(blocks, &iteration.counter, &Int::constant(counter_bits, 0), &next);
        for Phi { old, first, next } in &iteration.phis {
            self.carry_phi(blocks, old, first, next);
        }
        self.frame.enter(exit);
        for phi in &iteration.phis {
            self.observe(&phi.next);
        }
    }

    fn carry_phi(&mut self, blocks: PlainLoop, old: &Int, first: &Int, next: &Int) {
        self.carry(blocks, &old.name, &format!("i{}", old.bits), &first.name, &next.name);
    }

    fn load_at(&mut self, array: &Pointer, index: &Int, size: i128) -> Int {
        let place = self.element(array, index, size);
        self.load(&place, size)
    }

    fn recurrence_statement(&mut self, iteration: &mut Iteration) {
        match self.choices.below(10) {
            0..=2 => self.first_match(iteration),
            3 => self.best_element(iteration),
            4 => self.filtered_sum(iteration),
            5 => self.value_recurrence(iteration),
            6 => self.memory_recurrence(iteration),
            7 if self.allows(Profile::Native) => self.pointer_values(iteration),
            _ => {
                iteration.element = self.independent_work(iteration);
                let array = self.choices.pick(&iteration.arrays);
                let place = self.element(&array, &iteration.counter, iteration.size());
                self.store(&iteration.element, &place);
            }
        }
    }

    fn independent_work(&mut self, iteration: &Iteration) -> Int {
        let mut value = iteration.element.clone();
        for _ in 0..self.choices.between(1, 5) {
            let result = self.operation(&value);
            value = self.resize(&result, value.bits);
        }
        value
    }

    /// A test of the element that holds now and then.
    fn is_match(&mut self, iteration: &Iteration) -> String {
        let mask = self.choices.pick(&[7, 15, 3]);
        let mixed = self.binary(Add, &iteration.element, &iteration.fixed[0]);
        let some = self.masked(&mixed, mask);
        define!(self, "icmp eq {some}, 1")
    }

    /// A value for a search to take.
    fn payload(&mut self, iteration: &Iteration) -> Int {
        match self.choices.below(4) {
            0 | 1 => iteration.counter.clone(),
            2 => iteration.element.clone(),
            _ => Int::constant(iteration.element.bits, self.choices.pick(&[1, 1, -1, 0])),
        }
    }

    /// The phi of a flag or a sentinel, what it starts as, and the test that nothing has been found.
    fn gate(&mut self, iteration: &Iteration, bits: u32) -> (Int, Int, String) {
        let old = Int::any(self.frame.fresh_name(), bits);
        let (test, sentinel) = self.choices.pick(&[("slt", -1), ("eq", -1), ("eq", 0)]);
        let first = if bits == iteration.fixed[1].bits && self.choices.one_in(4) {
            iteration.fixed[1].clone()
        } else {
            Int::constant(bits, sentinel)
        };
        let bound = if test == "slt" { 0 } else { sentinel };
        let is_open = define!(self, "icmp {test} {old}, {bound}");
        (old, first, is_open)
    }

    /// A sentinel, and values that are taken with it or nearly so.
    fn first_match(&mut self, iteration: &mut Iteration) {
        let matches = self.is_match(iteration);
        let new = self.payload(iteration);
        let (old, first, is_open) = self.gate(iteration, new.bits);
        let takes = define!(self, "select i1 {is_open}, i1 {matches}, i1 false");
        let next = self.select(&takes, &new, &old);
        iteration.phis.push(Phi { old, first, next });
        for _ in 0..self.choices.below(3) {
            let new = self.payload(iteration);
            let old = Int::any(self.frame.fresh_name(), new.bits);
            let next = match self.choices.below(6) {
                0 => self.select(&is_open, &new, &old),
                1 => self.select(&matches, &new, &old),
                2 => {
                    let if_open = self.select(&matches, &new, &old);
                    self.select(&is_open, &if_open, &old)
                }
                _ => self.select(&takes, &new, &old),
            };
            let first = Int::constant(old.bits, 77);
            iteration.phis.push(Phi { old, first, next });
        }
    }

    /// A search that loads nothing once it has its match, and may then still count.
    fn guarded_first_match(&mut self, iteration: &mut Iteration) {
        let (old, first, is_open) = self.gate(iteration, iteration.counter.bits);
        let header = self.frame.current;
        let [body, latch] = [(); 2].map(|()| self.frame.label());
        self.frame.branch(&is_open, body, latch);
        self.frame.enter(body);
        iteration.element = self.load_at(&iteration.source, &iteration.counter, iteration.size());
        let matches = self.is_match(iteration);
        let found = self.select(&matches, &iteration.counter, &old);
        self.frame.jump(latch);
        self.frame.enter(latch);
        let next = define!(
            self,
            "phi i{} [ {}, {header} ], [ {}, {body} ]",
            old.bits,
            old.name,
            found.name
        );
        let next = Int::any(next, old.bits);
        iteration.phis.push(Phi { old, first, next });
        if self.choices.one_in(4) {
            iteration.element = iteration.fixed[1].clone();
            self.value_recurrence(iteration);
        }
    }

    fn best_element(&mut self, iteration: &mut Iteration) {
        let old = Int::any(self.frame.fresh_name(), iteration.counter.bits).within(0, iteration.counter.high);
        let [best, candidate] = [&old, &iteration.counter].map(|index| {
            let bits = iteration.element.bits;
            let address = define!(self, "getelementptr i{bits}, {}, {index}", iteration.source);
            Int::any(define!(self, "load i{bits}, ptr {address}, align 1"), bits)
        });
        let predicate = self.choices.pick(&["sgt", "ule", "ne"]);
        let is_better = define!(self, "icmp {predicate} {candidate}, {}", best.name);
        let next = self.select(&is_better, &iteration.counter, &old);
        let first = Int::constant(old.bits, 0);
        iteration.phis.push(Phi { old, first, next });
    }

    fn filtered_sum(&mut self, iteration: &mut Iteration) {
        let matches = self.is_match(iteration);
        let term = match self.choices.below(4) {
            0 => Int::constant(64, self.choices.pick(&[1, 1, 2])),
            _ => self.resize(&iteration.element, 64),
        };
        let old = Int::any(self.frame.fresh_name(), 64);
        let op = self.choices.pick(&[Add, Add, Sub, Xor]);
        let more = self.binary(op, &old, &term);
        let next = if self.choices.one_in(2) {
            self.select(&matches, &more, &old)
        } else {
            self.select(&matches, &old, &more)
        };
        let first = Int::constant(64, 5);
        iteration.phis.push(Phi { old, first, next });
    }

    /// A value that depends on itself in no way that could be reordered.
    fn value_recurrence(&mut self, iteration: &mut Iteration) {
        let old = Int::any(self.frame.fresh_name(), iteration.element.bits);
        let scaled = self.with_constant(Mul, &old, 3);
        let next = self.binary(Xor, &scaled, &iteration.element);
        if self.choices.one_in(2) {
            let place = self.element(&iteration.arrays[0], &iteration.counter, iteration.size());
            self.store(&scaled, &place);
        }
        let first = iteration.fixed[1].clone();
        iteration.phis.push(Phi { old, first, next });
    }

    /// A histogram, or an element that depends on one shortly before it.
    fn memory_recurrence(&mut self, iteration: &Iteration) {
        let size = iteration.size();
        let array = &iteration.arrays[1];
        let (from, to) = if self.choices.one_in(3) {
            let bucket = self.masked(&iteration.element, 7);
            let place = self.element(array, &bucket, size);
            (place.clone(), place)
        } else {
            let from = self.elements(array, &iteration.counter, size, 4);
            let distance = self.choices.between(1, 3);
            (from.clone(), self.offset(&from, distance * size))
        };
        let before = self.load(&from, size);
        let after = self.binary(Add, &before, &iteration.element);
        self.store(&after, &to);
    }

    /// Compares a moving address with one that depends on the element.
    fn pointer_values(&mut self, iteration: &mut Iteration) {
        let moving = define!(self, "getelementptr i8, {}, {}", iteration.source, iteration.counter);
        let distance = self.masked(&iteration.element, 15);
        let other = define!(self, "getelementptr i16, {}, {distance}", iteration.source);
        let is_below = define!(self, "icmp ult ptr {moving}, {other}");
        iteration.element = self.select(&is_below, &iteration.element, &iteration.fixed[1]);
        self.filtered_sum(iteration);
    }
}
