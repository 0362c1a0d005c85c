//! Functions that stay out of line, that read their operands through a pointer, and that are often the same.

use super::Writer;
use super::frame::Int;

/// What a twin does between its two loads. Some of it changes what the second finds.
const MIDDLES: [&str; 4] = [
    "",
    "",
    "  store i32 %k, ptr %other, align 4\n",
    "  %skip = icmp eq i32 %k, 1\n  br i1 %skip, label %early, label %late\nearly:\n  ret i32 %a\nlate:\n",
];

impl Writer<'_> {
    pub(super) fn twins(&mut self) {
        let middle = self.choices.pick(&MIDDLES);
        let operation = self.choices.pick(&["add", "xor"]);
        for _ in 0..2 {
            let operation = if self.choices.one_in(5) { "sub" } else { operation };
            self.call_twin(middle, operation);
        }
    }

    fn call_twin(&mut self, middle: &str, operation: &str) {
        let name = format!("@twin{}", self.items.len());
        self.need(format!(
            "define internal i32 {name}(ptr %pair, ptr %other, i32 %k) noinline {{
  %a = load i32, ptr %pair, align 4
{middle}  %second = getelementptr inbounds i8, ptr %pair, i64 4
  %b = load i32, ptr %second, align 4
  %c = {operation} i32 %a, %b
  %low = and i32 %c, 255
  %result = add i32 %low, %k
  ret i32 %result
}}"
        ));
        let pair = self.pointer(8);
        let other = if self.choices.one_in(2) {
            self.offset(&pair, 4)
        } else {
            self.pointer(4)
        };
        let amount = self.small(32, 3);
        let result = Int::any(define!(self, "call i32 {name}({pair}, {other}, {amount})"), 32);
        self.observe(&result);
    }
}
