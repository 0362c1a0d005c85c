"""Runs small inputs in IR, C, C++ and Rust that were once compiled wrongly, or poorly. The header of each says what must hold."""

import re
from argparse import Namespace
from pathlib import Path

from corpus import FRONT_END
from tools import Failed, check_each, reprint, run

RUSTC = [
    "rustc",
    "--edition=2021",
    "-O",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "--crate-type=lib",
    "--emit=llvm-ir",
    "-Awarnings",
]


def header(case: Path, key: str) -> list[str]:
    return re.findall(rf"^(?:;|//) {key}: ?(.*)", case.read_text(), re.MULTILINE)


def words(case: Path, key: str) -> list[str]:
    return " ".join(header(case, key)).split()


def unoptimised(case: Path, module: Path) -> Path:
    if case.suffix == ".ll":
        return case
    front_end = RUSTC if case.suffix == ".rs" else [*FRONT_END, "-S", *words(case, "clang")]
    run(*front_end, case, "-o", module)
    return module


def check_prints(case: Path, result: Path, aarch64: bool) -> None:
    """A stray access shows at -O0; a promise wrongly kept, only once LLVM trusts it."""
    machine = ["--target=aarch64-linux-gnu", "-static"] if aarch64 else []
    program, inputs = result.with_suffix(".exe"), [result]
    if "#ifdef PEER" in case.read_text():  # The half of the program that another compiler builds.
        inputs.append(result.with_name("peer.o"))
        run("clang-22", "-w", "-O1", "-DPEER", "-c", *words(case, "clang"), case, "-o", inputs[-1])
    for level in ("-O0", "-O2"):
        run("clang++-22" if case.suffix == ".cpp" else "clang-22", "-w", level, *machine, *inputs, "-lm", "-o", program)
        if run(*(["qemu-aarch64"] if aarch64 else []), program, limit=20).stdout.splitlines() != header(case, "expect"):
            raise Failed("WRONG OUTPUT")


def check(args: Namespace, case: Path) -> None:
    source, flags = unoptimised(case, args.scratch / "source.ll"), words(case, "flags") or ["-O2"]
    result = args.scratch / ("result.o" if "--emit=object" in flags else "result.ll")
    try:
        run(args.tool, *flags, source, "-o", result, limit=20)
    except Failed as why:
        if header(case, "may-refuse") and " exited 1:" in str(why):
            return
        raise
    if result.suffix == ".ll":
        text = reprint(result)
        for key, wanted in (("must", True), ("must-not", False)):
            for pattern in header(case, key):
                if bool(re.search(pattern, text, re.MULTILINE)) != wanted:
                    raise Failed(f"{key} match /{pattern}/")
    if header(case, "expect"):
        check_prints(case, result, 'triple = "aarch64' in source.read_text())


def faults(args: Namespace) -> tuple[bool, str]:
    """Each input under --faults, or in the folders named, meets its header."""
    files = sorted(file for file in args.faults.glob("*/*") if not args.only or file.parent.name in args.only)
    return check_each(args.faults, files, lambda case: check(args, case), "inputs")
