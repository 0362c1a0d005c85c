; pass: inline
declare void @use(ptr)

define internal i32 @by_value(ptr byval(i32) %p) {
  store i32 5, ptr %p
  tail call void @use(ptr null)
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @copies(
; CHECK-NEXT: [[COPY:%.*]] = alloca i32
; CHECK-NEXT: @llvm.lifetime.start.p0(ptr [[COPY]])
; CHECK-NEXT: @llvm.memcpy
; CHECK-NEXT: store i32 5, ptr [[COPY]]
; CHECK-NOT: tail
; CHECK: @llvm.lifetime.end.p0(ptr [[COPY]])
define i32 @copies(ptr %p) {
  %v = tail call i32 @by_value(ptr byval(i32) %p)
  ret i32 %v
}

define internal void @grows_stack(i8 %n) alwaysinline {
  %s = alloca i8, i8 %n
  call void @use(ptr %s)
  ret void
}

; CHECK-LABEL: @restores(
; CHECK-NEXT: @llvm.stacksave
; CHECK-NEXT: alloca i8, i8 %n
; CHECK: @llvm.stackrestore
define void @restores(i8 %n) {
  call void @grows_stack(i8 %n)
  ret void
}

define internal void @fill(ptr noalias %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = load i8, ptr %from
  %p = getelementptr i8, ptr %to, i64 %i
  store i8 %v, ptr %p
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Each copy has its own scope, as the second reads what the first writes.
; CHECK-LABEL: @scopes(
; CHECK: load i8, ptr %q, align 1, !noalias [[FIRST:![0-9]+]]
; CHECK: store i8 {{.*}}, !alias.scope [[FIRST]]
; CHECK-NOT: [[FIRST]]
; CHECK: load i8, ptr %p, align 1, !noalias
; CHECK-NOT: [[FIRST]]
; CHECK: ret void
define void @scopes(ptr %p, ptr %q) {
  call void @fill(ptr %p, ptr %q)
  call void @fill(ptr %q, ptr %p)
  ret void
}

define internal void @spins(i1 %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @may_now_spin(
; CHECK-SAME: [[SPINS:#[0-9]+]]
; CHECK: [[SPINS]] = { nofree norecurse nosync nounwind memory(none) }
define void @may_now_spin(i1 %c) mustprogress {
  call void @spins(i1 %c)
  ret void
}
