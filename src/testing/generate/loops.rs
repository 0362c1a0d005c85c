//! Loops. Each has a counter that no statement assigns, so each ends within a few trips.

use super::Writer;
use super::frame::{CHECKSUM, Int, Interval, OpenLoop, Pointer};
use crate::ir::BinaryOp::*;

/// The most trips of most loops, and of a few outermost ones. Each is one below a power of two.
const MAX_TRIPS: i128 = 7;
const MAX_LONG_TRIPS: i128 = 31;

/// How a loop's counter moves, and how it is tested.
struct Counting {
    start: Int,
    step: i128,
    end: Int,
    /// The loop goes on while `counter predicate end`.
    predicate: &'static str,
    /// The counter's values in the body, as if nothing wrapped.
    inside: Interval,
}

impl Writer<'_> {
    pub(super) fn counted_loop(&mut self, body: impl FnOnce(&mut Self, &Int)) {
        let trips = self.trips();
        self.loop_of(&trips, body);
    }

    pub(super) fn trips(&mut self) -> Int {
        let bits = self.choices.pick(&[64, 32, 64, 32, 8]);
        let most = if self.choices.one_in(6) && self.frame.depth == 1 {
            MAX_LONG_TRIPS
        } else {
            MAX_TRIPS
        };
        if self.choices.one_in(3) {
            Int::constant(bits, self.choices.between(0, most))
        } else {
            self.small(bits, most)
        }
    }

    /// Chooses a start, a step and a test that give `trips` trips. Some counters start where they are about to wrap.
    fn counting(&mut self, trips: &Int) -> Counting {
        let bits = trips.bits;
        let limits = Int::any("", bits);
        let step = self.choices.pick(&[1, 1, 1, 1, -1, -1, 2, 3]);
        let first = match self.choices.below(12) {
            0..=7 if step < 0 => MAX_TRIPS,
            0..=7 => 0,
            8 => 1,
            9 => -3,
            10 => limits.high - 3,
            _ => limits.low + 2,
        };
        let values_within =
            |steps: i128| Interval::new(first.min(first + step * steps), first.max(first + step * steps));
        let start = Int::constant(bits, first);
        let distance = if step == 1 {
            trips.clone()
        } else {
            self.with_constant(Mul, trips, step)
        };
        let end = if trips.low == trips.high {
            Int::constant(bits, first + step * trips.low)
        } else if first == 0 {
            distance
        } else {
            self.binary(Add, &distance, &start)
        };
        // An ordered test needs a counter that does not wrap, even on the step that ends the loop.
        let tested = values_within(trips.high);
        let predicate = match self.choices.below(3) {
            1 if limits.low <= tested.low && tested.high <= limits.high => {
                if step < 0 {
                    "sgt"
                } else {
                    "slt"
                }
            }
            2 if tested.low >= 0 && tested.high <= 2 * limits.high => {
                if step < 0 {
                    "ugt"
                } else {
                    "ult"
                }
            }
            _ => "ne",
        };
        Counting {
            start,
            step,
            end,
            predicate,
            inside: values_within((trips.high - 1).max(0)),
        }
    }

    /// A loop whose body runs `trips` times unless it leaves early, and is given the counter.
    pub(super) fn loop_of(&mut self, trips: &Int, body: impl FnOnce(&mut Self, &Int)) {
        let Counting {
            start,
            step,
            end,
            predicate,
            inside,
        } = self.counting(trips);
        let header = self.frame.label();
        let exit = self.frame.label();
        let tested_first = self.choices.one_in(2);
        let position = self.frame.variables.len();
        self.frame.variables.push(start.clone());
        if tested_first || trips.low > 0 {
            self.frame.jump(header);
        } else {
            let any = define!(self, "icmp {predicate} {start}, {}", end.name);
            self.frame.branch(&any, header, exit);
        }
        self.scoped(|writer| {
            writer.frame.enter_header(header);
            let counter = writer.frame.variables[position].clone();
            if tested_first {
                let more = define!(writer, "icmp {predicate} {counter}, {}", end.name);
                let inner = writer.frame.label();
                writer.frame.branch(&more, inner, exit);
                writer.frame.enter(inner);
            }
            let counter = counter.within(inside.low, inside.high);
            writer.frame.scope.ints.push(counter.clone());
            writer.frame.scope.loops.push(OpenLoop {
                counter: counter.clone(),
                exit,
            });
            body(writer, &counter);
            let next = writer.with_constant(Add, &counter, step);
            writer.frame.variables[position] = next.clone().widened();
            if tested_first && writer.choices.one_in(6) {
                let condition = writer.condition();
                let second_latch = writer.frame.label();
                writer.frame.branch(&condition, header, second_latch);
                writer.arm(second_latch, header, Self::simple_statement);
            } else if tested_first {
                writer.frame.jump(header);
            } else {
                let more = define!(writer, "icmp {predicate} {next}, {}", end.name);
                writer.frame.branch(&more, header, exit);
            }
        });
        self.frame.enter(exit);
        if let Some(last) = self.frame.variables.pop()
            && self.choices.one_in(3)
        {
            self.observe(&last);
        }
    }

    pub(super) fn loop_body(&mut self, counter: &Int) {
        if self.choices.one_in(2) {
            // Work that does not change between trips.
            let invariant = self.frame.scope.ints[self.choices.below(2)].clone();
            let op = self.choices.pick(&[Mul, Xor, UDiv, Add]);
            let result = self.binary(op, &invariant, &invariant);
            self.observe(&result);
        }
        match self.choices.below(4) {
            0 => self.observe(counter),
            _ => self.simple_statement(),
        }
        if self.choices.one_in(5) {
            let condition = self.new_condition();
            self.leave_early(&condition);
        }
        self.statements(2);
    }

    /// A loop that loads what an earlier iteration stored or loaded.
    pub(super) fn carried(&mut self) {
        let trips = self.trips();
        let size = self.access_size();
        let mut source = self.pointer(256);
        let target = if self.choices.one_in(5) {
            self.pointer(256)
        } else {
            source.clone()
        };
        let is_shared = target.name == source.name;
        if self.choices.one_in(4) {
            // With no trips, there is no array.
            let none = define!(self, "icmp eq {trips}, 0");
            source = Pointer {
                name: define!(self, "select i1 {none}, ptr null, {source}"),
                ..source
            };
        }
        let target = if is_shared { source.clone() } else { target };
        let stride = self.choices.pick(&[1, 1, 1, 2, 3]);
        let distance = self.choices.pick(&[1, 1, 1, 2, -1, -1, 3, -2]);
        self.loop_of(&trips, |writer, counter| {
            let index = if stride == 1 {
                counter.clone()
            } else {
                writer.with_constant(Mul, counter, stride)
            };
            let index = writer.resize(&index, 64);
            // The window holds an element and its neighbours at any distance.
            let reach = 3 * stride;
            let window = writer.elements(&source, &index, size, 2 * reach + 1);
            let stored = if is_shared {
                window.clone()
            } else {
                writer.elements(&target, &index, size, 2 * reach + 1)
            };
            let neighbour = |writer: &mut Self, window: &Pointer, steps: i128| {
                writer.offset(window, ((reach + steps) * size).min(window.room - size))
            };
            if writer.choices.one_in(8) {
                let condition = writer.new_condition();
                writer.leave_early(&condition);
            }
            let place = neighbour(writer, &window, 0);
            let mut value = writer.load(&place, size);
            if writer.choices.one_in(3) {
                let place = neighbour(writer, &window, stride);
                let next = writer.load(&place, size);
                value = writer.binary(Add, &value, &next);
            }
            writer.observe(&value);
            let value = writer.with_constant(Add, &value, 3);
            let steps = if writer.choices.one_in(6) {
                distance
            } else {
                distance * stride
            };
            let place = neighbour(writer, &stored, steps);
            match writer.choices.below(10) {
                0..=6 => writer.store(&value, &place),
                7 => {
                    let condition = writer.new_condition();
                    writer.if_then(&condition, |writer| writer.store(&value, &place));
                }
                8 => {
                    writer.store(&value, &place);
                    let byte = writer.value_of(8);
                    let inside = writer.offset(&place, size - 1);
                    writer.store(&byte, &inside);
                }
                _ => {}
            }
            if writer.choices.one_in(3) {
                writer.obstacle();
            }
        });
    }

    /// More values live across a loop than there are registers.
    pub(super) fn pressure(&mut self) {
        let root = self.value_of(64);
        let base = self.pointer(256);
        let mut live = Vec::new();
        for number in 0..self.choices.between(30, 38) {
            live.push(if number % 8 == 7 {
                let place = self.offset(&base, 4 * number + 4);
                self.load(&place, 8).name
            } else {
                define!(
                    self,
                    "{} {root}, {}",
                    [Mul, Add, Xor][number as usize % 3],
                    2 * number + 3
                )
            });
        }
        self.counted_loop(|writer, _| {
            writer.access();
            let mut sum = writer.frame.variables[CHECKSUM].name.clone();
            for (value, op) in live.iter().zip([Add, Xor].into_iter().cycle()) {
                sum = define!(writer, "{op} i64 {sum}, {value}");
            }
            writer.frame.variables[CHECKSUM] = Int::any(sum, 64);
        });
    }

    /// A division in a block that each whole iteration runs, but that a cycle within the loop can go round on its way out.
    pub(super) fn bypassed_division(&mut self) {
        let name = format!("@bypassed{}", self.items.len());
        // Through `inner` the cycle is a loop, and through `divides` it has two entries.
        let again = self.choices.pick(&["inner", "divides"]);
        self.need(format!(
            "define internal i32 {name}(i32 %x, i32 %y) noinline mustprogress {{
entry:
  %is_zero = icmp eq i32 %y, 0
  br label %outer
outer:
  br label %inner
inner:
  br i1 %is_zero, label %skipped, label %divides
divides:
  %quotient = udiv i32 %x, %y
  %is_small = icmp ule i32 %quotient, %x
  br i1 %is_small, label %skipped, label %latch
skipped:
  %result = phi i32 [ 0, %inner ], [ %quotient, %divides ]
  %is_done = icmp ule i32 %result, %x
  br i1 %is_done, label %done, label %{again}
latch:
  br label %outer
done:
  ret i32 %result
}}"
        ));
        let dividend = self.operand(32);
        let divisor = self.small(32, 3);
        let result = define!(self, "call i32 {name}({dividend}, {divisor})");
        self.observe(&Int::any(result, 32));
    }

    /// Two blocks that lead to each other, either of which may be entered first.
    pub(super) fn irreducible(&mut self) {
        let condition = self.condition();
        let fuel = self.small(32, 3);
        let halves = [self.frame.label(), self.frame.label()];
        let exit = self.frame.label();
        let position = self.frame.variables.len();
        self.frame.variables.push(fuel);
        self.frame.branch(&condition, halves[0], halves[1]);
        for side in [0, 1] {
            self.scoped(|writer| {
                writer.frame.enter_header(halves[side]);
                writer.simple_statement();
                let fuel = writer.frame.variables[position].clone().within(0, 3);
                let more = define!(writer, "icmp sgt {fuel}, 0");
                writer.frame.variables[position] = writer.with_constant(Sub, &fuel, 1);
                writer.frame.branch(&more, halves[1 - side], exit);
            });
        }
        self.frame.enter(exit);
        self.frame.variables.pop();
    }
}
