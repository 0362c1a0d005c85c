"""Modules shaped as the front ends of real languages emit them, each with the size to start from."""

from collections.abc import Callable, Iterable

PRELUDE = """target triple = "x86_64-unknown-linux-gnu"
declare void @use(i32)
declare void @take(ptr)
declare i32 @get(i32)
declare void @panic(i32) noreturn cold
declare i32 @__gxx_personality_v0(...)
"""
COPY = "call void @llvm.memcpy.p0.p0.i64"
DECLARE_COPY = "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n"
DECLARE_MARKERS = "declare void @llvm.lifetime.start.p0(ptr)\ndeclare void @llvm.lifetime.end.p0(ptr)\n"
UNWINDS = "personality ptr @__gxx_personality_v0"


def lines(*parts: str | Iterable[str]) -> str:
    return "".join(part + "\n" if isinstance(part, str) else lines(*part) for part in parts)


def function(*body: str | Iterable[str], attributes: str = "") -> str:
    return PRELUDE + lines(
        f"define void @f(ptr %p, ptr %q, i32 %x, i64 %len) {attributes} {{\nentry:", *body, "  ret void\n}"
    )


def question_marks(n: int) -> str:
    """Rust's `?` on a small fallible function, with each `Result` in a slot and one shared way out."""
    step = lines(
        "define internal void @step(ptr sret({ i32, i32 }) %out, i32 %x) {",
        "  %v = call i32 @get(i32 %x)\n  %bad = icmp slt i32 %v, 0\n  %payload = getelementptr inbounds i8, ptr %out, i64 4",
        "  br i1 %bad, label %err, label %ok",
        "err:\n  store i32 1, ptr %out\n  store i32 %x, ptr %payload\n  br label %done",
        "ok:\n  store i32 0, ptr %out\n  store i32 %v, ptr %payload\n  br label %done",
        "done:\n  ret void\n}",
    )
    checks = (
        f"  call void @step(ptr sret({{ i32, i32 }}) %r{i}, i32 %v{i})\n  %t{i} = load i32, ptr %r{i}\n"
        f"  %a{i} = getelementptr inbounds i8, ptr %r{i}, i64 4\n  %v{i + 1} = load i32, ptr %a{i}\n"
        f"  %c{i} = icmp eq i32 %t{i}, 0\n  br i1 %c{i}, label %ok{i}, label %err{i}\n"
        f"err{i}:\n  store i32 1, ptr %p\n  store i32 %v{i + 1}, ptr %q\n  br label %out\nok{i}:"
        for i in range(n)
    )
    slots = (f"  %r{i} = alloca [8 x i8], align 4" for i in range(n))
    return function(slots, "  %v0 = add i32 %x, 1", checks, "  store i32 0, ptr %p\n  br label %out\nout:") + step


def status_chain(n: int) -> str:
    """C's `if (rc == 0) rc = step();`, over and over, with `rc` in a slot."""
    steps = (
        f"  %v{i} = load i32, ptr %rc\n  %c{i} = icmp eq i32 %v{i}, 0\n  br i1 %c{i}, label %t{i}, label %j{i}\n"
        f"t{i}:\n  %g{i} = call i32 @get(i32 {i})\n  store i32 %g{i}, ptr %rc\n  br label %j{i}\nj{i}:"
        for i in range(n)
    )
    return function(
        "  %rc = alloca i32\n  store i32 %x, ptr %rc", steps, "  %r = load i32, ptr %rc\n  call void @use(i32 %r)"
    )


def drop_flags(n: int) -> str:
    """Values that may have been moved, each with a flag that a ladder of drops tests at the end."""
    flags = (f"  %d{i} = alloca i8\n  store i8 0, ptr %d{i}" for i in range(n))
    work = (
        f"  %g{i} = call i32 @get(i32 {i})\n  %c{i} = icmp slt i32 %g{i}, 0\n  br i1 %c{i}, label %drop{i}, label %ok{i}\n"
        f"ok{i}:\n  store i8 1, ptr %d{i}"
        for i in range(n)
    )
    drops = (
        f"  br label %drop{i}\ndrop{i}:\n  %f{i} = load i8, ptr %d{i}\n  %b{i} = trunc i8 %f{i} to i1\n  br i1 %b{i}, label %do{i}, label %next{i}\n"
        f"do{i}:\n  call void @use(i32 {i})\n  br label %next{i}\nnext{i}:"
        for i in reversed(range(n))
    )
    return function(flags, work, drops)


def scoped_slots(n: int) -> str:
    """Temporaries that escape, each between its lifetime markers."""
    scopes = (
        f"  call void @llvm.lifetime.start.p0(ptr %s{i})\n  store i32 {i}, ptr %s{i}\n  call void @take(ptr %s{i})\n"
        f"  %v{i} = load i32, ptr %s{i}\n  store i32 %v{i}, ptr %p\n  call void @llvm.lifetime.end.p0(ptr %s{i})"
        for i in range(n)
    )
    return function((f"  %s{i} = alloca [16 x i8], align 8" for i in range(n)), scopes) + DECLARE_MARKERS


