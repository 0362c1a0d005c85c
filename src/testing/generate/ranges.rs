//! Loops as safe languages write them, and loops whose iterations depend on each other only in part.

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn ranges(&mut self) {
        let trips = self.positive(64, 31);
        let arrays = [(); 3].map(|()| self.pointer(256));
        match self.choices.below(6) {
            0 => self.inclusive_range(&arrays[0]),
            1 if self.allows(Profile::Native) => self.checked_rows(&trips, &arrays),
            2 => self.running_index(&arrays[0]),
            3 => self.read_back(&trips, &arrays),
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
