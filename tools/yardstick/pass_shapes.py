"""Modules that give one pass or analysis as much work as they can, each with the size to start from."""

from collections.abc import Callable, Iterable

from front_end_shapes import COPY, DECLARE_COPY, UNWINDS, function, lines

HEAP = "declare noalias ptr @malloc(i64)\ndeclare void @free(ptr)\n"
FATAL = "define internal void @fatal(i32 %x) cold noreturn noinline {\n  call void @panic(i32 %x)\n  unreachable\n}\n"


def loop(name: str, bound: str, *body: str | Iterable[str]) -> str:
    """A loop that counts `%iNAME` from 0 up to `bound`, with its test at the top."""
    return lines(
        f"  br label %before{name}\nbefore{name}:\n  br label %head{name}\nhead{name}:",
        f"  %i{name} = phi i64 [ 0, %before{name} ], [ %next{name}, %latch{name} ]",
        f"  %more{name} = icmp ult i64 %i{name}, {bound}\n  br i1 %more{name}, label %body{name}, label %after{name}",
        f"body{name}:",
        *body,
        f"  br label %latch{name}\nlatch{name}:\n  %next{name} = add nuw nsw i64 %i{name}, 1\n  br label %head{name}",
        f"after{name}:",
    )


def check(name: str, index: str, bound: str) -> str:
    return lines(
        f"  %in{name} = icmp ult i64 {index}, {bound}\n  br i1 %in{name}, label %ok{name}, label %fail{name}",
        f"fail{name}:\n  %at{name} = trunc i64 {index} to i32\n  call void @panic(i32 %at{name})\n  unreachable\nok{name}:",
    )


def bump(name: str, index: str, amount: object, base: str = "%p") -> str:
    """`base[index] += amount`"""
    return lines(
        f"  %a{name} = getelementptr inbounds i32, ptr {base}, i64 {index}\n  %v{name} = load i32, ptr %a{name}",
        f"  %w{name} = add i32 %v{name}, {amount}\n  store i32 %w{name}, ptr %a{name}",
    )


def when(name: str, condition: str, then: str) -> str:
    return lines(
        f"  %c{name} = {condition}\n  br i1 %c{name}, label %then{name}, label %join{name}",
        f"then{name}:\n{then}  br label %join{name}\njoin{name}:",
    )


def implied_checks(n: int) -> str:
    """`remove-checks` and the solver: each check follows from the one before and the first."""
    steps = (
        f"  %k{i + 1} = lshr i64 %k{i}, 1\n" + check(f"{i}", f"%k{i + 1}", "%len") + bump(f"{i}", f"%k{i + 1}", i)
        for i in range(n)
    )
    return function("  %k0 = load i64, ptr %q", check("first", "%k0", "%len"), steps)


def ordered_values(n: int) -> str:
    """Value facts: a chain of relations, all of which hold at each later test."""
    steps = (
        f"  %g{i} = call i32 @get(i32 {i})\n  %k{i + 1} = zext i32 %g{i} to i64\n"
        + check(f"a{i}", f"%k{i + 1}", f"%k{i}")
        + check(f"b{i}", f"%k{i + 1}", f"%k{i // 2}")
        for i in range(n)
    )
    return function("  %k0 = load i64, ptr %q", steps)


def checks_in_one_loop(n: int) -> str:
    """The solver's induction: many offsets of one counter, each with its check."""
    steps = (
        f"  %k{i} = add nuw i64 %iL, {i}\n" + check(f"{i}", f"%k{i}", "%size") + bump(f"{i}", f"%k{i}", i)
        for i in range(n)
    )
    return function(f"  %size = add nuw i64 %len, {n}", loop("L", "%len", steps))


def checked_loops(n: int) -> str:
    """`hoist-checks`: loops in a row, whose checks can be made before them."""
    loops = (loop(f"{i}", "%len", check(f"{i}", f"%i{i}", "%size"), bump(f"{i}", f"%i{i}", i + 1)) for i in range(n))
    return function("  %size = load i64, ptr %q", loops)


def switched_loops(n: int) -> str:
    """`loop-unswitch`: loops in a row, each with an invariant test."""

    def body(i: int) -> str:
        return bump(f"x{i}", f"%i{i}", 1) + when(f"{i}", f"icmp eq i32 %g{i}, 0", bump(f"{i}", f"%i{i}", i, "%q"))

    return function(f"  %g{i} = call i32 @get(i32 {i})\n" + loop(f"{i}", "%len", body(i)) for i in range(n))


