; Each loop runs for 125 to 140 iterations, from each of several starts, over numbers with one special among them.
; pass: loop-look-ahead,simplify-cfg
; unchanged: @inexact_factor @plain_sum @clamped @squared @two_recurrences @short @slow_body @flushing @not_to_be_unrolled
; expect: 950516781
target triple = "x86_64-unknown-linux-gnu"

@numbers = global [140 x float] zeroinitializer
; Ordinary numbers, both zeros, the least and the greatest float, and the infinities.
@special = constant [8 x float] [float 1.5, float -7.0, float 0.0, float -0.0, float 0x36A0000000000000, float 0x47EFFFFFE0000000, float 0x7FF0000000000000, float 0xFFF0000000000000]
@format = constant [4 x i8] c"%u\0A\00"

; CHECK-LABEL: @mean(
; CHECK: icmp uge i64 {{.*}}, 128
; CHECK: fmul float {{.*}}, 8.0
; CHECK: fmul float {{.*}}, 6.25
; CHECK: icmp eq i32
; CHECK: br i1 {{.*}} !prof
define float @mean(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; CHECK-LABEL: @cheapest_path(
; CHECK: icmp eq i32
; CHECK: br i1 {{.*}} !prof
define float @cheapest_path(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %less = fcmp olt float %r, %limit
  %least = select i1 %less, float %r, float %limit
  %new = fadd float %x, %least
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; CHECK-LABEL: @queue(
; CHECK: fcmp ogt
; CHECK: icmp eq i32
; CHECK: br i1 {{.*}} !prof
define float @queue(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %left = fsub float %r, %x
  %new = call float @llvm.maximum.f32(float %limit, float %left)
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; CHECK-LABEL: @doubles(
; CHECK: icmp eq i64
; CHECK: br i1 {{.*}} !prof
define double @doubles(ptr %p, double %start, double %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi double [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr double, ptr %p, i64 %i
  %x = load double, ptr %at
  %sum = fadd double %x, %r
  %new = fmul double %sum, 0.25
  store double %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret double %new
}

define float @inexact_factor(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.75
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @plain_sum(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %new = fadd float %x, %r
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @clamped(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %above = call float @llvm.maximum.f32(float %sum, float 0.0)
  %new = call float @llvm.minimum.f32(float %above, float %limit)
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @squared(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %square = fmul float %r, %r
  %sum = fadd float %square, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @two_recurrences(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %other = phi float [ %limit, %entry ], [ %product, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.5
  %product = fmul float %other, %x
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @short(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @slow_body(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %part = fdiv float %x, %limit
  %share = fdiv float %part, %start
  %sum = fadd float %share, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @flushing(ptr %p, float %start, float %limit, i64 %n) "denormal-fp-math"="preserve-sign" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

define float @not_to_be_unrolled(ptr %p, float %start, float %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %r = phi float [ %start, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = fadd float %x, %r
  %new = fmul float %sum, 0.5
  store float %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret float %new
}

define i32 @trial(ptr %kernel, i64 %case, i32 %hash) {
entry:
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %next, %fill ]
  %mixed = mul i64 %i, 37
  %small = srem i64 %mixed, 11
  %whole = sitofp i64 %small to float
  %number = fmul float %whole, 0xBFB99999A0000000
  %at = getelementptr float, ptr @numbers, i64 %i
  store float %number, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 140
  br i1 %more, label %fill, label %run
run:
  %low = and i64 %case, 7
  %high = lshr i64 %case, 3
  %first = getelementptr float, ptr @special, i64 %low
  %second = getelementptr float, ptr @special, i64 %high
  %odd = load float, ptr %first
  %start = load float, ptr %second
  %middle = getelementptr float, ptr @numbers, i64 %case
  store float %odd, ptr %middle
  %extra = and i64 %case, 15
  %n = add i64 %extra, 125
  %result = call float %kernel(ptr @numbers, float %start, float 0.25, i64 %n)
  br label %digest
digest:
  %j = phi i64 [ 0, %run ], [ %after, %digest ]
  %old = phi i32 [ %hash, %run ], [ %new, %digest ]
  %from = getelementptr float, ptr @numbers, i64 %j
  %found = load float, ptr %from
  %is_nan = fcmp uno float %found, 0.0
  %kept = select i1 %is_nan, float 7.0, float %found
  %bits = bitcast float %kept to i32
  %scaled = mul i32 %old, 31
  %new = add i32 %scaled, %bits
  %after = add nuw i64 %j, 1
  %goes_on = icmp ult i64 %after, 140
  br i1 %goes_on, label %digest, label %done
done:
  ret i32 %new
}

define i32 @main() {
entry:
  br label %loop
loop:
  %case = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash0 = phi i32 [ 0, %entry ], [ %hash3, %loop ]
  %hash1 = call i32 @trial(ptr @mean, i64 %case, i32 %hash0)
  %hash2 = call i32 @trial(ptr @cheapest_path, i64 %case, i32 %hash1)
  %hash3 = call i32 @trial(ptr @queue, i64 %case, i32 %hash2)
  %next = add nuw i64 %case, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %hash3)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare float @llvm.maximum.f32(float, float)
declare float @llvm.minimum.f32(float, float)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