def insertvalue_chain(n: int) -> str:
    """A big aggregate built field by field, then taken apart."""
    build = (
        f"  %g{i} = call i32 @get(i32 {i})\n  %s{i + 1} = insertvalue [{n} x i32] %s{i}, i32 %g{i}, {i}"
        for i in range(n)
    )
    read = (f"  %e{i} = extractvalue [{n} x i32] %s{n}, {i}\n  call void @use(i32 %e{i})" for i in range(n))
    return function(f"  %s0 = load [{n} x i32], ptr %p", build, read, f"  store [{n} x i32] %s{n}, ptr %q")


def constant_insertvalues(n: int) -> str:
    """A big aggregate built from constants, starting at poison."""
    build = (f"  %s{i + 1} = insertvalue [{n} x i32] {f'%s{i}' if i else 'poison'}, i32 {i * 7}, {i}" for i in range(n))
    return function(build, f"  store [{n} x i32] %s{n}, ptr %q")


def builder_chain(n: int) -> str:
    """A builder passed by value: each step moves the struct and sets one field."""
    slots = (f"  %s{i} = alloca [64 x i8], align 8" for i in range(n + 1))
    moves = (
        f"  {COPY}(ptr align 8 %s{i + 1}, ptr align 8 %s{i}, i64 64, i1 false)\n  %g{i} = call i32 @get(i32 {i})\n"
        f"  %a{i} = getelementptr inbounds i32, ptr %s{i + 1}, i64 {i % 16}\n  store i32 %g{i}, ptr %a{i}"
        for i in range(n)
    )
    first, last = f"  {COPY}(ptr %s0, ptr %p, i64 64, i1 false)", f"  {COPY}(ptr %q, ptr %s{n}, i64 64, i1 false)"
    return function(slots, first, moves, last) + DECLARE_COPY


def big_slot(n: int) -> str:
    """One local array that is cleared, written and read at constant places, and copied out."""
    body = (
        f"  %a{i} = getelementptr inbounds i32, ptr %all, i64 {i}\n  %g{i} = call i32 @get(i32 {i})\n  store i32 %g{i}, ptr %a{i}\n"
        f"  %b{i} = getelementptr inbounds i32, ptr %all, i64 {i * 7919 % n}\n  %v{i} = load i32, ptr %b{i}\n  call void @use(i32 %v{i})"
        for i in range(n)
    )
    start = f"  %all = alloca [{n} x i32]\n  call void @llvm.memset.p0.i64(ptr %all, i8 0, i64 {4 * n}, i1 false)"
    module = function(start, body, f"  {COPY}(ptr %p, ptr %all, i64 {4 * n}, i1 false)")
    return module + DECLARE_COPY + "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"


def inlined_invokes(n: int) -> str:
    """Invokes of a small function with its own cleanup, which all share a landing pad."""
    callee = lines(
        f"define internal void @small(ptr %p) {UNWINDS} {{\n  invoke void @take(ptr %p) to label %ok unwind label %pad",
        "ok:\n  call void @use(i32 1)\n  ret void",
        "pad:\n  %l = landingpad { ptr, i32 } cleanup\n  call void @use(i32 2) nounwind\n  resume { ptr, i32 } %l\n}",
    )
    calls = (
        f"  store i32 {i}, ptr %at\n  invoke void @small(ptr %p) to label %ok{i} unwind label %pad\nok{i}:"
        for i in range(n)
    )
    pad = "pad:\n  %l = landingpad { ptr, i32 } cleanup\n  %v = load i32, ptr %at\n  call void @use(i32 %v)\n  resume { ptr, i32 } %l\nout:"
    return function("  %at = alloca i32", calls, "  br label %out", pad, attributes=UNWINDS) + callee


def handler(i: int, registers: int) -> str:
    return (
        f"op{i}:\n  %a{i} = load i32, ptr %r{i % registers}\n  %b{i} = load i32, ptr %r{(i * 7 + 3) % registers}\n"
        f"  %m{i} = mul i32 %a{i}, {2 * i + 3}\n  %w{i} = xor i32 %m{i}, %b{i}\n  store i32 %w{i}, ptr %r{(i * 5 + 1) % registers}"
    )


def machine(registers: int) -> tuple[str, str]:
    start = lines(
        "  %pc = alloca ptr\n  store ptr %p, ptr %pc",
        (f"  %r{i} = alloca i32\n  store i32 %x, ptr %r{i}" for i in range(registers)),
    )
    fetch = "  br label %top\ntop:\n  %at = load ptr, ptr %pc\n  %op = load i32, ptr %at\n  %to = getelementptr inbounds i8, ptr %at, i64 4\n  store ptr %to, ptr %pc"
    return start + fetch, lines(
        "out:", (f"  %z{i} = load i32, ptr %r{i}\n  call void @use(i32 %z{i})" for i in range(registers))
    )