def peeled_loops(n: int) -> str:
    """`loop-peel`: loops in a row, each with a special first iteration."""

    def body(i: int) -> str:
        return when(f"{i}", f"icmp eq i64 %i{i}, 0", f"  store i32 {i}, ptr %q\n") + bump(f"{i}", f"%i{i}", i + 1)

    return function(loop(f"{i}", "%len", body(i)) for i in range(n))


def split_loops(n: int) -> str:
    """`loop-split`: loops in a row, each with a test that turns."""

    def body(i: int) -> str:
        early = bump(f"{i}", f"%i{i}", i + 1, "%q")
        return when(f"{i}", f"icmp ult i64 %i{i}, %middle", early) + bump(f"x{i}", f"%i{i}", 1)

    return function("  %middle = load i64, ptr %q", (loop(f"{i}", "%len", body(i)) for i in range(n)))


def column_sums(n: int) -> str:
    """`loop-nest` and the dependence analysis: nests in a row, each of which walks down columns."""

    def inner(i: int) -> str:
        return lines(
            f"  %e{i} = getelementptr inbounds [256 x i32], ptr @table, i64 %ik{i}, i64 %ij{i}\n  %t{i} = load i32, ptr %e{i}",
            f"  %m{i} = mul i32 %t{i}, {2 * i + 3}",
            bump(f"{i}", f"%ij{i}", f"%m{i}", "@sums"),
        )

    tables = "@table = global [256 x [256 x i32]] zeroinitializer\n@sums = global [256 x i32] zeroinitializer\n"
    return function(loop(f"j{i}", "256", loop(f"k{i}", "256", inner(i))) for i in range(n)) + tables


def crowded_nest(n: int) -> str:
    """The dependence analysis: one nest with many accesses to one array."""
    steps = (f"  %k{i} = add nuw nsw i64 %cell, {i * 37}\n" + bump(f"{i}", f"%k{i}", i + 1) for i in range(n))
    cell = "  %row = mul nuw nsw i64 %ik, %len\n  %cell = add nuw nsw i64 %row, %ij"
    return function(loop("j", "%len", loop("k", "%len", cell, steps)))


def filling_loops(n: int) -> str:
    """Idioms of `indvars`: loops in a row that become `memset` and `memcpy`."""

    def body(i: int) -> str:
        address = f"  %a{i} = getelementptr inbounds [16 x i8], ptr %r{i}, i64 %i{i}\n"
        if i % 2:
            return address + f"  store i128 0, ptr %a{i}"
        source = f"  %b{i} = getelementptr inbounds [16 x i8], ptr %p, i64 %i{i}\n"
        return address + source + f"  {COPY}(ptr %a{i}, ptr %b{i}, i64 16, i1 false)"

    loops = (
        f"  %r{i} = call ptr @malloc(i64 %len)\n" + loop(f"{i}", "%len", body(i)) + f"  call void @take(ptr %r{i})"
        for i in range(n)
    )
    return function(loops) + HEAP + DECLARE_COPY


def searching_loops(n: int) -> str:
    """`loop-vectorize` with masks and early exits."""

    def body(i: int) -> str:
        return lines(
            f"  %e{i} = getelementptr inbounds i32, ptr @row, i64 %i{i}\n  %t{i} = load i32, ptr %e{i}",
            f"  %found{i} = icmp eq i32 %t{i}, {i}\n  br i1 %found{i}, label %after{i}, label %rest{i}\nrest{i}:",
            when(f"{i}", f"icmp slt i32 %t{i}, %x", bump(f"{i}", f"%i{i}", i + 1, "@out")),
        )

    rows = "@row = global [1024 x i32] zeroinitializer\n@out = global [1024 x i32] zeroinitializer\n"
    loops = (loop(f"{i}", "1024", body(i)) for i in range(n))
    return function(loops, attributes='"target-cpu"="x86-64-v3" "target-features"="+avx2"') + rows


