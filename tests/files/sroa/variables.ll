; pass: sroa
; CHECK-NOT: #dbg_declare
; CHECK: #dbg_value(i32 %a, {{.*}}DW_OP_LLVM_fragment, 0, 32)
; CHECK-NEXT: #dbg_value(i32 %b, {{.*}}DW_OP_LLVM_fragment, 32, 32)
; CHECK-NOT: #dbg_declare
define i32 @f(i32 %a, i32 %b) !dbg !5 {
  %s = alloca { i32, i32 }
    #dbg_declare(ptr %s, !6, !DIExpression(), !7)
  store i32 %a, ptr %s
  %p = getelementptr i8, ptr %s, i64 4
  store i32 %b, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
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
