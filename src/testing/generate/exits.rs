//! Control that leaves by a way that is no edge: `longjmp`, exceptions that pass a landing pad, and suspension.

use super::Writer;
use super::frame::{CHECKSUM, Int, Label, Pointer};
use super::subroutines::ROOM;
use crate::ir::BinaryOp::*;

const JUMP_IF: &str = "define internal void @jump_if(i1 %stop, ptr %env) noinline nounwind {
  br i1 %stop, label %out, label %on
out:
  call void @longjmp(ptr %env, i32 1)
  unreachable
on:
  ret void
}
declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @longjmp(ptr, i32) noreturn nounwind";

/// Throws an `int` for 0 and a `long` for 1, and returns for any other kind.
const THROW_KIND: &str = "define internal void @throw_kind(i32 %kind) noinline {
  %stop = icmp ult i32 %kind, 2
  br i1 %stop, label %out, label %on
out:
  %is_int = icmp eq i32 %kind, 0
  %type = select i1 %is_int, ptr @_ZTIi, ptr @_ZTIl
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr %type, ptr null)
  unreachable
on:
  ret void
}
@_ZTIl = external constant ptr
declare i32 @llvm.eh.typeid.for.p0(ptr)";

/// A `resume` in a function that has no landing pad, whose caller has no personality.
const PASS_ON: &str = "define internal void @pass_on({ ptr, i32 } %pair) personality ptr @__gxx_personality_v0 {
  resume { ptr, i32 } %pair
}
define void @throw_again({ ptr, i32 } %pair) {
  call void @pass_on({ ptr, i32 } %pair)
  ret void
}";

const COROUTINES: &str =
    "declare token @llvm.coro.id(i32, ptr readnone, ptr readonly captures(none), ptr) nounwind memory(argmem: read)
declare i64 @llvm.coro.size.i64() nounwind memory(none)
declare ptr @llvm.coro.begin(token, ptr writeonly) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) nounwind memory(argmem: read)
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr readonly captures(none)) nounwind memory(argmem: readwrite)
declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) nounwind memory(none)
declare i64 @pthread_self() nounwind willreturn memory(none)
define internal void @go_on(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  ret void
}
define internal i64 @promised(ptr %handle) noinline {
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 8, i1 false)
  %v = load i64, ptr %promise, align 8
  ret i64 %v
}";

/// Where a coroutine goes from a suspension, other than on.
#[derive(Clone, Copy)]
struct WaysOut {
    destroyed: Label,
    suspended: Label,
}

