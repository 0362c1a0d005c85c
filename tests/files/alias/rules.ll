; pass:
; print: alias

@g = global i32 0
@table = constant i32 1
declare void @anything(ptr)
declare void @peek(ptr captures(none)) memory(argmem: read)
declare noalias ptr @malloc(i64)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; CHECK-LABEL: @ranges
; CHECK-NEXT: 0: store %p
; CHECK-NEXT: 1: store %p2, partial 0
; CHECK-NEXT: 2: store %p4, no 0, partial 1
; CHECK-NEXT: 3: store %p, must 0, partial 1, no 2
; CHECK-NEXT: 4: call @llvm.memset.p0.i64, no 0, mod 1, mod 2, no 3
define void @ranges(ptr %p) {
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %p
  store i32 0, ptr %p2
  store i32 0, ptr %p4
  store float 0.0, ptr %p
  call void @llvm.memset.p0.i64(ptr %p4, i8 0, i64 2, i1 false)
  ret void
}

; CHECK-LABEL: @objects
; CHECK-NEXT: 0: store %p
; CHECK-NEXT: 1: store %own, no 0
; CHECK-NEXT: 2: store @g, may 0, no 1
; CHECK-NEXT: 3: store %q, may 0, no 1, no 2
define void @objects(ptr %p, ptr noalias %own, ptr %q) {
  store i32 0, ptr %p
  store i32 0, ptr %own
  store i32 0, ptr @g
  store i64 0, ptr %q
  ret void
}

; CHECK-LABEL: @escape
; CHECK-NEXT: 0: store %kept
; CHECK-NEXT: 1: store %lost, no 0
; CHECK-NEXT: 2: load @table, no 0, no 1
; CHECK-NEXT: 3: call @peek, ref 0, no 1, no 2
; CHECK-NEXT: 4: call @anything, no 0, modref 1, ref 2
; CHECK-NEXT: 5: load %p, no 0, no 1, no 2
; CHECK-NEXT: 6: store %q, no 0, may 1
define void @escape(ptr %p) {
  %kept = alloca i32
  %lost = alloca i32
  store i32 0, ptr %kept
  store i32 0, ptr %lost
  %t = load i32, ptr @table
  call void @peek(ptr %kept)
  call void @anything(ptr %lost)
  %q = load ptr, ptr %p
  store i32 0, ptr %q
  ret void
}

; CHECK-LABEL: @fields_of_an_array
; CHECK-NEXT: 0: store %a
; CHECK-NEXT: 1: store %b, no 0
; CHECK-NEXT: 2: store %wraps, may 0, no 1
define void @fields_of_an_array(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds [3 x i32], ptr %p, i64 %i, i64 0
  %b = getelementptr inbounds [3 x i32], ptr %p, i64 %j, i64 1
  %wraps = getelementptr [3 x i32], ptr %p, i64 %j, i64 2
  store i32 0, ptr %a
  store i32 0, ptr %b
  store i32 0, ptr %wraps
  ret void
}

; CHECK-LABEL: @types
; CHECK-NEXT: 0: store %a
; CHECK-NEXT: 1: store %b, no 0
; CHECK-NEXT: 2: store %c, may 0, no 1
; CHECK-NEXT: 3: store %d, may 0, no 1, no 2
; CHECK-NEXT: 4: store %e, may 0, may 1, may 2, may 3
define void @types(ptr %a, ptr %b, ptr %c, ptr %d, ptr %e) {
  store i32 0, ptr %a, !tbaa !{!2, !2, i64 0}
  store float 0.0, ptr %b, !tbaa !{!3, !3, i64 0}
  store i32 0, ptr %c, !tbaa !{!4, !2, i64 0}
  store i32 0, ptr %d, !tbaa !{!4, !2, i64 4}
  store i8 0, ptr %e, !tbaa !{!1, !1, i64 0}
  ret void
}

; CHECK-LABEL: @scopes
; CHECK-NEXT: 0: store %a
; CHECK-NEXT: 1: store %b, may 0
; CHECK-NEXT: 2: store %c, no 0, may 1
define void @scopes(ptr %a, ptr %b, ptr %c) {
  store i32 0, ptr %a, !alias.scope !{!6}
  store i32 0, ptr %b, !alias.scope !{!6, !7}
  store i32 0, ptr %c, !noalias !{!6}
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = distinct !{!7, !5}

; The call reads, through the phi, the block that it gave on the last trip.
; CHECK-LABEL: @chain
; CHECK: 1: call @successor, modref 0
declare noalias ptr @successor(ptr captures(none)) memory(argmem: read, inaccessiblemem: readwrite)
define void @chain(ptr %first, i1 %more) {
entry:
  br label %loop
fill:
  store i32 1, ptr %new
  br i1 %more, label %loop, label %done
loop:
  %old = phi ptr [ %first, %entry ], [ %new, %fill ]
  %new = call ptr @successor(ptr %old)
  br label %fill
done:
  ret void
}
