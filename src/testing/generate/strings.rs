//! Calls of the C library's functions on strings.

use super::Writer;
use super::frame::Int;

impl Writer<'_> {
    /// A string that is formatted, extended, changed in one byte and compared with a keyword.
    pub(super) fn strings(&mut self) {
        self.need(
            "@word = private constant [4 x i8] c\"abc\\00\"
@verbatim = private constant [3 x i8] c\"%s\\00\"
@percent = private constant [4 x i8] c\"a%%\\00\"
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare ptr @strcat(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)",
        );
        let room = self.choices.between(3, 5);
        let start = match self.choices.below(4) {
            0 => "(ptr, ptr, ...) @sprintf(ptr %text, ptr @word)".to_owned(),
            1 => "(ptr, ptr, ...) @sprintf(ptr %text, ptr @percent)".to_owned(),
            2 => "(ptr, ptr, ...) @sprintf(ptr %text, ptr @verbatim, ptr @word)".to_owned(),
            _ => format!("(ptr, i64, ptr, ...) @snprintf(ptr %text, i64 {room}, ptr @word)"),
        };
        let length = self.choices.pick(&["%length", "0"]);
        let extension = self.choices.pick(&["", "call ptr @strcat(ptr %text, ptr @word)"]);
        let sides = self.choices.pick(&["ptr %text, ptr @word", "ptr @word, ptr %text"]);
        let comparison = match self.choices.below(6) {
            limit @ 0..3 => format!("@strncmp({sides}, i64 {})", 2 * limit),
            _ => format!("@strcmp({sides})"),
        };
        let (place, mask) = (self.choices.below(2), self.choices.pick(&[3, 1, -1]));
        let name = format!("@text{}", self.items.len());
        self.need(format!(
            "define internal i32 {name}(i8 %change) noinline {{
  %text = alloca [16 x i8]
  %length = call i32 {start}
  {extension}
  %at = getelementptr i8, ptr %text, i64 {place}
  %old = load i8, ptr %at
  %bits = and i8 %change, {mask}
  %new = xor i8 %old, %bits
  store i8 %new, ptr %at
  %order = call i32 {comparison}
  %is_less = icmp slt i32 %order, 0
  %is_equal = icmp eq i32 %order, 0
  %unless_less = select i1 %is_equal, i32 16, i32 32
  %kind = select i1 %is_less, i32 0, i32 %unless_less
  %result = add i32 %kind, {length}
  ret i32 %result
}}"
        ));
        let change = self.value_of(8);
        let result = define!(self, "call i32 {name}({change})");
        self.observe(&Int::any(result, 32));
    }
}
