; A table whose labels count up is not read. One with a label twice, or in another order, must be.
; expect: 10 20 30 1 30 10 20 0 10 10 30 1

@plain = internal constant [3 x ptr] [ptr blockaddress(@go, %a), ptr blockaddress(@go, %b), ptr blockaddress(@go, %c)]
@turned = internal constant [3 x ptr] [ptr blockaddress(@go, %c), ptr blockaddress(@go, %a), ptr blockaddress(@go, %b)]
@twice = internal constant [3 x ptr] [ptr blockaddress(@go, %a), ptr blockaddress(@go, %a), ptr blockaddress(@go, %c)]

declare void @print(i64)

define internal void @go(i32 %table, i64 %index) noinline {
entry:
  switch i32 %table, label %from_plain [ i32 1, label %from_turned
                                         i32 2, label %from_twice ]
from_plain:
  %in_plain = getelementptr inbounds ptr, ptr @plain, i64 %index
  %first = load ptr, ptr %in_plain
  br label %dispatch
from_turned:
  %in_turned = getelementptr inbounds ptr, ptr @turned, i64 %index
  %second = load ptr, ptr %in_turned
  br label %dispatch
from_twice:
  %in_twice = getelementptr inbounds ptr, ptr @twice, i64 %index
  %third = load ptr, ptr %in_twice
  br label %dispatch
dispatch:
  %label = phi ptr [ %first, %from_plain ], [ %second, %from_turned ], [ %third, %from_twice ]
  indirectbr ptr %label, [label %c, label %b, label %a]
a:
  call void @print(i64 10)
  br label %done
b:
  call void @print(i64 20)
  br label %done
c:
  call void @print(i64 30)
  br label %done
done:
  %is_last = icmp eq i64 %index, 2
  br i1 %is_last, label %compare, label %exit
compare:
  %is_c = icmp eq ptr %label, blockaddress(@go, %c)
  %number = zext i1 %is_c to i64
  call void @print(i64 %number)
  br label %exit
exit:
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %table = udiv i32 %count, 3
  %rest = urem i32 %count, 3
  %index = zext i32 %rest to i64
  call void @go(i32 %table, i64 %index)
  %next = add i32 %count, 1
  %goes_on = icmp ult i32 %next, 9
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 0
}
