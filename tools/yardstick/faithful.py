"""Checks that the optimiser keeps what a module says and what a program does."""

import re
from argparse import Namespace
from collections import Counter
from pathlib import Path

from corpus import FRONT_END
from tools import Failed, executable, outputs, reprint, run


def census(module: Path) -> Counter[str]:
    """The module's lines without what may be respelled: names, numbering, address arithmetic, the order in a phi."""
    text = reprint(module)
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.MULTILINE))
    lines: Counter[str] = Counter()
    for line in text.splitlines():
        if line and "getelementptr" not in line and not re.match(r"[;%]|attributes|\S+:", line):
            line = re.sub(r"#\d+", lambda m: groups.get(m[0], m[0]), line)
            line = re.sub(r'%"[^"]*"|%[-\w.$]+|(?<=!)\d+', "", line)
            lines[" ".join(sorted(line.replace(",", "").split())) if "= phi " in line else line] += 1
    return lines


def roundtrip(args: Namespace) -> tuple[bool, str]:
    """Reading and writing loses nothing, debug information included."""
    changed = 0
    for program in args.programs:
        for flavour in ("x86_64", "debug"):
            source, copy = program.module(flavour), args.scratch / "copy.ll"
            run(args.tool, source, "-o", copy)
            before, after = census(source), census(copy)
            lost, added = before - after, after - before
            changed += lost.total() + added.total()
            print(f"{program.name:8} {flavour:7} {lost.total()} lines lost, {added.total()} added", *list(lost)[:2])
    return changed == 0, f"{changed} lines differ after a round trip (goal 0)"


def behaviour(args: Namespace) -> tuple[bool, str]:
    """Every program prints the same after the pipeline, on x86-64, with -g, and on AArch64."""
    wrong = 0
    for program in args.programs:
        plain, module = args.scratch / "plain.ll", args.scratch / "optimised.ll"
        plain.write_bytes(program.module().read_bytes())
        expected = run(executable(plain, "-O0")).stdout
        for flavour in ("x86_64", "debug", "aarch64"):
            run(args.tool, *args.pipeline, program.module(flavour), "-o", module)
            reprint(module)
            if flavour == "aarch64":
                binary = args.scratch / "aarch64.exe"
                run("clang-22", "--target=aarch64-linux-gnu", "-O0", "-w", "-static", module, "-lm", "-o", binary)
                printed = run("qemu-aarch64", binary).stdout
            else:
                printed = run(executable(module, "-O0")).stdout
            wrong += printed != expected
            print(f"{program.name:8} {flavour:7}", "same" if printed == expected else "WRONG OUTPUT")
    return wrong == 0, f"{wrong} of {3 * len(args.programs)} builds print something else (goal 0)"


def accept(args: Namespace) -> tuple[bool, str]:
    """Every .ll file under --files that LLVM 22 accepts is read, optimised and written as valid IR."""
    tried, refused = 0, 0
    source, module = args.scratch / "source.ll", args.scratch / "optimised.ll"
    for file in sorted(args.files.rglob("*.ll")):
        try:
            source.write_text(reprint(file))
        except Failed:
            continue
        tried += 1
        try:
            run(args.tool, *args.pipeline, source, "-o", module, limit=20)
            reprint(module)
        except Failed as why:
            refused += 1
            print(file.relative_to(args.files), why)
    return tried > 0 and refused == 0, f"{tried - refused} of {tried} files come through (goal all)"


def csmith(args: Namespace) -> tuple[bool, str]:
    """Random C programs from Csmith print the same checksum after the pipeline."""
    tried, wrong = 0, 0
    c, plain, module = (args.scratch / name for name in ("random.c", "plain.ll", "optimised.ll"))
    for seed in range(args.first, args.first + args.count):
        run("env", "-C", args.scratch, "csmith", "--seed", seed, "-o", c)
        run(*FRONT_END, "-S", "-fno-strict-aliasing", "-I/usr/include/csmith", c, "-o", plain)
        try:
            expected = run(executable(plain, "-O0"), limit=0.5).stdout
        except Failed:
            continue  # Csmith does not promise termination.
        tried += 1
        try:
            run(args.tool, *args.pipeline, plain, "-o", module, limit=20)
            if any(printed != expected for printed in outputs(module)):
                raise Failed("wrong checksum")
        except Failed as why:
            wrong += 1
            print(f"seed {seed}: {why}")
    return tried > 0 and wrong == 0, f"{wrong} of {tried} random programs go wrong (goal 0)"


def selfhost(args: Namespace) -> tuple[bool, str]:
    """The optimiser, with std, optimised by itself, writes the same bytes as the one that rustc built."""
    target = args.scratch / "target"
    settings = [
        "CARGO_PROFILE_RELEASE_LTO=fat",
        "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1",
        "RUSTFLAGS=-Cno-prepopulate-passes",
    ]
    build = ["cargo", "rustc", "--release", "--features=cli", "--bin=swpp-opt", "--target-dir", target]
    run("env", *settings, *build, "--", "--emit=llvm-ir")
    source = max(target.glob("release/deps/swpp_opt-*.ll"), key=lambda path: path.stat().st_size)
    module, stage2 = args.scratch / "stage2.ll", args.scratch / "stage2"
    took = run(args.tool, *args.pipeline, source, "-o", module)
    run("llc-22", "-O2", "-relocation-model=pic", "-filetype=obj", module, "-o", module.with_suffix(".o"))
    run("clang-22", module.with_suffix(".o"), *target.glob("release/build/*/out/*.a"), "-lm", "-o", stage2)
    print(f"{source.stat().st_size >> 20} MiB of rustc's IR in {took.seconds:.1f} s")
    differ = 0
    for program in args.programs:
        first, second = (run(tool, *args.pipeline, program.module(), "-o", "-") for tool in (args.tool, stage2))
        differ += first.stdout != second.stdout
        print(f"{program.name:8} stage 2 takes {second.seconds / first.seconds:.2f}x stage 1's time")
    return differ == 0, f"stage 2 differs from stage 1 on {differ} of {len(args.programs)} programs (goal 0)"