def computed_goto(n: int) -> str:
    """The same interpreter through one `indirectbr` and a table of labels."""
    start, end = machine(16)
    labels = [*(f"%op{i}" for i in range(n)), "%out"]
    table = f"@table = internal constant [{n + 1} x ptr] [{', '.join(f'ptr blockaddress(@f, {label})' for label in labels)}]\n"
    jump = f"  %e = getelementptr ptr, ptr @table, i32 %op\n  %t = load ptr, ptr %e\n  indirectbr ptr %t, [{', '.join(f'label {label}' for label in labels)}]"
    return function(start, jump, (handler(i, 16) + "\n  br label %top" for i in range(n)), end) + table


def goto_lexer(n: int) -> str:
    """A lexer as re2c or Ragel writes it: irreducible jumps between states, and a cursor."""
    states = (
        f"s{i}:\n  %a{i} = load ptr, ptr %cursor\n  %b{i} = getelementptr inbounds i8, ptr %a{i}, i64 1\n  store ptr %b{i}, ptr %cursor\n"
        f"  %v{i} = load i8, ptr %a{i}\n  switch i8 %v{i}, label %out [ i8 97, label %s{(i + 1) % n} i8 98, label %s{i * 7919 % n} i8 99, label %s{i // 2} ]"
        for i in range(n)
    )
    return function(
        "  %cursor = alloca ptr\n  store ptr %p, ptr %cursor\n  br label %s0",
        states,
        "out:\n  %r = load ptr, ptr %cursor\n  store ptr %r, ptr %q",
    )


def counted_loop(i: int, bound: str, body: str) -> str:
    return (
        f"  store i64 0, ptr %i\n  br label %h{i}\nh{i}:\n  %i{i} = load i64, ptr %i\n  %c{i} = icmp slt i64 %i{i}, {bound}\n"
        f"  br i1 %c{i}, label %b{i}, label %x{i}\nb{i}:\n{body}\n  %n{i} = add nsw i64 %i{i}, 1\n  store i64 %n{i}, ptr %i\n  br label %h{i}\nx{i}:"
    )


def scale(i: int) -> str:
    return (
        f"  %a{i} = getelementptr inbounds i32, ptr %p, i64 %i{i}\n  %v{i} = load i32, ptr %a{i}\n  %w{i} = add i32 %v{i}, {i + 1}\n"
        f"  %d{i} = getelementptr inbounds i32, ptr %q, i64 %i{i}\n  store i32 %w{i}, ptr %d{i}"
    )


def vector_loops(n: int) -> str:
    """Loops in a row that the vectoriser takes, with run-time checks."""
    return function("  %i = alloca i64", (counted_loop(i, "%len", scale(i)) for i in range(n)))


def running_sum_loops(n: int) -> str:
    """Loops in a row that all add to one counter, so that each starts from the last one's exit value."""
    body = "  %s{0} = load i64, ptr %sum\n  %t{0} = add nsw i64 %s{0}, {0}\n  store i64 %t{0}, ptr %sum"
    loops = (counted_loop(i, "%len", body.format(i)) for i in range(n))
    return function(
        "  %i = alloca i64\n  %sum = alloca i64\n  store i64 0, ptr %sum",
        loops,
        "  %r = load i64, ptr %sum\n  store i64 %r, ptr %p",
    )


def loop_nest(n: int) -> str:
    """Counted loops nested `n` deep."""
    heads = (
        f"  br label %h{i}\nh{i}:\n  %i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %x{i + 1} ]\n  %c{i} = icmp slt i32 %i{i}, %x\n"
        f"  br i1 %c{i}, label %b{i + 1}, label %x{i}\nb{i + 1}:\n  call void @use(i32 %i{i})"
        for i in range(n)
    )
    tails = (f"  %n{i} = add nsw i32 %i{i}, 1\n  br label %h{i}\nx{i}:" for i in reversed(range(n)))
    return function("  br label %b0\nb0:", heads, f"  br label %x{n}\nx{n}:", tails)


def in_loop(*body: str | Iterable[str]) -> str:
    head = "  br label %top\ntop:\n  %i = phi i64 [ 0, %entry ], [ %next, %latch ]"
    latch = "  br label %latch\nlatch:\n  %next = add nsw i64 %i, 1\n  %more = icmp slt i64 %next, %len\n  br i1 %more, label %top, label %out\nout:"
    return function(head, *body, latch)


def wide_stencil(n: int) -> str:
    """One loop that sums `n` neighbours."""
    taps = (
        f"  %k{i} = add nsw i64 %i, {i}\n  %a{i} = getelementptr inbounds i32, ptr %p, i64 %k{i}\n  %v{i} = load i32, ptr %a{i}\n"
        f"  %m{i} = mul i32 %v{i}, {2 * i + 3}\n  %s{i + 1} = add i32 %s{i}, %m{i}"
        for i in range(n)
    )
    return in_loop(
        "  %s0 = add i32 %x, 1", taps, f"  %d = getelementptr inbounds i32, ptr %q, i64 %i\n  store i32 %s{n}, ptr %d"
    )


def invariant_branches(n: int) -> str:
    """One loop that tests `n` invariant options."""
    tests = (
        f"  %c{i} = icmp eq i32 %x, {i}\n  br i1 %c{i}, label %t{i}, label %j{i}\nt{i}:\n  call void @use(i32 {i})\n  br label %j{i}\nj{i}:"
        for i in range(n)
    )
    return in_loop(tests)


