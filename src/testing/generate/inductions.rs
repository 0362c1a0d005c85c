//! Loops whose variables do more than count: they walk the bits of a number, carry, are tested twice, or wrap.

use super::Writer;
use super::frame::Int;

impl Writer<'_> {
    /// A loop that adds `step` to a sum, and ends before it has done so unless the step `is_defined`.
    pub(super) fn sum_of_risky_steps(&mut self, is_defined: &str, step: &Int) {
        let ty = format!("i{}", step.bits);
        let name = format!("@steps{}", self.items.len());
        self.need(format!(
            "define internal {ty} {name}({ty} %step, i32 %n) noinline {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi {ty} [ 1, %entry ], [ %total, %loop ]
  %total = add {ty} %sum, %step
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret {ty} %sum
}}"
        ));
        let count = self.small(32, 7);
        let count = define!(self, "select i1 {is_defined}, {count}, i32 0");
        let sum = define!(self, "call {ty} {name}({step}, i32 {count})");
        self.observe(&Int::any(sum, step.bits));
    }

    /// A loop without effects that ends at a bit of `%x`, when none is left, or after a number of trips.
    pub(super) fn bit_loop(&mut self) {
        let bits = self.choices.pick(&[32, 64, 8]);
        let ty = format!("i{bits}");
        let step = match self.choices.below(6) {
            0 | 1 => format!("lshr {ty} %v, 1"),
            2 => format!("and {ty} %v, %below"),
            3 => format!("shl {ty} %v, 1"),
            _ => format!(
                "{} {ty} %v, {}",
                self.choices.pick(&["lshr", "shl"]),
                self.choices.pick(&[3, 7])
            ),
        };
        let below = if step.contains("%below") {
            format!("%below = add {ty} %v, -1")
        } else {
            String::new()
        };
        let tested = self.choices.pick(&["%next", "%next", "%v"]);
        let is_search = self.choices.one_in(2);
        let first_test = if is_search {
            self.test_of_one_bit(&ty, bits, tested)
        } else {
            "br label %latch".to_owned()
        };
        // Each of these ends the loop within the width.
        let last_test = match self.choices.below(4) {
            0 => format!("ugt {ty} {tested}, {}", self.choices.pick(&[1, 7, 6])),
            1 => format!("sgt {ty} {tested}, {}", self.choices.pick(&[0, 3])),
            _ => format!("ne {ty} {tested}, 0"),
        };
        let last_test = if is_search {
            format!("ult {ty} %count, {}", bits - self.choices.pick(&[0, 0, 1]))
        } else {
            last_test
        };
        let (sum_phi, sum, result) = if self.choices.one_in(3) {
            (
                format!("%sum = phi {ty} [ 5, %entry ], [ %total, %latch ]"),
                format!("%low = and {ty} %v, 1\n  %total = add {ty} %sum, %low"),
                self.choices.pick(&["%total", "%total", "%sum"]),
            )
        } else {
            let result = self.choices.pick(&["%count", "%count", "%i", "%next", "%v"]);
            (String::new(), String::new(), result)
        };
        let found = if is_search { ", [ %i, %loop ]" } else { "" };
        let name = format!("@bits{}", self.items.len());
        self.need(format!(
            "define internal {ty} {name}({ty} %x) noinline {{
entry:
  br label %loop
loop:
  %v = phi {ty} [ %x, %entry ], [ %next, %latch ]
  %i = phi {ty} [ 0, %entry ], [ %count, %latch ]
  {sum_phi}
  {below}
  %next = {step}
  %count = add {ty} %i, 1
  {sum}
  {first_test}
latch:
  %more = icmp {last_test}
  br i1 %more, label %loop, label %done
done:
  %result = phi {ty} [ {result}, %latch ]{found}
  ret {ty} %result
}}"
        ));
        let number = self.value_of(bits);
        let result = define!(self, "call {ty} {name}({number})");
        self.observe(&Int::any(result, bits));
    }

    /// A branch out of the loop on one bit: a fixed bit of `moving`, or a moving bit of `%x`.
    fn test_of_one_bit(&mut self, ty: &str, bits: u32, moving: &str) -> String {
        let position = match self.choices.below(2) {
            0 => format!("%at = add {ty} %i, 0"),
            _ => format!("%at = sub {ty} {}, %i", bits - 1),
        };
        let masked = match self.choices.below(3) {
            0 => format!("{position}\n  %mask = shl {ty} 1, %at\n  %bit = and {ty} %x, %mask"),
            1 => format!("{position}\n  %moved = lshr {ty} %x, %at\n  %bit = and {ty} %moved, 1"),
            _ => format!("%bit = and {ty} {moving}, {}", self.choices.pick(&[1, 16, 64, 3])),
        };
        let predicate = self.choices.pick(&["ne", "eq"]);
        format!("{masked}\n  %found = icmp {predicate} {ty} %bit, 0\n  br i1 %found, label %done, label %latch")
    }

    /// Arithmetic on a number of several words, whose carry mostly fits in one.
    pub(super) fn carries(&mut self) {
        let shift = self.choices.pick(&[64, 64, 65, 63]);
        let start = self.choices.pick(&["0", "%factor", "18446744073709551616"]);
        let (first, second) = self.choices.pick(&[("%digit", "%product"), ("%product", "%digit")]);
        let name = format!("@carries{}", self.items.len());
        self.need(format!(
            "define internal i64 {name}(ptr %p, i64 %x) noinline {{
entry:
  %factor = zext i64 %x to i128
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i128 [ {start}, %entry ], [ %high, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %word = load i64, ptr %at, align 1
  %digit = zext i64 %word to i128
  %product = mul i128 %digit, %factor
  %part = add i128 %carry, {first}
  %sum = add i128 %part, {second}
  %low = trunc i128 %sum to i64
  store i64 %low, ptr %at, align 1
  %high = lshr i128 %sum, {shift}
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  %last = trunc i128 %high to i64
  ret i64 %last
}}"
        ));
        let pointer = self.pointer(32);
        let factor = self.value_of(64);
        let carry = define!(self, "call i64 {name}({pointer}, {factor})");
        self.observe(&Int::any(carry, 64));
    }

    /// A loop over a range with both its ends. It tests at the top and at the bottom, where one test may be enough.
    pub(super) fn tested_twice(&mut self) {
        let (step, beyond, at_end) = self.choices.pick(&[
            (1, "ugt", "uge"),
            (1, "sgt", "sge"),
            (-1, "slt", "sle"),
            (1, "ugt", "eq"),
            (2, "sgt", "sge"),
            (1, "sge", "sge"),
            (1, "ugt", "ugt"),
        ]);
        let tested = self.choices.pick(&["%i", "%i", "%next"]);
        let result = self.choices.pick(&["%sum", "%i", "%shifted"]);
        let name = format!("@inclusive{}", self.items.len());
        self.need(format!(
            "define internal i8 {name}(i8 %first, i8 %last) noinline {{
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %latch ]
  %sum = phi i8 [ 3, %entry ], [ %total, %latch ]
  %shifted = shl i8 %sum, 1
  %is_beyond = icmp {beyond} i8 %i, %last
  br i1 %is_beyond, label %done, label %latch
latch:
  %total = add i8 %shifted, %i
  %next = add i8 %i, {step}
  %is_at_end = icmp {at_end} i8 {tested}, %last
  br i1 %is_at_end, label %done, label %loop
done:
  %result = phi i8 [ {result}, %loop ], [ %total, %latch ]
  ret i8 %result
}}"
        ));
        let first = self.small(8, 7);
        let last = self.small(8, 15);
        let result = define!(self, "call i8 {name}({first}, {last})");
        self.observe(&Int::any(result, 8));
    }

    /// A loop in which both arms of a branch step a narrow variable, and the branch guards at most one from wrapping.
    pub(super) fn stepped_on_both_arms(&mut self) {
        let (guard, extension) =
            self.choices
                .pick(&[("ult", "zext"), ("slt", "sext"), ("ugt", "zext"), ("sgt", "sext")]);
        let step = if guard.ends_with("lt") { 1 } else { -1 };
        let (if_true, if_false) = self.choices.pick(&[("first", "second"), ("second", "first")]);
        let start = self.choices.pick(&[-5, 5, 120, -120]);
        let name = format!("@arms{}", self.items.len());
        self.need(format!(
            "define internal i64 {name}(ptr %p, i8 %limit) noinline {{
entry:
  br label %loop
loop:
  %i = phi i8 [ {start}, %entry ], [ %next, %latch ]
  %trip = phi i32 [ 0, %entry ], [ %trips, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %total, %latch ]
  %wide = {extension} i8 %i to i64
  %total = add i64 %sum, %wide
  %guard = icmp {guard} i8 %i, %limit
  br i1 %guard, label %{if_true}, label %{if_false}
first:
  %a = add i8 %i, {step}
  store i8 %a, ptr %p
  br label %latch
second:
  %b = add i8 %i, {step}
  br label %latch
latch:
  %next = phi i8 [ %a, %first ], [ %b, %second ]
  %trips = add i32 %trip, 1
  %more = icmp ult i32 %trips, 20
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}}"
        ));
        let pointer = self.pointer(8);
        let limit = self.value_of(8);
        let sum = define!(self, "call i64 {name}({pointer}, {limit})");
        self.observe(&Int::any(sum, 64));
    }
}
