; pass: dse
; unchanged: @after_another_value @after_an_unknown_call @negative_zero @not_zeroed @second_time_round
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @calloc(i64, i64)
declare noalias ptr @malloc(i64)
declare void @see(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; CHECK-LABEL: @fresh(
; CHECK-NOT: store ptr null
; CHECK-NOT: call void @llvm.memset
; CHECK: ret
define ptr @fresh(i64 %key) {
  %node = call ptr @calloc(i64 1, i64 48)
  store i64 %key, ptr %node
  %next = getelementptr inbounds i8, ptr %node, i64 8
  store ptr null, ptr %next
  %rest = getelementptr inbounds i8, ptr %node, i64 16
  call void @llvm.memset.p0.i64(ptr %rest, i8 0, i64 32, i1 false)
  ret ptr %node
}

define ptr @after_another_value(i1 %second, i64 %key) {
  %pair = call ptr @calloc(i64 2, i64 8)
  %index = zext i1 %second to i64
  %chosen = getelementptr inbounds i64, ptr %pair, i64 %index
  store i64 %key, ptr %chosen
  store i64 0, ptr %pair
  ret ptr %pair
}

define ptr @after_an_unknown_call() {
  %p = call ptr @calloc(i64 1, i64 8)
  call void @see(ptr %p)
  store i64 0, ptr %p
  ret ptr %p
}

define ptr @negative_zero() {
  %p = call ptr @calloc(i64 1, i64 8)
  store double -0.0, ptr %p
  ret ptr %p
}

define ptr @not_zeroed() {
  %p = call ptr @malloc(i64 8)
  store i64 0, ptr %p
  ret ptr %p
}

define ptr @second_time_round() {
entry:
  %p = call ptr @calloc(i64 1, i64 8)
  br label %loop
loop:
  %again = phi i1 [ true, %entry ], [ false, %loop ]
  store i64 0, ptr %p
  call void @see(ptr %p)
  br i1 %again, label %loop, label %done
done:
  ret ptr %p
}
