; !dereferenceable on a guarded load holds only where that load runs. Once it is speculated,
; it cannot justify speculating a second load through its result.
; expect: 5
; pass: -O2
; CHECK: br i1 %is_set
; CHECK: load i32, ptr %target
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"
@holder = global ptr null, align 8
@no = global i1 false

declare i32 @printf(ptr, ...)

define i32 @value_or_five(ptr align 8 dereferenceable(8) %holder, i1 %is_set) noinline {
entry:
  br i1 %is_set, label %read, label %done

read:
  %target = load ptr, ptr %holder, align 8, !dereferenceable !0, !align !0
  %value = load i32, ptr %target, align 4
  br label %done

done:
  %result = phi i32 [ %value, %read ], [ 5, %entry ]
  ret i32 %result
}

define i32 @main() {
  %is_set = load volatile i1, ptr @no
  %result = call i32 @value_or_five(ptr @holder, i1 %is_set)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}

!0 = !{i64 4}
