%s = type { i32, [4 x i16] }
%t = type { i64, [4 x i8] }
%0 = type { i8, i64 }
@g = global i64 0
@h = global i64 0
@far = addrspace(1) global i64 0
declare void @two(i64, ptr)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare i32 @personality(...)

define i64 @f(ptr %p, ptr %s, i64 %i, i64 %j, i1 %c) personality ptr @personality {
entry:
  %slot = alloca i64
  %other = alloca i64
  %sum = sub i64 %i, %i
  %difference = sub i64 %i, %j
  %0 = getelementptr %s, ptr %p, i64 %i, i32 1, i64 %j
  %1 = getelementptr %s, ptr %0, i64 %j, i32 1, i64 %i
  %2 = getelementptr %t, ptr %p, i64 %i, i32 1, i64 %j
  %3 = getelementptr %0, ptr %0, i64 1
  %4 = getelementptr %0, ptr %1, i64 1
  %5 = load i64, ptr %p
  %6 = load i64, ptr %s
  %7 = load i64, ptr %p
     , align 2
  %8 = load i64, ptr %p /* one
  ; */
  %9 = load i64, ptr %p /* one
  %hidden = load i64, ptr %p */
  store ptr @g, ptr @h, !a !0
  store ptr @h, ptr @g, !a !0
  store ptr @h, ptr @g, !a !0
     , !b !1
  store ptr @g, ptr @g, !a distinct !{}
  store ptr @g, ptr @g, !a distinct !{}
  store ptr getelementptr (i8, ptr @g, i64 1), ptr %p
  store ptr getelementptr (i8, ptr @h, i64 1), ptr %p
  store i64 mul (i64 ptrtoint (ptr @g to i64), i64 3), ptr %p
  store i64 mul (i64 ptrtoint (ptr @h to i64), i64 3), ptr %p
  call void @two(i64 8, ptr %slot)
  call void @two(i64 8, ptr %other)
     nounwind
  call void @"llvm.lifetime.start.p0"(i64 8, ptr %slot)
  call void @llvm.lifetime.start.p0(i64 8, ptr %slot)
  call void @llvm.lifetime.start.p0(i64 8, ptr %other)
  call void asm "mov %p", ""()
  call void asm "mov %0", ""()
  br i1 %c, label %same, label %same
same:
  br i1 %c, label %define, label %done
use:
  %early = sub i64 %late, %j
  invoke void @two(i64 %early, ptr %p)
          to label %again unwind label %pad
again:
  invoke void @two(i64 %j, ptr %1)
          to label %done unwind label %pad
define:
  %late = sub i64 %j, %i
  br i1 %c, label %use, label %done
pad:
  %caught = landingpad { ptr, i32 }
          cleanup
  ret i64 %i
done:
  ret i64 %j
}
!0 = !{i32 0}
!1 = !{i32 1}