def wrapper_chain(n: int) -> str:
    """Exported wrappers, each of which hands its pointer to the next."""
    wrappers = (
        f"define i32 @g{i + 1}(ptr %p) {{\n  %v = call i32 @g{i}(ptr %p)\n  %w = xor i32 %v, {i}\n  ret i32 %w\n}}"
        for i in range(n)
    )
    return PRELUDE + lines("define i32 @g0(ptr %p) {\n  %v = load i32, ptr %p\n  ret i32 %v\n}", wrappers)


def huge_cycle(n: int) -> str:
    """A recursive-descent parser: all functions are in one cycle of calls."""
    rules = (
        f"define internal i32 @g{i}(ptr %p, i32 %x) {{\n  %v = load i32, ptr %p\n  %c = icmp eq i32 %v, {i}\n  br i1 %c, label %t, label %e\n"
        f"t:\n  ret i32 %x\ne:\n  %n = getelementptr inbounds i8, ptr %p, i64 4\n  %a = call i32 @g{(i + 1) % n}(ptr %n, i32 %x)\n"
        f"  %b = call i32 @g{i * 7919 % n}(ptr %n, i32 %a)\n  ret i32 %b\n}}"
        for i in range(n)
    )
    return function("  %r = call i32 @g0(ptr %p, i32 %x)\n  call void @use(i32 %r)") + lines(rules)


def dispatcher_cycle(n: int) -> str:
    """A tree walker: one switch calls `n` small handlers, and each calls it back."""
    cases = " ".join(f"i32 {i}, label %c{i}" for i in range(n))
    arms = (f"c{i}:\n  call void @h{i}(ptr %p)\n  br label %out" for i in range(n))
    handlers = (
        f"define internal void @h{i}(ptr %p) {{\n  %n = load ptr, ptr %p\n  %k = load i32, ptr %n\n"
        f"  call void @f(ptr %n, ptr %p, i32 %k, i64 0)\n  call void @use(i32 {i})\n  ret void\n}}"
        for i in range(n)
    )
    return function(f"  switch i32 %x, label %out [ {cases} ]", arms, "out:") + lines(handlers)


CLAMP = """define internal i32 @clamp(i32 %x, i32 %k) {
  %c = icmp sgt i32 %x, %k
  br i1 %c, label %t, label %e
t:
  %g = call i32 @get(i32 %k)
  ret i32 %g
e:
  ret i32 %x
}
"""


def calls_in_one_block(n: int) -> str:
    """One block with `n` calls of a helper that branches, so that each inlining splits it."""
    calls = (f"  %v{i + 1} = call i32 @clamp(i32 %v{i}, i32 {i * 7919 % n})" for i in range(n))
    return function("  %v0 = load i32, ptr %p", calls, f"  store i32 %v{n}, ptr %p") + CLAMP


def constant_table(n: int) -> str:
    """A huge table of structs and strings, with some reads at constant places."""
    rows = ", ".join(f"{{ ptr, i32, i32 }} {{ ptr @s{i}, i32 {i}, i32 {i * 31} }}" for i in range(n))
    strings = (f'@s{i} = private unnamed_addr constant [8 x i8] c"{i:07}\\00"' for i in range(n))
    reads = (
        f"  %v{i} = load i32, ptr getelementptr inbounds (i8, ptr @table, i64 {16 * i + 12})\n  call void @use(i32 %v{i})"
        for i in range(n)
    )
    return function(reads, "  call void @take(ptr @table)") + lines(
        f"@table = internal constant [{n} x {{ ptr, i32, i32 }}] [{rows}]", strings
    )


def linked_globals(n: int) -> str:
    """Internal globals that each point to the next, and a walk along them."""
    nodes = (f"@g{i} = internal global {{ ptr, i32 }} {{ ptr @g{(i + 1) % n}, i32 {i} }}" for i in range(n))
    walk = (f"  %a{i + 1} = load ptr, ptr {f'%a{i}' if i else '@g0'}" for i in range(n))
    return function(walk, f"  call void @take(ptr %a{n})") + lines(nodes)


def store_run(n: int) -> str:
    """Straight-line arithmetic on neighbouring elements, for the SLP vectoriser."""
    body = (
        f"  %a{i} = getelementptr inbounds float, ptr %p, i64 {i}\n  %v{i} = load float, ptr %a{i}\n  %w{i} = fmul float %v{i}, %v{i}\n"
        f"  %b{i} = getelementptr inbounds float, ptr %q, i64 {i}\n  store float %w{i}, ptr %b{i}"
        for i in range(n)
    )
    return function(body).replace("(ptr %p, ptr %q", "(ptr noalias %p, ptr noalias %q")


def bumped_pointer(n: int) -> str:
    """A serialiser's `*p++ = ...`, where each address comes from the last."""
    body = (
        f"  %v{i} = load i8, ptr %q\n  store i8 %v{i}, ptr %a{i}\n  %a{i + 1} = getelementptr inbounds i8, ptr %a{i}, i32 %x"
        for i in range(n)
    )
    return function("  %a0 = load ptr, ptr %p", body, f"  store ptr %a{n}, ptr %p")


