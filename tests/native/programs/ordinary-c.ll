; Constructors and destructors in the order of their priorities, an alias, a computed goto, a barrier and a table of
; relative addresses.
; expect: 1 2 2 5 6 8 9
declare void @print(i64)

@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @late, ptr null }, { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @last, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @next_to_last, ptr null }]

define internal void @early() {
  call void @print(i64 1)
  ret void
}

define internal void @late() {
  call void @print(i64 2)
  ret void
}

define internal void @next_to_last() {
  call void @print(i64 8)
  ret void
}

define internal void @last() {
  call void @print(i64 9)
  ret void
}

@labels = internal constant [2 x ptr] [ptr blockaddress(@run, %stop), ptr blockaddress(@run, %step)]
@interpret = weak alias i64 (ptr), ptr @run

define i64 @run(ptr %code) noinline {
entry:
  br label %dispatch
dispatch:
  %steps = phi i64 [ 0, %entry ], [ %more, %step ]
  %at = getelementptr i8, ptr %code, i64 %steps
  %opcode = load i8, ptr %at
  %entry_of = getelementptr ptr, ptr @labels, i8 %opcode
  %target = load ptr, ptr %entry_of
  indirectbr ptr %target, [label %step, label %stop]
step:
  %more = add i64 %steps, 1
  br label %dispatch
stop:
  ret i64 %steps
}

@code = constant [3 x i8] c"\01\01\00"
@six = internal global i64 6
@relative = internal constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @six to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]

define i32 @main() {
  %steps = call i64 @interpret(ptr @code)
  call void @print(i64 %steps)
  %same = call i64 asm sideeffect "", "=r,r,0,~{memory}"(i64 4, i64 5)
  call void @print(i64 %same)
  %p = call ptr @llvm.load.relative.i32(ptr @relative, i32 4)
  %n = load volatile i64, ptr %p
  call void @print(i64 %n)
  ret i32 0
}
