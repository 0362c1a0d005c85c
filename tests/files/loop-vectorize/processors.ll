; pass: loop-vectorize
; The width of the vectors follows the function's processor, features and preference.
; unchanged: @no_sse
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @baseline(
; CHECK: store <4 x i32>
define void @baseline(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @processor(
; CHECK: store <8 x i32>
define void @processor(ptr %a, i64 %n) "target-cpu"="haswell" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @feature(
; CHECK: store <8 x i32>
define void @feature(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @feature_taken_away(
; CHECK: store <4 x i32>
define void @feature_taken_away(ptr %a, i64 %n) "target-cpu"="haswell" "target-features"="-avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @prefers_128(
; CHECK: store <4 x i32>
define void @prefers_128(ptr %a, i64 %n) "target-features"="+avx2" "prefer-vector-width"="128" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @prefers_512(
; CHECK: store <16 x i32>
define void @prefers_512(ptr %a, i64 %n) "target-cpu"="x86-64-v4" "prefer-vector-width"="512" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @no_sse(ptr %a, i64 %n) "target-features"="-sse2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = add i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