def hash_rounds(n: int) -> str:
    """Unrolled rounds of a hash, where each value is used several times."""
    rounds = (
        f"  %l{i} = shl i32 %v{i + 1}, 7\n  %r{i} = lshr i32 %v{i + 1}, 25\n  %o{i} = or i32 %l{i}, %r{i}\n"
        f"  %s{i} = add i32 %o{i}, %v{i}\n  %v{i + 2} = xor i32 %s{i}, %v{i + 1}"
        for i in range(n)
    )
    return function("  %v0 = load i32, ptr %p\n  %v1 = load i32, ptr %q", rounds, f"  store i32 %v{n + 1}, ptr %p")


def else_if_chain(n: int) -> str:
    """`if (x == 0) ... else if (x == 3) ...`, with the nested joins that clang writes."""
    tests = (
        f"  %c{i} = icmp eq i32 %x, {3 * i}\n  br i1 %c{i}, label %t{i}, label %e{i}\nt{i}:\n  store i32 {i * 7919 % n}, ptr %r\n  br label %j{i}\ne{i}:"
        for i in range(n)
    )
    joins = (f"  br label %j{i}\nj{i}:" for i in reversed(range(n)))
    return function(
        "  %r = alloca i32\n  store i32 -1, ptr %r", tests, joins, "  %v = load i32, ptr %r\n  call void @use(i32 %v)"
    )


def equal_fields(n: int) -> str:
    """A derived `==`: one long `&&` over the fields of two structs."""
    tests = (
        f"b{i}:\n  %a{i} = getelementptr inbounds i32, ptr %p, i64 {i}\n  %v{i} = load i32, ptr %a{i}\n  %d{i} = getelementptr inbounds i32, ptr %q, i64 {i}\n"
        f"  %w{i} = load i32, ptr %d{i}\n  %c{i} = icmp eq i32 %v{i}, %w{i}\n  br i1 %c{i}, label %b{i + 1}, label %out"
        for i in range(n)
    )
    result = f"b{n}:\n  br label %out\nout:\n  %r = phi i32 [ 1, %b{n} ], {', '.join(f'[ 0, %b{i} ]' for i in range(n))}\n  call void @use(i32 %r)"
    return function("  br label %b0", tests, result)


def fallthrough_switch(n: int) -> str:
    """A switch whose every case falls into the next."""
    cases = " ".join(f"i32 {i}, label %c{i}" for i in range(n))
    arms = (
        f"c{i}:\n  %v{i} = load i32, ptr %p\n  %m{i} = mul i32 %v{i}, {2 * i + 3}\n  store i32 %m{i}, ptr %p\n  br label %c{i + 1}"
        for i in range(n)
    )
    return function(f"  switch i32 %x, label %c{n} [ {cases} ]", arms, f"c{n}:")


def shared_cases(n: int) -> str:
    """A switch whose many cases share four arms, through empty blocks."""
    cases = " ".join(f"i32 {3 * i}, label %c{i}" for i in range(n))
    arms = (f"arm{k}:\n  %g{k} = call i32 @get(i32 {k})\n  br label %out" for k in range(4))
    join = f"out:\n  %r = phi i32 [ 0, %entry ], {', '.join(f'[ %g{k}, %arm{k} ]' for k in range(4))}\n  call void @use(i32 %r)"
    return function(
        f"  switch i32 %x, label %out [ {cases} ]",
        (f"c{i}:\n  br label %arm{i * i % 7 % 4}" for i in range(n)),
        arms,
        join,
    )


def bounds_checks(n: int) -> str:
    """`a[0]`, `a[1]`, ... each checked against one length, with one shared panic."""
    checks = (
        f"b{i}:\n  %c{i} = icmp ugt i64 %len, {i}\n  br i1 %c{i}, label %ok{i}, label %bad\n"
        f"ok{i}:\n  %a{i} = getelementptr inbounds i32, ptr %p, i64 {i}\n  store i32 %x, ptr %a{i}\n  br label %b{i + 1}"
        for i in range(n)
    )
    bad = f"bad:\n  %at = phi i32 {', '.join(f'[ {i}, %b{i} ]' for i in range(n))}\n  call void @panic(i32 %at)\n  unreachable"
    return function("  br label %b0", checks, bad, f"b{n}:")


def constant_branches(n: int) -> str:
    """Branches that fold one after the other, as each one's phi decides the next."""
    links = (
        f"  %c{i} = icmp eq i32 %v{i}, {i}\n  br i1 %c{i}, label %t{i}, label %e{i}\nt{i}:\n  call void @use(i32 {i})\n  br label %j{i}\n"
        f"e{i}:\n  %g{i} = call i32 @get(i32 {i})\n  br label %j{i}\nj{i}:\n  %v{i + 1} = phi i32 [ {i + 1}, %t{i} ], [ %g{i}, %e{i} ]"
        for i in range(n)
    )
    return function("  %v0 = add i32 0, 0", links)


DEBUG = """!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !4)
"""


