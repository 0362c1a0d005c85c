; expect: 3 0 1 33

declare void @print(i64)
declare double @sqrt(double)
declare float @sqrtf(float)
declare ptr @__errno_location()

@inputs = global { double, float } { double 9.0, float -1.0 }

define void @print_errno() {
  %errno = call ptr @__errno_location()
  %code = load volatile i32, ptr %errno
  %wide = sext i32 %code to i64
  call void @print(i64 %wide)
  ret void
}

define i32 @main() {
  %errno = call ptr @__errno_location()
  %nine = load volatile double, ptr @inputs
  %root = call double @sqrt(double %nine)
  %whole = fptosi double %root to i64
  call void @print(i64 %whole)
  store volatile i32 0, ptr %errno
  %again = call double @sqrt(double %root)
  store volatile double %again, ptr @inputs
  call void @print_errno()

  %second = getelementptr i8, ptr @inputs, i64 8
  %negative = load volatile float, ptr %second
  %nan = call float @sqrtf(float %negative)
  %code = load volatile i32, ptr %errno
  %is_nan = fcmp uno float %nan, %nan
  %flag = zext i1 %is_nan to i64
  call void @print(i64 %flag)
  %wide = sext i32 %code to i64
  call void @print(i64 %wide)
  ret i32 0
}
