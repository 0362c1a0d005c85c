; What `dereferenceable` promises ends where something may free the memory.
; pass: licm,simplify-cfg
; CHECK: define i32 @freed_before_loop
; CHECK: use:
; CHECK-NEXT: load i32, ptr %factor
; CHECK: define i32 @not_freed_before_loop
; CHECK: load i32, ptr %factor
; CHECK: loop:
; CHECK: define i32 @freed_before_branch
; CHECK: br i1 %wanted
; CHECK: define i32 @freed_after_branch
; CHECK: select i1 %wanted
; CHECK: define i32 @sanitized
; CHECK: br i1 %wanted
target triple = "x86_64-unknown-linux-gnu"

declare void @release()
declare void @harmless() nofree nosync

define i32 @freed_before_loop(ptr align 4 dereferenceable(4) %factor, i32 %n) {
entry:
  call void @release()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %is_large = icmp ugt i32 %i, 50
  br i1 %is_large, label %use, label %latch
use:
  %f = load i32, ptr %factor, align 4
  br label %latch
latch:
  %term = phi i32 [ %f, %use ], [ 0, %loop ]
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @not_freed_before_loop(ptr align 4 dereferenceable(4) %factor, i32 %n) {
entry:
  call void @harmless()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %is_large = icmp ugt i32 %i, 50
  br i1 %is_large, label %use, label %latch
use:
  %f = load i32, ptr %factor, align 4
  br label %latch
latch:
  %term = phi i32 [ %f, %use ], [ 0, %loop ]
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}

define i32 @freed_before_branch(ptr align 4 dereferenceable(4) %cell, i1 %wanted) {
entry:
  call void @release()
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 4
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 5, %entry ]
  ret i32 %result
}

define i32 @freed_after_branch(ptr align 4 dereferenceable(4) %cell, i1 %wanted) {
entry:
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 4
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 5, %entry ]
  call void @release()
  ret i32 %result
}

define i32 @sanitized(ptr align 4 dereferenceable(4) %cell, i1 %wanted) sanitize_memory {
entry:
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 4
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 5, %entry ]
  ret i32 %result
}
