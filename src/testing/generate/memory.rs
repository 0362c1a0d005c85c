//! Addresses that stay within their objects, and the accesses through them.

use super::frame::{Int, Pointer};
use super::program::{ARRAY_SIZE, SHARED_ARRAY};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

const ALLOCATOR: &str = "declare noalias ptr @malloc(i64) nounwind allocsize(0)\ndeclare void @free(ptr) nounwind";

/// The alignment that is left `offset` bytes past an address aligned to `align`.
fn align_at(align: i128, offset: i128) -> i128 {
    1 << (align | offset).trailing_zeros()
}

impl Writer<'_> {
    pub(super) fn access_size(&mut self) -> i128 {
        self.choices.pick(&[4, 4, 8, 4, 1, 2])
    }

    /// A pointer in scope with this much room, aligned to 8.
    pub(super) fn pointer(&mut self, room: i128) -> Pointer {
        let roomy: Vec<_> = self
            .frame
            .scope
            .pointers
            .iter()
            .filter(|pointer| pointer.room >= room)
            .cloned()
            .collect();
        self.choices.recent(&roomy)
    }

    pub(super) fn offset(&mut self, base: &Pointer, offset: i128) -> Pointer {
        let flags = self.choices.pick(&["inbounds ", "inbounds nuw ", ""]);
        let name = if offset == 0 {
            base.name.clone()
        } else {
            define!(self, "getelementptr {flags}i8, {base}, i64 {offset}")
        };
        Pointer {
            name,
            room: base.room - offset,
            align: align_at(base.align, offset),
            ..*base
        }
    }

    pub(super) fn element(&mut self, base: &Pointer, index: &Int, size: i128) -> Pointer {
        self.elements(base, index, size, 1)
    }

    /// The address `index` steps of `size` from some point of `base`, with room for `count` elements if `base` has it.
    pub(super) fn elements(&mut self, base: &Pointer, index: &Int, size: i128, count: i128) -> Pointer {
        let slack = (base.room / size - count).max(0);
        let mut index = if index.bits > 64 {
            self.resize(index, 64)
        } else {
            index.clone()
        };
        if index.high - index.low > slack {
            index = self.with_constant(And, &index, (1 << (slack + 1).ilog2().min(3)) - 1);
        }
        if index.bits < 64 && !self.choices.one_in(8) {
            let signed = index.low < 0 || self.choices.one_in(2);
            index = self.convert(&index, 64, signed);
        }
        // The base moves so that the lowest index is in range. For a large index, that takes it out of its object.
        let bias = if index.lies_in(0, slack) { 0 } else { -index.low };
        let stays_inside = (0..=slack).contains(&bias);
        let start = if stays_inside {
            self.offset(base, bias * size).name
        } else {
            define!(self, "getelementptr i8, {base}, i64 {}", (bias * size) as i64)
        };
        let flags = if stays_inside {
            self.choices.pick(&["inbounds ", "inbounds ", ""])
        } else {
            ""
        };
        let name = define!(self, "getelementptr {flags}[{size} x i8], {} {start}, {index}", base.ty);
        Pointer {
            name,
            room: base.room - (index.high + bias) * size,
            align: align_at(base.align, size),
            ..*base
        }
    }

    /// Somewhere to access `size` bytes. Few places are likely, so that accesses meet.
    pub(super) fn place(&mut self, size: i128) -> Pointer {
        let base = self.pointer(size);
        let last = (base.room - size) / size * size;
        match self.choices.below(12) {
            0..=5 => {
                let offset = self.choices.between(0, 3) * size;
                self.offset(&base, offset.min(last))
            }
            6 => self.offset(&base, last),
            7 if self.allows(Profile::Native) => {
                let offset = self.choices.between(1, 7);
                self.offset(&base, offset.min(last))
            }
            8..=10 if let Some(open) = self.frame.scope.loops.last() => {
                self.element(&base, &open.counter.clone(), size)
            }
            _ => {
                let index = self.value();
                self.element(&base, &index, size)
            }
        }
    }

    /// The end of a load or a store: its address, its alignment and its tags.
    fn suffix(&mut self, place: &Pointer, size: i128) -> String {
        let claimed = self.choices.pick(&[size, size, 8, 1]);
        let claimed = if self.allows(Profile::Native) { claimed } else { size };
        format!("{place}, align {}{}", place.align.min(claimed), place.tag)
    }

    pub(super) fn load(&mut self, place: &Pointer, size: i128) -> Int {
        let suffix = self.suffix(place, size);
        Int::any(define!(self, "load i{}, {suffix}", 8 * size), 8 * size as u32)
    }

    pub(super) fn store(&mut self, value: &Int, place: &Pointer) {
        let suffix = self.suffix(place, (value.bits / 8).into());
        emit!(self, "store {value}, {suffix}");
    }

    pub(super) fn observe_at(&mut self, place: &Pointer, size: i128) {
        let value = self.load(place, size);
        self.observe(&value);
    }

    fn overwrite(&mut self, place: &Pointer, size: i128) {
        let value = self.operand(8 * size as u32);
        self.store(&value, place);
    }

    pub(super) fn load_or_store(&mut self, place: &Pointer, size: i128) {
        match self.choices.below(5) {
            0 | 1 => self.observe_at(place, size),
            2 | 3 => self.overwrite(place, size),
            _ => {
                let old = self.load(place, size);
                let op = self.choices.pick(&[Add, Xor, Sub]);
                let change = self.operand(old.bits);
                let new = self.binary(op, &old, &change);
                self.store(&new, place);
            }
        }
    }

    pub(super) fn access(&mut self) {
        if self.choices.one_in(10) {
            let condition = self.condition();
            let a = self.pointer(8);
            let b = self.pointer(8);
            let either = Pointer::new(define!(self, "select i1 {condition}, {a}, {b}"), a.room.min(b.room));
            self.frame.scope.pointers.push(either);
        }
        let size = self.access_size();
        let place = self.place(size);
        self.load_or_store(&place, size);
    }

    /// Narrow stores, which mostly fill a place, and a load of all of it.
    fn written_in_parts(&mut self, place: &Pointer, size: i128) {
        let part = (size / self.choices.pick(&[2, 4])).max(1);
        for index in 0..size / part {
            let offset = if self.choices.one_in(8) && self.allows(Profile::Native) {
                self.choices.between(0, size - part)
            } else {
                index * part
            };
            let address = self.offset(place, offset);
            let value = self.value_of(8 * part as u32);
            self.store(&value, &address);
            if self.choices.one_in(4) {
                self.obstacle();
            }
        }
        self.observe_at(place, size);
    }

    /// A place that is written twice, or read where its contents are known on some or all paths.
    pub(super) fn redundant(&mut self) {
        let size = self.access_size();
        let place = self.place(size);
        match self.choices.below(7) {
            6 => self.written_in_parts(&place, size),
            0 | 1 => {
                self.overwrite(&place, size);
                self.obstacle();
                let second = if self.choices.one_in(4) {
                    (size / 2).max(1)
                } else {
                    size
                };
                self.overwrite(&place, second);
            }
            2 => {
                let value = self.value_of(8 * size as u32);
                self.store(&value, &place);
                if value == value.clone().widened() || value.high == Int::any("", value.bits).high && value.low < 0 {
                    return self.observe_at(&place, size);
                }
                let suffix = self.suffix(&place, size);
                let end = Int::constant(value.bits, value.high + 1);
                let promise = format!("!range !{{i{} {}, {end}}}, !noundef !{{}}", value.bits, value.low);
                let name = define!(self, "load i{}, {suffix}, {promise}", value.bits);
                self.observe(&Int { name, ..value });
            }
            3 => {
                self.load_or_store(&place, size);
                self.obstacle();
                let (part, offset) = if self.choices.one_in(3) {
                    (1, self.choices.between(0, size - 1))
                } else {
                    (size, 0)
                };
                let place = self.offset(&place, offset);
                self.observe_at(&place, part);
            }
            _ => {
                let condition = self.condition();
                let on_both = !self.choices.one_in(3);
                self.if_else(&condition, |writer, taken| {
                    if taken || on_both {
                        writer.load_or_store(&place, size);
                    }
                    writer.obstacle();
                });
                self.observe_at(&place, size);
            }
        }
    }

    /// Accesses to neighbouring addresses, which another access may interrupt.
    pub(super) fn run(&mut self) {
        let size = self.access_size();
        let count = self.choices.pick(&[2, 4, 3, 4, 5, 8]);
        let base = self.pointer(size * (count + 1));
        let total = size * count;
        let start = match self.choices.below(5) {
            0 | 1 => base,
            2 => self.offset(&base, size),
            3 => self.offset(&base, (base.room - total) / size * size),
            _ => {
                let index = self.value();
                self.elements(&base, &index, size, count)
            }
        };
        let mut order: Vec<i128> = (0..count).collect();
        match self.choices.below(6) {
            0..=2 => {}
            3 => order.reverse(),
            4 => order.swap(0, self.choices.below(count as usize)),
            _ => order[self.choices.below(count as usize)] = self.choices.between(0, count - 1),
        }
        let kind = self.choices.below(4);
        let interrupted_at = self.choices.below(3 * count as usize);
        let mut loaded = Vec::new();
        for (position, index) in order.into_iter().enumerate() {
            let place = self.offset(&start, index * size);
            match kind {
                0 | 1 => loaded.push(self.load(&place, size)),
                2 => self.overwrite(&place, size),
                _ => self.store(&Int::constant(8 * size as u32, 17 * position as i128), &place),
            }
            if position != interrupted_at {
                continue;
            }
            if self.choices.one_in(2) {
                let index = self.choices.between(0, count - 1);
                let inside = self.offset(&start, index * size);
                self.load_or_store(&inside, size);
            } else {
                self.access();
            }
        }
        for value in &loaded {
            self.observe(value);
        }
    }

    /// Accesses whose indices come from one narrow value, and are then extended.
    pub(super) fn indexed(&mut self) {
        let base = self.pointer(ARRAY_SIZE - 32);
        let bits = self.choices.pick(&[32, 32, 32, 8, 16]);
        let mut root = self.small(bits, 7);
        let highest = Int::any("", bits).high;
        if self.choices.one_in(3) {
            // Near the point where it wraps, as a signed or an unsigned number.
            let shift = self.choices.pick(&[highest - 7, highest - 9, -8, -4]);
            root = self.with_constant(Add, &root, shift);
        }
        let size = if bits == 8 { 1 } else { self.access_size() };
        let signed = !self.choices.one_in(4);
        for _ in 0..self.choices.between(2, 4) {
            let mut index = root.clone();
            for _ in 0..=usize::from(self.choices.one_in(3)) {
                let (op, most) = self.choices.pick(&[
                    (Add, 9),
                    (Add, 3),
                    (Add, 3),
                    (Sub, 9),
                    (Mul, 3),
                    (Shl, 2),
                    (Or, 3),
                    (Xor, 3),
                    (LShr, 2),
                    (URem, 5),
                ]);
                let constant = self.choices.between(1, most);
                index = self.with_constant(op, &index, constant);
            }
            let wide = self.convert(&index, 64, signed);
            let place = self.element(&base, &wide, size);
            self.load_or_store(&place, size);
            match self.choices.below(8) {
                5 => self.observe(&wide),
                6 => self.observe(&index),
                7 => {
                    let place = self.place((bits / 8).into());
                    self.store(&index, &place);
                }
                _ => {}
            }
        }
    }

    pub(super) fn memset(&mut self, place: &Pointer, size: &str) {
        let byte = self.operand(8);
        self.need("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)");
        emit!(
            self,
            "call void @llvm.memset.p0.i64({place}, {byte}, i64 {size}, i1 false)"
        );
    }

    fn transfer(&mut self, name: &str, to: &Pointer, from: &Pointer, size: &str) {
        self.need(format!("declare void @llvm.{name}.p0.p0.i64(ptr, ptr, i64, i1)"));
        let to = format!("ptr align {} {}", to.align, to.name);
        let from = format!("ptr align {} {}", from.align, from.name);
        emit!(
            self,
            "call void @llvm.{name}.p0.p0.i64({to}, {from}, i64 {size}, i1 false)"
        );
    }

    fn lifetime(&mut self, end: &str, slot: &Pointer) {
        self.need(format!("declare void @llvm.lifetime.{end}.p0(ptr)"));
        emit!(self, "call void @llvm.lifetime.{end}.p0({slot})");
    }

    pub(super) fn slot(&mut self) {
        let (ty, size) = self.choices.pick(&[
            ("i32", 4),
            ("i64", 8),
            ("[4 x i32]", 16),
            ("{ i64, i32, i16, i16 }", 16),
            ("[3 x i32]", 12),
            ("[4 x i64]", 32),
        ]);
        let (is_on_heap, has_lifetime) =
            self.choices
                .pick(&[(false, false), (false, true), (false, false), (true, false)]);
        let slot = if is_on_heap {
            self.allocate(size)
        } else {
            self.frame.alloca(ty, size)
        };
        if has_lifetime {
            self.lifetime("start", &slot);
        }
        match self.choices.below(4) {
            0 if size <= 8 => {
                // It is read only where it was written.
                let condition = self.condition();
                self.if_then(&condition, |writer| writer.overwrite(&slot, size));
                self.if_then(&condition, |writer| writer.observe_at(&slot, size));
                self.overwrite(&slot, size);
            }
            _ if size <= 8 => self.overwrite(&slot, size),
            0 | 1 => self.memset(&slot, &size.to_string()),
            _ => {
                let source = self.pointer(size);
                self.transfer("memcpy", &slot, &source, &size.to_string());
            }
        }
        if size >= 12 && self.choices.one_in(4) {
            self.load_of_chosen_word(&slot, size);
        }
        let outer = self.frame.scope.pointers.len();
        self.frame.scope.pointers.push(slot.clone());
        self.access();
        self.statements(3);
        if self.choices.one_in(5) {
            self.escape(&slot);
        }
        self.observe_at(&slot, size.min(8));
        if has_lifetime {
            self.lifetime("end", &slot);
        } else if is_on_heap {
            emit!(self, "call void @free({slot})");
        } else {
            return;
        }
        self.frame.scope.pointers.truncate(outer);
    }

    /// A load from one of the words of `slot`, which a chain of selects picks.
    fn load_of_chosen_word(&mut self, slot: &Pointer, size: i128) {
        let mut chosen = slot.to_string();
        for index in 1..size / 4 {
            let word = self.offset(slot, 4 * index).to_string();
            let condition = self.condition();
            let (if_true, if_false) = self.choices.pick(&[(&chosen, &word), (&word, &chosen)]);
            chosen = format!("ptr {}", define!(self, "select i1 {condition}, {if_true}, {if_false}"));
        }
        let loaded = Int::any(define!(self, "load i32, {chosen}, align 1"), 32);
        self.observe(&loaded);
    }

    pub(super) fn need_allocator(&mut self) {
        self.need(if self.allows(Profile::Native) {
            ALLOCATOR
        } else {
            "declare ptr @malloc(i64)\ndeclare void @free(ptr)"
        });
    }

    pub(super) fn allocate(&mut self, size: i128) -> Pointer {
        self.need_allocator();
        // Under the narrowest profile, `malloc` takes only whole words.
        Pointer::new(define!(self, "call ptr @malloc(i64 {})", (size + 7) & !7), size)
    }

    /// A new slot that holds what `source` does.
    pub(super) fn copy_of(&mut self, source: &Pointer) -> Pointer {
        let copy = self.frame.alloca(&format!("[{} x i8]", source.room), source.room);
        self.transfer("memcpy", &copy, source, &source.room.to_string());
        copy
    }

    /// Lets a function write a slot that it is not passed.
    pub(super) fn escape(&mut self, slot: &Pointer) {
        self.need("@escaped = internal global ptr null, align 8");
        self.need("define internal void @poke() {\n  %p = load ptr, ptr @escaped, align 8\n  store i8 77, ptr %p, align 1\n  ret void\n}");
        emit!(self, "store {slot}, ptr @escaped, align 8");
        self.overwrite(slot, 4);
        emit!(self, "call void @poke()");
        emit!(self, "store ptr {SHARED_ARRAY}, ptr @escaped, align 8");
    }

    pub(super) fn copy(&mut self) {
        let size = self.choices.pick(&[16, 8, 32, 24, 4]);
        let to = self.pointer(size);
        let from = self.pointer(size + 8);
        let bytes = size.to_string();
        let from = if self.choices.one_in(3) {
            self.offset(&from, 8)
        } else {
            from
        };
        match self.choices.below(6) {
            0..=3 => {
                let temporary = self.frame.alloca(&format!("[{size} x i8]"), size);
                if self.choices.one_in(4) {
                    self.memset(&temporary, &bytes)
                } else {
                    self.transfer("memcpy", &temporary, &from, &bytes)
                }
                match self.choices.below(6) {
                    0 => self.overwrite(&from, 4),
                    1 => self.load_or_store(&temporary, 4),
                    _ => self.obstacle(),
                }
                self.transfer("memcpy", &to, &temporary, &bytes);
            }
            4 => {
                let length = if self.choices.one_in(2) {
                    self.small(64, 3).name
                } else {
                    bytes
                };
                self.transfer("memmove", &to, &from, &length);
            }
            _ => self.memset(&to, &bytes),
        }
        self.observe_at(&to, 4);
    }

    /// A record with a tag and a payload of poison, which a helper moves through a temporary. Only the tag is read.
    pub(super) fn copy_beside_poison(&mut self) {
        self.need("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)");
        self.need(
            "define internal void @move_record(ptr %to, ptr %from) {
  %temporary = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 4, i1 false)
  ret void
}",
        );
        let [record, copy] = [(); 2].map(|()| self.frame.alloca("[4 x i8]", 4));
        let tag = self.operand(16);
        if self.choices.one_in(2) {
            let lanes = define!(self, "insertelement <2 x i16> poison, {tag}, i32 0");
            emit!(self, "store <2 x i16> {lanes}, {record}, align 4");
        } else {
            let payload = self.offset(&record, 2);
            emit!(self, "store {tag}, {record}, align 2");
            emit!(self, "store i16 poison, {payload}, align 2");
        }
        emit!(self, "call void @move_record({copy}, {record})");
        let read = define!(self, "load i16, {copy}, align 2");
        self.observe(&Int::any(read, 16));
    }

    /// A slot that holds vectors with lanes of two widths. Of the narrow lanes only the first is set, and read.
    pub(super) fn lane_beside_poison(&mut self) {
        let slot = self.frame.alloca("[16 x i8]", 16);
        let first = self.operand(32);
        let lanes = define!(self, "insertelement <4 x i32> poison, {first}, i32 0");
        emit!(self, "store <2 x i64> zeroinitializer, {slot}, align 8");
        emit!(self, "store <4 x i32> {lanes}, {slot}, align 8");
        let read = define!(self, "load i32, {slot}, align 8");
        emit!(self, "store <2 x i64> zeroinitializer, {slot}, align 8");
        self.observe(&Int::any(read, 32));
    }

    /// A copy of up to 31 bytes, or a move of as many by a distance at which they may overlap.
    pub(super) fn short_copy(&mut self) {
        let length = self.small(64, 31).name;
        let from = self.pointer(64);
        let near = self.choices.pick(&[0, 1, 3, 15, 16, 17]);
        let near = self.offset(&from, near);
        match self.choices.below(3) {
            0 => self.transfer("memmove", &near, &from, &length),
            1 => self.transfer("memmove", &from, &near, &length),
            _ => {
                let far = self.offset(&from, 32);
                self.transfer("memcpy", &from, &far, &length);
            }
        }
        for offset in [0, 8, 16, 24] {
            let word = self.offset(&from, offset);
            self.observe_at(&word, 8);
        }
    }

    pub(super) fn global(&mut self) {
        let name = self.choices.pick(&["@fixed", "@counter", "@sink", "@flag", "@unused"]);
        self.need(format!("{name} = internal global i32 {}, align 4", name.len() - 5));
        let place = Pointer {
            align: 4,
            ..Pointer::new(name, 4)
        };
        match name {
            "@unused" => {}
            "@fixed" => self.observe_at(&place, 4),
            "@sink" => self.overwrite(&place, 4),
            "@flag" if self.choices.one_in(2) => self.store(&Int::constant(32, 9), &place),
            "@flag" => self.observe_at(&place, 4),
            _ => self.load_or_store(&place, 4),
        }
        if self.choices.one_in(2) {
            self.need("@table = private constant [4 x i16] [i16 3, i16 -1, i16 400, i16 0], align 8");
            let index = self.operand(32);
            let entry = self.element(&Pointer::new("@table", 8), &index, 2);
            self.observe_at(&entry, 2);
        }
    }

    /// A volatile or atomic access, or a fence.
    pub(super) fn ordered_access(&mut self) {
        let base = self.pointer(8);
        let value = self.operand(32);
        let offset = 4 * self.choices.between(0, 1);
        let place = self.offset(&base, offset);
        let ordering = self.choices.pick(&["seq_cst", "monotonic"]);
        let result = match self.choices.below(if self.allows(Profile::Full) { 7 } else { 2 }) {
            0 => define!(self, "load volatile i32, {place}, align 4"),
            1 => return emit!(self, "store volatile {value}, {place}, align 4"),
            2 => define!(self, "load atomic i32, {place} {ordering}, align 4"),
            3 => return emit!(self, "store atomic {value}, {place} {ordering}, align 4"),
            4 => define!(
                self,
                "atomicrmw {} {place}, {value} {ordering}, align 4",
                self.choices.pick(&["add", "xchg", "umax"])
            ),
            5 => {
                let pair = define!(self, "cmpxchg {place}, {value}, i32 5 {ordering} monotonic, align 4");
                define!(self, "extractvalue {{ i32, i1 }} {pair}, 0")
            }
            _ => return emit!(self, "fence seq_cst"),
        };
        self.observe(&Int::any(result, 32));
    }
}
