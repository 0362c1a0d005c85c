; pass: remove-checks,simplify-cfg

declare void @fail() noreturn
declare i64 @llvm.umax.i64(i64, i64)
declare i64 @llvm.umin.i64(i64, i64)

; `len > max(k, 4)`, so `len - k` does not wrap.
; CHECK-LABEL: @length_above_max(
; CHECK-NOT: call void @fail
define void @length_above_max(i64 %len, i64 %k) {
entry:
  %most = call i64 @llvm.umax.i64(i64 %k, i64 4)
  %guard = icmp ugt i64 %len, %most
  br i1 %guard, label %guarded, label %done
guarded:
  %from = sub i64 %len, %k
  %passes = icmp ule i64 %from, %len
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; `len > min(k, 4)` says nothing of `k`.
; CHECK-LABEL: @length_above_min(
; CHECK: call void @fail
define void @length_above_min(i64 %len, i64 %k) {
entry:
  %least = call i64 @llvm.umin.i64(i64 %k, i64 4)
  %guard = icmp ugt i64 %len, %least
  br i1 %guard, label %guarded, label %done
guarded:
  %from = sub i64 %len, %k
  %passes = icmp ule i64 %from, %len
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; `k + 1` is 0 for the greatest `k`.
; CHECK-LABEL: @sum_may_wrap(
; CHECK: call void @fail
define void @sum_may_wrap(i64 %len, i64 %k) {
entry:
  %after = add i64 %k, 1
  %guard = icmp ult i64 %after, %len
  br i1 %guard, label %guarded, label %done
guarded:
  %passes = icmp ult i64 %k, %len
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The branch has seen that it did not wrap.
; CHECK-LABEL: @sum_cannot_wrap(
; CHECK-NOT: call void @fail
define void @sum_cannot_wrap(i64 %len, i64 %k) {
entry:
  %after = add nuw i64 %k, 1
  %guard = icmp ult i64 %after, %len
  br i1 %guard, label %guarded, label %done
guarded:
  %passes = icmp ult i64 %k, %len
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; Two lengths from one start differ, so their ends do.
; CHECK-LABEL: @size_below_capacity(
; CHECK-NOT: call void @fail
define void @size_below_capacity(ptr %start, ptr %end, ptr %limit) {
entry:
  %a = ptrtoint ptr %start to i64
  %b = ptrtoint ptr %end to i64
  %c = ptrtoint ptr %limit to i64
  %size = sub i64 %b, %a
  %room = sub i64 %c, %a
  %guard = icmp ult i64 %size, %room
  br i1 %guard, label %guarded, label %done
guarded:
  %passes = icmp ne ptr %end, %limit
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; They may be equal.
; CHECK-LABEL: @size_up_to_capacity(
; CHECK: call void @fail
define void @size_up_to_capacity(ptr %start, ptr %end, ptr %limit) {
entry:
  %a = ptrtoint ptr %start to i64
  %b = ptrtoint ptr %end to i64
  %c = ptrtoint ptr %limit to i64
  %size = sub i64 %b, %a
  %room = sub i64 %c, %a
  %guard = icmp ule i64 %size, %room
  br i1 %guard, label %guarded, label %done
guarded:
  %passes = icmp ne ptr %end, %limit
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret void
}
