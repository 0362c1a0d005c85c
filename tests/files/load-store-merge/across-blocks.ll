; Runs span blocks that always execute together, and no others.
; pass: load-store-merge
; unchanged: @read_in_a_branch @second_is_conditional @second_is_in_a_loop @call_that_may_exit
target triple = "x86_64-unknown-linux-gnu"

declare void @leave() memory(none)

; CHECK-LABEL: @around_a_branch(
; CHECK: join:
; CHECK-NEXT: store <2 x i32> <i32 1, i32 2>, ptr %p
define void @around_a_branch(i1 %c, ptr noalias %p, ptr %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  br i1 %c, label %side, label %join
side:
  store i8 0, ptr %q
  br label %join
join:
  store i32 2, ptr %p4
  ret void
}

define void @read_in_a_branch(i1 %c, ptr noalias %p, ptr %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  br i1 %c, label %side, label %join
side:
  %v = load i8, ptr %p
  store i8 %v, ptr %q
  br label %join
join:
  store i32 2, ptr %p4
  ret void
}

define void @second_is_conditional(i1 %c, ptr noalias %p, ptr %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  br i1 %c, label %out, label %join
out:
  ret void
join:
  store i32 2, ptr %p4
  ret void
}

define void @second_is_in_a_loop(i1 %c, ptr %p) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  br label %loop
loop:
  store i32 2, ptr %p4
  br i1 %c, label %loop, label %out
out:
  ret void
}

define void @call_that_may_exit(i1 %c, ptr noalias %p, ptr %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  call void @leave()
  store i32 2, ptr %p4
  ret void
}
