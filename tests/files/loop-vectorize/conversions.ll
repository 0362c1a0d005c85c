; Saturating conversions and three-way comparisons, on the floats at and around each bound.
; pass: loop-vectorize
; unchanged: @long_word
; expect: 1340
; expect: 132220
; expect: 5100
; expect: 919020
; expect: 556
; expect: 5532
; expect: 2508
target triple = "x86_64-unknown-linux-gnu"

@bits = global [40 x i32] [i32 0, i32 -1090519040, i32 1069547520, i32 1132396544, i32 1132429312, i32 1132462080, i32 -1082130432, i32 1191182080, i32 1191182336, i32 -956301312, i32 -956301056, i32 1325400063, i32 1325400064, i32 -822083584, i32 -822083583, i32 1333788671, i32 1333788672, i32 2139095040, i32 -8388608, i32 2143289344, i32 2143289344, i32 -8388608, i32 2139095040, i32 1333788672, i32 1333788671, i32 -822083583, i32 -822083584, i32 1325400064, i32 1325400063, i32 -956301056, i32 -956301312, i32 1191182336, i32 1191182080, i32 -1082130432, i32 1132462080, i32 1132429312, i32 1132396544, i32 1069547520, i32 -1090519040, i32 0]
@format = constant [4 x i8] c"%u\0A\00"

; CHECK-LABEL: @signed_word(
; CHECK: fcmp {{[a-z]+}} <
define i32 @signed_word(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %place
  %y = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %word = freeze i32 %y
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i32 @llvm.fptosi.sat.i32.f32(float)

; CHECK-LABEL: @unsigned_word(
; CHECK: fcmp {{[a-z]+}} <
define i32 @unsigned_word(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %place
  %y = call i32 @llvm.fptoui.sat.i32.f32(float %x)
  %word = freeze i32 %y
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i32 @llvm.fptoui.sat.i32.f32(float)

; CHECK-LABEL: @unsigned_byte(
; CHECK: fcmp {{[a-z]+}} <
define i32 @unsigned_byte(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %place
  %y = call i8 @llvm.fptoui.sat.i8.f32(float %x)
  %word = zext i8 %y to i32
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i8 @llvm.fptoui.sat.i8.f32(float)

; CHECK-LABEL: @signed_short(
; CHECK: fcmp {{[a-z]+}} <
define i32 @signed_short(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %place
  %y = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  %word = zext i16 %y to i32
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i16 @llvm.fptosi.sat.i16.f32(float)

define i32 @long_word(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %place
  %y = call i64 @llvm.fptosi.sat.i64.f32(float %x)
  %word = trunc i64 %y to i32
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i64 @llvm.fptosi.sat.i64.f32(float)

; CHECK-LABEL: @signed_order(
; CHECK: icmp {{[a-z]+}} <
define i32 @signed_order(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %place
  %y = call i8 @llvm.scmp.i8.i32(i32 %x, i32 1132462080)
  %word = zext i8 %y to i32
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i8 @llvm.scmp.i8.i32(i32, i32)

; CHECK-LABEL: @unsigned_order(
; CHECK: icmp {{[a-z]+}} <
define i32 @unsigned_order(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %place = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %place
  %y = call i8 @llvm.ucmp.i8.i32(i32 %x, i32 1132462080)
  %word = zext i8 %y to i32
  %i.word = trunc i64 %i to i32
  %term = xor i32 %word, %i.word
  %sum.next = add i32 %sum, %term
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %sum.next
}

declare i8 @llvm.ucmp.i8.i32(i32, i32)

define i32 @main() {
  %signed_word = call i32 @signed_word(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %signed_word)
  %unsigned_word = call i32 @unsigned_word(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %unsigned_word)
  %unsigned_byte = call i32 @unsigned_byte(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %unsigned_byte)
  %signed_short = call i32 @signed_short(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %signed_short)
  %long_word = call i32 @long_word(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %long_word)
  %signed_order = call i32 @signed_order(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %signed_order)
  %unsigned_order = call i32 @unsigned_order(ptr @bits, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i32 %unsigned_order)
  ret i32 0
}

declare i32 @printf(ptr, ...)

; Without a blend a maximum is a row of instructions in a vector, but so it is in a scalar.
; CHECK-LABEL: @maximum_with_sse2(
; CHECK: @llvm.maxnum.v2f64
define double @maximum_with_sse2(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %most = phi double [ 0.0, %entry ], [ %most.next, %loop ]
  %place = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %place
  %most.next = call double @llvm.maxnum.f64(double %most, double %x)
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret double %most.next
}

declare double @llvm.maxnum.f64(double, double)
