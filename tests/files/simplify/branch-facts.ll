; pass: simplify
; unchanged: @index_before_may_wrap @test_says_too_little @equal_pointers_stay_apart @join_forgets_the_test

; CHECK-LABEL: @range_makes_division_a_shift(
; CHECK: lshr i32 %x, 2
; CHECK-NOT: and
define i32 @range_makes_division_a_shift(i32 %x) {
  %c = icmp ult i32 %x, 10
  br i1 %c, label %small, label %big
small:
  %d = sdiv i32 %x, 4
  %e = and i32 %d, 3
  ret i32 %e
big:
  ret i32 -1
}

; CHECK-LABEL: @relation_folds_branch(
; CHECK-NOT: ret i32 7
; CHECK: ret i32 2
define i32 @relation_folds_branch(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, %y
  br i1 %c, label %less, label %out
less:
  %d = icmp sle i32 %y, %x
  br i1 %d, label %never, label %always
never:
  ret i32 7
always:
  ret i32 1
out:
  ret i32 2
}

define i1 @test_says_too_little(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, %y
  br i1 %c, label %less, label %out
less:
  %d = icmp ult i32 %x, %y
  ret i1 %d
out:
  ret i1 false
}

define ptr @equal_pointers_stay_apart(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  br i1 %c, label %same, label %out
same:
  ret ptr %p
out:
  ret ptr null
}

define i32 @join_forgets_the_test(i32 %x) {
  %c = icmp eq i32 %x, 3
  br i1 %c, label %three, label %join
three:
  br label %join
join:
  ret i32 %x
}

; CHECK-LABEL: @impossible_case_goes(
; CHECK: switch i8 %x
; CHECK-NOT: i8 9
; CHECK: ret i32 0
define i32 @impossible_case_goes(i8 %x) {
  %c = icmp ult i8 %x, 4
  br i1 %c, label %pick, label %out
pick:
  %wide = zext i8 %x to i32
  switch i32 %wide, label %out [ i32 1, label %one  i32 2, label %one  i32 9, label %nine ]
one:
  ret i32 %wide
nine:
  ret i32 9
out:
  ret i32 0
}

; CHECK-LABEL: @accessed_pointer_is_not_null(
; CHECK: ret i1 false
define i1 @accessed_pointer_is_not_null(ptr %p) {
  store i32 1, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}

; The first sum loses its promise when it stands for the second, and so must what was drawn from that promise.
; CHECK-LABEL: @merging_drops_facts(
; CHECK: add nuw i8 %half, 100
; CHECK: icmp slt
define i1 @merging_drops_facts(i8 %x, ptr %p) {
  %half = lshr i8 %x, 1
  %a = add nsw i8 %half, 100
  store i8 %a, ptr %p
  %b = add i8 %half, 100
  %c = icmp slt i8 %b, 0
  ret i1 %c
}

; CHECK-LABEL: @index_before_one_in_bounds(
; CHECK: ret i1 true
define i1 @index_before_one_in_bounds(i8 %i, i8 %n, i8 %m) {
  %least = call i8 @llvm.umin.i8(i8 %n, i8 %m)
  %inside = icmp ult i8 %i, %least
  %later = icmp ne i8 %i, 0
  %both = and i1 %inside, %later
  br i1 %both, label %check, label %out
check:
  %before = add i8 %i, -1
  %ok = icmp ult i8 %before, %n
  ret i1 %ok
out:
  ret i1 false
}

define i1 @index_before_may_wrap(i8 %i, i8 %n) {
  %inside = icmp ult i8 %i, %n
  br i1 %inside, label %check, label %out
check:
  %before = add i8 %i, -1
  %ok = icmp ult i8 %before, %n
  ret i1 %ok
out:
  ret i1 false
}

; CHECK-LABEL: @access_settles_a_choice(
; CHECK-NEXT: store i8 0, ptr %p
; CHECK-NEXT: ret i32 %y
define i32 @access_settles_a_choice(i1 %c, ptr %p, i32 %x, i32 %y) {
  %address = select i1 %c, ptr null, ptr %p
  %chosen = select i1 %c, i32 %x, i32 %y
  store i8 0, ptr %address
  ret i32 %chosen
}

declare i8 @llvm.umin.i8(i8, i8)
