//! A small interpreter, whose code is whatever lies in memory.

use super::Writer;
use super::frame::Int;

impl Writer<'_> {
    /// A loop around a switch on the byte at `%pc`, some of whose cases choose the next `%pc` by a select.
    pub(super) fn dispatch(&mut self) {
        let predicate = self.choices.pick(&["ult", "slt", "eq"]);
        // The last trip's select is never used, so it may be poison there.
        let flag = self.choices.pick(&["", "nuw "]);
        let distance = self.choices.pick(&[2, 3, -2]);
        let cases: String = (1..8)
            .map(|case| format!(" i8 {case}, label %{}", self.choices.pick(&["jump", "add", "next"])))
            .collect();
        let name = format!("@dispatch{}", self.items.len());
        self.need(format!(
            "define internal i32 {name}(ptr %code, i32 %x) noinline {{
entry:
  br label %fetch
fetch:
  %pc = phi i64 [ 0, %entry ], [ %wrapped, %next ]
  %value = phi i32 [ %x, %entry ], [ %result, %next ]
  %fuel = phi i32 [ 9, %entry ], [ %left, %next ]
  %at = getelementptr i8, ptr %code, i64 %pc
  %byte = load i8, ptr %at
  %opcode = and i8 %byte, 7
  switch i8 %opcode, label %jump [{cases} i8 8, label %add ]
jump:
  %later = sub {flag}i32 %fuel, 2
  %taken = icmp {predicate} i32 %value, %later
  %offset = select i1 %taken, i64 {distance}, i64 1
  br label %next
add:
  %sum = add i32 %value, %fuel
  br label %next
next:
  %step = phi i64 [ %offset, %jump ], [ 1, %add ]{skipped}
  %result = phi i32 [ %fuel, %jump ], [ %sum, %add ]{kept}
  %moved = add i64 %pc, %step
  %wrapped = and i64 %moved, 15
  %left = add i32 %fuel, -1
  %more = icmp ne i32 %left, 0
  br i1 %more, label %fetch, label %done
done:
  ret i32 %result
}}",
            skipped = ", [ 5, %fetch ]".repeat(cases.matches("%next").count()),
            kept = ", [ %value, %fetch ]".repeat(cases.matches("%next").count()),
        ));
        let code = self.pointer(16);
        let start = self.small(32, 15);
        let result = define!(self, "call i32 {name}({code}, {start})");
        self.observe(&Int::any(result, 32));
    }
}