def debug_empty_blocks(n: int) -> str:
    """Blocks that hold nothing but a debug record, as inlined accessors leave them."""
    blocks = (f"  br label %b{i}\nb{i}:\n    #dbg_value(i32 %x, !{10 + i}, !DIExpression(), !6)" for i in range(n))
    variables = (f'!{10 + i} = !DILocalVariable(name: "v{i}", scope: !4, type: !5)' for i in range(n))
    return function(blocks, attributes="!dbg !4") + lines(DEBUG, variables)


def debug_call_chain(n: int) -> str:
    """A chain of inlined calls with locations, so that `inlinedAt` grows deep."""
    links = (
        f"define internal void @g{i + 1}(i32 %x) !dbg !{10 + 3 * i} {{\n    #dbg_value(i32 %x, !{12 + 3 * i}, !DIExpression(), !{11 + 3 * i})\n"
        f"  call void @g{i}(i32 %x), !dbg !{11 + 3 * i}\n  ret void\n}}\n"
        f'!{10 + 3 * i} = distinct !DISubprogram(name: "g{i}", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)\n'
        f'!{11 + 3 * i} = !DILocation(line: 1, scope: !{10 + 3 * i})\n!{12 + 3 * i} = !DILocalVariable(name: "x", scope: !{10 + 3 * i}, type: !5)'
        for i in range(n)
    )
    return function(f"  call void @g{n}(i32 %x), !dbg !6", attributes="!dbg !4") + lines(
        "declare void @g0(i32)", links, DEBUG
    )


def noalias_call_chain(n: int) -> str:
    """Nested calls that hand on `noalias` arguments, as Rust's `&mut` does, so that lists of scopes grow."""
    links = (
        f"define internal void @g{i + 1}(ptr noalias %a, ptr noalias %b) {{\n  %v = load i32, ptr %b\n  %d = getelementptr inbounds i32, ptr %a, i64 {i}\n"
        f"  store i32 %v, ptr %d\n  call void @g{i}(ptr %a, ptr %b)\n  ret void\n}}"
        for i in range(n)
    )
    return function(f"  call void @g{n}(ptr %p, ptr %q)") + lines("declare void @g0(ptr, ptr)", links)


def wide_struct(n: int) -> str:
    """A struct type of `n` fields, each reached by a typed address with its own TBAA tag."""
    body = (
        f"  %a{i} = getelementptr inbounds %S, ptr %p, i32 0, i32 {i}\n  %v{i} = load i32, ptr %a{i}, !tbaa !{10 + i}\n"
        f"  %b{i} = getelementptr inbounds %S, ptr %q, i32 0, i32 {i * 7919 % n}\n  store i32 %v{i}, ptr %b{i}, !tbaa !{10 + i * 7919 % n}"
        for i in range(n)
    )
    types = f'!0 = !{{!"root"}}\n!1 = !{{!"int", !0, i64 0}}\n!2 = !{{!"S", {", ".join(f"!1, i64 {4 * i}" for i in range(n))}}}'
    module = function(body).replace("define ", f"%S = type {{ {', '.join(['i32'] * n)} }}\ndefine ")
    return module + lines(types, (f"!{10 + i} = !{{!2, !1, i64 {4 * i}}}" for i in range(n)))


def far_uses(n: int) -> str:
    """Values computed at the top, each used only in its own branch far below."""
    values = (
        f"  %a{i} = getelementptr inbounds i32, ptr %p, i64 {i}\n  %v{i} = load i32, ptr %a{i}\n  %w{i} = mul i32 %v{i}, %x"
        for i in range(n)
    )
    uses = (
        f"  %c{i} = icmp eq i64 %len, {i}\n  br i1 %c{i}, label %t{i}, label %e{i}\nt{i}:\n  call void @use(i32 %w{i})\n  br label %out\ne{i}:"
        for i in range(n)
    )
    return function(values, uses, "  br label %out\nout:")


def choose(i: int) -> str:
    return (
        f"  %g{i} = call i32 @get(i32 {i})\n  %c{i} = icmp slt i32 %g{i}, 0\n  br i1 %c{i}, label %t{i}, label %e{i}\n"
        f"t{i}:\n  call void @use(i32 {i})\n  store i32 1, ptr %s{i}\n  br label %j{i}\ne{i}:\n  store i32 %g{i}, ptr %s{i}\n  br label %j{i}\n"
        f"j{i}:\n  %v{i} = load i32, ptr %s{i}"
    )


def results_with_early_returns(n: int) -> str:
    """`write!(..)?` again and again: a temporary is set in two arms, and its test may leave by the shared return."""
    steps = (
        f"{choose(i)}\n  %k{i} = icmp eq i32 %v{i}, %x\n  br i1 %k{i}, label %out, label %ok{i}\nok{i}:"
        for i in range(n)
    )
    return function((f"  %s{i} = alloca i32" for i in range(n)), steps, "  br label %out\nout:")


