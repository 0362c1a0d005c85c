"""Modules of the kind that code generators emit, where optimisers tend to go quadratic."""

from collections.abc import Iterable

import front_end_shapes
import pass_shapes


def function(body: Iterable[str]) -> str:
    return (
        "declare void @use(i32)\ndefine void @f(ptr %p, ptr %q, i32 %x) {\nentry:\n"
        + "\n".join(body)
        + "\n  ret void\n}\n"
    )


def one_block(n: int) -> str:
    return function(
        f"  %a{i} = getelementptr inbounds i32, ptr %p, i64 {i * 7919 % n}\n  %v{i} = load i32, ptr %a{i}\n"
        f"  %b{i} = getelementptr inbounds i32, ptr %q, i64 {i}\n  store i32 %v{i}, ptr %b{i}"
        for i in range(n)
    )


def diamonds(n: int) -> str:
    def arm(name: str, i: int, op: str) -> str:
        return (
            f"{name}{i}:\n  %{name}v{i} = load i32, ptr %p\n  %{name}w{i} = {op} i32 %{name}v{i}, {i}\n"
            f"  call void @use(i32 %{name}w{i})\n  br label %j{i}\n"
        )

    return function(
        f"  %x{i} = load i32, ptr %q\n  %c{i} = icmp slt i32 %x{i}, {i}\n  br i1 %c{i}, label %t{i}, label %e{i}\n"
        f"{arm('t', i, 'add')}{arm('e', i, 'xor')}j{i}:"
        for i in range(n)
    )


def wide_switch(n: int) -> str:
    cases = " ".join(f"i32 {3 * i}, label %c{i}" for i in range(n))
    arms = [
        f"c{i}:\n  %v{i} = load i32, ptr %p\n  %w{i} = add i32 %v{i}, {i}\n  store i32 %w{i}, ptr %q\n  br label %join"
        for i in range(n)
    ]
    merged = ", ".join(f"[ %w{i}, %c{i} ]" for i in range(n))
    join = f"join:\n  %r = phi i32 [ 0, %entry ], {merged}\n  call void @use(i32 %r)"
    return function([f"  switch i32 %x, label %join [ {cases} ]", *arms, join])


def loop(i: int) -> str:
    return (
        f"  br label %l{i}\nl{i}:\n  %i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %l{i} ]\n  %n{i} = add nsw i32 %i{i}, 1\n"
        f"  %s{i} = sext i32 %i{i} to i64\n  %t{i} = sext i32 %n{i} to i64\n"
        f"  %a{i} = getelementptr inbounds i32, ptr %p, i64 %s{i}\n  %d{i} = getelementptr inbounds i32, ptr %p, i64 %t{i}\n"
        f"  %v{i} = load i32, ptr %a{i}\n  %w{i} = mul i32 %v{i}, {2 * i + 3}\n  store i32 %w{i}, ptr %d{i}\n"
        f"  %c{i} = icmp slt i32 %n{i}, %x\n  br i1 %c{i}, label %l{i}, label %b{i + 1}\nb{i + 1}:"
    )


def many_loops(n: int) -> str:
    return function(["  br label %b0\nb0:", *map(loop, range(n))])


def many_locals(n: int) -> str:
    slots = [f"  %s{i} = alloca i32\n  store i32 %x, ptr %s{i}" for i in range(n)]
    updates = [
        f"  %v{i} = load i32, ptr %s{max(i - 1, 0)}\n  %c{i} = icmp ugt i32 %v{i}, {i}\n  br i1 %c{i}, label %t{i}, label %j{i}\n"
        f"t{i}:\n  call void @use(i32 %v{i})\n  %w{i} = load i32, ptr %p\n  store i32 %w{i}, ptr %s{i}\n  br label %j{i}\nj{i}:"
        for i in range(n)
    ]
    return function(slots + updates)


def long_chain(n: int) -> str:
    def arm(name: str) -> str:
        steps = "\n".join(f"  %{name}{i + 1} = {('mul', 'xor')[i % 2]} i32 %{name}{i}, %x" for i in range(n))
        return f"{name}:\n  %{name}0 = load i32, ptr %p\n{steps}\n  store i32 %{name}{n}, ptr %q\n  call void @use(i32 {ord(name)})\n  br label %join"

    return function(["  %c = icmp slt i32 %x, 0\n  br i1 %c, label %a, label %b", arm("a"), arm("b"), "join:"])


def call_chain(n: int) -> str:
    callers = "".join(
        f"define internal void @g{i + 1}(i32 %x) {{\n  call void @use(i32 %x)\n  %y = add i32 %x, {i}\n  call void @g{i}(i32 %y)\n  ret void\n}}\n"
        for i in range(n)
    )
    return "define internal void @g0(i32 %x) {\n  ret void\n}\n" + callers + function([f"  call void @g{n}(i32 %x)"])


SHAPES = (
    dict.fromkeys([one_block, diamonds, wide_switch, many_loops, many_locals, long_chain, call_chain], 3_000)
    | front_end_shapes.SHAPES
    | pass_shapes.SHAPES
)
