; A local that is not changed after setjmp keeps its value when setjmp returns again. So it must not
; share a slot with a copy that is changed on the way to longjmp.
; expect: 2
; pass: -O2
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
%struct.__jmp_buf_tag = type { [8 x i64], i32, %struct.__sigset_t }
%struct.__sigset_t = type { [16 x i64] }
%struct.Row = type { [16 x i32] }
@position = dso_local global i32 2, align 4
@retry = internal global [1 x %struct.__jmp_buf_tag] zeroinitializer, align 16
@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
define dso_local void @fill(ptr noundef %row) #0 {
entry:
  %row.addr = alloca ptr, align 8
  %i = alloca i32, align 4
  store ptr %row, ptr %row.addr, align 8, !tbaa !9
  call void @llvm.lifetime.start.p0(ptr %i) #7
  store i32 0, ptr %i, align 4, !tbaa !5
  br label %for.cond
for.cond:
  %0 = load i32, ptr %i, align 4, !tbaa !5
  %cmp = icmp slt i32 %0, 16
  br i1 %cmp, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  call void @llvm.lifetime.end.p0(ptr %i) #7
  br label %for.end
for.body:
  %1 = load i32, ptr %i, align 4, !tbaa !5
  %2 = load ptr, ptr %row.addr, align 8, !tbaa !9
  %cells = getelementptr inbounds nuw %struct.Row, ptr %2, i32 0, i32 0
  %3 = load i32, ptr %i, align 4, !tbaa !5
  %idxprom = sext i32 %3 to i64
  %arrayidx = getelementptr inbounds [16 x i32], ptr %cells, i64 0, i64 %idxprom
  store i32 %1, ptr %arrayidx, align 4, !tbaa !5
  br label %for.inc
for.inc:
  %4 = load i32, ptr %i, align 4, !tbaa !5
  %inc = add nsw i32 %4, 1
  store i32 %inc, ptr %i, align 4, !tbaa !5
  br label %for.cond, !llvm.loop !12
for.end:
  ret void
}
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1
define dso_local void @spoil_and_fail(ptr noundef %row) #0 {
entry:
  %row.addr = alloca ptr, align 8
  store ptr %row, ptr %row.addr, align 8, !tbaa !9
  %0 = load ptr, ptr %row.addr, align 8, !tbaa !9
  %cells = getelementptr inbounds nuw %struct.Row, ptr %0, i32 0, i32 0
  %1 = load volatile i32, ptr @position, align 4, !tbaa !5
  %idxprom = sext i32 %1 to i64
  %arrayidx = getelementptr inbounds [16 x i32], ptr %cells, i64 0, i64 %idxprom
  store i32 -1, ptr %arrayidx, align 4, !tbaa !5
  call void @longjmp(ptr noundef @retry, i32 noundef 1) #8
  unreachable
}
declare void @longjmp(ptr noundef, i32 noundef) #2
define dso_local i32 @main() #3 {
entry:
  %retval = alloca i32, align 4
  %original = alloca %struct.Row, align 4
  %scratch = alloca %struct.Row, align 4
  %cleanup.dest.slot = alloca i32, align 4
  store i32 0, ptr %retval, align 4
  call void @llvm.lifetime.start.p0(ptr %original) #7
  call void @llvm.lifetime.start.p0(ptr %scratch) #7
  call void @fill(ptr noundef %original)
  %call = call i32 @_setjmp(ptr noundef @retry) #9
  %tobool = icmp ne i32 %call, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %cells = getelementptr inbounds nuw %struct.Row, ptr %original, i32 0, i32 0
  %0 = load volatile i32, ptr @position, align 4, !tbaa !5
  %idxprom = sext i32 %0 to i64
  %arrayidx = getelementptr inbounds [16 x i32], ptr %cells, i64 0, i64 %idxprom
  %1 = load i32, ptr %arrayidx, align 4, !tbaa !5
  %call1 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %1)
  store i32 0, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup
if.end:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %scratch, ptr align 4 %original, i64 64, i1 false), !tbaa.struct !14
  call void @spoil_and_fail(ptr noundef %scratch)
  store i32 1, ptr %retval, align 4
  store i32 1, ptr %cleanup.dest.slot, align 4
  br label %cleanup
cleanup:
  call void @llvm.lifetime.end.p0(ptr %scratch) #7
  call void @llvm.lifetime.end.p0(ptr %original) #7
  %2 = load i32, ptr %retval, align 4
  ret i32 %2
}
declare i32 @_setjmp(ptr noundef) #4
declare i32 @printf(ptr noundef, ...) #5
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #6
attributes #0 = { noinline nounwind }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { noreturn nounwind }
attributes #3 = { nounwind }
attributes #4 = { nounwind returns_twice }
attributes #5 = { nocf_check }
attributes #6 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #7 = { nounwind }
attributes #8 = { noreturn nounwind }
attributes #9 = { nounwind returns_twice }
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
!10 = !{!"p1 _ZTS3Row", !11, i64 0}
!11 = !{!"any pointer", !7, i64 0}
!12 = distinct !{!12, !13}
!13 = !{!"llvm.loop.mustprogress"}
!14 = !{i64 0, i64 64, !15}
!15 = !{!7, !7, i64 0}
