//! Pointers whose objects are not plain to see: they come from phis, from memory, and from earlier trips of a loop.

use super::Writer;
use super::frame::{Int, Pointer};
use super::program::SHARED_ARRAY;
use crate::ir::BinaryOp::*;

impl Writer<'_> {
    pub(super) fn pointers(&mut self) {
        match self.choices.below(7) {
            0 => self.merged_pointer(),
            1 => self.stored_pointer(),
            2 => self.alternating_pointers(),
            3 => self.optional_pointer(),
            _ => self.walk(),
        }
    }

    /// A GPU keeps spaces 1 and 3 apart, so no object is reached through both.
    pub(super) fn address_spaces(&mut self) {
        let (plain, cast) = if self.choices.one_in(3) {
            self.need("@local = internal addrspace(3) global [32 x i8] zeroinitializer, align 8");
            let local = Pointer {
                ty: "ptr addrspace(3)",
                ..Pointer::new("@local", 32)
            };
            let constant = format!("addrspacecast ({local} to ptr)");
            let name = if self.choices.one_in(2) {
                constant
            } else {
                define!(self, "addrspacecast {local} to ptr")
            };
            (Pointer::new(name, 32), local)
        } else {
            let source = self.pointer(16);
            let ty = "ptr addrspace(1)";
            let plain = if self.choices.one_in(3) {
                self.copy_of(&Pointer { room: 16, ..source })
            } else {
                source
            };
            let cast = Pointer {
                name: define!(self, "addrspacecast {plain} to {ty}"),
                ty,
                ..plain
            };
            (plain, cast)
        };
        let size = self.access_size();
        for _ in 0..self.choices.between(2, 5) {
            let base = self.choices.pick(&[&cast, &plain]);
            let place = match self.choices.below(3) {
                2 => {
                    let index = self.value();
                    self.element(base, &index, size)
                }
                position => self.offset(base, position as i128 * size),
            };
            self.load_or_store(&place, size);
        }
    }

    /// Accesses a pointer, and something else that it may be.
    fn access_through(&mut self, pointer: &Pointer) {
        let size = self.access_size();
        self.load_or_store(pointer, size);
        self.access();
        self.load_or_store(pointer, size);
    }

    fn merged_pointer(&mut self) {
        let condition = self.condition();
        let mut edges = Vec::new();
        // A phi needs a value from every edge, so this is no `if_else`, which may add one.
        let arms = [self.frame.label(), self.frame.label()];
        let join = self.frame.label();
        self.frame.branch(&condition, arms[0], arms[1]);
        for arm in arms {
            self.arm(arm, join, |writer| {
                let base = writer.pointer(16);
                let offset = 8 * writer.choices.between(0, 1);
                let pointer = writer.offset(&base, offset);
                if writer.choices.one_in(2) {
                    writer.load_or_store(&pointer, 4);
                }
                edges.push(format!("[ {}, {} ]", pointer.name, writer.frame.current));
            });
        }
        self.frame.enter(join);
        let merged = Pointer::new(define!(self, "phi ptr {}", edges.join(", ")), 8);
        self.access_through(&merged);
    }

    /// A pointer to an object or else to nothing, as an empty `Vec` has. It is used only where there is an object.
    fn optional_pointer(&mut self) {
        let is_there = self.condition();
        let object = self.pointer(8);
        let nothing = self.choices.pick(&["null", "inttoptr (i64 8 to ptr)"]);
        let optional = Pointer::new(define!(self, "select i1 {is_there}, {object}, ptr {nothing}"), 8);
        self.if_then(&is_there, |writer| writer.access_through(&optional));
    }

    /// A loop that copies addresses from one row to another. The second may run into the table that leads to both.
    /// Some can leave before they test their count, which is then poison.
    pub(super) fn rows(&mut self) {
        let name = format!("@rows{}", self.items.len());
        let step = self.choices.pick(&[1, 1, -1]);
        let stops = self.choices.pick(&[false, false, true]);
        let way_out = if stops {
            "%first = load ptr, ptr %table, align 8
  %head = load i8, ptr %first, align 1
  br i1 %stops, label %early, label %latch
early:
  %seen = zext i8 %head to i64
  ret i64 %seen"
        } else {
            "br label %latch"
        };
        self.need(format!(
            "define internal i64 {name}(ptr %table, i64 %n, i1 %stops) noinline {{
entry:
  %second = getelementptr i8, ptr %table, i64 8
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %total, %latch ]
  %from = load ptr, ptr %table, align 8
  %source = getelementptr i8, ptr %from, i64 %i
  %byte = load i8, ptr %source, align 1
  %wide = zext i8 %byte to i64
  %total = add i64 %sum, %wide
  %to = load ptr, ptr %second, align 8
  %index = mul i64 %i, {step}
  %target = getelementptr ptr, ptr %to, i64 %index
  store ptr {SHARED_ARRAY}, ptr %target, align 8
  {way_out}
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}}"
        ));
        // The table is words 8 and 9. Three stores reach at most its first entry, or its second with the last of them.
        let frame = self.frame.alloca("[16 x ptr]", 128);
        let starts: &[i128] = if step > 0 { &[5, 6, 7, 10] } else { &[7, 8, 11, 12] };
        let start = self.choices.pick(starts);
        let [table, second, target] = [8, 9, start].map(|word| self.offset(&frame, 8 * word));
        let source = self.pointer(8);
        emit!(self, "store {source}, {table}, align 8");
        emit!(self, "store {target}, {second}, align 8");
        let trips = self.small(64, 3);
        let trips = if stops {
            "i64 poison".to_owned()
        } else {
            trips.to_string()
        };
        let sum = define!(self, "call i64 {name}({table}, {trips}, i1 {stops})");
        self.observe(&Int::any(sum, 64));
    }

    fn stored_pointer(&mut self) {
        let cell = self.frame.alloca("ptr", 8);
        let first = self.pointer(8);
        let second = self.pointer(8);
        emit!(self, "store {first}, {cell}, align 8");
        let condition = self.condition();
        self.if_then(&condition, |writer| emit!(writer, "store {second}, {cell}, align 8"));
        let source = if self.choices.one_in(2) {
            cell
        } else {
            self.copy_of(&cell)
        };
        let loaded = Pointer::new(define!(self, "load ptr, {source}, align 8"), 8);
        self.access_through(&loaded);
    }

    /// Two pointers that change places on each trip, so that neither name means the same object twice running.
    fn alternating_pointers(&mut self) {
        let starts = [self.pointer(8), self.pointer(8)];
        let trips = self.choices.between(1, 4);
        let (blocks, exit) = self.loop_blocks();
        let header = blocks.header;
        let [a, b, count] = [(); 3].map(|()| self.frame.fresh_name());
        self.frame.jump(header);
        self.frame.enter_header(header);
        for name in [&a, &b, &a] {
            self.load_or_store(&Pointer::new(name, 8), 4);
        }
        let next = define!(self, "add nuw i32 {count}, 1");
        let more = define!(self, "icmp ult i32 {next}, {trips}");
        self.frame.branch(&more, header, exit);
        self.carry(blocks, &a, "ptr", &starts[0].name, &b);
        self.carry(blocks, &b, "ptr", &starts[1].name, &a);
        self.carry(blocks, &count, "i32", "0", &next);
        self.frame.enter(exit);
    }

    /// A loop that steps a pointer until it reaches another.
    fn walk(&mut self) {
        let base = self.pointer(256);
        let size = self.access_size();
        let step = self.choices.pick(&[1, 1, -1, 2]);
        let trips = self.small(64, 7);
        let trips = self.with_constant(Add, &trips, 1);
        let start = self.offset(&base, if step < 0 { 96 } else { 16 });
        let steps = self.with_constant(Mul, &trips, step);
        let end = define!(self, "getelementptr inbounds [{size} x i8], {start}, {steps}");
        let (blocks, exit) = self.loop_blocks();
        let header = blocks.header;
        let at = Pointer {
            name: self.frame.fresh_name(),
            room: 64,
            align: size,
            ..base
        };
        self.frame.jump(header);
        self.frame.enter_header(header);
        let neighbour = |writer: &mut Self, steps: i128| Pointer {
            name: define!(writer, "getelementptr inbounds i8, {at}, i64 {}", steps * size),
            ..at.clone()
        };
        let value = self.load(&at, size);
        self.observe(&value);
        let distance = self.choices.pick(&[step, step, 0, -step, 2]);
        let target = neighbour(self, distance);
        let value = self.with_constant(Xor, &value, 5);
        if !self.choices.one_in(4) {
            self.store(&value, &target);
        }
        self.obstacle();
        let next = neighbour(self, step);
        let predicate = self.choices.pick(&["ne", if step < 0 { "ugt" } else { "ult" }]);
        let more = define!(self, "icmp {predicate} {next}, {end}");
        self.frame.branch(&more, header, exit);
        self.carry(blocks, &at.name, "ptr", &start.name, &next.name);
        self.frame.enter(exit);
        if self.choices.one_in(2) {
            self.load_or_store(&next, size);
        }
    }
}
