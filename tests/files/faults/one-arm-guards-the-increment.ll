; Both arms add one to %i, and only the first is guarded against wrapping.
; pass: indvars
; expect: 33586
@format = constant [5 x i8] c"%ld\0A\00"
@seen = global i32 0
declare i32 @printf(ptr, ...)

define i64 @kernel(i8 %limit) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %trip = phi i32 [ 0, %entry ], [ %trips, %latch ]
  %sum = phi i64 [ 0, %entry ], [ %total, %latch ]
  %wide = zext i8 %i to i64
  %total = add i64 %sum, %wide
  %small = icmp ult i8 %i, %limit
  br i1 %small, label %guarded, label %unguarded
guarded:
  %a = add i8 %i, 1
  store volatile i32 1, ptr @seen
  br label %latch
unguarded:
  %b = add i8 %i, 1
  br label %latch
latch:
  %next = phi i8 [ %a, %guarded ], [ %b, %unguarded ]
  %trips = add i32 %trip, 1
  %more = icmp ult i32 %trips, 300
  br i1 %more, label %loop, label %end
end:
  ret i64 %total
}

define i32 @main() {
  %sum = call i64 @kernel(i8 9)
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret i32 0
}
