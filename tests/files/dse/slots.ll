; pass: dse
; unchanged: @read_by_callee @read_next_iteration @written_between
declare void @use(ptr)

; CHECK-LABEL: @dies_at_return
; CHECK: store i32 1
; CHECK-NOT: store
; CHECK: ret void
define void @dies_at_return() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @use(ptr %s)
  store i32 2, ptr %s
  ret void
}

define void @read_by_callee() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @use(ptr %s)
  ret void
}

define i32 @read_next_iteration(i8 %n) {
entry:
  %s = alloca i32
  store i32 1, ptr %s
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %s
  %w = mul i32 %v, 3
  store i32 %w, ptr %s
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %v
}

; CHECK-LABEL: @writes_back
; CHECK-NEXT: ret void
define void @writes_back(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret void
}

define void @written_between(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 7, ptr %q
  store i32 %v, ptr %p
  ret void
}
