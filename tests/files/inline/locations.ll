; pass: inline
; CHECK-LABEL: @g(
; CHECK-NEXT: #dbg_value(i64 %y, {{.*}}, [[INNER:![0-9]+]])
; CHECK-NEXT: mul i64 %y, %y, !dbg [[INNER]]
; CHECK: [[INNER]] = !DILocation(line: 2, {{.*}}inlinedAt: [[SITE:![0-9]+]])
; CHECK: [[SITE]] = distinct !DILocation(line: 9,
define internal i64 @f(i64 %x) !dbg !5 {
    #dbg_value(i64 %x, !6, !DIExpression(), !7)
  %v = mul i64 %x, %x, !dbg !7
  ret i64 %v
}

define i64 @g(i64 %y) !dbg !8 {
  %v = call i64 @f(i64 %y), !dbg !9
  ret i64 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!5 = distinct !DISubprogram(name: "f", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocalVariable(name: "v", scope: !5, file: !1, type: !4)
!7 = !DILocation(line: 2, scope: !5)
!8 = distinct !DISubprogram(name: "g", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocation(line: 9, scope: !8)
