//! Internal functions that a statement writes for itself: with constant, unused and pointer arguments, and in pairs.

use super::frame::{Frame, Int, Label, Pointer};
use super::program::SHARED_ARRAY;
use super::{MAX_DEPTH, Profile, Writer};
use crate::ir::BinaryOp::*;

/// How many bytes a subroutine may access through its pointer.
pub(super) const ROOM: i128 = 32;

impl Writer<'_> {
    /// Writes a function, and gives its name. `head` is all that follows the name. The function has the arguments `%x`
    /// and `%y`, and its statements access only `pointers`, which need have no more than [`ROOM`].
    pub(super) fn function(
        &mut self,
        prefix: &str,
        head: &str,
        pointers: &[Pointer],
        body: impl FnOnce(&mut Self),
    ) -> String {
        self.subroutines += 1;
        let name = format!("@sub{}", self.subroutines);
        let caller = std::mem::replace(&mut self.frame, Frame::new(0));
        let arguments = [Int::any("%x", 64), Int::any("%y", 32)];
        self.frame.variables = [&arguments[..], &[Int::constant(32, 1)]].concat();
        self.frame.scope.ints = arguments.to_vec();
        self.frame.scope.pointers = pointers.to_vec();
        self.frame.depth = MAX_DEPTH;
        body(self);
        let definition = std::mem::replace(&mut self.frame, caller).finish(&format!("{prefix} {name}{head}"));
        self.need(definition);
        name
    }

    /// Writes a [function](Self::function) that returns what its variables sum up to. `params` follow `%x` and `%y`.
    pub(super) fn subroutine(
        &mut self,
        params: &str,
        attrs: &str,
        pointers: &[Pointer],
        body: impl FnOnce(&mut Self),
    ) -> String {
        let linkage = self
            .choices
            .pick(&["internal i64", "internal i64", "internal i64", "hidden i64"]);
        self.function(
            linkage,
            &format!("(i64 %x, i32 %y, {params}){attrs}"),
            pointers,
            |writer| {
                body(writer);
                writer.finish_body();
            },
        )
    }

    pub(super) fn inline_hint(&mut self) -> &'static str {
        self.choices.pick(&["", " noinline", " alwaysinline", " noinline"])
    }

    /// The text of a call to a subroutine, from its result type on.
    pub(super) fn call_text(&mut self, name: &str, args: &str) -> String {
        let x = self.operand(64);
        let y = self.operand(32);
        format!("i64 {name}({x}, {y}, {args})")
    }

    pub(super) fn call_subroutine(&mut self, name: &str, args: &str, attrs: &str) {
        let call = self.call_text(name, args);
        let result = Int::any(define!(self, "call {call}{attrs}"), 64);
        self.observe(&result);
    }

    /// A loop from 0 up to `trips`, which is at least 1, with no phi for any variable: `body` must assign none. It is
    /// given the counter and the loop's blocks.
    pub(super) fn plain_loop(&mut self, trips: &Int, body: impl FnOnce(&mut Self, &Int, PlainLoop)) {
        let (blocks, exit) = self.loop_blocks();
        self.frame.jump(blocks.header);
        self.frame.enter(blocks.header);
        let counter = Int::any(self.frame.fresh_name(), trips.bits).within(0, trips.high - 1);
        self.scoped(|writer| body(writer, &counter, blocks));
        let next = self.with_constant(Add, &counter, 1);
        let predicate = self.choices.pick(&["ne", "slt", "ult"]);
        let more = define!(self, "icmp {predicate} {next}, {}", trips.name);
        self.carry(blocks, &counter.name, &format!("i{}", trips.bits), "0", &next.name);
        self.frame.branch(&more, blocks.header, exit);
        self.frame.enter(exit);
    }

    /// The blocks of a loop that the current block is about to enter, and its exit.
    pub(super) fn loop_blocks(&mut self) -> (PlainLoop, Label) {
        let blocks = PlainLoop {
            preheader: self.frame.current,
            header: self.frame.label(),
        };
        (blocks, self.frame.label())
    }

    /// Makes `name` a phi of the loop whose latch is the current block.
    pub(super) fn carry(&mut self, blocks: PlainLoop, name: &str, ty: &str, first: &str, next: &str) {
        let edges = format!("[ {first}, {} ], [ {next}, {} ]", blocks.preheader, self.frame.current);
        self.frame.prepend(blocks.header, format!("{name} = phi {ty} {edges}"));
    }

    /// A number from 1 to `mask + 1`.
    pub(super) fn positive(&mut self, bits: u32, mask: i128) -> Int {
        if self.choices.one_in(4) {
            return Int::constant(bits, self.choices.between(1, mask + 1));
        }
        let small = self.small(bits, mask);
        self.with_constant(Add, &small, 1)
    }

    /// Calls whose sites have attributes of their own, and agree on some of their arguments.
    pub(super) fn arguments(&mut self) {
        let only_reads = self.choices.one_in(3);
        let hint = self.choices.pick(&[" noinline", " noinline", ""]);
        let params = "ptr %unused, i32 %mode, ptr %p";
        let name = self.subroutine(params, hint, &[Pointer::new("%p", ROOM)], |writer| {
            writer.frame.scope.ints.push(Int::any("%mode", 32));
            let is_chosen = define!(writer, "icmp ult i32 %mode, {}", writer.choices.between(1, 3));
            let work = |writer: &mut Self| {
                let offset = 4 * writer.choices.between(0, 2);
                let field = writer.offset(&Pointer::new("%p", ROOM), offset);
                if only_reads {
                    writer.observe_at(&field, 4)
                } else {
                    writer.load_or_store(&field, 4)
                }
                writer.arithmetic();
            };
            if !writer.choices.one_in(3) {
                work(writer);
            }
            writer.if_else(&is_chosen, |writer, _| work(writer));
        });

        let mut mode = self.mode();
        let mut pointer = self.argument_pointer();
        for _ in 0..=self.choices.below(3) {
            if self.choices.one_in(3) {
                mode = self.mode();
            }
            if self.choices.one_in(4) {
                pointer = self.argument_pointer();
            }
            let unused = self.choices.pick(&[
                "ptr null",
                "ptr noundef nonnull @shared",
                "ptr dereferenceable(8) @shared",
            ]);
            let promise = self
                .choices
                .pick(&["", "noundef ", "captures(none) ", "nonnull align 8 "]);
            let effects = if only_reads {
                " memory(argmem: read)"
            } else {
                " memory(argmem: readwrite)"
            };
            let attrs = self
                .choices
                .pick(&[effects, effects, "", " nounwind willreturn nofree"]);
            self.load_or_store(&pointer, 4);
            self.call_subroutine(
                &name,
                &format!("{unused}, {mode}, ptr {promise}{}", pointer.name),
                attrs,
            );
            self.observe_at(&pointer, 4);
        }
    }

    fn mode(&mut self) -> Int {
        match self.choices.below(3) {
            2 => self.small(32, 3),
            _ => Int::constant(32, self.choices.between(0, 3)),
        }
    }

    fn argument_pointer(&mut self) -> Pointer {
        let pointer = self.pointer(ROOM);
        match self.choices.below(3) {
            0 => Pointer::new(SHARED_ARRAY, ROOM),
            1 => self.copy_of(&Pointer { room: ROOM, ..pointer }),
            _ => pointer,
        }
    }

    /// Two functions from the same decisions, or all but one. Their addresses must stay apart unless they are unnamed.
    pub(super) fn clones(&mut self) {
        let is_unnamed = self.choices.one_in(2);
        let altered = self.choices.one_in(3).then(|| self.choices.below(32));
        let attrs = if is_unnamed {
            " unnamed_addr noinline"
        } else {
            " noinline"
        };
        let start = self.choices;
        let [first, second] = [start.altered_at(altered), start].map(|choices| {
            self.choices = choices;
            self.subroutine("ptr %p", attrs, &[Pointer::new("%p", ROOM)], |writer| {
                writer.simple_statement();
                let condition = writer.new_condition();
                writer.if_then(&condition, Self::simple_statement);
                writer.access();
            })
        });
        for name in [&first, &second] {
            let pointer = self.pointer(ROOM);
            self.call_subroutine(name, &pointer.to_string(), "");
        }
        if !is_unnamed && self.allows(Profile::Native) && self.choices.one_in(2) {
            let condition = self.condition();
            let either = define!(self, "select i1 {condition}, ptr {first}, ptr {second}");
            let is_first = define!(self, "icmp eq ptr {either}, {first}");
            self.observe_truth(&is_first);
        }
    }

    pub(super) fn observe_truth(&mut self, condition: &str) {
        let truth = Int::any(define!(self, "zext i1 {condition} to i8"), 8);
        self.observe(&truth);
    }
}

/// The blocks that the phis of a [`Writer::plain_loop`] name.
#[derive(Clone, Copy)]
pub(super) struct PlainLoop {
    pub preheader: Label,
    pub header: Label,
}
