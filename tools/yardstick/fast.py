"""Times the optimiser, and the code that it produces, beside LLVM 22 in the same run."""

import runpy
import time
from argparse import Namespace
from pathlib import Path

from corpus import FRONT_END, PROGRAMS
from tools import Failed, executable, fastest, geomean, megabytes, run


def against_llvm(args: Namespace, ours: list[str], theirs: list[str]) -> tuple[float, float]:
    speedups, memory = [], []
    for program in args.programs:
        files = [program.module(), "-o", args.scratch / "out.ll"]
        commands = [[args.tool, "-j1", *ours, *files], ["opt-22", "-S", *theirs, *files]]
        we, llvm = fastest(commands, args.rounds)
        our_peak, llvm_peak = map(megabytes, commands)
        speedups.append(llvm.seconds / we.seconds)
        memory.append(our_peak / llvm_peak)
        print(
            f"{program.name:8} {we.seconds:6.3f} s {our_peak:4.0f} MB   LLVM {llvm.seconds:6.3f} s {llvm_peak:4.0f} MB"
        )
    return geomean(speedups), max(memory)


def text(args: Namespace) -> tuple[bool, str]:
    """Parse, verify and print, on one thread."""
    speedup, memory = against_llvm(args, [], [])
    return speedup >= 8, f"text in and out {speedup:.1f}x as fast as LLVM (goal 8x), at most {memory:.2f}x its memory"


def speed(args: Namespace) -> tuple[bool, str]:
    """-O2 from text to text, on one thread."""
    speedup, memory = against_llvm(args, ["-O2"], ["-O2"])
    figure = f"-O2 {speedup:.1f}x as fast as LLVM's (goal 25x), at most {memory:.2f}x its memory (goal 0.5x)"
    return speedup >= 25 and memory <= 0.5, figure


def beside_llvm(args: Namespace, source: Path, level: str) -> list[Path]:
    """Our program and LLVM's, both through llc -O2."""
    ours, theirs = args.scratch / "ours.ll", args.scratch / "theirs.ll"
    run(args.tool, "-O2", source, "-o", ours)
    run("opt-22", level, "-S", source, "-o", theirs)
    return [executable(ours), executable(theirs)]


def run_time_ratio(args: Namespace, name: str, binaries: list[Path], *call: object) -> float:
    we, llvm = fastest([[binary, *call] for binary in binaries], 3 * args.rounds)
    if we.stdout != llvm.stdout:
        raise Failed(f"{name} prints something else")
    print(f"{name:12} {we.seconds:.3f} s   LLVM {llvm.seconds:.3f} s   {we.seconds / llvm.seconds:.2f}x the time")
    return we.seconds / llvm.seconds


def code_size(binary: Path) -> int:
    return int(run("size", binary).stdout.splitlines()[1].split()[0])


def quality(args: Namespace) -> tuple[bool, str]:
    """Run time and size of the real programs after our -O2 and after LLVM's -O3."""
    times, sizes = [], []
    for program in args.programs:
        binaries = beside_llvm(args, program.module(), "-O3")
        times.append(run_time_ratio(args, program.name, binaries))
        sizes.append(code_size(binaries[0]) / code_size(binaries[1]))
        print(f"{'':12} {sizes[-1]:.2f}x the size")
    mean, size = geomean(times), geomean(sizes)
    figure = f"programs take {mean:.3f}x LLVM -O3's time (goal 0.97x), worst {max(times):.2f}x (goal 1.05x), at {size:.2f}x its size (goal 0.95x)"
    return mean <= 0.97 and max(times) <= 1.05 and size <= 0.95, figure


def recurrences(args: Namespace) -> tuple[bool, str]:
    """Run time of eight loops that carry values through memory."""
    source = args.scratch / "recurrences.ll"
    run(*FRONT_END, "-S", "-ffp-contract=off", PROGRAMS / "recurrences.c", "-o", source)
    binaries = beside_llvm(args, source, "-O2")
    mean = geomean(run_time_ratio(args, f"kernel {kernel}", binaries, kernel) for kernel in range(8))
    return mean <= 0.80, f"recurrences take {mean:.2f}x LLVM -O2's time (goal 0.80x)"


def native(args: Namespace) -> tuple[bool, str]:
    """The whole way to an object file with no LLVM, beside opt -O2 and llc -O2. Needs the feature cranelift."""
    programs = [program for program in args.programs if not program.spec.get("assembly")]
    speedups, times = [], []
    objects, program_file = args.scratch / "native.o", args.scratch / "native.exe"
    for program in programs:
        try:
            we = run(args.tool, "-j1", "-O2", "--emit=object", program.module(), "-o", objects)
            run("clang++-22", objects, "-lm", "-o", program_file)
            start = time.perf_counter()
            run("opt-22", "-O2", program.module(), "-o", args.scratch / "theirs.bc")
            theirs = executable(args.scratch / "theirs.bc")
            speedup = (time.perf_counter() - start) / we.seconds
            times.append(run_time_ratio(args, program.name, [program_file, theirs]))
            speedups.append(speedup)
            print(f"{'':12} compiled in {we.seconds:.2f} s, {speedup:.1f}x as fast")
        except Failed as why:
            print(f"{program.name:12} {why}")
    if not times:
        raise Failed("no program runs")
    speedup, mean = geomean(speedups), geomean(times)
    figure = f"{len(times)} of {len(programs)} run (goal all), compiled {speedup:.1f}x as fast as by LLVM (goal 20x), in {mean:.2f}x its time (goal 1.10x)"
    return len(times) == len(programs) and speedup >= 20 and mean <= 1.10, figure


def scaling(args: Namespace) -> tuple[bool, str]:
    """Time and memory when one function, or the call graph, grows tenfold. Cache misses alone can make that 18x."""
    shapes = {
        shape: size
        for shape, size in runpy.run_path(args.shapes)["SHAPES"].items()
        if not args.only or shape.__name__ in args.only
    }
    steep = 0
    for shape, size in shapes.items():
        commands = []
        for n in (size, 10 * size):
            source = args.scratch / f"{n}.ll"
            source.write_text(shape(n))
            commands.append(
                ["prlimit", f"--as={4 << 30}", args.tool, "-j1", *args.pipeline, source, "-o", args.scratch / "out.ll"]
            )
        small, large = fastest(commands, args.rounds, limit=60)
        small_peak, large_peak = map(megabytes, commands)
        is_steep = large.seconds > 20 * small.seconds or large_peak > 12 * small_peak
        steep += is_steep
        figures = f"{small.seconds:.3f} s -> {large.seconds:.3f} s   {small_peak:.0f} MB -> {large_peak:.0f} MB"
        print(f"{shape.__name__:30} {figures}", *["STEEP"] * is_steep)
    return (
        bool(shapes) and steep == 0,
        f"on {steep} of {len(shapes)} shapes ten times the input costs over 20x the time or 12x the memory (goal 0)",
    )