impl Writer<'_> {
    /// A loop that updates what a `noalias` argument points to, and may be left from within a call.
    fn progress_loop(&mut self, leave: impl Fn(&mut Self, &Int)) -> String {
        let hint = self.inline_hint();
        let progress = Pointer::new("%p", ROOM);
        self.subroutine(
            "ptr noalias captures(none) %p, ptr %env",
            hint,
            std::slice::from_ref(&progress),
            |writer| {
                let trips = writer.positive(32, 7);
                writer.loop_of(&trips, |writer, counter| {
                    let old = writer.load(&progress, 4);
                    let new = writer.with_constant(Add, &old, 1);
                    writer.store(&new, &progress);
                    let y = Int::any("%y", 32);
                    let mixed = writer.binary(Add, counter, &y);
                    let kind = writer.masked(&mixed, 7);
                    leave(writer, &kind);
                });
            },
        )
    }

    /// A function that calls `setjmp`, and after a `longjmp` reads only slots that have not changed since.
    pub(super) fn jumps(&mut self) {
        self.need(JUMP_IF);
        let own = Pointer::new("%p", ROOM);
        let name = self.subroutine("ptr %p", " noinline", std::slice::from_ref(&own), |writer| {
            let env = writer.frame.alloca("[64 x i64]", 512);
            let original = writer.frame.alloca("[32 x i8]", ROOM);
            writer.need("declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)");
            writer.need(
                "define internal void @fill(ptr captures(none) %to, ptr captures(none) %from) noinline {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  ret void
}",
            );
            emit!(writer, "call void @fill({original}, {own})");
            let again = define!(writer, "call i32 @_setjmp({env}) returns_twice");
            let is_first = define!(writer, "icmp eq i32 {again}, 0");
            writer.if_else(&is_first, |writer, is_first| {
                if is_first {
                    writer.work_until_jump(&env, &original, &own);
                } else {
                    let index = writer.small(64, 1);
                    let place = writer.element(&original, &index, 4);
                    writer.observe_at(&place, 4);
                }
            });
            writer.observe_at(&own, 4);
        });
        let pointer = self.pointer(ROOM);
        self.call_subroutine(&name, &pointer.to_string(), "");
    }

    fn work_until_jump(&mut self, env: &Pointer, original: &Pointer, memory: &Pointer) {
        let worker = self.progress_loop(|writer, kind| {
            let stop = define!(writer, "icmp eq {kind}, 3");
            emit!(writer, "call void @jump_if(i1 {stop}, ptr %env)");
        });
        let target = if self.choices.one_in(2) {
            self.copy_of(original)
        } else {
            memory.clone()
        };
        self.call_subroutine(&worker, &format!("{target}, {env}"), "");
        if self.choices.one_in(2) {
            self.load_or_store(memory, 4);
            let stop = self.new_condition();
            emit!(self, "call void @jump_if(i1 {stop}, {env})");
            self.load_or_store(memory, 4);
        }
    }

    /// Exceptions of two types, through pads that catch one of them or only clean up.
    pub(super) fn handlers(&mut self) {
        self.need_exceptions();
        self.need(THROW_KIND);
        let mut name = self.progress_loop(|writer, kind| {
            let call = format!("void @throw_kind({kind})");
            if writer.choices.one_in(3) {
                emit!(writer, "call {call}")
            } else {
                writer.guard(&call)
            }
        });
        for _ in 0..self.choices.below(3) {
            let hint = self.inline_hint();
            name = self.subroutine("ptr %p, ptr %env", hint, &[Pointer::new("%p", ROOM)], |writer| {
                let call = writer.call_text(&name, "ptr %p, ptr null");
                writer.access();
                writer.guard(&call);
                writer.access();
            });
        }
        let pointer = self.pointer(ROOM);
        let call = self.call_text(&name, &format!("{pointer}, ptr null"));
        self.invoke(&call, true);
        self.observe_at(&pointer, 4);
    }

    /// Invokes `call` with a pad that handles at most one type, by returning, and sends any other exception on.
    fn guard(&mut self, call: &str) {
        let [normal, pad] = [(); 2].map(|()| self.frame.label());
        emit!(self, "invoke {call} to label {normal} unwind label {pad}");
        self.frame.edges(&[normal, pad]);
        self.frame.has_landing_pad = true;
        self.frame.enter(pad);
        self.scoped(|writer| {
            let caught = writer.choices.pick(&[Some("@_ZTIi"), Some("@_ZTIl"), None]);
            let cleans_up = caught.is_none() || writer.choices.one_in(3);
            let cleanup = if cleans_up { " cleanup" } else { "" };
            let clause = caught.map_or(String::new(), |ty| format!(" catch ptr {ty}"));
            let pair = define!(writer, "landingpad {{ ptr, i32 }}{cleanup}{clause}");
            if cleans_up {
                writer.access();
            }
            if let Some(ty) = caught {
                writer.handle(&pair, ty);
            }
            if writer.choices.one_in(6) {
                writer.need(PASS_ON);
                emit!(writer, "call void @throw_again({{ ptr, i32 }} {pair})");
                emit!(writer, "unreachable");
            } else {
                emit!(writer, "resume {{ ptr, i32 }} {pair}");
            }
        });
        self.frame.enter(normal);
    }

    fn handle(&mut self, pair: &str, ty: &str) {
        let [handler, other] = [(); 2].map(|()| self.frame.label());
        let selector = define!(self, "extractvalue {{ ptr, i32 }} {pair}, 1");
        let wanted = define!(self, "call i32 @llvm.eh.typeid.for.p0(ptr {ty})");
        let matches = define!(self, "icmp eq i32 {selector}, {wanted}");
        self.frame.branch(&matches, handler, other);
        self.frame.enter(handler);
        self.scoped(Self::finish_body);
        self.frame.enter(other);
    }

    /// A coroutine that has not been split, and a caller that changes its argument's memory between resumptions.
    pub(super) fn coroutine(&mut self) {
        self.need(COROUTINES);
        let throws = self.choices.one_in(4);
        let exclusive = self.choices.pick(&["noalias ", ""]);
        let head = format!("(i64 %x, i32 %y, ptr {exclusive}%p) presplitcoroutine");
        let name = self.function("internal ptr", &head, &[Pointer::new("%p", ROOM)], |writer| {
            writer.coroutine_body(throws)
        });
        let pointer = self.pointer(ROOM);
        let x = self.operand(64);
        let y = self.operand(32);
        let handle = define!(self, "call ptr {name}({x}, {y}, {pointer})");
        let join = self.frame.label();
        self.scoped(|writer| {
            for _ in 0..=writer.choices.below(3) {
                writer.load_or_store(&pointer, 4);
                let is_done = define!(writer, "call i1 @llvm.coro.done(ptr {handle})");
                let is_running = define!(writer, "xor i1 {is_done}, true");
                writer.if_then(&is_running, |writer| writer.resume(&handle, throws.then_some(join)));
                writer.observe_promise(&handle);
            }
            emit!(writer, "call void @llvm.coro.destroy(ptr {handle})");
        });
        self.frame.jump(join);
        self.frame.enter(join);
    }

    fn observe_promise(&mut self, handle: &str) {
        if self.choices.one_in(3) {
            let promised = Int::any(define!(self, "call i64 @promised(ptr {handle})"), 64);
            return self.observe(&promised);
        }
        let promise = define!(self, "call ptr @llvm.coro.promise(ptr {handle}, i32 8, i1 false)");
        self.observe_at(&Pointer::new(promise, 8), 8);
    }

    /// Resumes a coroutine. If it may throw, the exception leads to `abandoned`.
    fn resume(&mut self, handle: &str, abandoned: Option<Label>) {
        let callee = self.choices.pick(&["@go_on", "@llvm.coro.resume"]);
        let Some(abandoned) = abandoned else {
            return emit!(self, "call void {callee}(ptr {handle})");
        };
        let [normal, pad] = [(); 2].map(|()| self.frame.label());
        emit!(
            self,
            "invoke void {callee}(ptr {handle}) to label {normal} unwind label {pad}"
        );
        self.frame.edges(&[normal, pad]);
        self.frame.has_landing_pad = true;
        self.arm(pad, abandoned, |writer| {
            define!(writer, "landingpad {{ ptr, i32 }} catch ptr null");
        });
        self.frame.enter(normal);
    }

    fn coroutine_body(&mut self, throws: bool) {
        let promise = self.frame.alloca("i64", 8);
        let id = define!(self, "call token @llvm.coro.id(i32 16, {promise}, ptr null, ptr null)");
        let size = define!(self, "call i64 @llvm.coro.size.i64()");
        self.need_allocator();
        let block = define!(self, "call ptr @malloc(i64 {size})");
        let handle = define!(self, "call ptr @llvm.coro.begin(token {id}, ptr {block})");
        emit!(self, "store i64 %x, {promise}, align 8");
        let ways = WaysOut {
            destroyed: self.frame.label(),
            suspended: self.frame.label(),
        };
        self.scoped(|writer| {
            let argument = Pointer::new("%p", ROOM);
            let bins = writer.copy_of(&argument);
            let index = writer.small(64, 3);
            let bin = writer.element(&bins, &index, 4);
            let first_thread = define!(writer, "call i64 @pthread_self()");
            let trips = writer.positive(32, 3);
            writer.loop_of(&trips, |writer, counter| {
                let old = writer.load(&bin, 4);
                let new = writer.binary(Add, &old, counter);
                writer.store(&new, &bin);
                writer.observe_at(&argument, 4);
                writer.suspend(ways, false);
                writer.load_or_store(&argument, 4);
                let thread = define!(writer, "call i64 @pthread_self()");
                let is_same = define!(writer, "icmp eq i64 {thread}, {first_thread}");
                writer.observe_truth(&is_same);
                if throws {
                    let stop = writer.new_condition();
                    writer.need_exceptions();
                    emit!(writer, "call void @throw_if(i1 {stop})");
                }
                emit!(writer, "store {}, {promise}, align 8", writer.frame.variables[CHECKSUM]);
            });
            writer.frame.scope.pointers.push(bins);
            writer.access();
            emit!(writer, "store {}, {promise}, align 8", writer.frame.variables[CHECKSUM]);
            writer.suspend(ways, true);
            emit!(writer, "unreachable");
        });
        self.arm(ways.destroyed, ways.suspended, |writer| {
            let block = define!(writer, "call ptr @llvm.coro.free(token {id}, ptr {handle})");
            emit!(writer, "call void @free(ptr {block})");
        });
        self.frame.enter(ways.suspended);
        // What follows the end depends on the way there, which invites a pass to copy it.
        let edges = self
            .frame
            .predecessors(ways.suspended)
            .into_iter()
            .map(|from| format!("[ {}, {from} ]", from == ways.destroyed));
        let was_destroyed = define!(self, "phi i1 {}", edges.collect::<Vec<_>>().join(", "));
        emit!(self, "call void @llvm.coro.end(ptr {handle}, i1 false, token none)");
        self.if_then(&was_destroyed, |writer| writer.print(&Int::any("%x", 64)));
        emit!(self, "ret ptr {handle}");
    }

    fn suspend(&mut self, ways: WaysOut, is_final: bool) {
        let WaysOut { destroyed, suspended } = ways;
        let resumed = self.frame.label();
        let how = define!(self, "call i8 @llvm.coro.suspend(token none, i1 {is_final})");
        emit!(
            self,
            "switch i8 {how}, label {suspended} [ i8 0, label {resumed} i8 1, label {destroyed} ]"
        );
        self.frame.edges(&[resumed]);
        // No variable lives on along the ways out.
        let variables = std::mem::take(&mut self.frame.variables);
        self.frame.edges(&[suspended, destroyed]);
        self.frame.variables = variables;
        self.frame.enter(resumed);
    }
}
