; A variadic function reads arguments from both kinds of register and from the stack, through a copy of its list.
; expect: 132
declare void @print(i64)

define i64 @total(i32 %count, ...) noinline {
entry:
  %original = alloca [32 x i8], align 8
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start.p0(ptr %original)
  call void @llvm.va_copy.p0(ptr %list, ptr %original)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %int = va_arg ptr %list, i64
  %float = va_arg ptr %list, double
  %whole = fptosi double %float to i64
  %both = add i64 %int, %whole
  %more = add i64 %sum, %both
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %end, label %loop
end:
  call void @llvm.va_end.p0(ptr %list)
  ret i64 %more
}

define i32 @main() {
  %sum = call i64 (i32, ...) @total(i32 11, i64 1, double 1.5, i64 2, double 2.5, i64 3, double 3.5, i64 4, double 4.5, i64 5, double 5.5, i64 6, double 6.5, i64 7, double 7.5, i64 8, double 8.5, i64 9, double 9.5, i64 10, double 10.5, i64 11, double 11.5)
  call void @print(i64 %sum)
  ret i32 0
}
