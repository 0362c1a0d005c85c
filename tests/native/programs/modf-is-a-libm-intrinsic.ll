; The intrinsics with two results.
; expect: 75 200 68 2
declare void @print(i64)
@source = global double 2.75

define void @show(double %x) {
  %scaled = fmul double %x, 100.0
  %whole = fptosi double %scaled to i64
  call void @print(i64 %whole)
  ret void
}

define i32 @main() {
  %x = load volatile double, ptr @source
  %parts = call { double, double } @llvm.modf.f64(double %x)
  %fraction = extractvalue { double, double } %parts, 0
  %whole = extractvalue { double, double } %parts, 1
  call void @show(double %fraction)
  call void @show(double %whole)
  %split = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  %mantissa = extractvalue { double, i32 } %split, 0
  %exponent = extractvalue { double, i32 } %split, 1
  call void @show(double %mantissa)
  %long = sext i32 %exponent to i64
  call void @print(i64 %long)
  ret i32 0
}
