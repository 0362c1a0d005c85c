//! Small counted loops that one pass takes whole: a total of products, a count that is used up, and a table look-up.

use super::Writer;
use super::frame::Int;
use crate::ir::BinaryOp;

impl Writer<'_> {
    /// A total of products of terms in the counter. Two factors have a closed form, also where they wrap.
    pub(super) fn total_of_products(&mut self) {
        let bits = self.choices.pick(&[64, 32, 8]);
        let ty = format!("i{bits}");
        let scale = self.choices.pick(&[1, 3, -7, 101]);
        let offset = self.choices.pick(&["0", "5", "%x"]);
        let third_factor = self.choices.pick(&["1", "1", "%x", "%i"]);
        let result = self.choices.pick(&["%total", "%sum", "%term"]);
        let name = format!("@products{}", self.items.len());
        self.need(format!(
            "define internal {ty} {name}({ty} %n, {ty} %x) noinline {{
entry:
  br label %loop
loop:
  %i = phi {ty} [ 0, %entry ], [ %next, %loop ]
  %sum = phi {ty} [ %x, %entry ], [ %total, %loop ]
  %scaled = mul {ty} %i, {scale}
  %shifted = add {ty} %i, {offset}
  %product = mul {ty} %scaled, %shifted
  %term = mul {ty} %product, {third_factor}
  %total = add {ty} %sum, %term
  %next = add nuw {ty} %i, 1
  %more = icmp ult {ty} %next, %n
  br i1 %more, label %loop, label %done
done:
  ret {ty} {result}
}}"
        ));
        let trips = self.small(bits, 63);
        let start = self.value_of(bits);
        let total = define!(self, "call {ty} {name}({trips}, {start})");
        self.observe(&Int::any(total, bits));
    }

    /// A count that the first iteration uses up, as an iterator's `skip` has, or that may outlast it.
    pub(super) fn used_up_count(&mut self) {
        let test = self
            .choices
            .pick(&["ne i64 %skip, 0", "ne i64 %skip, 0", "ugt i64 %skip, 1"]);
        let left = self.choices.pick(&[0, 0, 0, 1]);
        let name = format!("@skips{}", self.items.len());
        self.need(format!(
            "define internal i64 {name}(ptr %p, i64 %n, i64 %count) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %skip = phi i64 [ %count, %entry ], [ %left, %latch ]
  %skips = icmp {test}
  br i1 %skips, label %skipping, label %latch
skipping:
  store i64 %skip, ptr %p, align 1
  br label %latch
latch:
  %left = phi i64 [ %skip, %loop ], [ {left}, %skipping ]
  %at = getelementptr i8, ptr %p, i64 %i
  %old = load i8, ptr %at
  %step = trunc i64 %skip to i8
  %new = add i8 %old, %step
  store i8 %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %left
}}"
        ));
        let bytes = self.pointer(16);
        let trips = self.small(64, 15);
        let count = self.small(64, 3);
        let left = define!(self, "call i64 {name}({bytes}, {trips}, {count})");
        self.observe(&Int::any(left, 64));
        self.observe_at(&bytes, 8);
    }

    /// A look-up of each byte in a table, behind a bounds check that may end the program. The arrays may overlap.
    pub(super) fn checked_look_up(&mut self) {
        self.need_exit();
        let name = format!("@translate{}", self.items.len());
        self.need(format!(
            "define internal void {name}(ptr %p, ptr %table, i64 %n, i64 %length) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i64 %i
  %byte = load i8, ptr %at
  %index = zext i8 %byte to i64
  %fits = icmp ult i64 %index, %length
  br i1 %fits, label %latch, label %failed
latch:
  %entry_at = getelementptr i8, ptr %table, i64 %index
  %found = load i8, ptr %entry_at
  store i8 %found, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @exit(i32 3)
  unreachable
done:
  ret void
}}"
        ));
        let bytes = self.pointer(16);
        let table = self.pointer(256);
        let trips = self.small(64, 15);
        let spare = self.small(64, 15);
        let length = self.with_constant(BinaryOp::Add, &spare, 250);
        emit!(self, "call void {name}({bytes}, {table}, {trips}, {length})");
        self.observe_at(&bytes, 8);
    }
}
