; `restrict` holds for one call. When rotation moves the scope's declaration to the end of the loop,
; the stores of one call and the load of the next must not be taken to be apart.
; expect: 5
; pass: -O2
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@places = dso_local global [2 x i32] [i32 0, i32 1], align 4
@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
@a = dso_local global [4 x i32] zeroinitializer, align 16
@b = dso_local global [4 x i32] zeroinitializer, align 16
define dso_local i32 @rounds(ptr noundef %front, ptr noundef %back, ptr noundef %at) #0 {
entry:
  %front.addr = alloca ptr, align 8
  %back.addr = alloca ptr, align 8
  %at.addr = alloca ptr, align 8
  %round = alloca i32, align 4
  %old = alloca ptr, align 8
  store ptr %front, ptr %front.addr, align 8, !tbaa !9
  store ptr %back, ptr %back.addr, align 8, !tbaa !9
  store ptr %at, ptr %at.addr, align 8, !tbaa !9
  call void @llvm.lifetime.start.p0(ptr %round) #5
  store i32 0, ptr %round, align 4, !tbaa !5
  br label %while.cond
while.cond:
  %0 = load ptr, ptr %back.addr, align 8, !tbaa !9
  %1 = load ptr, ptr %front.addr, align 8, !tbaa !9
  %2 = load ptr, ptr %at.addr, align 8, !tbaa !9
  %3 = load i32, ptr %round, align 4, !tbaa !5
  %call = call i32 @advance(ptr noundef %0, ptr noundef %1, ptr noundef %2, i32 noundef %3)
  %tobool = icmp ne i32 %call, 0
  br i1 %tobool, label %while.body, label %while.end
while.body:
  call void @llvm.lifetime.start.p0(ptr %old) #5
  %4 = load ptr, ptr %front.addr, align 8, !tbaa !9
  store ptr %4, ptr %old, align 8, !tbaa !9
  %5 = load ptr, ptr %back.addr, align 8, !tbaa !9
  store ptr %5, ptr %front.addr, align 8, !tbaa !9
  %6 = load ptr, ptr %old, align 8, !tbaa !9
  store ptr %6, ptr %back.addr, align 8, !tbaa !9
  %7 = load i32, ptr %round, align 4, !tbaa !5
  %inc = add nsw i32 %7, 1
  store i32 %inc, ptr %round, align 4, !tbaa !5
  call void @llvm.lifetime.end.p0(ptr %old) #5
  br label %while.cond, !llvm.loop !12
while.end:
  %8 = load i32, ptr %round, align 4, !tbaa !5
  call void @llvm.lifetime.end.p0(ptr %round) #5
  ret i32 %8
}
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1
define internal i32 @advance(ptr noalias noundef %to, ptr noalias noundef %from, ptr noundef %at, i32 noundef %round) #2 {
entry:
  %retval = alloca i32, align 4
  %to.addr = alloca ptr, align 8
  %from.addr = alloca ptr, align 8
  %at.addr = alloca ptr, align 8
  %round.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %to, ptr %to.addr, align 8, !tbaa !9
  store ptr %from, ptr %from.addr, align 8, !tbaa !9
  store ptr %at, ptr %at.addr, align 8, !tbaa !9
  store i32 %round, ptr %round.addr, align 4, !tbaa !5
  %0 = load ptr, ptr %from.addr, align 8, !tbaa !9
  %arrayidx = getelementptr inbounds i32, ptr %0, i64 0
  %1 = load i32, ptr %arrayidx, align 4, !tbaa !5
  %cmp = icmp ne i32 %1, 0
  br i1 %cmp, label %if.then, label %if.end
if.then:
  store i32 0, ptr %retval, align 4
  br label %return
if.end:
  %2 = load ptr, ptr %to.addr, align 8, !tbaa !9
  %arrayidx1 = getelementptr inbounds i32, ptr %2, i64 0
  store i32 0, ptr %arrayidx1, align 4, !tbaa !5
  call void @llvm.lifetime.start.p0(ptr %i) #5
  store i32 0, ptr %i, align 4, !tbaa !5
  br label %for.cond
for.cond:
  %3 = load i32, ptr %i, align 4, !tbaa !5
  %cmp2 = icmp slt i32 %3, 2
  br i1 %cmp2, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  call void @llvm.lifetime.end.p0(ptr %i) #5
  br label %for.end
for.body:
  %4 = load i32, ptr %round.addr, align 4, !tbaa !5
  %cmp3 = icmp sge i32 %4, 4
  %conv = zext i1 %cmp3 to i32
  %5 = load ptr, ptr %to.addr, align 8, !tbaa !9
  %6 = load ptr, ptr %at.addr, align 8, !tbaa !9
  %7 = load i32, ptr %i, align 4, !tbaa !5
  %idxprom = sext i32 %7 to i64
  %arrayidx4 = getelementptr inbounds i32, ptr %6, i64 %idxprom
  %8 = load i32, ptr %arrayidx4, align 4, !tbaa !5
  %idxprom5 = sext i32 %8 to i64
  %arrayidx6 = getelementptr inbounds i32, ptr %5, i64 %idxprom5
  store i32 %conv, ptr %arrayidx6, align 4, !tbaa !5
  br label %for.inc
for.inc:
  %9 = load i32, ptr %i, align 4, !tbaa !5
  %inc = add nsw i32 %9, 1
  store i32 %inc, ptr %i, align 4, !tbaa !5
  br label %for.cond, !llvm.loop !14
for.end:
  store i32 1, ptr %retval, align 4
  br label %return
return:
  %10 = load i32, ptr %retval, align 4
  ret i32 %10
}
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1
define dso_local i32 @main() #3 {
entry:
  %call = call i32 @rounds(ptr noundef @a, ptr noundef @b, ptr noundef @places)
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %call)
  ret i32 0
}
declare i32 @printf(ptr noundef, ...) #4
attributes #0 = { noinline nounwind }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { inlinehint nounwind }
attributes #3 = { nounwind }
attributes #4 = { nocf_check }
attributes #5 = { nounwind }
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
!10 = !{!"p1 int", !11, i64 0}
!11 = !{!"any pointer", !7, i64 0}
!12 = distinct !{!12, !13}
!13 = !{!"llvm.loop.mustprogress"}
!14 = distinct !{!14, !13}
