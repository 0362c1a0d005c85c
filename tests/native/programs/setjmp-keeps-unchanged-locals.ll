; What is not changed between setjmp and longjmp keeps its value, in a frame that moves too.
; expect: 0 1 2 3 4 5 6 7 8 9 10 11 12 13
; expect: 28 29 30 31 32 33 34 35 36 37 38 39 40 41
declare void @print(i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
@handler = global [64 x i64] zeroinitializer, align 16
@count = global i64 0, align 8

define i64 @next() noinline {
  %old = atomicrmw add ptr @count, i64 1 monotonic
  ret i64 %old
}

define weak void @fail(...) {
  call void @_longjmp(ptr @handler, i32 1)
  unreachable
}

define void @fixed(i64 %n) noinline {
  %a0 = call i64 @next()
  %a1 = call i64 @next()
  %a2 = call i64 @next()
  %a3 = call i64 @next()
  %a4 = call i64 @next()
  %a5 = call i64 @next()
  %a6 = call i64 @next()
  %a7 = call i64 @next()
  %a8 = call i64 @next()
  %a9 = call i64 @next()
  %a10 = call i64 @next()
  %a11 = call i64 @next()
  %a12 = call i64 @next()
  %a13 = call i64 @next()
  %again = call i32 @_setjmp(ptr @handler)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %first, label %second
first:
  %b0 = call i64 @next()
  %b1 = call i64 @next()
  %b2 = call i64 @next()
  %b3 = call i64 @next()
  %b4 = call i64 @next()
  %b5 = call i64 @next()
  %b6 = call i64 @next()
  %b7 = call i64 @next()
  %b8 = call i64 @next()
  %b9 = call i64 @next()
  %b10 = call i64 @next()
  %b11 = call i64 @next()
  %b12 = call i64 @next()
  %b13 = call i64 @next()
  call void (...) @fail(i64 %b0, i64 %b1, i64 %b2, i64 %b3, i64 %b4, i64 %b5, i64 %b6, i64 %b7, i64 %b8, i64 %b9, i64 %b10, i64 %b11, i64 %b12, i64 %b13)
  unreachable
second:
  call void @print(i64 %a0)
  call void @print(i64 %a1)
  call void @print(i64 %a2)
  call void @print(i64 %a3)
  call void @print(i64 %a4)
  call void @print(i64 %a5)
  call void @print(i64 %a6)
  call void @print(i64 %a7)
  call void @print(i64 %a8)
  call void @print(i64 %a9)
  call void @print(i64 %a10)
  call void @print(i64 %a11)
  call void @print(i64 %a12)
  call void @print(i64 %a13)
  ret void
}

define void @moving(i64 %n) noinline {
  %early = alloca i8, i64 %n
  store volatile i8 1, ptr %early
  %a0 = call i64 @next()
  %a1 = call i64 @next()
  %a2 = call i64 @next()
  %a3 = call i64 @next()
  %a4 = call i64 @next()
  %a5 = call i64 @next()
  %a6 = call i64 @next()
  %a7 = call i64 @next()
  %a8 = call i64 @next()
  %a9 = call i64 @next()
  %a10 = call i64 @next()
  %a11 = call i64 @next()
  %a12 = call i64 @next()
  %a13 = call i64 @next()
  %again = call i32 @_setjmp(ptr @handler)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %first, label %second
first:
  %late = alloca i8, i64 %n
  call void @llvm.memset.p0.i64(ptr %late, i8 -1, i64 %n, i1 true)
  %b0 = call i64 @next()
  %b1 = call i64 @next()
  %b2 = call i64 @next()
  %b3 = call i64 @next()
  %b4 = call i64 @next()
  %b5 = call i64 @next()
  %b6 = call i64 @next()
  %b7 = call i64 @next()
  %b8 = call i64 @next()
  %b9 = call i64 @next()
  %b10 = call i64 @next()
  %b11 = call i64 @next()
  %b12 = call i64 @next()
  %b13 = call i64 @next()
  call void (...) @fail(i64 %b0, i64 %b1, i64 %b2, i64 %b3, i64 %b4, i64 %b5, i64 %b6, i64 %b7, i64 %b8, i64 %b9, i64 %b10, i64 %b11, i64 %b12, i64 %b13)
  unreachable
second:
  call void @print(i64 %a0)
  call void @print(i64 %a1)
  call void @print(i64 %a2)
  call void @print(i64 %a3)
  call void @print(i64 %a4)
  call void @print(i64 %a5)
  call void @print(i64 %a6)
  call void @print(i64 %a7)
  call void @print(i64 %a8)
  call void @print(i64 %a9)
  call void @print(i64 %a10)
  call void @print(i64 %a11)
  call void @print(i64 %a12)
  call void @print(i64 %a13)
  ret void
}

define i32 @main() {
  call void @fixed(i64 0)
  call void @moving(i64 999)
  ret i32 0
}
