//! Calls: of generated helpers, which call only earlier ones, and of fixed functions that print, exit or unwind.

use super::frame::{Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;

/// How many bytes a helper may access through its pointer.
pub(super) const HELPER_ROOM: i128 = 16;

/// The attributes of a pointer to that many bytes, of which the callee gets a copy.
pub(super) const BY_VALUE: &str = "byval([16 x i8]) align 8 ";

/// The names and bodies of functions that take a `byval` pointer `%copy`, and `%other`, which may be its original.
const COPY_TAKERS: [(&str, &str); 4] = [
    ("peek", "  %v = load i64, ptr %copy, align 8\n  ret i64 %v"),
    (
        "peek_late",
        "  store i32 5, ptr %other, align 4\n  %v = load i64, ptr %copy, align 8\n  ret i64 %v",
    ),
    (
        "scribble",
        "  store i32 6, ptr %copy, align 4\n  %v = load i64, ptr %other, align 8\n  ret i64 %v",
    ),
    (
        "count_down",
        "  %v = load i64, ptr %copy, align 8
  %low = and i64 %v, 3
  %done = icmp eq i64 %low, 0
  br i1 %done, label %base, label %step
base:
  %w = load i64, ptr %other, align 8
  ret i64 %w
step:
  %less = sub i64 %v, 1
  store i64 %less, ptr %copy, align 8
  %inner = call i64 @count_down(ptr byval([16 x i8]) align 8 %copy, ptr %copy)
  ret i64 %inner",
    ),
];

const EXIT_IF: &str = "define internal void @exit_if(i1 %stop) nounwind {
  br i1 %stop, label %out, label %on
out:
  call void @exit(i32 3)
  unreachable
on:
  ret void
}";

const THROW_IF: &str = "define internal void @throw_if(i1 %stop) {
  br i1 %stop, label %out, label %on
out:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 1, ptr %exception, align 4
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
on:
  ret void
}
@_ZTIi = external constant ptr
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)";

const RECURSE: &str = "define internal i64 @recurse(i64 %depth, ptr %p) {
  %done = icmp eq i64 %depth, 0
  br i1 %done, label %base, label %step
base:
  ret i64 1
step:
  %old = load i64, ptr %p, align 8
  store i64 %depth, ptr %p, align 8
  %less = sub i64 %depth, 1
  %inner = call i64 @recurse(i64 %less, ptr %p)
  %sum = add i64 %inner, %old
  ret i64 %sum
}";

/// A generated function of type `i64 (i64, i32, ptr)`.
#[derive(Clone)]
pub(super) struct Helper {
    pub name: String,
    /// The attributes of its pointer, which each call must repeat.
    pub passing: &'static str,
}

