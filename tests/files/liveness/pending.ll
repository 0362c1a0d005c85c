; A free cast shares its operand's register, and a phi of an asynchronous load is pending too.
; pass:
; target: swpp
; print: liveness
; CHECK: entry: pressure 3; in: %p %c; out: %early(pending) %p
; CHECK: other: pressure 1; in: %p; out: %late
; CHECK: join: pressure 1; in:; out:

target datalayout = "e-i64:64"

declare i32 @aload_i32(ptr)

define i64 @f(ptr %p, i1 %c) {
entry:
  %early = call i32 @aload_i32(ptr %p)
  %wide = zext i32 %early to i64
  br i1 %c, label %other, label %join
other:
  %late = load i64, ptr %p
  br label %join
join:
  %r = phi i64 [ %wide, %entry ], [ %late, %other ]
  ret i64 %r
}
