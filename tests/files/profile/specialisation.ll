; A specialised copy takes its calls' share of the entry count, and keeps the function's other properties.
; pass: global-opt
; CHECK: @repeat(i32 %x) {{.*}}!prof [[REST:![0-9]+]]
; CHECK: @repeat.specialized.0(i32 %x) {{.*}}unnamed_addr {{.*}}!prof [[SHARE:![0-9]+]] {{.*}}!pcsections
; CHECK: [[REST]] = !{!"function_entry_count", i64 25}
; CHECK: [[SHARE]] = !{!"function_entry_count", i64 75}
define internal i32 @repeat(i32 %divisor, i32 %x) unnamed_addr !prof !1 !pcsections !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v0 = phi i32 [ %x, %entry ], [ %step, %loop ]
  %v1 = xor i32 %v0, 3
  %v2 = mul i32 %v1, 5
  %v3 = xor i32 %v2, 7
  %v4 = mul i32 %v3, 9
  %v5 = xor i32 %v4, 11
  %v6 = mul i32 %v5, 13
  %v7 = xor i32 %v6, 15
  %v8 = mul i32 %v7, 17
  %v9 = xor i32 %v8, 19
  %v10 = mul i32 %v9, 21
  %v11 = xor i32 %v10, 23
  %v12 = mul i32 %v11, 25
  %v13 = xor i32 %v12, 27
  %v14 = mul i32 %v13, 29
  %v15 = xor i32 %v14, 31
  %v16 = mul i32 %v15, 33
  %v17 = xor i32 %v16, 35
  %v18 = mul i32 %v17, 37
  %v19 = xor i32 %v18, 39
  %v20 = mul i32 %v19, 41
  %v21 = xor i32 %v20, 43
  %v22 = mul i32 %v21, 45
  %v23 = xor i32 %v22, 47
  %v24 = mul i32 %v23, 49
  %v25 = xor i32 %v24, 51
  %v26 = mul i32 %v25, 53
  %v27 = xor i32 %v26, 55
  %v28 = mul i32 %v27, 57
  %v29 = xor i32 %v28, 59
  %v30 = mul i32 %v29, 61
  %v31 = xor i32 %v30, 63
  %v32 = mul i32 %v31, 65
  %v33 = xor i32 %v32, 67
  %v34 = mul i32 %v33, 69
  %v35 = xor i32 %v34, 71
  %v36 = mul i32 %v35, 73
  %step = udiv i32 %v36, %divisor
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %step
}

define i32 @caller(i1 %c, i32 %x, i32 %y) !prof !1 {
  br i1 %c, label %often, label %seldom, !prof !0
often:
  %a = call i32 @repeat(i32 3, i32 %x)
  ret i32 %a
seldom:
  %b = call i32 @repeat(i32 7, i32 %y)
  ret i32 %b
}

!0 = !{!"branch_weights", i32 3, i32 1}
!1 = !{!"function_entry_count", i64 100}
!3 = !{!"covered"}
