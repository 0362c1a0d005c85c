"""Checks that the optimiser fits into other tool chains: it links separate units, and older LLVMs read what it writes."""

from argparse import Namespace
from pathlib import Path

from corpus import Program
from tools import Failed, executable, fastest, geomean, reprint, run

OLDER_VERSIONS = (15, 16, 19)
LINK_SPEED_GOAL = 4


def expected_output(program: Program, scratch: Path) -> str:
    plain = scratch / "plain.ll"
    run("opt-22", "-S", "-O0", program.module(), "-o", plain)
    return run(executable(plain, "-O0")).stdout


def link(args: Namespace) -> tuple[bool, str]:
    """Each C and C++ program, linked by us from its units, prints the same; and linking beats llvm-link."""
    programs = [program for program in args.programs if program.language != "rust"]
    if not programs:
        raise Failed("only C and C++ programs have separate units")
    wrong, ratios = 0, []
    ours, theirs = args.scratch / "ours.ll", args.scratch / "theirs.ll"
    for program in programs:
        inputs = program.units()
        commands: list[list[object]] = [
            [args.tool, "-j1", *inputs, "-o", ours],
            ["llvm-link-22", "-S", *inputs, "-o", theirs],
        ]
        our_run, their_run = fastest(commands, args.rounds)
        ratios.append(their_run.seconds / our_run.seconds)
        reprint(ours)
        # The C++ library has `alwaysinline` bodies that no object file defines, and llc does not inline.
        run("opt-22", "-S", "-passes=always-inline", ours, "-o", ours)
        same = run(executable(ours, "-O0")).stdout == expected_output(program, args.scratch)
        wrong += not same
        print(f"{program.name:8} {len(inputs):3} units {ratios[-1]:5.1f}x", "same" if same else "WRONG OUTPUT")
    speed = geomean(ratios)
    figure = f"{wrong} print something else (goal 0); {speed:.1f}x llvm-link's speed (goal {LINK_SPEED_GOAL}x)"
    return wrong == 0 and speed >= LINK_SPEED_GOAL, figure


def output_through(version: int, module: Path) -> str:
    objects, program = module.with_suffix(".o"), module.with_suffix(".exe")
    # A back end only warns of debug information that it cannot accept, and drops it. The assembler refuses it.
    run(f"llvm-as-{version}", "-disable-output", module)
    run(f"llc-{version}", "-O0", "-relocation-model=pic", "-filetype=obj", module, "-o", objects)
    run("clang++-22", objects, "-lm", "-o", program)
    return run(program).stdout


def older(args: Namespace) -> tuple[bool, str]:
    """After the pipeline, with and without -g, every program goes through llc 15, 16 and 19 and prints the same."""
    wrong, tried = 0, 0
    optimised, module = args.scratch / "optimised.bin", args.scratch / "older.ll"
    for program in args.programs:
        expected = expected_output(program, args.scratch)
        for flavour in ("x86_64", "debug"):
            run(args.tool, *args.pipeline, "--emit=binary", program.module(flavour), "-o", optimised)
            for version in OLDER_VERSIONS:
                try:
                    run(args.tool, f"--llvm-version={version}", optimised, "-o", module)
                    verdict = "same" if output_through(version, module) == expected else "WRONG OUTPUT"
                except Failed as why:
                    verdict = f"FAILED: {why}"
                tried += 1
                wrong += verdict != "same"
                print(f"{program.name:8} {flavour:7} LLVM {version} {verdict}")
    return wrong == 0, f"{wrong} of {tried} builds fail or print something else (goal 0)"
