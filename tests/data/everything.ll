; One of each thing that the text and the stored form can hold.
source_filename = "everything.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm ".globl marker"

%pair = type { i8, [3 x i32] }
%"packed one" = type <{ i8, i64 }>
%hidden = type opaque

$shared = comdat any
$other = comdat nodeduplicate

@shared = linkonce_odr hidden global %pair { i8 1, [3 x i32] [i32 1, i32 undef, i32 poison] }, comdat, align 4
@text = private unnamed_addr constant [4 x i8] c"a\22\FF\00", section ".rodata.x", partition "p", comdat($other)
@0 = internal thread_local(localexec) global %"packed one" zeroinitializer, no_sanitize_address
@outside = external dso_local addrspace(1) externally_initialized global %hidden
@wide = global i200 -170141183460469231731687303715884105729, code_model "large"
@floats = constant { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF4000000000000, double -1.500000e+00, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@offset = global i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr inbounds (%pair, ptr @shared, i64 0, i32 1, i64 2) to i64), i64 ptrtoint (ptr @0 to i64)) to i32)
@targets = global [2 x ptr] [ptr blockaddress(@jumps, %far), ptr dso_local_equivalent @jumps]
@another = weak alias %pair, ptr @shared
@chosen = ifunc void (), ptr @resolve

declare i32 @personality(...)
declare noalias ptr @allocate(i64 noundef) allocsize(0) allockind("alloc,uninitialized") "alloc-family"="mine"
declare cc 42 range(i8 -1, 2) i8 @takes(ptr byval(%pair) align 4, ptr captures(none) dereferenceable(8), ...) memory(read, argmem: readwrite)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define ptr @resolve() prefix i32 7 !dbg !3 {
  %1 = alloca i32, i64 2, align 16, !DIAssignID !8
    #dbg_declare(ptr %1, !5, !DIExpression(), !6)
    #dbg_assign(i32 0, !5, !DIExpression(), !8, ptr %1, !DIExpression(), !6)
    #dbg_value(!DIArgList(i32 1, ptr %1), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !6)
    #dbg_label(!7, !6)
  ret ptr null, !dbg !6
}

define <2 x float> @arithmetic(i32 %a, <2 x float> %v, <vscale x 2 x i8> %s, ptr %p) nounwind uwtable align 32 gc "shadow-stack" {
  %sum = add nuw nsw i32 %a, -1
  %or = or disjoint i32 %sum, 1073741824
  %half = ashr exact i32 %or, 1
  %long = zext nneg i32 %half to i64
  %less = icmp samesign ult i64 %long, 5
  %minus = fneg fast <2 x float> %v
  %lane = extractelement <2 x float> %minus, i32 0
  %ordered = fcmp nnan ole float %lane, 1.0
  %back = insertelement <2 x float> splat (float 2.0), float %lane, i64 1
  %mixed = shufflevector <2 x float> %back, <2 x float> %v, <2 x i32> <i32 3, i32 poison>
  %picked = select i1 %less, <2 x float> %mixed, <2 x float> zeroinitializer
  %whole = insertvalue %pair undef, i32 %a, 1, 2
  %part = extractvalue %pair %whole, 1
  %frozen = freeze [3 x i32] %part
  %more = add <vscale x 2 x i8> %s, splat (i8 3)
  %scaled = getelementptr <vscale x 2 x i8>, ptr %p, i64 %long
  %many = getelementptr inbounds nuw %pair, ptr %p, <2 x i64> <i64 1, i64 2>, i32 1, i32 %a
  ret <2 x float> %picked
}

define void @memory(ptr %p, ...) {
  %v = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4, !tbaa !10
  store i32 %v, ptr %p, align 1, !mine !{!"x", null, ptr @shared}
  %old = atomicrmw umax ptr %p, i32 %v monotonic, align 8
  %both = cmpxchg weak ptr %p, i32 %old, i32 0 acq_rel acquire, align 4
  fence seq_cst
  %next = va_arg ptr %p, i64
  call void @llvm.experimental.noalias.scope.decl(metadata !13)
  %r = tail call cc 42 i8 (ptr, ptr, ...) @takes(ptr byval(%pair) align 4 %p, ptr nonnull %p, i64 %next) cold [ "deopt"(i32 %v) ]
  ret void
}

define i32 @jumps(i32 %x, ptr %to) personality ptr @personality {
entry:
  switch i32 %x, label %early [ i32 1, label %join
                                i32 2, label %join ]
late:
  %twice = shl i32 %defined.later, 1
  indirectbr ptr %to, [label %far, label %join]
early:
  %defined.later = call i32 asm sideeffect "nop", "=r"()
  callbr void asm "", "!i"() to label %late [label %far]
far:
  %memory = invoke ptr @allocate(i64 4) to label %join unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
join:
  %"the result" = phi i32 [ %again, %join ], [ 0, %entry ], [ %twice, %late ], [ 0, %entry ], [ 3, %far ]
  %again = sub i32 %"the result", 1
  %done = icmp eq i32 %again, 0
  br i1 %done, label %exit, label %join, !llvm.loop !9
exit:
  ret i32 %again
dead:
  unreachable
}

define void @funclets() personality ptr @personality {
  invoke void @chosen() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "everything.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "resolve", file: !1, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DISubroutineType(types: !{null})
!5 = !DILocalVariable(name: "x", scope: !3, line: 2)
!6 = !DILocation(line: 2, column: 3, scope: !3)
!7 = !DILabel(scope: !3, name: "here", file: !1, line: 2)
!8 = distinct !DIAssignID()
!9 = distinct !{!9, !{!"llvm.loop.mustprogress"}}
!10 = !{!11, !11, i64 0}
!11 = !{!"int", !12, i64 0}
!12 = !{!"root"}
!13 = !{!14}
!14 = distinct !{!14, !15}
!15 = distinct !{!15}
