; Each length up to 18 is copied, and moved by each distance up to 17 either way.
; pass: short-copies
; unchanged: @words @long @fixed @failing @watched @sanitized @small
; expect: 2938286760
target triple = "x86_64-unknown-linux-gnu"

@bytes = global [64 x i8] zeroinitializer
@hash = global i32 0
@format = constant [4 x i8] c"%u\0A\00"

; CHECK-LABEL: @copy(
; CHECK-NOT: ptrtoint
; CHECK-COUNT-4: i64 4, i1 false)
; CHECK-COUNT-3: i64 1, i1 false)
; CHECK: i64 %n, i1 false)
define void @copy(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @move(
; CHECK: ptrtoint
; CHECK-COUNT-4: i64 4, i1 false)
; CHECK: call void @llvm.memmove
define void @move(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define void @words(ptr %to, ptr %from, i64 %count) {
  %n = shl i64 %count, 2
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define void @long(ptr %to, ptr %from, i64 %rest) {
  %n = or i64 %rest, 32
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define void @fixed(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 7, i1 false)
  ret void
}

define void @failing(ptr %to, ptr %from, i64 %n, i1 %is_fine) {
  br i1 %is_fine, label %done, label %failed
failed:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  call void @abort()
  unreachable
done:
  ret void
}

define void @watched(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 true)
  ret void
}

define void @sanitized(ptr %to, ptr %from, i64 %n) sanitize_address {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

define void @small(ptr %to, ptr %from, i64 %n) optsize {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}

; Takes the bytes into the hash, if asked to, and numbers them afresh.
define void @renew(i1 %hashes) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr @bytes, i64 %i
  %byte = load i8, ptr %at
  %term = zext i8 %byte to i32
  %old = load i32, ptr @hash
  %scaled = mul i32 %old, 31
  %sum = add i32 %scaled, %term
  %new = select i1 %hashes, i32 %sum, i32 %old
  store i32 %new, ptr @hash
  %number = trunc i64 %i to i8
  store i8 %number, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
entry:
  call void @renew(i1 false)
  %middle = getelementptr i8, ptr @bytes, i64 20
  %far = getelementptr i8, ptr @bytes, i64 40
  br label %lengths
lengths:
  %n = phi i64 [ 0, %entry ], [ %longer, %moved ]
  call void @copy(ptr %far, ptr @bytes, i64 %n)
  call void @renew(i1 true)
  br label %gaps
gaps:
  %gap = phi i64 [ -17, %lengths ], [ %wider, %gaps ]
  %to = getelementptr i8, ptr %middle, i64 %gap
  call void @move(ptr %to, ptr %middle, i64 %n)
  call void @renew(i1 true)
  %wider = add i64 %gap, 1
  %has_gap = icmp sle i64 %wider, 17
  br i1 %has_gap, label %gaps, label %moved
moved:
  %longer = add i64 %n, 1
  %has_length = icmp ule i64 %longer, 18
  br i1 %has_length, label %lengths, label %done
done:
  call void @move(ptr poison, ptr poison, i64 0)
  %result = load i32, ptr @hash
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @abort() cold noreturn
