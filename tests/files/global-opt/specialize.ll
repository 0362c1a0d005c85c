; A function is copied for a callback that its loop calls, but not for one that it calls once.
; pass: global-opt
define i32 @inc(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define i32 @dec(i32 %x) {
  %y = sub i32 %x, 1
  ret i32 %y
}

; CHECK-LABEL: @repeat(i32 %x)
; CHECK: call i32 @dec(
define internal i32 @repeat(ptr %f, i32 %x) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v0 = phi i32 [ %x, %entry ], [ %step, %loop ]
    #dbg_value(i32 %v0, !5, !DIExpression(), !4)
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
  %v37 = xor i32 %v36, 75
  %v38 = mul i32 %v37, 77
  %v39 = xor i32 %v38, 79
  %v40 = mul i32 %v39, 81
  %step = call i32 %f(i32 %v40), !dbg !4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %step
}

; CHECK-LABEL: @finish(ptr %f, i32 %x)
define internal i32 @finish(ptr %f, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v0 = phi i32 [ %x, %entry ], [ %v40, %loop ]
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
  %v37 = xor i32 %v36, 75
  %v38 = mul i32 %v37, 77
  %v39 = xor i32 %v38, 79
  %v40 = mul i32 %v39, 81
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  %step = call i32 %f(i32 %v40)
  ret i32 %step
}

; CHECK-LABEL: @all(
; CHECK-NEXT: call fastcc i32 @repeat.specialized.0(i32 %x)
; CHECK-NEXT: call fastcc i32 @repeat(i32 %a)
; CHECK-LABEL: define internal fastcc i32 @repeat.specialized.0(
; CHECK: #dbg_value(i32 %v0
; CHECK: call i32 @inc(
; CHECK: inlinedAt:
define i32 @all(i32 %x) {
  %a = call i32 @repeat(ptr @inc, i32 %x)
  %b = call i32 @repeat(ptr @dec, i32 %a)
  %c = call i32 @finish(ptr @inc, i32 %b)
  %d = call i32 @finish(ptr @dec, i32 %c)
  ret i32 %d
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "repeat.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "repeat", file: !1, line: 1, type: !6, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !8)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DILocalVariable(name: "v", scope: !3, type: !7)
!6 = !DISubroutineType(types: !{})
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !{!5}
