; Comparisons of the same floats that cover every case between them, NaN included, decide their branch.
; pass: simplify-cfg

declare void @never()

; CHECK-LABEL: @all_cases(
; CHECK-NOT: call
; CHECK: ret void
define void @all_cases(float %x, float %y) {
  %less = fcmp olt float %x, %y
  br i1 %less, label %done, label %second
second:
  %rest = fcmp uge float %x, %y
  br i1 %rest, label %done, label %fail
fail:
  call void @never()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @all_but_nan(
; CHECK: call void @never
define void @all_but_nan(float %x, float %y) {
  %less = fcmp olt float %x, %y
  br i1 %less, label %done, label %second
second:
  %rest = fcmp oge float %x, %y
  br i1 %rest, label %done, label %fail
fail:
  call void @never()
  br label %done
done:
  ret void
}