def carrying_loops(n: int) -> str:
    """`loop-vectorize` with a first match, and a histogram that is distributed from the hash that it counts."""

    def body(i: int) -> str:
        return lines(
            f"  %e{i} = getelementptr inbounds i32, ptr @row, i64 %i{i}\n  %h{i}.0 = load i32, ptr %e{i}",
            (f"  %m{i}.{k} = mul i32 %h{i}.{k}, %h{i}.{k}\n  %h{i}.{k + 1} = xor i32 %m{i}.{k}, %x" for k in range(8)),
            f"  %b{i} = lshr i32 %h{i}.8, 22\n  %k{i} = zext i32 %b{i} to i64",
            bump(f"{i}", f"%k{i}", 1, "@out"),
            f"  %old{i} = load i64, ptr %first\n  %open{i} = icmp slt i64 %old{i}, 0",
            f"  %is{i} = icmp eq i32 %h{i}.0, {i}\n  %takes{i} = and i1 %open{i}, %is{i}",
            f"  %new{i} = select i1 %takes{i}, i64 %i{i}, i64 %old{i}\n  store i64 %new{i}, ptr %first",
        )

    def search(i: int) -> str:
        report = f"  %f{i} = load i64, ptr %first\n  %r{i} = trunc i64 %f{i} to i32\n  call void @use(i32 %r{i})"
        return lines("  store i64 -1, ptr %first", loop(f"{i}", "%len", body(i)), report)

    rows = "@row = global [1024 x i32] zeroinitializer\n@out = global [1024 x i32] zeroinitializer\n"
    return function("  %first = alloca i64", map(search, range(n)), attributes='"target-cpu"="x86-64-v3"') + rows


def long_sums(n: int) -> str:
    """`slp-vectorize`: many dot products in one block."""

    def product(i: int) -> str:
        terms = (
            f"  %a{i}.{k} = getelementptr inbounds i32, ptr %p, i64 {16 * i + k}\n  %v{i}.{k} = load i32, ptr %a{i}.{k}\n"
            f"  %t{i}.{k} = mul i32 %v{i}.{k}, %v{i}.{k}\n  %s{i}.{k + 1} = add i32 %s{i}.{k}, %t{i}.{k}"
            for k in range(16)
        )
        return lines(f"  %s{i}.0 = call i32 @get(i32 {i})", terms, f"  call void @use(i32 %s{i}.16)")

    return function(map(product, range(n)), attributes='"target-cpu"="x86-64-v3"')


def small_boxes(n: int) -> str:
    """`heap-to-stack`: allocations that are all live at once, and freed at the end."""
    made = (
        f"  %b{i} = call ptr @malloc(i64 8)\n  %g{i} = call i32 @get(i32 {i})\n  store i32 %g{i}, ptr %b{i}"
        for i in range(n)
    )
    freed = (
        f"  %v{i} = load i32, ptr %b{i}\n  call void @use(i32 %v{i})\n  call void @free(ptr %b{i})" for i in range(n)
    )
    return function(made, freed) + HEAP


def nested_boxes(n: int) -> str:
    """`heap-to-stack`: each allocation is held only by the next."""
    made = (f"  %b{i + 1} = call ptr @malloc(i64 8)\n  store ptr %b{i}, ptr %b{i + 1}" for i in range(n))
    freed = (f"  %c{i} = load ptr, ptr %c{i + 1}\n  call void @free(ptr %c{i + 1})" for i in reversed(range(n)))
    return (
        function("  %b0 = load ptr, ptr %p", made, f"  %c{n} = freeze ptr %b{n}", freed, "  call void @take(ptr %c0)")
        + HEAP
    )


def helper(name: str, params: str, *body: str | Iterable[str]) -> str:
    return lines(f"define internal void @{name}({params}) noinline {{\nentry:", *body, "  ret void\n}")


def twin_chains(n: int) -> str:
    """`merge-functions`: two chains of callers, each pair equal only once its callees are."""

    def link(side: str, i: int) -> str:
        below = f"  call void @{side}{i - 1}(i32 %g)" if i else ""
        return helper(f"{side}{i}", "i32 %x", "  %g = call i32 @get(i32 %x)", below, "  call void @use(i32 %g)")

    calls = f"  call void @a{n - 1}(i32 %x)\n  call void @b{n - 1}(i32 %x)"
    return function(calls) + lines(link(side, i) for i in range(n) for side in "ab")


