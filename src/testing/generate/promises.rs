//! Promises that hold only in their place: type tags on memory that is reused, `noalias` and alias scopes that last
//! one call, and attachments that are true only under a guard.

use super::frame::{Int, Pointer};
use super::program::SHARED_ARRAY;
use super::subroutines::{PlainLoop, ROOM};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

const REUSE_TAGS: &str = "!10 = !{!\"reused memory\"}
!11 = !{!\"int\", !10, i64 0}
!12 = !{!\"float\", !10, i64 0}
!13 = !{!11, !11, i64 0}
!14 = !{!12, !12, i64 0}";
const AS_INT: &str = ", !tbaa !13";
const AS_FLOAT: &str = ", !tbaa !14";

const CALL_SCOPES: &str = "!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = distinct !{!22, !20}
!23 = !{!21}
!24 = !{!22}
declare void @llvm.experimental.noalias.scope.decl(metadata)";
const AS_TARGET: &str = ", !alias.scope !23, !noalias !24";
const AS_SOURCE: &str = ", !alias.scope !24, !noalias !23";

const FOLLOW: &str = "define internal i32 @follow(ptr %cell) noinline {
  %p = load ptr, ptr %cell, align 8
  %v = load i32, ptr %p, align 4
  ret i32 %v
}";

fn tagged(pointer: &Pointer, tag: &'static str) -> Pointer {
    Pointer { tag, ..pointer.clone() }
}

impl Writer<'_> {
    /// The same address as `base` on some inputs, and `distance` bytes from it on the others.
    fn perhaps_moved(&mut self, base: &Pointer, distance: i128) -> Pointer {
        let condition = self.new_condition();
        let offset = define!(self, "select i1 {condition}, i64 0, i64 {distance}");
        Pointer {
            name: define!(self, "getelementptr i8, {base}, i64 {offset}"),
            room: base.room - distance.max(0),
            align: 4,
            ..*base
        }
    }

    /// Memory that holds an `int` and then a `float`, or the other way round. Each load has the type of the last store.
    pub(super) fn reuse(&mut self) {
        self.need(REUSE_TAGS);
        let array = self.pointer(256);
        let array = self.offset(&array, 8);
        let ints = tagged(&array, AS_INT);
        let floats = self.perhaps_moved(&tagged(&array, AS_FLOAT), -4);
        let [first, second] = [(); 2].map(|()| self.operand(32));
        match self.choices.below(7) {
            0 => {
                self.store(&first, &floats);
                self.store(&second, &ints);
                self.observe_at(&ints, 4);
            }
            1 | 2 => {
                // The copy takes away whatever type the bytes had.
                emit!(
                    self,
                    "call void @llvm.memmove.p0.p0.i64({array}, ptr @shared, i64 4, i1 false)"
                );
                self.need("declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)");
                let old = self.load(&ints, 4);
                self.store(&first, &floats);
                let condition = self.condition();
                if self.choices.one_in(2) {
                    self.store(&old, &ints);
                } else {
                    self.if_then(&condition, |writer| writer.observe(&old));
                }
            }
            3 => self.counted_loop(|writer, counter| {
                let value = writer.resize(counter, 32);
                writer.store(&value, &ints);
                let condition = writer.new_condition();
                writer.if_then(&condition, |writer| writer.store(&first, &floats));
            }),
            4 => {
                self.store(&first, &ints);
                self.write_back(&tagged(&array, ""));
                self.observe_at(&tagged(&array, AS_FLOAT), 4);
            }
            _ => self.reuse_in_loop(&ints, &floats),
        }
        self.observe_at(&tagged(&array, ""), 8);
    }

    /// Writes four bytes onto themselves, which takes away their type.
    fn write_back(&mut self, bytes: &Pointer) {
        if self.choices.one_in(2) {
            let value = self.load(bytes, 4);
            return self.store(&value, bytes);
        }
        self.need("declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)");
        emit!(
            self,
            "call void @llvm.memmove.p0.p0.i64({bytes}, {bytes}, i64 4, i1 false)"
        );
    }

    fn reuse_in_loop(&mut self, ints: &Pointer, floats: &Pointer) {
        let trips = self.positive(64, 31);
        let filler = Int::constant(32, self.choices.pick(&[0, -1, 7]));
        let is_filled_last = !self.choices.one_in(3);
        self.plain_loop(&trips, |writer, counter, _| {
            let value = writer.resize(counter, 32);
            let mut stores = [(value, floats), (filler, ints)];
            if !is_filled_last {
                stores.reverse();
            }
            for (value, array) in stores {
                let place = writer.element(array, counter, 4);
                writer.store(&value, &place);
            }
        });
    }

    /// Pointers that are apart within each call or run of their scopes, and meet from one to the next.
    pub(super) fn restrict(&mut self) {
        let array = self.pointer(256);
        let hint = self.inline_hint();
        let own = Pointer::new("%p", 256);
        let name = self.subroutine("ptr %p", hint, std::slice::from_ref(&own), |writer| {
            match writer.choices.below(5) {
                0 | 1 => writer.ping_pong(&own),
                2 | 3 => writer.relay(&own),
                _ => writer.reloaded_argument(&own),
            }
        });
        self.call_subroutine(&name, &array.to_string(), "");
        self.observe_at(&array, 8);
    }

    fn declare_scopes(&mut self) {
        self.need(CALL_SCOPES);
        for list in ["!23", "!24"] {
            emit!(self, "call void @llvm.experimental.noalias.scope.decl(metadata {list})");
        }
    }

    /// A loop that tests one buffer, writes the other, and swaps them: a `restrict` function after inlining.
    fn ping_pong(&mut self, array: &Pointer) {
        let other = self.offset(array, 64);
        let rounds = self.positive(32, 7);
        let blocks = PlainLoop {
            preheader: self.frame.current,
            header: self.frame.label(),
        };
        let [body, exit] = [(); 2].map(|()| self.frame.label());
        let [from, to, round] = [(); 3].map(|()| self.frame.fresh_name());
        let round = Int::any(round, 32).within(0, rounds.high);
        self.frame.jump(blocks.header);
        self.frame.enter_header(blocks.header);
        self.declare_scopes();
        let seen = self.load(&tagged(&Pointer::new(&from, ROOM), AS_SOURCE), 4);
        self.observe(&seen);
        let more = define!(self, "icmp slt {round}, {}", rounds.name);
        self.frame.branch(&more, body, exit);
        self.frame.enter(body);
        self.scoped(|writer| {
            let target = tagged(&Pointer::new(&to, ROOM), AS_TARGET);
            let value = writer.operand(32);
            writer.store(&value, &target);
            let index = writer.small(64, 1);
            let place = writer.element(&target, &index, 4);
            writer.store(&round, &place);
        });
        let next = self.with_constant(Add, &round, 1);
        self.carry(blocks, &from, "ptr", &array.name, &to);
        self.carry(blocks, &to, "ptr", &other.name, &from);
        self.carry(blocks, &round.name, "i32", "0", &next.name);
        self.frame.jump(blocks.header);
        self.frame.enter(exit);
    }

    /// A loop in which each trip reads what an earlier one wrote, with scopes or a call that keep one trip's apart.
    fn relay(&mut self, array: &Pointer) {
        let ahead = self.offset(array, 4);
        let ahead = self.perhaps_moved(&ahead, 4);
        let trips = self.positive(64, 31);
        let is_inlined = self.choices.one_in(2);
        self.need(
            "define internal void @relay(ptr noalias %to, ptr noalias %from) {
  %v = load i32, ptr %from, align 4
  %w = add i32 %v, 3
  store i32 %w, ptr %to, align 4
  ret void
}",
        );
        self.plain_loop(&trips, |writer, counter, _| {
            let from = writer.element(&tagged(array, AS_SOURCE), counter, 4);
            let to = writer.element(&tagged(&ahead, AS_TARGET), counter, 4);
            if !is_inlined {
                return emit!(writer, "call void @relay({to}, {from})");
            }
            writer.declare_scopes();
            let value = writer.load(&from, 4);
            let value = writer.with_constant(Add, &value, 3);
            writer.store(&value, &to);
        });
    }

    /// A callee that keeps its `noalias` argument in a slot, and accesses it through the copy too.
    fn reloaded_argument(&mut self, array: &Pointer) {
        let captures = self.choices.pick(&["captures(none) ", "captures(none) ", ""]);
        let cell = Pointer::new("%cell", ROOM);
        let params = format!("ptr noalias {captures}%cell, ptr %spare");
        let name = self.subroutine(&params, " alwaysinline", std::slice::from_ref(&cell), |writer| {
            let table = writer.frame.alloca("[2 x ptr]", 16);
            let second = writer.offset(&table, 8);
            emit!(writer, "store ptr %cell, {table}, align 8");
            emit!(writer, "store ptr %spare, {second}, align 8");
            let index = writer.small(64, 1);
            let place = writer.element(&table, &index, 8);
            let copy = Pointer::new(define!(writer, "load ptr, {place}, align 8"), ROOM);
            writer.counted_loop(|writer, _| {
                writer.store(&Int::constant(32, 1), &cell);
                writer.load_or_store(&copy, 4);
                writer.observe_at(&cell, 4);
            });
        });
        let spare = self.offset(array, 64);
        self.call_subroutine(&name, &format!("{array}, {spare}"), "");
    }

    pub(super) fn guarded_promise(&mut self) {
        match self.choices.below(6) {
            5 if self.allows(Profile::Full) => self.misleading_declaration(),
            0 => self.chained_loads(),
            1 | 2 => self.freed_reference(),
            3 => self.ranged_neighbours(),
            _ => self.published_pointer(),
        }
    }

    /// A load of a pointer that is promised to be good, under a guard without which it is null.
    fn chained_loads(&mut self) {
        let holder = Pointer::new("%holder", 8);
        let params = "ptr align 8 dereferenceable(8) %holder, i1 %is_set";
        let name = self.subroutine(params, " noinline", &[], |writer| {
            writer.if_then("%is_set", |writer| {
                let promise = writer.choices.pick(&[
                    "!dereferenceable !{i64 4}, !align !{i64 4}",
                    "!nonnull !{}, !noundef !{}",
                ]);
                let target = define!(writer, "load ptr, {holder}, align 8, {promise}");
                writer.frame.variables[1] = Int::any(define!(writer, "load i32, ptr {target}, align 4"), 32);
            });
        });
        let is_set = self.new_condition();
        let pointer = self.pointer(8);
        let slot = self.frame.alloca("ptr", 8);
        let maybe = define!(self, "select i1 {is_set}, {pointer}, ptr null");
        emit!(self, "store ptr {maybe}, {slot}, align 8");
        self.call_subroutine(&name, &format!("{slot}, i1 {is_set}"), "");
    }

    /// A `dereferenceable` argument that a call may free, and that is read only if it has not.
    fn freed_reference(&mut self) {
        let block = self.allocate(8);
        self.need(
            "define internal void @free_if(i1 %is_done, ptr %p) noinline {
  br i1 %is_done, label %free, label %keep
free:
  call void @free(ptr %p)
  ret void
keep:
  ret void
}",
        );
        let params = "ptr align 8 dereferenceable(8) %block, i1 %is_freed";
        let name = self.subroutine(params, " noinline", &[Pointer::new(SHARED_ARRAY, ROOM)], |writer| {
            emit!(writer, "call void @free_if(i1 %is_freed, ptr %block)");
            let is_live = define!(writer, "xor i1 %is_freed, true");
            let read = |writer: &mut Self| {
                let other = writer.new_condition();
                let both = define!(writer, "and i1 {is_live}, {other}");
                writer.if_then(&both, |writer| {
                    writer.frame.variables[1] = writer.load(&Pointer::new("%block", 8), 4);
                });
            };
            if writer.choices.one_in(3) {
                read(writer)
            } else {
                writer.counted_loop(|writer, _| read(writer))
            }
        });
        let value = self.operand(64);
        self.store(&value, &block);
        let is_freed = self.new_condition();
        self.call_subroutine(&name, &format!("{block}, i1 {is_freed}"), "");
        let is_kept = define!(self, "xor i1 {is_freed}, true");
        emit!(self, "call void @free_if(i1 {is_kept}, {block})");
    }

    /// A loop that loads each element three times, with a false `!range` on the loads whose values nothing reads.
    fn ranged_neighbours(&mut self) {
        self.need("@unread = global i32 0, align 4");
        let array = self.pointer(256);
        let copy = self.copy_of(&Pointer { room: 64, ..array });
        let trips = self.positive(64, 7);
        let plain = self.choices.pick(&[0, 0, 1]);
        let [sum, total] = [(); 2].map(|()| self.frame.fresh_name());
        let order = self.choices.pick(&[[1, 2, 0], [0, 1, 2], [2, 1, 0]]);
        self.plain_loop(&trips, |writer, counter, blocks| {
            let window = writer.elements(&copy, counter, 4, 3);
            for distance in order {
                let place = writer.offset(&window, 4 * distance);
                if distance == plain {
                    let value = writer.load(&place, 4);
                    emit!(writer, "{total} = add i32 {sum}, {}", value.name);
                } else {
                    let ranged = define!(writer, "load i32, {place}, align 4, !range !{{i32 0, i32 10}}");
                    emit!(writer, "store i32 {ranged}, ptr @unread, align 4");
                }
            }
            writer.carry(blocks, &sum, "i32", "0", &total);
        });
        self.observe(&Int::any(total, 32));
    }

    /// A function that only the refinement check calls. It uses a declaration that does more than it seems to.
    fn misleading_declaration(&mut self) {
        let head = "(i64 %x, i32 %y, ptr %p)";
        self.function("i64", head, &[Pointer::new("%p", ROOM)], |writer| {
            if writer.choices.one_in(2) {
                let name = "@llvm.matrix.column.major.load.v4i32.i64";
                writer.need(format!(
                    "declare <4 x i32> {name}(ptr captures(none), i64, i1 immarg, i32 immarg, i32 immarg) \
                     nounwind willreturn memory(argmem: read)"
                ));
                define!(writer, "call <4 x i32> {name}(ptr %p, i64 2, i1 true, i32 2, i32 2)");
            } else {
                // The C library's functions of these names have other prototypes.
                let name = writer.choices.pick(&["@write", "@strnlen", "@fputs"]);
                writer.need(format!("declare i32 {name}(i32, ptr, i32)"));
                let cell = writer.frame.alloca("i32", 4);
                writer.store(&Int::any("%y", 32), &cell);
                define!(writer, "call i32 {name}(i32 9, {cell}, i32 0)");
                writer.observe_at(&cell, 4);
            }
            writer.access();
            writer.finish_body();
        });
    }

    /// A pointer that is stored as a mere address, and then for use.
    fn published_pointer(&mut self) {
        self.need(FOLLOW);
        let pointer = self.pointer(8);
        let cell = self.frame.alloca("ptr", 8);
        emit!(self, "store {pointer}, {cell}, align 8, !captures !{{!\"address\"}}");
        emit!(self, "store {pointer}, {cell}, align 8");
        let value = Int::any(define!(self, "call i32 @follow({cell})"), 32);
        self.observe(&value);
    }
}
