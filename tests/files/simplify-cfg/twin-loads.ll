; A step down a tree by one of two fields becomes one load from a chosen address.
; pass: simplify-cfg
; target: x86-64
; unchanged: @two_nodes @may_be_a_slot @after_a_store
; expect: 7
@leaf = constant { ptr, ptr, i32 } { ptr null, ptr null, i32 7 }
@root = constant { ptr, ptr, i32 } { ptr null, ptr @leaf, i32 3 }
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; Only one of the loads promised `!nonnull`, and only one such an alignment.
; CHECK-LABEL: @nearest(
; CHECK: [[OFFSET:%[0-9]+]] = select i1 %is_less, i64 0, i64 8
; CHECK: getelementptr i8, ptr %node, i64 [[OFFSET]]
; CHECK: load ptr, {{.*}}, align 4{{$}}
; CHECK-NOT: load ptr
; CHECK: ret
define i32 @nearest(i32 %wanted) {
entry:
  br label %loop
loop:
  %node = phi ptr [ @root, %entry ], [ %next, %latch ]
  %key.at = getelementptr inbounds i8, ptr %node, i64 16
  %key = load i32, ptr %key.at
  %is_less = icmp slt i32 %wanted, %key
  br i1 %is_less, label %left, label %right
left:
  %left.child = load ptr, ptr %node, align 8, !nonnull !{}
  br label %latch
right:
  %right.at = getelementptr inbounds i8, ptr %node, i64 8
  %right.child = load ptr, ptr %right.at, align 4
  br label %latch
latch:
  %next = phi ptr [ %left.child, %left ], [ %right.child, %right ]
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret i32 %key
}

define i32 @two_nodes(ptr %nodes, i64 %i, i64 %j, i1 %c) {
entry:
  %first = getelementptr i32, ptr %nodes, i64 %i
  %second = getelementptr i32, ptr %nodes, i64 %j
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %first
  br label %join
right:
  %b = load i32, ptr %second
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

define i32 @may_be_a_slot(ptr %pair, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %pair
  br label %join
right:
  %second = getelementptr i8, ptr %pair, i64 4
  %b = load i32, ptr %second
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

define i32 @after_a_store(ptr %nodes, i64 %i, ptr %out, i1 %c) {
entry:
  %node = getelementptr i64, ptr %nodes, i64 %i
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %out
  %a = load i32, ptr %node
  br label %join
right:
  %second = getelementptr i8, ptr %node, i64 4
  %b = load i32, ptr %second
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

define i32 @main() {
  %key = call i32 @nearest(i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %key)
  ret i32 0
}