def near_twins(n: int) -> str:
    """`merge-functions`: functions that differ only in the global that they name."""
    helpers = (
        f"@g{i} = global i32 0\n"
        + helper(f"h{i}", "i32 %x", f"  store i32 %x, ptr @g{i}\n  call void @take(ptr @g{i})")
        for i in range(n)
    )
    return function(f"  call void @h{i}(i32 %x)" for i in range(n)) + lines(helpers)


def failure_reports(n: int) -> str:
    """`mark-cold`: a chain of functions that only failures and clean-ups lead to."""
    steps = (
        f"  %g{i} = invoke i32 @get(i32 {i}) to label %on{i} unwind label %pad{i}\n"
        f"pad{i}:\n  %e{i} = landingpad {{ ptr, i32 }} cleanup\n  call void @report{i}(i32 %x)\n  resume {{ ptr, i32 }} %e{i}\n"
        f"on{i}:\n  %c{i} = icmp slt i32 %g{i}, 0\n  br i1 %c{i}, label %bad{i}, label %ok{i}\n"
        f"bad{i}:\n  call void @fatal(i32 {i})\n  unreachable\nok{i}:"
        for i in range(n)
    )
    reports = (
        helper(f"report{i}", "i32 %x", f"  call void @use(i32 {i})", f"  call void @report{i - 1}(i32 %x)" if i else "")
        for i in range(n)
    )
    return function(steps, attributes=UNWINDS) + FATAL + lines(reports)


def callback_sorts(n: int) -> str:
    """Specialisation in `global-opt`: many functions with loops, each called with two callbacks."""

    def sort(i: int) -> str:
        work = (bump(f"{k}", "%iL", f"%r{k // 4}") for k in range(10))
        calls = (f"  %r{k} = call i32 %by(i32 {i + k})" for k in range(3))
        return helper(f"sort{i}", "ptr %p, i64 %len, ptr %by", loop("L", "%len", calls, work))

    callbacks = (
        f"define internal i32 @by{k}(i32 %x) {{\n  %y = mul i32 %x, {k + 3}\n  ret i32 %y\n}}" for k in range(2)
    )
    calls = (f"  call void @sort{i}(ptr %p, i64 %len, ptr @by{k})" for i in range(n) for k in range(2))
    return function(calls) + lines(callbacks, map(sort, range(n)))


def reference_chain(n: int) -> str:
    """Promotion in `global-opt`, and `infer-attrs`: each function passes the next a reference to a number."""

    def link(i: int) -> str:
        below = f"  call void @pass{i - 1}(ptr %slot)" if i else "  call void @use(i32 %w)"
        read = f"  %slot = alloca i32\n  %v = load i32, ptr %r\n  %w = add i32 %v, {i}\n  store i32 %w, ptr %slot"
        return helper(f"pass{i}", "ptr %r", read, below)

    return function(f"  call void @pass{n - 1}(ptr %p)") + lines(map(link, range(n)))


def promised_pointers(n: int) -> str:
    """`trim-promises`: many pointers that are promised to be readable, and are read after calls that may free."""
    loaded = (
        f"  %a{i} = getelementptr ptr, ptr %p, i64 {i}\n  %r{i} = load ptr, ptr %a{i}, !dereferenceable !0"
        for i in range(n)
    )
    read = (
        f"  %g{i} = call i32 @get(i32 {i})\n"
        + when(f"{i}", f"icmp eq i32 %g{i}, 0", f"  %v{i} = load i32, ptr %r{i}\n  call void @use(i32 %v{i})\n")
        for i in range(n)
    )
    return function(loaded, read) + "!0 = !{i64 4}\n"


def stores_in_arms(n: int) -> str:
    """Memory SSA's phis: one place is written in each arm and read after each join, among writes to others."""
    steps = (
        f"  %l{i} = load i32, ptr @total\n"
        + when(
            f"{i}",
            f"icmp slt i32 %l{i}, {i}",
            bump(f"{i}", f"{i}", f"%l{i}", "@cells") + bump(f"t{i}", "0", "%x", "@total"),
        )
        for i in range(n)
    )
    return function(steps) + f"@total = global i32 0\n@cells = global [{n} x i32] zeroinitializer\n"


