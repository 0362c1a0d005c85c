; Slots of variable size are aligned, stay apart from each other and from the fixed ones, and are freed by stackrestore.
; expect: 0 1 2 3 36 7
declare void @print(i64)

define void @fill(ptr %p, i8 %byte, i64 %size) noinline {
  call void @llvm.memset.p0.i64(ptr %p, i8 %byte, i64 %size, i1 true)
  ret void
}

define void @show(ptr %p) noinline {
  %byte = load volatile i8, ptr %p
  %number = zext i8 %byte to i64
  call void @print(i64 %number)
  ret void
}

define i64 @slots(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h) noinline {
entry:
  %fixed = alloca [100 x i8]
  call void @fill(ptr %fixed, i8 1, i64 100)
  %first = alloca i8, i64 %n, align 128
  call void @fill(ptr %first, i8 2, i64 %n)
  %second = alloca i32, i64 %n
  call void @fill(ptr %second, i8 3, i64 %n)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %saved = call ptr @llvm.stacksave.p0()
  %brief = alloca [16 x i8], i64 %n
  call void @fill(ptr %brief, i8 9, i64 %n)
  call void @llvm.stackrestore.p0(ptr %saved)
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 2000
  br i1 %done, label %end, label %loop
end:
  %low = ptrtoint ptr %first to i7
  %misalignment = zext i7 %low to i64
  call void @print(i64 %misalignment)
  call void @show(ptr %fixed)
  call void @show(ptr %first)
  call void @show(ptr %second)
  %s1 = add i64 %a, %b
  %s2 = add i64 %s1, %c
  %s3 = add i64 %s2, %d
  %s4 = add i64 %s3, %e
  %s5 = add i64 %s4, %f
  %s6 = add i64 %s5, %g
  %s7 = add i64 %s6, %h
  ret i64 %s7
}

@seven = global i64 7

define i32 @main() {
  %kept = load volatile i64, ptr @seven
  %sum = call i64 @slots(i64 5000, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  call void @print(i64 %sum)
  call void @print(i64 %kept)
  ret i32 0
}
