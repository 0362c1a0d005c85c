"""Runs the small executable cases: traps that a pass must not fall into, and gains that it must find."""

import operator
import re
from argparse import Namespace
from pathlib import Path

from tools import Failed, check_each, outputs, reprint, run

COMPARE = {"<=": operator.le, "==": operator.eq, ">=": operator.ge}


def header(text: str, key: str) -> list[str]:
    return re.findall(rf"^; {key}: ?(.*)", text, re.MULTILINE)


def kernel_body(module: Path) -> str:
    found = re.search(r"^define [^\n]*@kernel\(.*?\n(.*?)^}", reprint(module, "dce"), re.MULTILINE | re.DOTALL)
    if not found:
        raise Failed("@kernel is gone")
    return found[1]


def fewest_loop_loads(module: Path) -> int:
    """Loads in the innermost loop of @kernel that has fewest: a versioned loop keeps its slow twin."""
    named = module.with_name("named.ll")
    named.write_text(reprint(module, "instnamer,dce"))
    blocks = dict(re.findall(r"^([-\w.$]+):.*\n((?:  .*\n)*)", kernel_body(named), re.MULTILINE))
    report = run(
        "sh", "-c", 'llvm-extract-22 -func=kernel "$0" -o - | opt-22 -disable-output "-passes=print<loops>" 2>&1', named
    ).stdout
    loops = [set(re.findall(r"%([-\w.$]+)", line)) for line in report.splitlines() if "containing:" in line]
    innermost = [loop for loop in loops if not any(other < loop for other in loops)]
    if not innermost:
        raise Failed("@kernel has no loop")
    return min(sum(blocks[name].count("= load ") for name in loop) for loop in innermost)


def with_plain_loads(module: Path) -> None:
    """Gives each aload_iN a body, so that the host can run the module. On the SWPP machine null is readable."""
    body = r"""define i\1 @aload_i\1(ptr %p) {
  %zero = alloca i64
  store i64 0, ptr %zero
  %null = icmp eq ptr %p, null
  %from = select i1 %null, ptr %zero, ptr %p
  %value = load volatile i\1, ptr %from
  ret i\1 %value
}"""
    module.write_text(re.sub(r"^declare .*@aload_i(\d+)\(.*", body, reprint(module), flags=re.MULTILINE))


def check(args: Namespace, case: Path) -> None:
    text, module = case.read_text(), args.scratch / "case.ll"
    [name] = header(text, "pass")
    target = {"load2aload": ["--target=swpp"], "address-type-promotion": ["--target=aarch64"]}.get(name, [])
    run(args.tool, *target, f"--passes={name}", case, "-o", module, limit=20)
    misses = []
    for line in header(text, "count"):
        pattern, relation, wanted = line.rsplit(" ", 2)
        found = sum(bool(re.search(pattern, row)) for row in kernel_body(module).splitlines())
        if not COMPARE[relation](found, int(wanted)):
            misses.append(f"{found} lines match /{pattern}/, wanted {relation} {wanted}")
    for wanted in header(text, "loop-loads"):
        if (found := fewest_loop_loads(module)) > int(wanted):
            misses.append(f"{found} loads in the loop, wanted {wanted}")
    with_plain_loads(module)
    if any(printed.splitlines() != header(text, "expect") for printed in outputs(module)):
        raise Failed("WRONG OUTPUT")
    if misses:
        raise Failed("missed: " + "; ".join(misses))


def cases(args: Namespace) -> tuple[bool, str]:
    """Each case under --cases prints what it should after its pass, and meets its counts."""
    files = [file for file in sorted(args.cases.rglob("*.ll")) if not args.only or file.parent.name in args.only]
    return check_each(args.cases, files, lambda case: check(args, case), "cases")