def equal_phis(n: int) -> str:
    """Value numbering: two counters that stay equal through a row of joins."""
    steps = (
        f"  br label %from{i}\nfrom{i}:\n"
        + when(
            f"{i}",
            f"icmp slt i32 %s{i}, %x",
            f"  %g{i} = call i32 @get(i32 %t{i})\n  %u{i} = add i32 %s{i}, %g{i}\n  %v{i} = add i32 %g{i}, %t{i}\n",
        )
        + f"  %s{i + 1} = phi i32 [ %s{i}, %from{i} ], [ %u{i}, %then{i} ]\n"
        + f"  %t{i + 1} = phi i32 [ %t{i}, %from{i} ], [ %v{i}, %then{i} ]"
        for i in range(n)
    )
    start = "  %s0 = load i32, ptr %p\n  %t0 = load i32, ptr %p"
    return function(start, steps, f"  %same = sub i32 %s{n}, %t{n}\n  call void @use(i32 %same)")


def weighted_retries(n: int) -> str:
    """Block frequency: weighted branches back to many earlier blocks, so that loops nest and overlap."""
    steps = (
        f"  br label %try{i}\ntry{i}:\n  %g{i} = call i32 @small(i32 {i})\n  %c{i} = icmp eq i32 %g{i}, 0\n"
        f"  br i1 %c{i}, label %try{i // 2}, label %on{i}, !prof !0\non{i}:"
        for i in range(n)
    )
    small = (
        "define internal i32 @small(i32 %x) {\n  %g = call i32 @get(i32 %x)\n  %y = and i32 %g, 7\n  ret i32 %y\n}\n"
    )
    return function(steps) + small + '!0 = !{!"branch_weights", i32 1, i32 100}\n'


def shared_tails(n: int) -> str:
    """Sinking in `simplify-cfg`: two arms that end alike for a long way."""

    def arm(side: str) -> str:
        steps = (f"  %{side}{i + 1} = call i32 @get(i32 %{side}{i})" for i in range(n))
        return lines(f"{side}:\n  %{side}0 = add i32 %x, {ord(side)}", steps, "  br label %join")

    join = f"join:\n  %r = phi i32 [ %a{n}, %a ], [ %b{n}, %b ]\n  call void @use(i32 %r)"
    return function("  %c = icmp slt i32 %x, 0\n  br i1 %c, label %a, label %b", arm("a"), arm("b"), join)


def distinct_spellings(n: int) -> str:
    """The reader and the printer: no two instructions, types or attachments are spelt alike."""
    steps = (f"  store volatile i{i % 999 + 1} {i % 2}, ptr %p, align {1 << i % 7}, !note !{i}" for i in range(n))
    return function(steps) + lines(f"!{i} = !{{i32 {i}}}" for i in range(n))


def keyword_tests(n: int) -> str:
    """`library-calls`: one block that compares a word with `n` keywords."""
    steps = (f"  %o{i} = call i32 @strcmp(ptr %p, ptr @k{i})\n  call void @use(i32 %o{i})" for i in range(n))
    keywords = (f'@k{i} = constant [8 x i8] c"{i:07}\\00"' for i in range(n))
    return function(steps) + lines(keywords, "declare i32 @strcmp(ptr, ptr)")


def running_maximum(n: int) -> str:
    """Loads through selects in `simplify`: each chooses between a new address and the one chosen before."""
    steps = (
        f"  %a{i} = getelementptr i32, ptr %q, i64 {i}\n  %v{i} = load i32, ptr %a{i}\n  %m{i} = load i32, ptr %best{i}\n"
        f"  %c{i} = icmp slt i32 %m{i}, %v{i}\n  %best{i + 1} = select i1 %c{i}, ptr %a{i}, ptr %best{i}"
        for i in range(n)
    )
    return function("  %best0 = getelementptr i8, ptr %p, i64 4", steps, f"  call void @take(ptr %best{n})")


def appended_strings(n: int) -> str:
    """`short-copies`: copies of varying lengths, all in one block."""
    copies = (
        f"  %at{i} = getelementptr i64, ptr %q, i64 {i}\n  %size{i} = load i64, ptr %at{i}\n"
        f"  call void @llvm.memcpy.p0.p0.i64(ptr %end{i}, ptr %q, i64 %size{i}, i1 false)\n"
        f"  %end{i + 1} = getelementptr i8, ptr %end{i}, i64 %size{i}"
        for i in range(n)
    )
    return DECLARE_COPY + function("  %end0 = getelementptr i8, ptr %p, i64 4", copies)


