"""What each pass of -O2 costs, and what leaving it out does to the programs."""

import hashlib
import re
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fast import code_size
from parts import timing_report
from tools import executable, geomean, run

# Without these the other passes see no values, and the figures say nothing.
ESSENTIAL = {"sroa", "simplify", "simplify-cfg", "inline", "global-dce", "trim-promises", "(compact)", "total"}


@dataclass
class Outcome:
    instructions: int
    size: int


def outcome(args: Namespace, source: Path, flags: list[str], known: dict[bytes, Outcome]) -> Outcome:
    """The instructions that the program executes, by Cachegrind, and its size."""
    module, counts = args.scratch / "worth.ll", args.scratch / "counts"
    run(args.tool, "-j1", "-O2", *flags, source, "-o", module)
    digest = hashlib.sha256(module.read_bytes()).digest()
    if digest not in known:
        program = executable(module)
        run("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}", program)
        known[digest] = Outcome(int(re.findall(r"summary: (\d+)", counts.read_text())[0]), code_size(program))
    return known[digest]


def time_shares(args: Namespace) -> dict[str, float]:
    """Each pass's share of the time in all passes, as the mean over the programs."""
    shares: Counter[str] = Counter()
    for program in args.programs:
        report = timing_report(args.tool, "-j1", "-O2", "--time-passes", program.module(), "-o", "/dev/null")
        for share, name in re.findall(r"([\d.]+) ?% +(\S+)$", report, re.MULTILINE):
            shares[name] += round(10 * float(share))
    return {name: share / 10 / len(args.programs) for name, share in shares.most_common()}


def worth(args: Namespace) -> tuple[bool, str]:
    """Each pass's share of the time, and the instructions executed and the size without it. Needs valgrind."""
    known: dict[bytes, Outcome] = {}
    shares = time_shares(args)
    whole = [outcome(args, program.module(), [], known) for program in args.programs]
    for name, share in shares.items():
        if name in ESSENTIAL:
            print(f"{name:20} {share:4.1f}% of the time", flush=True)
            continue
        without = [outcome(args, program.module(), [f"--skip={name}"], known) for program in args.programs]
        executed = [less.instructions / full.instructions for less, full in zip(without, whole)]
        size = geomean(less.size / full.size for less, full in zip(without, whole))
        figures = f"{geomean(executed) - 1:+.2%} executed (at most {max(executed) - 1:+.2%}), {size - 1:+.2%} size"
        print(f"{name:20} {share:4.1f}% of the time; without it {figures}", flush=True)
    return True, f"{len(shares) - 1} passes on {len(args.programs)} programs"
