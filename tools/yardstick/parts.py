"""Times parts of the optimiser beside their counterparts in LLVM: each memory pass, the interpreter, threads."""

import re
import subprocess
from argparse import Namespace

from corpus import FRONT_END, PROGRAMS
from effective import PREPARED
from tools import Failed, fastest, geomean, reprint, run

# For each pass: LLVM's counterpart, the flavour of the input, and what prepares it.
COUNTERPARTS = {
    "gvn-hoist": ("gvn-hoist", "x86_64", PREPARED),
    "loop-load-elim": ("loop-load-elim", "x86_64", f"{PREPARED},function(loop(loop-rotate,indvars))"),
    "load-store-merge": ("load-store-vectorizer", "x86_64", PREPARED),
    "address-type-promotion": (
        "require<profile-summary>,function(codegenprepare)",
        "aarch64",
        "function(sroa,early-cse<memssa>,simplifycfg,dce)",
    ),
}


def timing_report(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failed(done.stderr[:300])
    return done.stderr


def passes(args: Namespace) -> tuple[bool, str]:
    """Time in each memory pass and the analyses that it needs, by each tool's own timer."""
    source, speedups = args.scratch / "prepared.ll", {}
    for ours, (theirs, flavour, prepare) in COUNTERPARTS.items():
        ratios = []
        for program in args.programs:
            source.write_text(reprint(program.module(flavour), prepare))
            we = llvm = float("inf")
            for _ in range(args.rounds):
                report = timing_report(args.tool, "-j1", f"--passes={ours}", "--time-passes", source, "-o", "/dev/null")
                we = min(we, float(re.findall(r"([\d.]+) ms .* total", report)[0]) / 1000)
                quiet = ["-disable-output", "-disable-verify", "-time-passes"]
                report = timing_report("opt-22", *quiet, f"-passes={theirs}", source)
                totals = re.findall(r"(?:Pass|Analysis) execution timing report\n.*\n.*\(([\d.]+) wall clock", report)
                llvm = min(llvm, sum(map(float, totals)))
            ratios.append(llvm / we)
            print(f"{ours:24} {program.name:8} {1000 * we:7.2f} ms   LLVM {1000 * llvm:7.2f} ms")
        speedups[ours] = geomean(ratios)
    figures = ", ".join(f"{name} {speedup:.1f}x" for name, speedup in speedups.items())
    return min(speedups.values()) >= 3, f"as fast as LLVM's: {figures} (goal 3x each)"


def interpreter(args: Namespace) -> tuple[bool, str]:
    """--run beside lli's interpreter, on a program that both can run, as it comes from clang and after SROA."""
    plain, promoted = args.scratch / "plain.ll", args.scratch / "promoted.ll"
    run(*FRONT_END, "-S", "-Xclang", "-disable-lifetime-markers", PROGRAMS / "interpreted.c", "-o", plain)
    promoted.write_text(reprint(plain, "sroa"))
    speedups = []
    for module in (plain, promoted):
        we, llvm = fastest([[args.tool, "--run", module], ["lli-22", "--force-interpreter", module]], args.rounds)
        if we.stdout != llvm.stdout:
            raise Failed("the interpreters print different things")
        speedups.append(llvm.seconds / we.seconds)
        print(f"{module.stem:8} {we.seconds:.3f} s   lli {llvm.seconds:.3f} s")
    return min(speedups) >= 3, f"the interpreter is at least {min(speedups):.1f}x as fast as lli's (goal 3x)"


def threads(args: Namespace) -> tuple[bool, str]:
    """-O2 on two threads beside one, on the first program."""
    outputs = [args.scratch / f"{count}.ll" for count in (1, 2)]
    module = args.programs[0].module()
    one, two = fastest([[args.tool, f"-j{out.stem}", "-O2", module, "-o", out] for out in outputs], 3 * args.rounds)
    if outputs[0].read_bytes() != outputs[1].read_bytes():
        raise Failed("the result depends on the number of threads")
    speedup = one.seconds / two.seconds
    return (
        speedup >= 1.85,
        f"two threads take {two.seconds:.3f} s, one {one.seconds:.3f} s: {speedup:.2f}x (goal 1.85x)",
    )