impl Writer<'_> {
    pub(super) fn print(&mut self, word: &Int) {
        if self.allows(Profile::Native) {
            self.need("@format = private constant [6 x i8] c\"%lld\\0A\\00\"\ndeclare i32 @printf(ptr, ...) nounwind");
            define!(self, "call i32 (ptr, ...) @printf(ptr @format, {word})");
        } else {
            self.need("declare void @write(i64)");
            emit!(self, "call void @write({word})");
        }
    }

    pub(super) fn need_exit(&mut self) {
        self.need("declare void @exit(i32) noreturn nounwind");
    }

    pub(super) fn need_exceptions(&mut self) {
        self.need(THROW_IF);
    }

    /// Whether anything written so far can unwind.
    pub(super) fn can_unwind(&self) -> bool {
        self.items.contains(THROW_IF)
    }

    /// Writes `call`, which gives an `i64` if `has_result`, as an `invoke` that catches all.
    pub(super) fn invoke(&mut self, call: &str, has_result: bool) {
        let normal = self.frame.label();
        let pad = self.frame.label();
        let join = self.frame.label();
        let result = has_result.then(|| self.frame.fresh_name());
        let prefix = result.as_ref().map_or(String::new(), |name| format!("{name} = "));
        emit!(self, "{prefix}invoke {call} to label {normal} unwind label {pad}");
        self.frame.edges(&[normal, pad]);
        self.frame.has_landing_pad = true;
        self.arm(normal, join, |writer| match result {
            Some(name) => writer.observe(&Int::any(name, 64)),
            None => writer.simple_statement(),
        });
        self.arm(pad, join, |writer| {
            let caught = define!(writer, "landingpad {{ ptr, i32 }} catch ptr null");
            let exception = define!(writer, "extractvalue {{ ptr, i32 }} {caught}, 0");
            define!(writer, "call ptr @__cxa_begin_catch(ptr {exception})");
            emit!(writer, "call void @__cxa_end_catch()");
            writer.simple_statement();
        });
        self.frame.enter(join);
    }

    /// A call that does not return if `condition` holds.
    fn stop_if(&mut self, condition: &str) {
        let unwinds = self.choices.one_in(2) && self.allows(Profile::Full);
        if unwinds {
            self.need_exceptions();
        } else {
            self.need_exit();
            self.need(EXIT_IF);
        }
        emit!(
            self,
            "call void @{}(i1 {condition})",
            if unwinds { "throw_if" } else { "exit_if" }
        );
    }

    /// A division that only the call before it keeps from dividing by zero.
    pub(super) fn division_after_check(&mut self) {
        if !self.allows(Profile::Native) {
            return self.arithmetic();
        }
        let dividend = self.value_of(32);
        let value = self.value_of(32);
        let shifted = self.with_constant(Add, &value, 3);
        let divisor = self.with_constant(And, &shifted, 7);
        let is_zero = define!(self, "icmp eq {divisor}, 0");
        self.stop_if(&is_zero);
        let quotient = self.binary(UDiv, &dividend, &divisor.within(1, 7));
        self.observe(&quotient);
    }

    pub(super) fn call(&mut self) {
        match self.choices.below(12) {
            0..=7 if !self.helpers.is_empty() => self.call_helper(),
            8 if self.allows(Profile::Full) => {
                let condition = self.condition();
                self.need(THROW_IF);
                self.invoke(&format!("void @throw_if(i1 {condition})"), false);
            }
            9 => self.division_after_check(),
            7 | 10 => {
                let depth = self.small(64, 3);
                let pointer = self.pointer(8);
                self.need(RECURSE);
                let result = Int::any(define!(self, "call i64 @recurse({depth}, {pointer})"), 64);
                self.observe(&result);
            }
            _ => {
                let word = self.value_of(64);
                self.print(&word);
            }
        }
    }

    pub(super) fn by_value(&mut self) {
        let (name, body) = self.choices.pick(&COPY_TAKERS);
        let original = self.pointer(HELPER_ROOM + 8);
        let head = format!("define internal i64 @{name}(ptr {BY_VALUE}%copy, ptr %other)");
        if !self.items.iter().any(|item| item.starts_with(&head)) {
            let hint = self.choices.pick(&["", " noinline"]);
            self.need(format!("{head}{hint} {{\n{body}\n}}"));
        }
        let passed = match self.choices.below(4) {
            0 => original.clone(),
            // A front end passes a temporary, whose source may be less aligned than the callee wants.
            choice => {
                let source = self.offset(&original, if choice == 1 { 4 } else { 0 });
                self.copy_of(&Pointer {
                    room: HELPER_ROOM,
                    ..source
                })
            }
        };
        match self.choices.below(6) {
            0 => self.load_or_store(&original, 8),
            1 => self.load_or_store(&passed, 4),
            _ => self.obstacle(),
        }
        let other = if self.choices.one_in(3) {
            self.pointer(8)
        } else {
            original
        };
        let result = Int::any(
            define!(self, "call i64 @{name}(ptr {BY_VALUE}{}, {other})", passed.name),
            64,
        );
        self.observe(&result);
        if self.choices.one_in(2) {
            self.observe_at(&passed, 8);
        }
    }

    fn call_helper(&mut self) {
        let Helper {
            name: mut callee,
            passing,
        } = self.choices.pick(&self.helpers);
        if self.choices.one_in(8) && self.allows(Profile::Native) {
            let alike: Vec<_> = self
                .helpers
                .iter()
                .filter(|helper| helper.passing == passing)
                .cloned()
                .collect();
            let condition = self.condition();
            let other = self.choices.pick(&alike).name;
            callee = define!(self, "select i1 {condition}, ptr {callee}, ptr {other}");
        }
        let x = self.operand(64);
        let y = self.operand(32);
        let pointer = self.pointer(HELPER_ROOM);
        let call = format!("i64 {callee}({x}, {y}, ptr {passing}{})", pointer.name);
        if self.choices.one_in(4) && self.can_unwind() {
            return self.invoke(&call, true);
        }
        let result = Int::any(define!(self, "call {call}"), 64);
        if !self.choices.one_in(6) {
            self.observe(&result);
        }
    }
}
