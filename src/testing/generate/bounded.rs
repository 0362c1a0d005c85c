//! Small loops with one check on a moving index, which ends the program if it fails.

use super::{Profile, Writer};

/// A fatal function, and one that only it calls.
const FAIL_CHECK: &str = "define internal void @fail_check() cold noinline noreturn {
  %status = call i32 @failure_status()
  call void @exit(i32 %status)
  unreachable
}
define internal i32 @failure_status() {
  ret i32 4
}";

impl Writer<'_> {
    pub(super) fn bounded_loop(&mut self) {
        if !self.allows(Profile::Native) {
            return self.checks();
        }
        let bits = self.choices.pick(&[64, 32, 8]);
        let step = self.choices.pick(&[1, 1, 1, -1, 2, 3, -2]);
        let predicate = self
            .choices
            .pick(&["ult", "ult", "ule", "slt", "sle", "ne", "ugt", "sge"]);
        let more = self.choices.pick(&["ult", "ne", "slt"]);
        let name = format!("@bounded{}", self.items.len());
        self.need_exit();
        self.need(FAIL_CHECK.to_owned());
        self.need(format!(
            "define internal void {name}(ptr %p, i{bits} %n, i{bits} %first, i{bits} %bound) noinline {{
entry:
  %any = icmp ne i{bits} %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i{bits} [ 0, %entry ], [ %next, %passed ]
  %distance = mul i{bits} %i, {step}
  %index = add i{bits} %first, %distance
  %passes = icmp {predicate} i{bits} %index, %bound
  br i1 %passes, label %passed, label %failed
passed:
  %at = getelementptr i{bits}, ptr %p, i{bits} %i
  store i{bits} %index, ptr %at, align 1
  %next = add i{bits} %i, 1
  %more = icmp {more} i{bits} %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail_check()
  unreachable
done:
  ret void
}}"
        ));
        let pointer = self.pointer(128);
        let count = self.small(bits, 15);
        let first = self.small(bits, 63);
        let bound = self.small(bits, 127);
        emit!(self, "call void {name}({pointer}, {count}, {first}, {bound})");
        let stored = self.load(&pointer, 8);
        self.observe(&stored);
    }
}
