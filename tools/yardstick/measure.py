"""Measures swpp-opt beside LLVM 22. Prints the figure last, and exits 0 where the goal is met."""

import argparse
import sys
import tempfile
from pathlib import Path

import corpus
from cases import cases
from effective import hoist, merge, promote
from faithful import accept, behaviour, csmith, roundtrip, selfhost
from fast import native, quality, recurrences, scaling, speed, text
from faults import faults
from interop import link, older
from kernels import polybench, slices, tsvc
from parts import interpreter, passes, threads
from swpp import aload, swpp
from tools import Failed
from worth import worth

HERE = Path(__file__).resolve().parent
TESTS = HERE.parents[1] / "tests"
CHECKS = {
    check.__name__: check
    for check in (
        *(roundtrip, behaviour, accept, cases, faults, csmith, selfhost),
        *(link, older),
        *(hoist, merge, promote, aload, swpp),
        *(text, speed, quality, recurrences, polybench, tsvc, slices, native, scaling),
        *(passes, worth, interpreter, threads),
    )
}


def main() -> int:
    listing = "\n".join(f"  {name:12} {check.__doc__}" for name, check in CHECKS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"checks:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("check", choices=CHECKS, metavar="CHECK")
    parser.add_argument("only", nargs="*", help="names of programs, shapes or folders of cases (default: all)")
    parser.add_argument(
        "--language", choices=[*corpus.SUFFIXES, "all"], default="c", help="whose programs, where none is named"
    )
    parser.add_argument("--tool", type=Path, default=Path("target/release/swpp-opt"))
    parser.add_argument("--passes", help="a pipeline to check in place of -O2")
    parser.add_argument("--programs", type=Path, default=corpus.PROGRAMS, help="a folder with a programs.toml")
    parser.add_argument("--cases", type=Path, default=TESTS / "files" / "cases")
    parser.add_argument("--faults", type=Path, default=HERE / "faults")
    parser.add_argument("--shapes", default=str(HERE / "shapes.py"))
    parser.add_argument("--test-suite", type=Path, help="a copy of llvm/llvm-test-suite")
    parser.add_argument(
        "--files", type=Path, default=TESTS / "files", help="a folder of .ll files, such as LLVM's own tests"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--first", type=int, default=1, help="the first Csmith seed")
    parser.add_argument("--count", type=int, default=200, help="how many Csmith seeds")
    parser.add_argument("--backend", type=Path, help="the official SWPP back end, run as: BACKEND in.ll out.s")
    parser.add_argument("--interpreter", type=Path, help="the official SWPP interpreter")
    parser.add_argument("--suite", type=Path, help="the SWPP benchmarks: NAME/src/NAME.ll and NAME/test/")
    args = parser.parse_intermixed_args()
    args.tool = args.tool.resolve()
    args.pipeline = ["-O2"] if args.passes is None else [f"--passes={args.passes}"]
    args.programs = [
        p
        for p in corpus.programs(args.programs)
        if (p.name in args.only if args.only else args.language in (p.language, "all"))
    ]
    if not args.programs and args.check not in ("cases", "faults", "scaling"):
        parser.error(f"no program is called {' or '.join(args.only)}")
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        try:
            met, figure = CHECKS[args.check](args)
        except (Failed, FileNotFoundError) as why:
            met, figure = False, f"failed: {why}"
    print(figure)
    return 0 if met else 1


sys.exit(main())
