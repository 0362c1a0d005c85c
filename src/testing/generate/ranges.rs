//! Loops as safe languages write them, and loops whose iterations depend on each other only in part.

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn ranges(&mut self) {
        let trips = self.positive(64, 31);
        let arrays = [(); 3].map(|()| self.pointer(256));
        match self.choices.below(12) {
            0 => self.inclusive_range(&arrays[0]),
            1 if self.allows(Profile::Native) => self.checked_rows(&trips, &arrays),
            2 => self.running_index(&arrays[0]),
            3 => self.read_back(&trips, &arrays),
            4 => self.narrow_counter(&arrays[0]),
            5 | 6 => self.promoted_arithmetic(&trips, &arrays),
            7 => self.like_fields(&arrays),
            8 => self.down_a_column(&arrays),
            9 if self.allows(Profile::Native) => self.pointer_table(&arrays),
            _ => self.scan_with_work(&trips, &arrays),
        }
        for array in &arrays {
            self.observe_at(array, 8);
        }
    }

    /// `for i in 0..=last`, with a flag that says when the last value has been given.
    fn inclusive_range(&mut self, array: &Pointer) {
        let last = self.small(64, 31);
        let (before, [header, body, exit]) = (self.frame.current, [(); 3].map(|()| self.frame.label()));
        let [index, flag] = [(); 2].map(|()| self.frame.fresh_name());
        let index = Int::any(index, 64).within(0, 31);
        self.frame.jump(header);
        self.frame.enter(header);
        let is_done = define!(self, "trunc nuw i8 {flag} to i1");
        self.frame.branch(&is_done, exit, body);
        self.frame.enter(body);
        self.scoped(|writer| {
            let is_below = define!(writer, "icmp ult {index}, {}", last.name);
            let step = define!(writer, "zext i1 {is_below} to i64");
            let next = define!(writer, "add {index}, {step}");
            let next_flag = define!(writer, "select i1 {is_below}, i8 {flag}, i8 1");
            let place = writer.element(array, &index, 4);
            let old = writer.load(&place, 4);
            let new = writer.with_constant(Add, &old, 5);
            writer.store(&new, &place);
            let latch = writer.frame.current;
            for (phi, ty, next) in [(&index.name, "i64", next), (&flag, "i8", next_flag)] {
                writer
                    .frame
                    .prepend(header, format!("{phi} = phi {ty} [ 0, {before} ], [ {next}, {latch} ]"));
            }
        });
        self.frame.jump(header);
        self.frame.enter(exit);
    }

    /// A loop that checks its index, and only then loads the address of a row, from a place that may not be there.
    fn checked_rows(&mut self, trips: &Int, [row, source, _]: &[Pointer; 3]) {
        self.need_exit();
        let name = self.subroutine(
            "ptr %table, ptr %source, i64 %n, i64 %length",
            " noinline",
            &[],
            |writer| {
                writer.plain_loop(&Int::any("%n", 64).within(1, 32), |writer, index, _| {
                    let [passed, failed] = [(); 2].map(|()| writer.frame.label());
                    let passes = define!(writer, "icmp ult {index}, %length");
                    writer.frame.branch(&passes, passed, failed);
                    writer.frame.enter(failed);
                    emit!(writer, "call void @exit(i32 4)");
                    emit!(writer, "unreachable");
                    writer.frame.enter(passed);
                    let row = define!(writer, "load ptr, ptr %table, align 8");
                    let from = define!(writer, "getelementptr inbounds i32, ptr %source, {index}");
                    let element = define!(writer, "load i32, ptr {from}, align 1");
                    let new = define!(writer, "add i32 {element}, %y");
                    let to = define!(writer, "getelementptr inbounds i32, ptr {row}, {index}");
                    emit!(writer, "store i32 {new}, ptr {to}, align 1");
                });
            },
        );
        let table = self.frame.alloca("ptr", 8);
        emit!(self, "store {row}, {table}, align 8");
        let length = self.choices.pick(&[32, 32, 32, 32, 20, 0]);
        let table = if length == 0 { "null" } else { &table.name };
        self.call_subroutine(&name, &format!("ptr {table}, {source}, {trips}, i64 {length}"), "");
    }

    /// A function that must make progress, with a counter of 8 bits that has no flags and may start at its very end.
    fn narrow_counter(&mut self, array: &Pointer) {
        let name = self.subroutine("ptr %p, i8 %start, i64 %n", " noinline mustprogress", &[], |writer| {
            let (before, [header, exit]) = (writer.frame.current, [(); 2].map(|()| writer.frame.label()));
            let start = writer.choices.pick(&["0", "0", "3", "-1", "%start"]);
            let counter = writer.frame.fresh_name();
            writer.frame.jump(header);
            writer.frame.enter(header);
            let index = define!(writer, "zext i8 {counter} to i64");
            let place = define!(writer, "getelementptr inbounds i8, ptr %p, i64 {index}");
            emit!(writer, "store i8 {counter}, ptr {place}, align 1");
            let next = define!(writer, "add i8 {counter}, 1");
            let tested = match writer.choices.pick(&["zext", "sext", ""]) {
                "" => format!("i8 {next}, {}", define!(writer, "trunc i64 %n to i8")),
                cast => format!("i64 {}, %n", define!(writer, "{cast} i8 {next} to i64")),
            };
            let more = define!(
                writer,
                "icmp {} {tested}",
                writer.choices.pick(&["ult", "ule", "slt", "sle"])
            );
            writer.frame.branch(&more, header, exit);
            writer.frame.prepend(
                header,
                format!("{counter} = phi i8 [ {start}, {before} ], [ {next}, {header} ]"),
            );
            writer.frame.enter(exit);
        });
        let (start, end) = (self.choices.pick(&[0, 5, 127, -1]), self.small(64, 31));
        self.call_subroutine(&name, &format!("{array}, i8 {start}, {end}"), "");
    }

    /// Bytes that are extended to 32 bits, combined there, and truncated again.
    fn promoted_arithmetic(&mut self, trips: &Int, [target, first, second]: &[Pointer; 3]) {
        let factor = self.operand(32);
        self.plain_loop(trips, |writer, index, _| {
            let mut values = Vec::new();
            for array in [first, second] {
                let place = writer.element(array, index, 1);
                let byte = writer.load(&place, 1);
                let cast = writer.choices.pick(&["zext", "zext", "sext"]);
                values.push(Int::any(define!(writer, "{cast} {byte} to i32"), 32));
            }
            for _ in 0..writer.choices.between(2, 5) {
                let (left, right) = (values[values.len() - 1].clone(), writer.choices.pick(&values));
                let constant = Int::constant(32, writer.choices.pick(&[1, 7, 128, 255, 300, -200, 40000]));
                let name = match writer.choices.below(7) {
                    0 | 1 => define!(
                        writer,
                        "{} {left}, {}",
                        writer.choices.pick(&[Add, Sub, Mul]),
                        right.name
                    ),
                    2 => define!(
                        writer,
                        "mul {left}, {}",
                        writer.choices.pick(&[&factor, &constant]).name
                    ),
                    3 | 4 => {
                        let amount = writer.choices.pick(&[1, 4, 8, 9, 15]);
                        define!(writer, "{} {left}, {amount}", writer.choices.pick(&[Shl, LShr, AShr]))
                    }
                    5 => {
                        let name = writer.choices.pick(&["smin", "smax", "umin", "umax"]);
                        writer.intrinsic(name, "i32", &[&left, &constant], None)
                    }
                    _ => {
                        let predicate = writer.choices.pick(&["slt", "ult", "eq", "sge"]);
                        let test = define!(writer, "icmp {predicate} {left}, {}", right.name);
                        define!(writer, "select i1 {test}, {left}, {constant}")
                    }
                };
                values.push(Int::any(name, 32));
            }
            let size = writer.choices.pick(&[1, 1, 2]);
            let result = define!(writer, "trunc {} to i{}", values[values.len() - 1], 8 * size);
            let place = writer.element(target, index, size);
            writer.store(&Int::any(result, 8 * size as u32), &place);
        });
    }

    /// Records of bytes whose fields are all, or nearly all, computed alike. Either array may be walked downwards.
    fn like_fields(&mut self, [target, source, _]: &[Pointer; 3]) {
        let (trips, count) = (self.positive(64, 31), self.choices.pick(&[2, 3, 4, 5, 8]));
        let odd_one = self.choices.between(0, 4 * count);
        self.plain_loop(&trips, |writer, index, _| {
            let [to, from] = [target, source].map(|array| {
                let index = if writer.choices.one_in(4) {
                    writer.binary(Sub, &Int::constant(64, 31), index)
                } else {
                    index.clone()
                };
                let first = writer.with_constant(Mul, &index, count);
                writer.elements(array, &first, 1, count)
            });
            for field in 0..count {
                let place = writer.offset(&from, field);
                let old = writer.load(&place, 1);
                let new = define!(writer, "add {old}, {}", if field == odd_one { 4 } else { 3 });
                let place = writer.offset(&to, field);
                writer.store(&Int::any(new, 8), &place);
            }
        });
    }

    /// A table that is filled with pointers, copied with one of them replaced, and then followed.
    fn pointer_table(&mut self, [first, second, third]: &[Pointer; 3]) {
        let trips = self.positive(64, 31);
        let [table, copy] = [(); 2].map(|()| self.frame.alloca("[32 x ptr]", 256));
        let entry = |writer: &mut Self, table: &Pointer, index: &Int| {
            define!(writer, "getelementptr inbounds ptr, {table}, {index}")
        };
        self.plain_loop(&trips, |writer, index, _| {
            let place = entry(writer, &table, index);
            emit!(writer, "store {first}, ptr {place}, align 8");
        });
        emit!(self, "store {second}, {table}, align 8");
        self.plain_loop(&trips, |writer, index, _| {
            let [from, to] = [&table, &copy].map(|it| entry(writer, it, index));
            let old = define!(writer, "load ptr, ptr {from}, align 8");
            let is_second = define!(writer, "icmp eq ptr {old}, {}", second.name);
            let new = define!(writer, "select i1 {is_second}, {third}, ptr {old}");
            emit!(writer, "store ptr {new}, ptr {to}, align 8");
        });
        let last = self.with_constant(Sub, &trips, 1);
        for index in [Int::constant(64, 0), last] {
            let place = entry(self, &copy, &index);
            let pointer = define!(self, "load ptr, ptr {place}, align 8");
            emit!(self, "store i8 7, ptr {pointer}, align 1");
        }
    }

    /// A loop that reads with a stride that only run time knows.
    fn down_a_column(&mut self, [target, source, _]: &[Pointer; 3]) {
        let (trips, stride) = (self.positive(64, 31), self.small(64, 3));
        let stride = self.with_constant(Add, &stride, 2);
        self.plain_loop(&trips, |writer, index, _| {
            let subscript = writer.binary(Mul, index, &stride);
            let place = writer.element(source, &subscript, 1);
            let byte = writer.load(&place, 1);
            let new = writer.with_constant(Add, &byte, 3);
            let place = writer.element(target, index, 1);
            writer.store(&new, &place);
        });
    }

    /// A nest whose one index runs on from row to row.
    fn running_index(&mut self, array: &Pointer) {
        let [rows, columns] = [self.positive(64, 3), Int::constant(64, self.choices.between(2, 12))];
        let [outer, inner, next] = [(); 3].map(|()| self.frame.fresh_name());
        self.plain_loop(&rows, |writer, _, outer_blocks| {
            writer.plain_loop(&columns, |writer, column, blocks| {
                let place = writer.element(array, &Int::any(&inner, 64).within(0, 47), 4);
                let value = writer.resize(column, 32);
                writer.store(&value, &place);
                emit!(writer, "{next} = add nsw i64 {inner}, 1");
                writer.carry(blocks, &inner, "i64", &outer, &next);
            });
            writer.carry(outer_blocks, &outer, "i64", "0", &next);
        });
    }

    /// Stores in branches, perhaps a store to another array, and then a load of the element that they may have written.
    /// Or else one element, which may straddle two, spread over its array.
    fn read_back(&mut self, trips: &Int, arrays: &[Pointer; 3]) {
        let [target, keys, other] = arrays;
        let offset = self.choices.pick(&[0, 8, 40, 6]);
        let spread = self.offset(target, offset);
        self.plain_loop(trips, |writer, index, _| {
            let [place, key_place, other_place] = [target, keys, other].map(|it| writer.element(it, index, 4));
            if writer.choices.one_in(4) {
                let value = writer.load(&spread, 4);
                return writer.store(&value, &place);
            }
            let key = writer.load(&key_place, 4);
            for bit in 1..=writer.choices.between(1, 2) {
                let bits = writer.with_constant(And, &key, bit);
                let is_set = define!(writer, "icmp ne {bits}, 0");
                writer.if_then(&is_set, |writer| writer.store(&bits, &place));
            }
            if writer.choices.one_in(3) {
                writer.store(&key, &other_place);
            }
            let value = writer.load(&place, 4);
            let value = writer.with_constant(Mul, &value, 3);
            let to = writer.choices.pick(&[place, key_place]);
            writer.store(&value, &to);
        });
    }

    /// A recurrence that must keep its order, with work before and after it that need not.
    fn scan_with_work(&mut self, trips: &Int, [source, target, _]: &[Pointer; 3]) {
        let [so_far, total] = [(); 2].map(|()| Int::any(self.frame.fresh_name(), 32));
        self.plain_loop(trips, |writer, index, blocks| {
            let place = writer.element(source, index, 4);
            let mut term = writer.load(&place, 4);
            for _ in 0..writer.choices.between(6, 12) {
                let shifted = writer.with_constant(LShr, &term, 3);
                term = writer.binary(Sub, &term, &shifted);
            }
            let partial = match writer.choices.below(3) {
                0 => so_far.clone(),
                1 => writer.with_constant(Xor, &so_far, 9),
                _ => {
                    let is_less = define!(writer, "icmp slt {term}, 0");
                    writer.select(&is_less, &term, &so_far)
                }
            };
            emit!(writer, "{} = add {partial}, {}", total.name, term.name);
            let seen = writer.choices.pick(&[&total, &total, &total, &total, &partial]).clone();
            let result = writer.with_constant(Add, &seen, 7);
            let place = writer.element(target, index, 4);
            writer.store(&result, &place);
            writer.carry(blocks, &so_far.name, "i32", "1", &total.name);
        });
        self.observe(&total);
    }
}
