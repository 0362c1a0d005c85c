; pass: simplify-cfg
; unchanged: @two_tests_stay @cases_with_a_gap

; CHECK-LABEL: @chain(
; CHECK-NEXT: switch i8 %x
; CHECK-NOT: icmp
; CHECK: ret i32 0
define i32 @chain(i8 %x) {
  %a = icmp eq i8 %x, 1
  br i1 %a, label %one, label %second
second:
  %b = icmp ne i8 %x, 2
  br i1 %b, label %third, label %two
third:
  %c = icmp eq i8 %x, 1
  %d = icmp eq i8 %x, 9
  %e = or i1 %c, %d
  br i1 %e, label %nine, label %none
one:
  ret i32 1
two:
  ret i32 2
nine:
  ret i32 9
none:
  ret i32 0
}

define i32 @two_tests_stay(i8 %x) {
  %a = icmp eq i8 %x, 1
  br i1 %a, label %one, label %second
second:
  %b = icmp eq i8 %x, 2
  br i1 %b, label %two, label %none
one:
  ret i32 1
two:
  ret i32 2
none:
  ret i32 0
}

; CHECK-LABEL: @cases_in_a_row(
; CHECK: icmp ult i8 {{.*}}, 3
define i32 @cases_in_a_row(i8 %x) {
  switch i8 %x, label %no [ i8 -1, label %yes  i8 1, label %yes  i8 0, label %yes  i8 7, label %no ]
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @cases_with_a_gap(i8 %x) {
  switch i8 %x, label %no [ i8 -1, label %yes  i8 1, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @no_default(
; CHECK: icmp eq i8 %bit, 0
; CHECK-NOT: ret i32 2
define i32 @no_default(i8 %x) {
  %bit = and i8 %x, 4
  switch i8 %bit, label %never [ i8 0, label %no  i8 4, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
never:
  ret i32 2
}

; CHECK-LABEL: @three_way(
; CHECK-NEXT: icmp slt i8 %x, %y
; CHECK-NOT: switch
; CHECK: ret i32 2
define i32 @three_way(i8 %x, i8 %y) {
  %order = call i8 @llvm.scmp.i8.i8(i8 %x, i8 %y)
  switch i8 %order, label %greater [ i8 -1, label %less  i8 0, label %equal ]
less:
  ret i32 0
equal:
  ret i32 1
greater:
  ret i32 2
}

declare i8 @llvm.scmp.i8.i8(i8, i8)
