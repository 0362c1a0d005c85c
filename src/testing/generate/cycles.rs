//! Loops in which each iteration waits for an earlier one: an automaton, a filter, a checksum and a running minimum.

use super::Writer;
use super::frame::Int;

impl Writer<'_> {
    /// An automaton, whose next state lies in a table at the sum of its state and its input, or in that row and column.
    pub(super) fn automaton(&mut self) {
        let name = format!("@automaton{}", self.items.len());
        // States and inputs lie in -64..64, so their sum wraps as an unsigned byte, and never as a signed one.
        let address = self.choices.pick(&[
            "%sum = add nsw i8 %state, %input
  %index = sext i8 %sum to i64
  %at = getelementptr inbounds i8, ptr %middle, i64 %index",
            "%sum = add nsw i8 %input, %state
  %index = zext i8 %sum to i64
  %at = getelementptr inbounds i8, ptr %table, i64 %index",
            "%sum = add i8 %state, %byte
  %index = sext i8 %sum to i64
  %at = getelementptr inbounds i8, ptr %middle, i64 %index",
            "%row = sext i8 %state to i64
  %column = sext i8 %input to i64
  %index = add i64 %row, %column
  %at = getelementptr inbounds i8, ptr %middle, i64 %index",
            "%half = ashr i8 %state, 1
  %row = sext i8 %half to i64
  %column = sext i8 %input to i64
  %start = getelementptr inbounds [2 x i8], ptr %middle, i64 %row
  %at = getelementptr inbounds i8, ptr %start, i64 %column",
        ]);
        self.need(format!(
            "define internal i8 {name}(ptr %text, ptr %table) noinline {{
entry:
  %middle = getelementptr inbounds i8, ptr %table, i64 128
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %state = phi i8 [ -3, %entry ], [ %after, %loop ]
  %from = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %from
  %input = ashr i8 %byte, 1
  {address}
  %entry_found = load i8, ptr %at
  %after = ashr i8 %entry_found, 1
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret i8 %after
}}"
        ));
        let text = self.pointer(16);
        let table = self.pointer(256);
        let state = define!(self, "call i8 {name}({text}, {table})");
        self.observe(&Int::any(state, 8));
    }

    /// A filter that adds each byte to the shifted sum of another and an earlier result. Some shifts bring in bits.
    pub(super) fn recursive_filter(&mut self) {
        let name = format!("@filter{}", self.items.len());
        let delay = self.choices.between(1, 4);
        let shift = self.choices.pick(&["lshr", "ashr"]);
        let amount = self.choices.pick(&[1, 1, 8, 9]);
        let extension = self.choices.pick(&["zext", "sext"]);
        let phis: String = (1..=delay)
            .map(|age| format!("  %y{age} = phi i8 [ {age}, %entry ], [ %y{}, %loop ]\n", age - 1))
            .collect();
        self.need(format!(
            "define internal void {name}(ptr %p, ptr %q, i64 %n) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
{phis}  %at = getelementptr i8, ptr %p, i64 %i
  %from = getelementptr i8, ptr %q, i64 %i
  %x = load i8, ptr %at
  %byte = load i8, ptr %from
  %above = {extension} i8 %byte to i16
  %earlier = {extension} i8 %y{delay} to i16
  %sum = add nsw i16 %earlier, %above
  %shifted = {shift} i16 %sum, {amount}
  %mean = trunc i16 %shifted to i8
  %y0 = add i8 %mean, %x
  store i8 %y0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}}"
        ));
        let [row, above] = [(); 2].map(|()| self.pointer(32));
        let trips = self.small(64, 31);
        emit!(self, "call void {name}({row}, {above}, {trips})");
        self.observe_at(&row, 8);
    }

    /// A sum of running sums, with several steps in each iteration. One of the sums on the way may be the result.
    pub(super) fn checksum(&mut self) {
        let name = format!("@checksum{}", self.items.len());
        let count = self.choices.between(3, 7);
        let result = self.choices.pick(&["a", "b", "b"]);
        let seen = self.choices.pick(&[count, count, count - 1, 1]);
        let mut steps = String::new();
        for step in 1..=count {
            let before = step - 1;
            steps += &format!(
                "  %x{step} = lshr i8 %byte, {before}
  %a{step} = add i8 %a{before}, %x{step}
  %b{step} = add i8 %a{step}, %b{before}
"
            );
        }
        self.need(format!(
            "define internal i8 {name}(ptr %p, i8 %x) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a0 = phi i8 [ %x, %entry ], [ %a{count}, %loop ]
  %b0 = phi i8 [ 0, %entry ], [ %b{count}, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %byte = load i8, ptr %at
{steps}  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret i8 %{result}{seen}
}}"
        ));
        let text = self.pointer(16);
        let start = self.value_of(8);
        let sum = define!(self, "call i8 {name}({text}, {start})");
        self.observe(&Int::any(sum, 8));
    }

    /// A minimum or maximum of three, one of which is the last result and a constant, as in a table of edit distances.
    pub(super) fn stepped_minimum(&mut self) {
        let name = format!("@stepped{}", self.items.len());
        let known = self.choices.pick(&["umin", "smin", "umax", "smax"]);
        let step = self.choices.pick(&[1, -1, 100]);
        self.need(format!("declare i8 @llvm.{known}.i8(i8, i8)"));
        self.need(format!(
            "define internal i8 {name}(ptr %p, i8 %x) noinline {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %left = phi i8 [ %x, %entry ], [ %cell, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %above = load i8, ptr %at
  %product = mul i8 %above, %x
  %stepped = add i8 %left, {step}
  %first = call i8 @llvm.{known}.i8(i8 %stepped, i8 %above)
  %cell = call i8 @llvm.{known}.i8(i8 %first, i8 %product)
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %done
done:
  ret i8 %cell
}}"
        ));
        let row = self.pointer(16);
        let start = self.value_of(8);
        let last = define!(self, "call i8 {name}({row}, {start})");
        self.observe(&Int::any(last, 8));
    }
}
