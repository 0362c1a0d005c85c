; `FLT_ROUNDS` follows `fesetround`: to nearest, upwards, downwards, towards zero, and to nearest again.
; expect: 1 2 3 0 1
; It follows `llvm.set.rounding` too.
; expect: 3 0 2 1

declare void @print(i64)
declare i32 @fesetround(i32)
declare i32 @llvm.get.rounding()

; Each machine refuses the other's number for a mode.
define void @show(i32 %on_x86, i32 %on_aarch64) noinline {
  call i32 @fesetround(i32 %on_x86)
  call i32 @fesetround(i32 %on_aarch64)
  %mode = call i32 @llvm.get.rounding()
  %wide = sext i32 %mode to i64
  call void @print(i64 %wide)
  ret void
}

define void @set(i32 %wanted) noinline {
  call void @llvm.set.rounding(i32 %wanted)
  %mode = call i32 @llvm.get.rounding()
  %wide = sext i32 %mode to i64
  call void @print(i64 %wide)
  ret void
}

define i32 @main() {
  call void @show(i32 0, i32 0)
  call void @show(i32 u0x800, i32 u0x400000)
  call void @show(i32 u0x400, i32 u0x800000)
  call void @show(i32 u0xc00, i32 u0xc00000)
  call void @show(i32 0, i32 0)
  call void @set(i32 3)
  call void @set(i32 0)
  call void @set(i32 2)
  call void @set(i32 1)
  ret i32 0
}
