; An alwaysinline callee is inlined even into an optnone caller, or one with other options. Its available_externally
; body has no other definition, so where a call must stay, the body stays too.
; pass: -O2
; expect: 6 15 1
; CHECK-NOT: @twice
; CHECK: define internal {{.*}}@odd(
; CHECK-NOT: @twice
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define available_externally i32 @twice(i32 %x) alwaysinline "target-cpu"="x86-64" {
  %y = mul i32 %x, 2
  ret i32 %y
}

define available_externally i32 @odd(i32 %x) alwaysinline {
  %y = and i32 %x, 1
  ret i32 %y
}

define i32 @unoptimised(i32 %x) noinline optnone {
  %y = call i32 @twice(i32 %x)
  ret i32 %y
}

define i32 @for_another_cpu(i32 %x) noinline sanitize_address "target-cpu"="nocona" {
  %y = call i32 @twice(i32 %x)
  %z = add i32 %y, %x
  ret i32 %z
}

define i32 @main() {
  %a = call i32 @unoptimised(i32 3)
  %b = call i32 @for_another_cpu(i32 5)
  %c = call i32 @odd(i32 %b) noinline
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
