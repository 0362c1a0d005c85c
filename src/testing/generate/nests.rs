//! Loop nests over flat arrays, and loops that skip elements or stop early just before memory that may not be read.

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

/// Each grid holds a matrix of 16 rows with a border, at a stride of up to 18 elements, and room to skew it.
const GRID_SIZE: i128 = 4 * (18 * 18 + 24);
const GRIDS: [&str; 3] = ["@grid0", "@grid1", "@grid2"];

/// What the statements of a nest share.
struct Nest {
    stride: Int,
    /// The counters, from the outermost.
    counters: Vec<Int>,
}

impl Writer<'_> {
    /// A nest in a function of its own, whose three arrays may be one, or overlap by a row or an element.
    pub(super) fn nest(&mut self) {
        for (name, seed) in GRIDS.into_iter().zip(3..) {
            self.need_array(name, GRID_SIZE, seed);
        }
        let are_apart = self.choices.one_in(3);
        let is_triangle = self.choices.one_in(4) && self.allows(Profile::Native);
        let depth = self.choices.pick(&[2, 2, 3]);
        let mask = if depth == 2 { self.choices.pick(&[7, 15]) } else { 7 };
        let ptr = if are_apart { "ptr noalias" } else { "ptr" };
        let params = format!("{ptr} %a, {ptr} %b, {ptr} %c, i64 %n, i64 %m");
        let name = self.subroutine(&params, " noinline", &[], |writer| {
            let sizes = ["%n", "%m"].map(|name| Int::any(name, 64).within(1, mask + 1));
            let stride = match writer.choices.below(4) {
                0 | 1 => Int::constant(64, 18),
                2 => writer.with_constant(Add, &sizes[1], 2),
                _ => sizes[1].clone(),
            };
            let nest = &mut Nest {
                stride,
                counters: Vec::new(),
            };
            if is_triangle {
                writer.triangle(nest, &sizes[0]);
            } else {
                writer.nest_level(nest, &sizes, depth);
            }
        });
        let mut arrays = GRIDS.map(String::from);
        if !are_apart {
            for array in &mut arrays[1..] {
                let overlaps = self.new_condition();
                let skew = self.choices.pick(&[0, 0, 4, 8, 72, 76]);
                let other = define!(self, "getelementptr i8, ptr {}, i64 {skew}", GRIDS[0]);
                *array = define!(self, "select i1 {overlaps}, ptr {other}, ptr {array}");
            }
        }
        let [n, m] = [(); 2].map(|()| self.positive(64, mask));
        let [a, b, c] = arrays;
        self.call_subroutine(&name, &format!("ptr {a}, ptr {b}, ptr {c}, {n}, {m}"), "");
        let corner = self.offset(&Pointer::new(GRIDS[0], GRID_SIZE), 80);
        self.observe_at(&corner, 8);
    }

    fn nest_level(&mut self, nest: &mut Nest, sizes: &[Int; 2], depth: usize) {
        let level = nest.counters.len();
        let trips = match nest.counters.last() {
            Some(outer) if self.choices.one_in(8) => self.with_constant(Add, outer, 1),
            _ => sizes[usize::from(level == 1)].clone(),
        };
        let is_innermost = level + 1 == depth;
        if is_innermost && self.choices.one_in(3) {
            return self.nest_total(nest, &trips);
        }
        self.plain_loop(&trips, |writer, counter, _| {
            nest.counters.push(counter.clone());
            if is_innermost || writer.choices.one_in(4) {
                writer.nest_statement(nest);
            }
            if !is_innermost {
                writer.nest_level(nest, sizes, depth);
            } else if writer.choices.one_in(3) {
                writer.nest_statement(nest);
            }
            nest.counters.pop();
        });
    }

    /// Rows that grow or shrink by one, each summed with a vector that the results go to, as in a substitution.
    fn triangle(&mut self, nest: &mut Nest, rows: &Int) {
        let [sum, total] = [(); 2].map(|()| self.frame.fresh_name());
        let vector = |writer: &mut Self, index: &Int, shifts: &[i128]| {
            let (array, shift) = (
                writer.choices.pick(&["%a", "%a", "%a", "%c"]),
                writer.choices.pick(shifts),
            );
            let index = writer.with_constant(Add, index, shift);
            let name = define!(writer, "getelementptr inbounds i32, ptr {array}, {index}");
            Pointer {
                align: 4,
                ..Pointer::new(name, 4)
            }
        };
        self.plain_loop(rows, |writer, row, _| {
            let length = if writer.choices.one_in(4) {
                writer.binary(Sub, rows, row).within(1, rows.high)
            } else {
                writer.with_constant(Add, row, 1)
            };
            let result = vector(writer, row, &[1, 1, 1, 2, 0]);
            let in_memory = writer.choices.one_in(2);
            nest.counters.push(row.clone());
            writer.plain_loop(&length, |writer, column, blocks| {
                nest.counters.push(column.clone());
                let [entry, element] =
                    [writer.cell(nest, "%b"), vector(writer, column, &[0])].map(|it| writer.load(&it, 4));
                nest.counters.pop();
                let term = writer.binary(Xor, &entry, &element);
                let term = define!(writer, "sitofp {term} to float");
                emit!(writer, "{total} = fadd float {sum}, {term}");
                if in_memory {
                    let old = writer.load(&result, 4);
                    let new = writer.binary(Sub, &element, &old);
                    writer.store(&new, &result);
                }
                writer.carry(blocks, &sum, "float", "0.0", &total);
            });
            nest.counters.pop();
            let bits = Int::any(define!(writer, "bitcast float {total} to i32"), 32);
            let old = writer.load(&result, 4);
            let new = writer.binary(Xor, &old, &bits);
            writer.store(&new, &result);
        });
    }

    /// An element of `array`, whose row and column are each a counter, give or take one.
    fn cell(&mut self, nest: &Nest, array: &str) -> Pointer {
        let count = nest.counters.len();
        let first = self.choices.below(count);
        let second = (first + self.choices.pick(&[1, 1, count - 1, count - 1, 0])) % count;
        let [row, column] = [first, second].map(|position| {
            let shift = self.choices.pick(&[1, 1, 1, 1, 0, 2]);
            self.with_constant(Add, &nest.counters[position], shift)
        });
        let start = self.binary(Mul, &row, &nest.stride);
        let name = if self.choices.one_in(2) {
            let line = define!(self, "getelementptr inbounds i32, ptr {array}, {start}");
            define!(self, "getelementptr inbounds i32, ptr {line}, {column}")
        } else {
            let index = self.binary(Add, &start, &column);
            define!(self, "getelementptr inbounds i32, ptr {array}, {index}")
        };
        Pointer {
            align: 4,
            ..Pointer::new(name, 4)
        }
    }

    fn nest_term(&mut self, nest: &Nest) -> Int {
        let arrays = self
            .choices
            .pick(&[["%b", "%c"], ["%b", "%c"], ["%b", "%b"], ["%a", "%b"], ["%a", "%a"]]);
        let [left, right] = arrays.map(|array| {
            let place = self.cell(nest, array);
            self.load(&place, 4)
        });
        let op = self.choices.pick(&[Mul, Add, Sub, Xor]);
        self.binary(op, &left, &right)
    }

    fn nest_statement(&mut self, nest: &Nest) {
        let mut value = self.nest_term(nest);
        let array = self.choices.pick(&["%a", "%a", "%a", "%c"]);
        let place = self.cell(nest, array);
        if self.choices.one_in(2) {
            // With the multiplication, the order of the updates matters.
            let old = self.load(&place, 4);
            let old = if self.choices.one_in(2) {
                self.with_constant(Mul, &old, 3)
            } else {
                old
            };
            value = self.binary(Add, &old, &value);
        }
        self.store(&value, &place);
    }

    /// An innermost loop that sums in a register, and a store of the sum after it.
    fn nest_total(&mut self, nest: &mut Nest, trips: &Int) {
        let [sum, total] = [(); 2].map(|()| self.frame.fresh_name());
        self.plain_loop(trips, |writer, counter, blocks| {
            nest.counters.push(counter.clone());
            let term = writer.nest_term(nest);
            nest.counters.pop();
            emit!(writer, "{total} = add i32 {sum}, {}", term.name);
            writer.carry(blocks, &sum, "i32", "0", &total);
        });
        let place = self.cell(nest, "%a");
        self.store(&Int::any(total, 32), &place);
    }

    /// A loop over more elements than one of its arrays has. Only a guard or an early exit keeps it within bounds.
    pub(super) fn search(&mut self) {
        if self.choices.one_in(2) {
            return self.ranges();
        }
        let is_guarded = self.choices.one_in(2);
        let is_roomy = self.choices.one_in(4);
        let ptr = if is_roomy {
            "ptr align 4 dereferenceable(256)"
        } else {
            self.choices.pick(&["ptr", "ptr noalias"])
        };
        let params = format!("ptr %keys, {ptr} %data, i64 %n, i64 %length");
        let name = self.subroutine(&params, " noinline", &[], |writer| {
            let trips = Int::any("%n", 64).within(1, 64);
            if is_guarded {
                writer.guarded_elements(&trips)
            } else {
                writer.scan(&trips)
            }
        });

        // The data are the last `length` elements of their slot, and end in a zero. No key beyond them is negative.
        let [keys, data] = [(); 2].map(|()| {
            let source = self.pointer(256);
            self.copy_of(&Pointer { room: 256, ..source })
        });
        let length = self.positive(64, 31);
        let bytes = self.with_constant(Mul, &length, 4);
        let rest = self.binary(Sub, &Int::constant(64, 256), &bytes);
        let beyond = define!(self, "getelementptr i8, {keys}, {bytes}");
        self.need("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
        emit!(
            self,
            "call void @llvm.memset.p0.i64(ptr {beyond}, i8 1, {rest}, i1 false)"
        );
        let last = self.offset(&data, 252);
        self.store(&Int::constant(32, 0), &last);
        let start = if is_roomy {
            data.name.clone()
        } else {
            define!(self, "getelementptr i8, {data}, {rest}")
        };
        let trips = self.positive(64, 63);
        self.call_subroutine(&name, &format!("{keys}, ptr {start}, {trips}, {length}"), "");
        for offset in [0, 240, 248] {
            let place = self.offset(&data, offset);
            self.observe_at(&place, 8);
        }
    }

    fn load_element(&mut self, array: &str, index: &Int) -> Int {
        let place = define!(self, "getelementptr inbounds i32, ptr {array}, {index}");
        Int::any(define!(self, "load i32, ptr {place}, align 4"), 32)
    }

    /// `if (key[i] < 0)` or `if (i < length)`, and under that a store to `data[i]` or a reduction of it.
    fn guarded_elements(&mut self, trips: &Int) {
        let [so_far, total] = [(); 2].map(|()| self.frame.fresh_name());
        self.plain_loop(trips, |writer, counter, blocks| {
            let key = writer.load_element("%keys", counter);
            let is_wanted = match writer.choices.below(3) {
                2 => define!(writer, "icmp ult {counter}, %length"),
                _ => define!(writer, "icmp slt {key}, 0"),
            };
            let skipped = writer.frame.current;
            let mut updated = String::new();
            writer.if_then(&is_wanted, |writer| {
                let element = writer.load_element("%data", counter);
                if writer.choices.one_in(3) {
                    let place = define!(writer, "getelementptr inbounds i32, ptr %data, {counter}");
                    emit!(writer, "store {key}, ptr {place}, align 4");
                }
                let step = writer.reduction_step(&Int::any(&so_far, 32), &element, counter);
                updated = format!("[ {step}, {} ]", writer.frame.current);
            });
            emit!(writer, "{total} = phi i32 {updated}, [ {so_far}, {skipped} ]");
            writer.carry(blocks, &so_far, "i32", "%y", &total);
        });
        self.observe(&Int::any(total, 32));
    }

    /// A sum, a minimum, whether any element passes a test, or the index of the last that does.
    fn reduction_step(&mut self, so_far: &Int, element: &Int, counter: &Int) -> String {
        let kind = self.choices.below(5);
        if kind < 2 {
            return define!(self, "add {so_far}, {}", element.name);
        }
        let bound = if kind == 2 { &so_far.name } else { "%y" };
        let passes = define!(self, "icmp slt {element}, {bound}");
        let picked = match kind {
            2 => element.clone(),
            3 => Int::constant(32, 1),
            _ => self.resize(counter, 32),
        };
        define!(self, "select i1 {passes}, {picked}, {so_far}")
    }

    /// A search that stops at the zero which ends the data, if not before, and may copy or sum what it passes.
    fn scan(&mut self, trips: &Int) {
        let [found, done] = [(); 2].map(|()| self.frame.label());
        let so_far = Int::any(self.frame.fresh_name(), 32);
        let mut at_element = Vec::new();
        let mut at_end = Vec::new();
        self.plain_loop(trips, |writer, counter, blocks| {
            let element = writer.load_element("%data", counter);
            let limit = writer.choices.pick(&[1, 1, 1 << 27]);
            let stops = define!(writer, "icmp ult {element}, {limit}");
            let onwards = writer.frame.label();
            writer.frame.branch(&stops, found, onwards);
            writer.frame.enter(onwards);
            at_element.push(counter.clone());
            let mut total = so_far.name.clone();
            match writer.choices.below(4) {
                0 => {
                    let place = define!(writer, "getelementptr inbounds i32, ptr %keys, {counter}");
                    emit!(writer, "store {element}, ptr {place}, align 4");
                }
                1 => {
                    total = writer.reduction_step(&so_far, &element, counter);
                    at_element.push(so_far.clone());
                    at_end.push(Int::any(&total, 32));
                }
                _ => {}
            }
            writer.carry(blocks, &so_far.name, "i32", "%y", &total);
        });
        self.scoped(|writer| {
            for result in &at_end {
                writer.observe(result);
            }
        });
        self.frame.jump(done);
        self.arm(found, done, |writer| {
            for result in &at_element {
                writer.observe(result);
            }
        });
        self.frame.enter(done);
        let index = self.small(64, 31);
        let key = self.load_element("%keys", &index);
        self.observe(&key);
    }
}