def automata(n: int) -> str:
    """`reassociate`: one loop with a long chain of look-ups, each at the sum of the last and an input."""
    steps = (
        f"  %at{i} = getelementptr i64, ptr %q, i64 {i}\n  %input{i} = load volatile i64, ptr %at{i}\n"
        f"  %index{i} = add i64 %state{i}, %input{i}\n  %entry{i} = getelementptr i64, ptr %p, i64 %index{i}\n"
        f"  %state{i + 1} = load i64, ptr %entry{i}"
        for i in range(n)
    )
    return function(loop("", "%len", "  %state0 = load i64, ptr %q", steps, f"  store i64 %state{n}, ptr %q"))


def indexed_cases(n: int) -> str:
    """`reassociate`: an interpreter whose every case looks up the sum of its state and an input."""
    cases = " ".join(f"i64 {i}, label %case{i}" for i in range(n))
    arms = (
        f"case{i}:\n  %index{i} = add i64 %state, %input\n  %at{i} = getelementptr [{i + 1} x i8], ptr %p, i64 %index{i}\n"
        f"  %found{i} = load i8, ptr %at{i}\n  store volatile i8 %found{i}, ptr %q\n  br label %head"
        for i in range(n)
    )
    states = "".join(f", [ %{'input' if i % 2 else 'state'}, %case{i} ]" for i in range(n))
    return function(
        f"  br label %head\nhead:\n  %state = phi i64 [ 0, %entry ]{states}\n  %input = load volatile i64, ptr %q",
        f"  %op = load volatile i64, ptr %p\n  switch i64 %op, label %done [ {cases} ]",
        arms,
        "done:",
    )


def averaging_loops(n: int) -> str:
    """`loop-look-ahead`: one recursive filter after another, each starting from the result of the last."""

    def averaging(i: int) -> str:
        body = (
            f"  %at{i} = getelementptr double, ptr %p, i64 %i{i}\n  %in{i} = load double, ptr %at{i}\n"
            f"  %old{i} = load double, ptr %mean\n  %sum{i} = fadd double %old{i}, %in{i}\n"
            f"  %new{i} = fmul double %sum{i}, 0.5\n  store double %new{i}, ptr %mean\n  store double %new{i}, ptr %at{i}"
        )
        return loop(f"{i}", "%len", body)

    return function("  %mean = alloca double\n  store double 0.0, ptr %mean", map(averaging, range(n)))


def row_loops(n: int) -> str:
    """`hoist-loads`: one loop after another, each of which loads the starts of two rows in every iteration."""

    def running_product(i: int) -> str:
        body = (
            f"  %from{i} = load ptr, ptr %p\n  %to{i} = load ptr, ptr %q\n"
            f"  %source{i} = getelementptr i64, ptr %from{i}, i64 %i{i}\n  %in{i} = load i64, ptr %source{i}\n"
            f"  %old{i} = load i64, ptr %state\n  %mixed{i} = xor i64 %old{i}, %in{i}\n"
            f"  %new{i} = mul i64 %mixed{i}, %old{i}\n  store i64 %new{i}, ptr %state\n"
            f"  %target{i} = getelementptr i64, ptr %to{i}, i64 %i{i}\n  store i64 %new{i}, ptr %target{i}"
        )
        return loop(f"{i}", "%len", body)

    return function("  %state = alloca i64\n  store i64 %len, ptr %state", map(running_product, range(n)))


SHAPES: dict[Callable[[int], str], int] = {
    implied_checks: 1500,
    ordered_values: 1000,
    checks_in_one_loop: 1000,
    checked_loops: 300,
    switched_loops: 300,
    peeled_loops: 400,
    split_loops: 300,
    column_sums: 200,
    crowded_nest: 2000,
    filling_loops: 800,
    searching_loops: 300,
    carrying_loops: 200,
    long_sums: 200,
    appended_strings: 500,
    automata: 1000,
    averaging_loops: 200,
    row_loops: 200,
    indexed_cases: 1000,
    small_boxes: 3000,
    nested_boxes: 3000,
    twin_chains: 1000,
    near_twins: 2000,
    failure_reports: 1200,
    callback_sorts: 200,
    reference_chain: 1500,
    promised_pointers: 2000,
    stores_in_arms: 1000,
    equal_phis: 2000,
    weighted_retries: 2000,
    shared_tails: 6000,
    distinct_spellings: 10000,
    keyword_tests: 3000,
    running_maximum: 3000,
}
