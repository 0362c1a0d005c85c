"""Times the loops of two public suites, and some in Rust, after our -O2 and after LLVM's -O3, for a processor with AVX2."""

import re
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from corpus import FRONT_END, PROGRAMS
from tools import Failed, executable, geomean, run

FLAGS = ["-S", "-march=x86-64-v3", "-ffp-contract=off"]

# For each loop that a program times: its time, and what it computed.
Results = dict[str, tuple[float, str]]


def suite(args: Namespace, folder: str) -> Path:
    if not args.test_suite:
        raise Failed("name a copy of llvm/llvm-test-suite with --test-suite")
    return Path(args.test_suite, folder)


def table(printed: str) -> Results:
    """Reads the lines that hold a name, a time and a checksum."""
    rows = re.findall(r"^(\w+)\s+([\d.]+)\s+(\S+)\s*$", printed, re.MULTILINE)
    return {name: (float(time), checksum) for name, time, checksum in rows}


def compare(args: Namespace, source: Path, results: Callable[[Path], Results]) -> list[float]:
    ours, theirs = args.scratch / "ours.ll", args.scratch / "theirs.ll"
    run(args.tool, *args.pipeline, source, "-o", ours)
    run("opt-22", "-O3", "-S", source, "-o", theirs)
    binaries = [executable(ours), executable(theirs)]
    our_runs, llvm_runs = zip(*([results(binary) for binary in binaries] for _ in range(2 * args.rounds)))
    ratios = []
    for name in our_runs[0]:
        (we, ours_computed), (llvm, llvm_computed) = (
            min(found[name] for found in runs) for runs in (our_runs, llvm_runs)
        )
        if ours_computed != llvm_computed:
            raise Failed(f"{name} computes something else")
        if min(we, llvm) >= 0.05:  # Shorter times are too coarse to compare.
            ratios.append(we / llvm)
            print(f"{name:16} {we:8.2f} ms   LLVM {llvm:8.2f} ms   {ratios[-1]:.2f}x")
    return ratios


def verdict(name: str, ratios: list[float], goal: float) -> tuple[bool, str]:
    mean, slow = geomean(ratios), sum(ratio > 1.25 for ratio in ratios)
    figure = f"{name} takes {mean:.2f}x LLVM -O3's time (goal {goal}x); {slow} of {len(ratios)} loops take over 1.25x (goal 2% at most)"
    return mean <= goal and slow <= 0.02 * len(ratios), figure


def polybench(args: Namespace) -> tuple[bool, str]:
    """Run time of PolyBench's 30 loop nests, whose results must keep every bit."""
    root, source, ratios = suite(args, "SingleSource/Benchmarks/Polybench"), args.scratch / "kernel.ll", []
    defines = [
        "-DMEDIUM_DATASET",
        "-DPOLYBENCH_TIME",
        "-DPOLYBENCH_DUMP_ARRAYS",
        "-DFP_ABSTOLERANCE=1e-5",
        "-Wno-everything",
    ]
    for file in sorted(file for file in root.rglob("*.c") if file.stem == file.parent.name):

        def results(binary: Path, name: str = file.stem) -> Results:
            dump = args.scratch / "arrays"
            seconds = float(run("sh", "-c", '"$0" 2>"$1"', binary, dump).stdout)
            return {name: (1000 * seconds, dump.read_text(errors="replace"))}

        own_defines = set(re.findall(r"-DFMA_DISABLED=1", file.with_name("CMakeLists.txt").read_text()))
        run(*FRONT_END, *FLAGS, *defines, *own_defines, f"-I{root / 'utilities'}", file, "-o", source)
        ratios += compare(args, source, results)
    return verdict("PolyBench", ratios, 0.55)


def tsvc(args: Namespace) -> tuple[bool, str]:
    """Run time of TSVC's 151 loops, which test what a vectoriser can take."""
    root, both = suite(args, "MultiSource/Benchmarks/TSVC"), args.scratch / "tsvc.ll"
    head = "#include <time.h>\n#define clock() (1000 * clock())\n#define USE_CLOCK\n#define TYPE float\n#define ALIGNMENT 32\n"
    for part in ("tsc", "dummy"):
        c = args.scratch / f"{part}.c"
        c.write_text(f'{head}#include "tests.h"\n#define TESTS ~0\n#include "{part}.inc"\n')
        run(*FRONT_END, *FLAGS, "-std=gnu99", f"-I{root}", c, "-o", c.with_suffix(".ll"))
    # The suite calls dummy() so that no loop can be removed, and so it must stay opaque.
    dummy = args.scratch / "dummy.ll"
    dummy.write_text(re.sub(r"^define (dso_local )?", "define weak ", dummy.read_text(), flags=re.MULTILINE))
    run("llvm-link-22", "-S", args.scratch / "tsc.ll", dummy, "-o", both)

    return verdict("TSVC", compare(args, both, lambda binary: table(run(binary, 256, 5).stdout)), 0.85)


def slices(args: Namespace) -> tuple[bool, str]:
    """Run time of 30 loops and nests in Rust, with bounds checks and sizes that are not constants."""
    source = args.scratch / "slices.ll"
    flags = ["-Copt-level=3", "-Cno-prepopulate-passes", "-Clto=fat", "-Ccodegen-units=1", "-Ctarget-cpu=x86-64-v3"]
    run("rustc", "--edition=2021", *flags, "--emit=llvm-ir,link", PROGRAMS / "slices.rs", "--out-dir", args.scratch)
    run("opt-22", "-S", "-passes=globaldce", "-strip-debug", source, "-o", source)
    return verdict("Rust", compare(args, source, lambda binary: table(run(binary).stdout)), 0.85)
