; Strides, and dependences with their direction and distance.
; pass:
; print: loop-access
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK: #0 load %x.at: stride 4
; CHECK: #2 -> #0: backward, distance 2
; CHECK: #1 -> #2: unknown, settled by a check
; CHECK: #2 -> #3: forward, distance 1
define void @mixed(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y.at = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at, align 4
  %to.i = add nsw i64 %i, 2
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %z.at.i = add nsw i64 %i, 1
  %z.at = getelementptr inbounds i32, ptr %a, i64 %z.at.i
  %z = load i32, ptr %z.at, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
