; A call that may not return can leave a loop by longjmp. A store that the caller can see must not be
; sunk past it to the loop's exits, even through a noalias pointer that the call cannot read.
; expect: 4
; pass: -O2
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
%struct.__jmp_buf_tag = type { [8 x i64], i32, %struct.__sigset_t }
%struct.__sigset_t = type { [16 x i64] }
@rounds = dso_local global i32 10, align 4
@failure = internal global [1 x %struct.__jmp_buf_tag] zeroinitializer, align 16
@done = dso_local global i32 0, align 4
@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
define dso_local void @check(i32 noundef %round) #0 {
entry:
  %round.addr = alloca i32, align 4
  store i32 %round, ptr %round.addr, align 4, !tbaa !5
  %0 = load i32, ptr %round.addr, align 4, !tbaa !5
  %cmp = icmp eq i32 %0, 3
  br i1 %cmp, label %if.then, label %if.end
if.then:
  call void @longjmp(ptr noundef @failure, i32 noundef 1) #6
  unreachable
if.end:
  ret void
}
declare void @longjmp(ptr noundef, i32 noundef) #1
define dso_local void @work(ptr noalias noundef %progress, i32 noundef %rounds) #0 {
entry:
  %progress.addr = alloca ptr, align 8
  %rounds.addr = alloca i32, align 4
  %round = alloca i32, align 4
  store ptr %progress, ptr %progress.addr, align 8, !tbaa !9
  store i32 %rounds, ptr %rounds.addr, align 4, !tbaa !5
  call void @llvm.lifetime.start.p0(ptr %round) #7
  store i32 0, ptr %round, align 4, !tbaa !5
  br label %for.cond
for.cond:
  %0 = load i32, ptr %round, align 4, !tbaa !5
  %1 = load i32, ptr %rounds.addr, align 4, !tbaa !5
  %cmp = icmp slt i32 %0, %1
  br i1 %cmp, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  call void @llvm.lifetime.end.p0(ptr %round) #7
  br label %for.end
for.body:
  %2 = load ptr, ptr %progress.addr, align 8, !tbaa !9
  %3 = load i32, ptr %2, align 4, !tbaa !5
  %add = add nsw i32 %3, 1
  store i32 %add, ptr %2, align 4, !tbaa !5
  %4 = load i32, ptr %round, align 4, !tbaa !5
  call void @check(i32 noundef %4)
  br label %for.inc
for.inc:
  %5 = load i32, ptr %round, align 4, !tbaa !5
  %inc = add nsw i32 %5, 1
  store i32 %inc, ptr %round, align 4, !tbaa !5
  br label %for.cond, !llvm.loop !12
for.end:
  ret void
}
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2
define dso_local i32 @main() #3 {
entry:
  %retval = alloca i32, align 4
  store i32 0, ptr %retval, align 4
  %call = call i32 @_setjmp(ptr noundef @failure) #8
  %tobool = icmp ne i32 %call, 0
  br i1 %tobool, label %if.end, label %if.then
if.then:
  %0 = load volatile i32, ptr @rounds, align 4, !tbaa !5
  call void @work(ptr noundef @done, i32 noundef %0)
  br label %if.end
if.end:
  %1 = load i32, ptr @done, align 4, !tbaa !5
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %1)
  ret i32 0
}
declare i32 @_setjmp(ptr noundef) #4
declare i32 @printf(ptr noundef, ...) #5
attributes #0 = { noinline nounwind }
attributes #1 = { noreturn nounwind }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { nounwind }
attributes #4 = { nounwind returns_twice }
attributes #5 = { nocf_check }
attributes #6 = { noreturn nounwind }
attributes #7 = { nounwind }
attributes #8 = { nounwind returns_twice }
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
