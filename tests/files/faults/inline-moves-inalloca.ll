; pass: -O2
; CHECK: alloca inalloca
; CHECK: call void @first(
; CHECK: alloca inalloca
; CHECK: call void @second(
; An inalloca slot is no part of the fixed frame: it must be the latest allocation when its call is made.
; Inlining into the function must not gather such slots at the top of the entry block.
target datalayout = "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
target triple = "i686-pc-windows-msvc"

declare void @first(ptr inalloca(<{ i32 }>))
declare void @second(ptr inalloca(<{ i32 }>))

define internal i32 @next(i32 %x) {
  %y = add i32 %x, 1
  ret i32 %y
}

define void @caller(i32 %x) {
  %y = call i32 @next(i32 %x)
  %top1 = call ptr @llvm.stacksave.p0()
  %args1 = alloca inalloca <{ i32 }>, align 4
  store i32 %x, ptr %args1
  call void @first(ptr inalloca(<{ i32 }>) %args1)
  call void @llvm.stackrestore.p0(ptr %top1)
  %top2 = call ptr @llvm.stacksave.p0()
  %args2 = alloca inalloca <{ i32 }>, align 4
  store i32 %y, ptr %args2
  call void @second(ptr inalloca(<{ i32 }>) %args2)
  call void @llvm.stackrestore.p0(ptr %top2)
  ret void
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
