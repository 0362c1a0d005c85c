; What compiled queries share: a table of columns, checked arithmetic, and groups in a hash table.

%column = type { ptr, ptr }   ; The values, and a bit for each that is null.
%table = type { i64, ptr }    ; The number of rows, and the columns.
%group = type { i64, i64, [4 x i64] }   ; The key, the number of rows, and the aggregates.

define i64 @row_count(ptr %table) {
  %rows = load i64, ptr %table
  ret i64 %rows
}

define internal ptr @column_field(ptr %table, i64 %column, i64 %field) {
  %at = getelementptr inbounds %table, ptr %table, i64 0, i32 1
  %columns = load ptr, ptr %at
  %own = getelementptr inbounds %column, ptr %columns, i64 %column
  %address = getelementptr inbounds ptr, ptr %own, i64 %field
  %contents = load ptr, ptr %address
  ret ptr %contents
}

define i64 @value(ptr %table, i64 %column, i64 %row) {
  %values = call ptr @column_field(ptr %table, i64 %column, i64 0)
  %address = getelementptr inbounds i64, ptr %values, i64 %row
  %value = load i64, ptr %address
  ret i64 %value
}

define i1 @is_present(ptr %table, i64 %column, i64 %row) {
  %nulls = call ptr @column_field(ptr %table, i64 %column, i64 1)
  %word = lshr i64 %row, 6
  %address = getelementptr inbounds i64, ptr %nulls, i64 %word
  %bits = load i64, ptr %address
  %position = and i64 %row, 63
  %shifted = lshr i64 %bits, %position
  %bit = and i64 %shifted, 1
  %present = icmp eq i64 %bit, 0
  ret i1 %present
}

define i1 @is_between(i64 %x, i64 %low, i64 %high) {
  %above = icmp sge i64 %x, %low
  %below = icmp sle i64 %x, %high
  %both = and i1 %above, %below
  ret i1 %both
}

define i1 @is_weekday(i64 %seconds, i64 %first, i64 %last) {
  %days = sdiv i64 %seconds, 86400
  %day = srem i64 %days, 7
  %low = srem i64 %first, 3
  %span = srem i64 %last, 5
  %high = add i64 %low, %span
  %is_inside = call i1 @is_between(i64 %day, i64 %low, i64 %high)
  ret i1 %is_inside
}

define i1 @has_fewer_digits(i64 %x, i64 %low, i64 %high) {
entry:
  br label %count
count:
  %rest = phi i64 [ %x, %entry ], [ %tenth, %count ]
  %digits = phi i64 [ 1, %entry ], [ %more_digits, %count ]
  %tenth = sdiv i64 %rest, 10
  %more_digits = add i64 %digits, 1
  %is_last = icmp eq i64 %tenth, 0
  br i1 %is_last, label %compare, label %count
compare:
  %spread = srem i64 %high, 3
  %limit = add i64 %spread, 6
  %fewer = icmp slt i64 %digits, %limit
  ret i1 %fewer
}

define i64 @add(i64 %a, i64 %b) {
  %sum = call i64 @llvm.sadd.sat.i64(i64 %a, i64 %b)
  ret i64 %sum
}

define i64 @multiply(i64 %a, i64 %b) {
entry:
  %checked = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %wraps = extractvalue { i64, i1 } %checked, 1
  br i1 %wraps, label %null, label %scale
null:
  ret i64 0
scale:
  %product = extractvalue { i64, i1 } %checked, 0
  %decimal = sdiv i64 %product, 100
  ret i64 %decimal
}

define i64 @least(i64 %a, i64 %b) {
  %is_less = icmp slt i64 %a, %b
  %least = select i1 %is_less, i64 %a, i64 %b
  ret i64 %least
}

define i64 @greatest(i64 %a, i64 %b) {
  %is_greater = icmp sgt i64 %a, %b
  %greatest = select i1 %is_greater, i64 %a, i64 %b
  ret i64 %greatest
}

; The aggregates of the group for the low four bits of `%value`, in a table of 64 groups.
define ptr @find_group(ptr %groups, i64 %value) {
entry:
  %key = and i64 %value, 15
  %mixed = mul i64 %key, -7046029254386353131
  %hash = lshr i64 %mixed, 58
  br label %probe
probe:
  %slot = phi i64 [ %hash, %entry ], [ %next, %occupied ]
  %group = getelementptr inbounds %group, ptr %groups, i64 %slot
  %count_address = getelementptr inbounds %group, ptr %group, i64 0, i32 1
  %count = load i64, ptr %count_address
  %is_free = icmp eq i64 %count, 0
  br i1 %is_free, label %claim, label %occupied
occupied:
  %own_key = load i64, ptr %group
  %after = add i64 %slot, 1
  %next = and i64 %after, 63
  %is_same = icmp eq i64 %own_key, %key
  br i1 %is_same, label %found, label %probe
claim:
  store i64 %key, ptr %group
  br label %found
found:
  %counted = add i64 %count, 1
  store i64 %counted, ptr %count_address
  %aggregates = getelementptr inbounds %group, ptr %group, i64 0, i32 2
  ret ptr %aggregates
}

declare i64 @llvm.sadd.sat.i64(i64, i64)
declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
