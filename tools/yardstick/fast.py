"""Times the optimiser, and the code that it produces, beside LLVM 22 in the same run."""

from argparse import Namespace

from corpus import FRONT_END, PROGRAMS
from shapes import SHAPES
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
    return speedup >= 4, f"text in and out {speedup:.1f}x as fast as LLVM (goal 4x), at most {memory:.2f}x its memory"


def speed(args: Namespace) -> tuple[bool, str]:
    """-O2 from text to text, on one thread."""
    speedup, memory = against_llvm(args, ["-O2"], ["-O2"])
    figure = f"-O2 {speedup:.1f}x as fast as LLVM's (goal 10x), at most {memory:.2f}x its memory (goal 0.6x)"
    return speedup >= 10 and memory <= 0.6, figure


def run_time_ratios(args: Namespace, name: str, source: object, calls: list[list[object]]) -> list[float]:
    ours, theirs = args.scratch / "ours.ll", args.scratch / "theirs.ll"
    run(args.tool, "-O2", source, "-o", ours)
    run("opt-22", "-O2", "-S", source, "-o", theirs)
    binaries = [executable(ours), executable(theirs)]
    ratios = []
    for call in calls:
        we, llvm = fastest([[binary, *call] for binary in binaries], 3 * args.rounds)
        if we.stdout != llvm.stdout:
            raise Failed(f"{name} prints something else")
        ratios.append(we.seconds / llvm.seconds)
        size = binaries[0].stat().st_size / binaries[1].stat().st_size
        print(
            f"{name:8}",
            *call,
            f"{we.seconds:.3f} s   LLVM {llvm.seconds:.3f} s   {ratios[-1]:.2f}x the time, {size:.2f}x the size",
        )
    return ratios


def quality(args: Namespace) -> tuple[bool, str]:
    """Run time of the real programs after our -O2 and after LLVM's, both through llc -O2."""
    ratios = [run_time_ratios(args, program.name, program.module(), [[]])[0] for program in args.programs]
    mean = geomean(ratios)
    return mean <= 1.02 and max(
        ratios
    ) <= 1.10, f"programs take {mean:.3f}x LLVM -O2's time (goal 1.02x), worst {max(ratios):.2f}x (goal 1.10x)"


def recurrences(args: Namespace) -> tuple[bool, str]:
    """Run time of eight loops that carry values through memory."""
    source = args.scratch / "recurrences.ll"
    run(*FRONT_END, "-S", "-ffp-contract=off", PROGRAMS / "recurrences.c", "-o", source)
    mean = geomean(run_time_ratios(args, "kernel", source, [[kernel] for kernel in range(8)]))
    return mean <= 0.85, f"recurrences take {mean:.2f}x LLVM -O2's time (goal 0.85x)"


def scaling(args: Namespace) -> tuple[bool, str]:
    """Time and memory when one function, or the call graph, grows tenfold."""
    worst = 0.0
    for shape in SHAPES:
        commands = []
        for size in (3_000, 30_000):
            source = args.scratch / f"{size}.ll"
            source.write_text(shape(size))
            commands.append([args.tool, "-j1", *args.pipeline, source, "-o", args.scratch / "out.ll"])
        small, large = fastest(commands, args.rounds, limit=60)
        small_peak, large_peak = map(megabytes, commands)
        worst = max(worst, large.seconds / small.seconds, large_peak / small_peak)
        print(
            f"{shape.__name__:14} {small.seconds:.3f} s -> {large.seconds:.3f} s   {small_peak:.0f} MB -> {large_peak:.0f} MB"
        )
    return worst <= 16, f"ten times the input costs at most {worst:.1f}x (goal 16x)"
