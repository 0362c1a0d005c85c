//! Functions that build their result in a temporary, over several blocks, and copy it out on some paths.

use super::Writer;
use super::frame::Int;

/// What one arm does once it has written to the temporary. Some of it needs the result as it was.
const ARMS: [&str; 5] = [
    "  br label %join",
    "  br label %join",
    "  ret void",
    "  store i32 7, ptr %out, align 4\n  br label %join",
    "  %old = load i32, ptr %out, align 4\n  store i32 %old, ptr %second, align 4\n  br label %join",
];

/// What follows the copy.
const ENDINGS: [&str; 4] = [
    "",
    "",
    "  store i32 9, ptr %temporary, align 4\n",
    "  store i8 1, ptr %out, align 4\n",
];

impl Writer<'_> {
    pub(super) fn returned_in_memory(&mut self) {
        let name = format!("@build{}", self.items.len());
        let arm = self.choices.pick(&ARMS);
        let ending = self.choices.pick(&ENDINGS);
        self.need("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)".to_owned());
        self.need(format!(
            "define internal void {name}(ptr dead_on_unwind noalias sret([8 x i8]) align 4 %out, i32 %k) noinline {{
  %temporary = alloca [8 x i8], align 4
  %second = getelementptr inbounds i8, ptr %temporary, i64 4
  store i32 %k, ptr %second, align 4
  %is_small = icmp ult i32 %k, 2
  br i1 %is_small, label %small, label %large
small:
  store i32 1, ptr %temporary, align 4
{arm}
large:
  store i32 2, ptr %temporary, align 4
  br label %join
join:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %temporary, i64 8, i1 false)
{ending}  ret void
}}
define internal i64 {name}.read(i32 %k) {{
  %result = alloca i64, align 8
  store i64 -1, ptr %result, align 8
  call void {name}(ptr sret([8 x i8]) %result, i32 %k)
  %both = load i64, ptr %result, align 8
  ret i64 %both
}}"
        ));
        let selector = self.small(32, 3);
        let result = Int::any(define!(self, "call i64 {name}.read({selector})"), 64);
        self.observe(&result);
    }
}
