; A store may give allocated memory a new type, so two stores of different types must keep their order.
; A loop's store cannot become a memset in front of a loop that first stores another type there.
; expect: 0
; pass: -O2
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@count = dso_local global i32 100, align 4
@memory = dso_local global ptr null, align 8
@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
define dso_local void @recycle(ptr noundef %before, ptr noundef %after, i32 noundef %n) #0 {
entry:
  %before.addr = alloca ptr, align 8
  %after.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %before, ptr %before.addr, align 8, !tbaa !9
  store ptr %after, ptr %after.addr, align 8, !tbaa !12
  store i32 %n, ptr %n.addr, align 4, !tbaa !5
  call void @llvm.lifetime.start.p0(ptr %i) #5
  store i32 0, ptr %i, align 4, !tbaa !5
  br label %for.cond
for.cond:
  %0 = load i32, ptr %i, align 4, !tbaa !5
  %1 = load i32, ptr %n.addr, align 4, !tbaa !5
  %cmp = icmp slt i32 %0, %1
  br i1 %cmp, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  call void @llvm.lifetime.end.p0(ptr %i) #5
  br label %for.end
for.body:
  %2 = load i32, ptr %i, align 4, !tbaa !5
  %add = add nsw i32 %2, 1
  %conv = sitofp i32 %add to float
  %3 = load ptr, ptr %before.addr, align 8, !tbaa !9
  %4 = load i32, ptr %i, align 4, !tbaa !5
  %idxprom = sext i32 %4 to i64
  %arrayidx = getelementptr inbounds float, ptr %3, i64 %idxprom
  store float %conv, ptr %arrayidx, align 4, !tbaa !14
  %5 = load ptr, ptr %after.addr, align 8, !tbaa !12
  %6 = load i32, ptr %i, align 4, !tbaa !5
  %idxprom1 = sext i32 %6 to i64
  %arrayidx2 = getelementptr inbounds i32, ptr %5, i64 %idxprom1
  store i32 0, ptr %arrayidx2, align 4, !tbaa !5
  br label %for.inc
for.inc:
  %7 = load i32, ptr %i, align 4, !tbaa !5
  %inc = add nsw i32 %7, 1
  store i32 %inc, ptr %i, align 4, !tbaa !5
  br label %for.cond, !llvm.loop !16
for.end:
  ret void
}
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1
define dso_local i32 @main() #2 {
entry:
  %call = call noalias ptr @malloc(i64 noundef 400) #6
  store volatile ptr %call, ptr @memory, align 8, !tbaa !18
  %0 = load volatile ptr, ptr @memory, align 8, !tbaa !18
  %1 = load volatile ptr, ptr @memory, align 8, !tbaa !18
  %2 = load volatile i32, ptr @count, align 4, !tbaa !5
  call void @recycle(ptr noundef %0, ptr noundef %1, i32 noundef %2)
  %3 = load volatile ptr, ptr @memory, align 8, !tbaa !18
  %arrayidx = getelementptr inbounds i32, ptr %3, i64 5
  %4 = load volatile i32, ptr %arrayidx, align 4, !tbaa !5
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %4)
  ret i32 0
}
declare noalias ptr @malloc(i64 noundef) #3
declare i32 @printf(ptr noundef, ...) #4
attributes #0 = { noinline nounwind }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nounwind }
attributes #3 = { nounwind allocsize(0) }
attributes #4 = { nocf_check }
attributes #5 = { nounwind }
attributes #6 = { nounwind allocsize(0) }
!llvm.errno.tbaa = !{!5}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !{!10, !10, i64 0}
!10 = !{!"p1 float", !11, i64 0}
!11 = !{!"any pointer", !7, i64 0}
!12 = !{!13, !13, i64 0}
!13 = !{!"p1 int", !11, i64 0}
!14 = !{!15, !15, i64 0}
!15 = !{!"float", !7, i64 0}
!16 = distinct !{!16, !17}
!17 = !{!"llvm.loop.mustprogress"}
!18 = !{!11, !11, i64 0}
