; pass: jump-threading
; unchanged: @header_is_not_copied @convergent_is_not_copied @test_decides_nothing

; CHECK-LABEL: @constant_input(
; CHECK: a:
; CHECK-NEXT: call void @log(i32 0)
; CHECK-NEXT: br label %ok
define i32 @constant_input(i1 %c, i32 %e) {
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %s = phi i32 [ 0, %a ], [ %e, %b ]
  %n = add i32 %s, 1
  call void @log(i32 %s)
  %z = icmp eq i32 %s, 0
  br i1 %z, label %ok, label %fail
ok:
  ret i32 %n
fail:
  ret i32 %s
}

; CHECK-LABEL: @tested_before(
; CHECK: call void @log(i32 1)
; CHECK-NEXT: br label %yes
define i32 @tested_before(i32 %x) {
  %c = icmp ugt i32 %x, 9
  br i1 %c, label %a, label %join
a:
  call void @log(i32 1)
  br label %join
join:
  %d = icmp ugt i32 %x, 4
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @test_decides_nothing(i32 %x, i32 %y) {
  %c = icmp ugt i32 %x, %y
  br i1 %c, label %a, label %join
a:
  call void @log(i32 1)
  br label %join
join:
  %d = icmp sgt i32 %x, %y
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @two_steps_back(
; CHECK: a:
; CHECK-NEXT: call void @log(i32 2)
; CHECK-NEXT: br label %one
define i32 @two_steps_back(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %inner, label %outer
inner:
  br i1 %d, label %a, label %cleanup
a:
  br label %cleanup
cleanup:
  %first = phi i32 [ 1, %a ], [ %x, %inner ]
  call void @log(i32 2)
  br label %outer
outer:
  %second = phi i32 [ %first, %cleanup ], [ %x, %entry ]
  switch i32 %second, label %other [ i32 1, label %one  i32 2, label %two ]
one:
  ret i32 1
two:
  ret i32 2
other:
  ret i32 0
}

; CHECK-LABEL: @select_becomes_a_branch(
; CHECK-NOT: select
; CHECK: ret
define i32 @select_becomes_a_branch(i1 %c, i1 %d, i32 %x) {
entry:
  br i1 %c, label %a, label %join
a:
  %chosen = select i1 %d, i32 0, i32 %x
  br label %join
join:
  %s = phi i32 [ %chosen, %a ], [ %x, %entry ]
  %z = icmp eq i32 %s, 0
  br i1 %z, label %ok, label %fail
ok:
  ret i32 1
fail:
  ret i32 %s
}

define void @header_is_not_copied() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %body ]
  %c = icmp ult i32 %i, 3
  br i1 %c, label %body, label %out
body:
  %j = add i32 %i, 1
  br label %loop
out:
  ret void
}

define i32 @convergent_is_not_copied(i1 %c, i1 %d) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %s = phi i1 [ true, %a ], [ %d, %entry ]
  call void @log(i32 0) convergent
  br i1 %s, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

declare void @log(i32)
