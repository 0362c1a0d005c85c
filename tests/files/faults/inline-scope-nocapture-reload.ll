; pass: -O2
; captures(none) lets a callee keep the pointer in its own slot and load it again. That copy is based on
; the noalias parameter, so inlining must not put accesses through it outside the parameter's scope.
; expect: 30
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"
@zero = global i64 0
@three = global i32 3

declare i32 @printf(ptr, ...)

define internal i32 @bump(ptr noalias captures(none) %cell, ptr %spare, i64 %pick, i32 %rounds) alwaysinline {
entry:
  %table = alloca [2 x ptr]
  store ptr %cell, ptr %table
  %second = getelementptr inbounds ptr, ptr %table, i64 1
  store ptr %spare, ptr %second
  %place = getelementptr inbounds ptr, ptr %table, i64 %pick
  %copy = load ptr, ptr %place
  br label %loop

loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  store i32 1, ptr %cell
  store i32 10, ptr %copy
  %seen = load i32, ptr %cell
  %total = add i32 %sum, %seen
  %next = add i32 %round, 1
  %more = icmp slt i32 %next, %rounds
  br i1 %more, label %loop, label %done

done:
  ret i32 %total
}

define i32 @run(ptr %cell, ptr %spare, i64 %pick, i32 %rounds) noinline {
  %total = call i32 @bump(ptr %cell, ptr %spare, i64 %pick, i32 %rounds)
  ret i32 %total
}

define i32 @main() {
  %cell = alloca i32
  %spare = alloca i32
  %pick = load volatile i64, ptr @zero
  %rounds = load volatile i32, ptr @three
  %total = call i32 @run(ptr %cell, ptr %spare, i64 %pick, i32 %rounds)
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