def debug_shared_slot(n: int) -> str:
    """`x = get(x + 1)?` under `rustc -g`, where each inlined call declares its parameter on the slot of `x`."""
    steps = (
        f"    #dbg_declare(ptr %s, !{10 + i}, !DIExpression(), !6)\n  %v{i} = load i32, ptr %s\n"
        f"  %g{i} = call i32 @get(i32 %v{i}), !dbg !6\n  store i32 %g{i}, ptr %s"
        for i in range(n)
    )
    variables = (f'!{10 + i} = !DILocalVariable(name: "v{i}", scope: !4, type: !5)' for i in range(n))
    return function("  %s = alloca i32\n  store i32 %x, ptr %s", steps, attributes="!dbg !4") + lines(DEBUG, variables)


def same_error_paths(n: int) -> str:
    """Early returns that all copy the same error out, so that equal code lies in `n` arms."""
    steps = (
        f"  call void @take(ptr %q)\n  %g{i} = load i32, ptr %q\n  %c{i} = icmp slt i32 %g{i}, 0\n  br i1 %c{i}, label %bad{i}, label %ok{i}\n"
        f"bad{i}:\n  %a{i} = getelementptr inbounds i8, ptr %p, i64 8\n  store i32 %g{i}, ptr %a{i}\n  store i32 1, ptr %p\n"
        f"  call void @use(i32 {i})\n  br label %out\nok{i}:"
        for i in range(n)
    )
    return function(steps, "  br label %out\nout:")


def loop_results(n: int) -> str:
    """A `while` loop whose `n` accumulators are all read after it."""
    slots = (f"  %s{i} = alloca i32\n  store i32 0, ptr %s{i}" for i in range(n))
    body = lines(
        f"  %v{i} = load i32, ptr %s{i}\n  %g{i} = call i32 @get(i32 %v{i})\n  store i32 %g{i}, ptr %s{i}"
        for i in range(n)
    )
    reads = (f"  %r{i} = load i32, ptr %s{i}\n  call void @use(i32 %r{i})" for i in range(n))
    return function("  %i = alloca i64", slots, counted_loop(n, "%len", body), reads)


def reductions_then_uses(n: int) -> str:
    """Vectorisable sums in a row, whose results are all used at the very end."""
    body = (
        "  %a{0} = getelementptr inbounds i32, ptr %p, i64 %i{0}\n  %e{0} = load i32, ptr %a{0}\n  %v{0} = load i32, ptr %s{0}\n"
        "  %w{0} = add i32 %v{0}, %e{0}\n  store i32 %w{0}, ptr %s{0}"
    )
    slots = (f"  %s{i} = alloca i32\n  store i32 {i}, ptr %s{i}" for i in range(n))
    reads = (f"  %r{i} = load i32, ptr %s{i}\n  call void @use(i32 %r{i})" for i in range(n))
    return function("  %i = alloca i64", slots, (counted_loop(i, "%len", body.format(i)) for i in range(n)), reads)


def interpreter_with_temporaries(n: int) -> str:
    """A loop around a switch whose every arm has a local of its own, set in two branches."""
    start, end = machine(4)
    cases = " ".join(f"i32 {i}, label %op{i}" for i in range(n))
    arms = (f"op{i}:\n{choose(i)}\n  store i32 %v{i}, ptr %r{i % 4}\n  br label %top" for i in range(n))
    return function(
        (f"  %s{i} = alloca i32" for i in range(n)), start, f"  switch i32 %op, label %out [ {cases} ]", arms, end
    )


def threaded_values_used_late(n: int) -> str:
    """Joins that jump threading copies, whose values are all used at the very end."""
    steps = (
        f"{choose(i)}\n  %k{i} = icmp eq i32 %v{i}, 1\n  br i1 %k{i}, label %u{i}, label %n{i}\nu{i}:\n  call void @take(ptr %p)\n  br label %n{i}\nn{i}:"
        for i in range(n)
    )
    return function(
        (f"  %s{i} = alloca i32" for i in range(n)), steps, (f"  call void @use(i32 %v{i})" for i in range(n))
    )


def reused_temporary(n: int) -> str:
    """One slot through which `n` structs are copied."""
    copies = (
        f"  %a{i} = getelementptr inbounds [200 x i8], ptr %p, i64 {i}\n  call void @llvm.lifetime.start.p0(ptr %s)\n"
        f"  {COPY}(ptr %s, ptr %a{i}, i64 200, i1 false)\n  call void @take(ptr byval([200 x i8]) %s)\n  call void @llvm.lifetime.end.p0(ptr %s)"
        for i in range(n)
    )
    return function("  %s = alloca [200 x i8]", copies) + DECLARE_COPY + DECLARE_MARKERS


def constant_switch_callee(n: int) -> str:
    """`n` calls, each with a constant, of a function that switches over `n` cases."""
    cases = " ".join(f"i32 {i}, label %c{i}" for i in range(n))
    arms = (f"c{i}:\n  call void @use(i32 {i * 7919 % n})\n  call void @take(ptr null)\n  ret void" for i in range(n))
    callee = lines(
        f"define internal void @pick(i32 %k) {{\n  switch i32 %k, label %none [ {cases} ]", arms, "none:\n  ret void\n}"
    )
    return function(f"  call void @pick(i32 {i})" for i in range(n)) + callee


