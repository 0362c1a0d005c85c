//! The frame of every program: three arrays, some helpers, a kernel, `@run`, which calls that, and `main`.

use super::arithmetic::ASSIGNABLE;
use super::calls::{BY_VALUE, HELPER_ROOM, Helper};
use super::frame::{CHECKSUM, Frame, Int, Pointer};
use super::{Profile, Writer};
use crate::ir::BinaryOp::*;
use crate::ir::spelling::{Spell, into_text};
use crate::testing::choices::random_bytes;

/// The size of each array. It leaves room for every value of an 8-bit index.
pub(super) const ARRAY_SIZE: i128 = 320;
/// The array that every function may name. The other two are reached only through the kernel's arguments.
pub(super) const SHARED_ARRAY: &str = "@shared";
const ARRAYS: [&str; 3] = ["@first", "@second", SHARED_ARRAY];
/// How far into an array a pointer that is passed to the kernel may point.
const MAX_SKEW: i128 = 24;

const TYPE_TAGS: &str = "!0 = !{!\"types\"}
!1 = !{!\"first\", !0, i64 0}
!2 = !{!\"second\", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}";

const SCOPES: &str = "!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!2}";

/// What the kernel is told about its two pointers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aliasing {
    /// Nothing: on some inputs they overlap each other or the shared array.
    Unknown,
    NoAlias,
    /// Accesses through them have different TBAA types.
    Typed,
    /// Accesses through them are in different alias scopes.
    Scoped,
}

impl Writer<'_> {
    pub(super) fn program(&mut self) -> String {
        use Aliasing::*;
        self.aliasing = self
            .choices
            .pick(&[Unknown, Unknown, NoAlias, Typed, Unknown, NoAlias, Scoped]);
        for (name, seed) in ARRAYS.into_iter().zip(0..) {
            self.need_array(name, ARRAY_SIZE, seed);
        }
        for number in 0..self.choices.below(3) {
            self.helper(number);
        }
        self.kernel();
        self.entry();
        self.main();
        let header = format!("target datalayout = \"{}\"\n", self.options.layout.text());
        self.items.iter().fold(header, |text, item| text + "\n" + item + "\n")
    }

    /// Defines an array of `size` random bytes.
    pub(super) fn need_array(&mut self, name: &str, size: i128, seed: u64) {
        let mut contents = Vec::new();
        contents.quoted(&random_bytes(seed, size as usize));
        self.need(format!(
            "{name} = global [{size} x i8] c{}, align 8",
            into_text(contents)
        ));
    }

    /// Starts a function that has the arguments `%x` and `%y`, and these others.
    fn start_body(&mut self, budget: usize, ints: &[Int], pointers: &[Pointer]) {
        self.frame = Frame::new(budget);
        let x = Int::any("%x", 64);
        let y = Int::any("%y", 32);
        self.frame.variables = vec![x.clone(), y.clone(), Int::constant(self.width(), 1)];
        self.frame.scope.ints = [&[x, y], ints].concat();
        self.frame.scope.pointers = [&[Pointer::new(SHARED_ARRAY, ARRAY_SIZE)], pointers].concat();
    }

    /// Returns what the variables sum up to.
    pub(super) fn finish_body(&mut self) {
        for variable in 1..=ASSIGNABLE {
            self.observe(&self.frame.variables[variable].clone());
        }
        emit!(self, "ret {}", self.frame.variables[CHECKSUM]);
    }

    fn add_function(&mut self, head: &str) {
        let definition = std::mem::take(&mut self.frame).finish(head);
        self.need(definition);
    }

    fn spend_budget(&mut self) {
        while self.frame.budget > 0 {
            self.statement();
        }
        self.finish_body();
    }

    fn helper(&mut self, number: usize) {
        let budget = 1 + self.choices.below(3);
        let pure = self.choices.one_in(3);
        self.start_body(budget, &[], &[Pointer::new("%p", HELPER_ROOM)]);
        // A call in a loop multiplies the time, so helpers nest less deeply.
        self.frame.depth = 2;
        self.frame.pure = pure;
        self.spend_budget();
        let linkage = self.choices.pick(&["internal ", "internal ", ""]);
        let promises = if pure && self.choices.one_in(2) {
            " memory(none) nounwind willreturn"
        } else {
            ""
        };
        let name = format!("@helper{number}");
        let hint = self.choices.pick(&["", "", " noinline", " alwaysinline"]);
        let protector = if self.choices.one_in(8) && self.allows(Profile::Full) {
            " sspstrong"
        } else {
            ""
        };
        let passing = if self.choices.one_in(4) && self.allows(Profile::Native) {
            BY_VALUE
        } else {
            ""
        };
        self.add_function(&format!(
            "{linkage}i64 {name}(i64 %x, i32 %y, ptr {passing}%p){promises}{hint}{protector}"
        ));
        self.helpers.push(Helper { name, passing });
    }

    fn kernel(&mut self) {
        let (nodes, tags) = match self.aliasing {
            Aliasing::Typed => (Some(TYPE_TAGS), [", !tbaa !3", ", !tbaa !4"]),
            Aliasing::Scoped => (
                Some(SCOPES),
                [", !alias.scope !3, !noalias !4", ", !alias.scope !4, !noalias !3"],
            ),
            _ => (None, ["", ""]),
        };
        self.items.extend(nodes.map(String::from));
        let room = ARRAY_SIZE - MAX_SKEW;
        let pointers = [("%q", tags[1]), ("%p", tags[0])].map(|(name, tag)| Pointer {
            tag,
            ..Pointer::new(name, room)
        });
        let size = usize::from(self.options.size);
        let budget = 1 + self.choices.below(size / 2 + 1) + self.choices.below(size / 2 + 1);
        self.start_body(budget, &[Int::any("%z", 32)], &pointers);
        self.spend_budget();
        let mut promises = String::from(if self.aliasing == Aliasing::NoAlias {
            "noalias "
        } else {
            ""
        });
        if self.choices.one_in(4) {
            promises += &format!("noundef align 8 dereferenceable({room}) ");
        }
        let linkage = self.choices.pick(&["", "", "internal "]);
        let tables = if self.choices.one_in(16) {
            " \"no-jump-tables\"=\"true\""
        } else {
            ""
        };
        self.add_function(&format!(
            "{linkage}i64 @kernel(i64 %x, i32 %y, i32 %z, ptr {promises}%p, ptr {promises}%q){tables}"
        ));
    }

    /// `@run`, whose last argument also decides how the kernel's pointers overlap.
    fn entry(&mut self) {
        self.start_body(0, &[], &[]);
        let [mut p, mut q] = [ARRAYS[0], ARRAYS[1]].map(|name| Pointer::new(name, ARRAY_SIZE));
        let z = Int::any("%z", 32);
        if self.aliasing == Aliasing::Unknown {
            let bit = self.with_constant(And, &z, 1);
            let apart = define!(self, "icmp eq {bit}, 0");
            let other = self.choices.pick(&[ARRAYS[0], ARRAYS[0], SHARED_ARRAY]);
            q.name = define!(self, "select i1 {apart}, {q}, ptr {other}");
        }
        let shifted = self.with_constant(LShr, &z, 1);
        let fixed = self.choices.pick(&[MAX_SKEW, 0, 8]);
        let skew = self.masked(&shifted, MAX_SKEW / 8);
        p = self.offset(&p, fixed);
        q = self.element(&q, &skew, 8);
        let call = format!("i64 @kernel(i64 %x, i32 %y, i32 %z, {p}, {q})");
        if self.can_unwind() {
            // Nothing may unwind from here, so what follows the call touches no memory.
            self.frame.pure = true;
            self.invoke(&call, true);
            self.finish_body();
        } else {
            let result = define!(self, "call {call}");
            emit!(self, "ret i64 {result}");
        }
        self.add_function("i64 @run(i64 %x, i32 %y, i32 %z) noinline");
    }

    fn main(&mut self) {
        self.frame = Frame::new(0);
        let rounds = if self.allows(Profile::Native) { 3 } else { 6 };
        for round in 0..rounds {
            let x = self.constant(64);
            let y = self.constant(32);
            let z = round + 2 * self.choices.between(0, 7);
            let result = Int::any(define!(self, "call i64 @run({x}, {y}, i32 {z})"), 64);
            self.print(&result);
        }
        self.need(format!(
            "define internal i64 @digest(ptr %array) noinline {{
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %added, %loop ]
  %place = getelementptr i8, ptr %array, i64 %at
  %word = load i64, ptr %place, align 8
  %scaled = mul i64 %sum, 1000003
  %added = add i64 %scaled, %word
  %next = add i64 %at, 8
  %more = icmp ne i64 %next, {ARRAY_SIZE}
  br i1 %more, label %loop, label %done
done:
  ret i64 %added
}}"
        ));
        for array in ARRAYS {
            let digest = Int::any(define!(self, "call i64 @digest(ptr {array})"), 64);
            self.print(&digest);
        }
        emit!(self, "ret i32 0");
        self.add_function("i32 @main()");
    }
}
