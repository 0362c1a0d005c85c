; A load leaves its block where it is sure to be safe, sure to run, or can be guarded.
; pass: load2aload
; unchanged: @guard_is_known_too_late

target datalayout = "e-i64:64"

@cell = global i64 5

; CHECK-LABEL: @safe_anywhere
; CHECK: call i64 @aload_i64(ptr @cell)
; CHECK: br i1
define i64 @safe_anywhere(ptr %p, i64 %x, i64 %y) {
entry:
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %skip = icmp eq i64 %w, 0
  br i1 %skip, label %done, label %read
read:
  %item = load i64, ptr @cell
  br label %done
done:
  %r = phi i64 [ %w, %entry ], [ %item, %read ]
  ret i64 %r
}

; CHECK-LABEL: @guarded
; CHECK: select i1 %skip, ptr null, ptr %p
; CHECK: call i64 @aload_i64
; CHECK: br i1
define i64 @guarded(ptr %p, i64 %x, i64 %y) {
entry:
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %skip = icmp eq i64 %x, 0
  br i1 %skip, label %done, label %read
read:
  %item = load i64, ptr %p
  br label %done
done:
  %r = phi i64 [ %w, %entry ], [ %item, %read ]
  ret i64 %r
}

define i64 @guard_is_known_too_late(ptr %p, i64 %x, i64 %y) {
entry:
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %skip = icmp eq i64 %w, 0
  br i1 %skip, label %done, label %read
read:
  %item = load i64, ptr %p
  br label %done
done:
  %r = phi i64 [ %w, %entry ], [ %item, %read ]
  ret i64 %r
}

; CHECK-LABEL: @on_both_arms
; CHECK: call i64 @aload_i64(ptr %p)
; CHECK: br i1
; CHECK-NOT: load
; CHECK: ret i64 %b
define i64 @on_both_arms(ptr %p, i64 %x, i64 %y) {
entry:
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %left = icmp eq i64 %w, 0
  br i1 %left, label %one, label %other
one:
  %first = load i64, ptr %p
  ret i64 %first
other:
  %second = load i64, ptr %p
  %b = mul i64 %second, 3
  ret i64 %b
}