def string_lengths(n: int) -> str:
    """`strlen` at `n` places in one pool of strings."""
    calls = (
        f"  %l{i} = call i64 @strlen(ptr getelementptr inbounds (i8, ptr @pool, i64 {32 * i}))\n  store volatile i64 %l{i}, ptr %p"
        for i in range(n)
    )
    pool = "".join(f"{i:031}\\00" for i in range(n))
    return function(calls) + f'declare i64 @strlen(ptr)\n@pool = private constant [{32 * n} x i8] c"{pool}"\n'


def rotated_loops_then_uses(n: int) -> str:
    """Searches in a row with a `break`, whose last values are all used at the very end."""
    test = "  %g{0} = call i32 @get(i32 {0})\n  %k{0} = icmp eq i32 %g{0}, 0\n  br i1 %k{0}, label %found{0}, label %ok{0}\nfound{0}:\n  call void @use(i32 {0})\n  br label %x{0}\nok{0}:"
    loops = (counted_loop(i, "%len", test.format(i)) for i in range(n))
    return function("  %i = alloca i64", loops, (f"  store volatile i64 %i{i}, ptr %p" for i in range(n)))


def nest_with_early_returns(n: int) -> str:
    """Loops nested `n` deep, each of which may return."""
    heads = (
        f"  br label %h{i}\nh{i}:\n  %i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %x{i + 1} ]\n  %c{i} = icmp slt i32 %i{i}, %x\n  br i1 %c{i}, label %t{i}, label %x{i}\n"
        f"t{i}:\n  %g{i} = call i32 @get(i32 %i{i})\n  %k{i} = icmp eq i32 %g{i}, 0\n  br i1 %k{i}, label %out, label %b{i + 1}\nb{i + 1}:"
        for i in range(n)
    )
    tails = (f"  %n{i} = add nsw i32 %i{i}, 1\n  br label %h{i}\nx{i}:" for i in reversed(range(n)))
    return function("  br label %b0\nb0:", heads, f"  br label %x{n}\nx{n}:", tails, "  br label %out\nout:")


def many_counters(n: int) -> str:
    """A loop that steps `n` pointers."""
    phis = (f"  %a{i} = phi ptr [ %p, %entry ], [ %n{i}, %latch ]" for i in range(n))
    steps = (
        f"  store i32 %x, ptr %a{i}\n  %n{i} = getelementptr inbounds i32, ptr %a{i}, i64 {i + 1}" for i in range(n)
    )
    return in_loop(phis, steps)


def equal_arms(n: int) -> str:
    """Two arms with the same `n` loads and stores, as two instances of a macro have."""
    step = "  %{0}a{1} = getelementptr inbounds i32, ptr %p, i64 {1}\n  %{0}v{1} = load i32, ptr %{0}a{1}\n  %{0}w{1} = mul i32 %{0}v{1}, %x\n  store i32 %{0}w{1}, ptr %{0}a{1}"
    arms = (
        lines(f"{arm}:\n  call void @use(i32 {ord(arm)})", (step.format(arm, i) for i in range(n)), "  br label %join")
        for arm in "te"
    )
    return function("  %c = icmp eq i32 %x, 0\n  br i1 %c, label %t, label %e", arms, "join:")


# Shapes whose memory is known to grow too fast have a small `n`, so that ten times it stays within 1 GB.
SHAPES: dict[Callable[[int], str], int] = {
    question_marks: 4000,
    status_chain: 6000,
    drop_flags: 1200,
    scoped_slots: 7000,
    insertvalue_chain: 12000,
    constant_insertvalues: 400,
    builder_chain: 10000,
    big_slot: 8000,
    inlined_invokes: 15000,
    computed_goto: 6000,
    goto_lexer: 8000,
    vector_loops: 1200,
    running_sum_loops: 4000,
    loop_nest: 5000,
    wide_stencil: 10000,
    invariant_branches: 8000,
    wrapper_chain: 4000,
    huge_cycle: 40,
    dispatcher_cycle: 5000,
    calls_in_one_block: 12000,
    constant_table: 16000,
    linked_globals: 24000,
    store_run: 4000,
    bumped_pointer: 16000,
    hash_rounds: 10000,
    else_if_chain: 6000,
    equal_fields: 7000,
    fallthrough_switch: 10000,
    shared_cases: 22000,
    bounds_checks: 7000,
    constant_branches: 5000,
    debug_empty_blocks: 12000,
    debug_call_chain: 300,
    noalias_call_chain: 2800,
    wide_struct: 4000,
    far_uses: 5000,
    results_with_early_returns: 1000,
    debug_shared_slot: 200,
    same_error_paths: 3000,
    loop_results: 4000,
    reductions_then_uses: 150,
    interpreter_with_temporaries: 2000,
    threaded_values_used_late: 200,
    reused_temporary: 5000,
    constant_switch_callee: 5000,
    string_lengths: 20000,
    rotated_loops_then_uses: 300,
    nest_with_early_returns: 2000,
    many_counters: 10000,
    equal_arms: 2000,
}
