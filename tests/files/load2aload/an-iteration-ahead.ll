; A loop issues the next iteration's load, guarded by its exit test.
; pass: load2aload

target datalayout = "e-i64:64"

; CHECK-LABEL: @ahead
; CHECK: ptr %p, ptr null
; CHECK: call i64 @aload_i64
; CHECK: head:
; CHECK: icmp ult i64 %i.next, %n
; CHECK: ptr null
; CHECK: call i64 @aload_i64
; CHECK: br label %head
define i64 @ahead(ptr %p, ptr %q, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr i64, ptr %p, i64 %i
  %item = load i64, ptr %at
  %sum.next = add i64 %sum, %item
  %i.next = add i64 %i, 1
  br label %head
done:
  ret i64 %sum
}

; CHECK-LABEL: @store_comes_between
; CHECK-NOT: select
; CHECK: store
; CHECK: load
define i64 @store_comes_between(ptr %p, ptr %q, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %done
body:
  store i64 %sum, ptr %q
  %at = getelementptr i64, ptr %p, i64 %i
  %item = load i64, ptr %at
  %sum.next = add i64 %sum, %item
  %i.next = add i64 %i, 1
  br label %head
done:
  ret i64 %sum
}

; The counter's step comes right after the value's one use, just where the next load is issued.
; CHECK-LABEL: @step_follows_the_use
; CHECK-COUNT-2: call i64 @aload_i64
define void @step_follows_the_use(ptr noalias %p, ptr %q, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr i64, ptr %p, i64 %i
  %item = load i64, ptr %at
  store i64 %item, ptr %q
  %i.next = add i64 %i, 1
  br label %head
done:
  ret void
}
