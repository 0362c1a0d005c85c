; A function that is yet to get its entry hook is neither inlined, nor free of effects, nor turned into a loop.
; pass: -O2
; CHECK-LABEL: @count_down(
; CHECK: call {{.*}}@count_down(
; CHECK-LABEL: @twice(
; CHECK-COUNT-2: call {{.*}}@next(
define internal i32 @next(i32 %x) "instrument-function-entry"="__cyg_profile_func_enter" {
  %y = add i32 %x, 1
  ret i32 %y
}

define void @count_down(i32 %n) "instrument-function-entry"="__cyg_profile_func_enter" {
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %more
more:
  %m = sub i32 %n, 1
  call void @count_down(i32 %m)
  ret void
done:
  ret void
}

define void @twice(i32 %x) {
  call i32 @next(i32 %x)
  call i32 @next(i32 %x)
  ret void
}
