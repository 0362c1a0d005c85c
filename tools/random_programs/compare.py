"""Builds random C and C++ programs with clang -O0 and with swpp-opt -O2, and compares what they print.

The programs use restrict, unions, reused memory, setjmp and exceptions. Even seeds are C, and odd ones C++.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from writer import Writer

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 60


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=TIMEOUT_SECONDS).stdout


def difference(source: Path, tool: Path, clang: str) -> str | None:
    """What goes wrong with the optimised program, if anything does. A failure of the reference is an exception."""
    libraries = ["-lstdc++"] if source.suffix == ".cpp" else []
    reference = source.with_name("reference")
    output_of(clang, "-w", "-O0", source, "-o", reference, *libraries)
    expected = output_of(reference)

    before = source.with_name("before.ll")
    after = source.with_name("after.ll")
    optimised = source.with_name("optimised")
    # At -O2 the front end writes type tags and lifetime markers. None of LLVM's passes runs on either side.
    output_of(clang, "-w", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", source, "-o", before)
    try:
        output_of(tool, "-O2", before, "-o", after)
        output_of(clang, "-w", "-O0", after, "-o", optimised, *libraries)
        printed = output_of(optimised)
    except subprocess.CalledProcessError as error:
        return f"{Path(error.cmd[0]).name} ended with status {error.returncode}: {error.stderr.strip()}"
    except subprocess.TimeoutExpired as error:
        return f"{Path(error.cmd[0]).name} did not end"
    for old, new in zip(expected.splitlines(), printed.splitlines()):
        if old != new:
            return f"it printed `{old}`, and now prints `{new}`"
    return None if expected == printed else "it prints another number of lines"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/differential", description=__doc__)
    parser.add_argument("--tool", type=Path, default=ROOT / "target/release/swpp-opt", help="the swpp-opt to test")
    parser.add_argument("--clang", default="clang-22", help="the reference compiler")
    parser.add_argument("--count", type=int, default=100, help="how many programs to try")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--show", type=int, metavar="SEED", help="print the program of one seed")
    args = parser.parse_args()
    if args.show is not None:
        print(Writer(args.show).program())
        return 0

    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(args.first, args.first + args.count):
            writer = Writer(seed)
            source = Path(folder, "program.cpp" if writer.is_cpp else "program.c")
            source.write_text(writer.program())
            if problem := difference(source, args.tool.resolve(), args.clang):
                wrong += 1
                print(f"seed {seed}: {problem}", flush=True)
    print(f"{wrong} of {args.count} programs differ from clang -O0")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
