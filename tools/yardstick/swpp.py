"""Scores SWPP programs with the machine's official back end and interpreter, which the caller supplies."""

import re
from argparse import Namespace
from pathlib import Path

from tools import Failed, geomean, run

INPUTS = Path(__file__).resolve().parent / "programs" / "swpp-inputs.txt"


def official_costs(args: Namespace, module: Path, given: Path) -> tuple[float, float]:
    """Execution and total cost of one run, whose output must be right."""
    assembly = args.scratch / "out.s"
    run(args.backend, module, assembly)
    if re.search(r"= select (\d+ |\S+ (r\d+) \2\b)", assembly.read_text()):
        raise Failed(f"{module.stem} has a select that selects nothing, which erases a wait without hiding it")
    printed = run(
        "sh", "-c", 'cd "$0" && exec "$1" out.s <"$2"', args.scratch, args.interpreter.resolve(), given
    ).stdout
    if printed.split() != given.with_name(given.name.replace("input", "output")).read_text().split():
        raise Failed(f"{module.stem} prints something else on {given.name}")
    log = dict(line.split(": ") for line in (args.scratch / "swpp-interpreter.log").read_text().splitlines())
    return float(log["Execution cost"]), float(log["Total cost"])


def costs(args: Namespace, pipeline: str) -> tuple[list[float], list[float]]:
    """Execution and total cost on each scored input, relative to the back end alone."""
    if not (args.backend and args.interpreter and args.suite):
        raise Failed("this check needs --backend, --interpreter and --suite")
    execution, total = [], []
    for name, *inputs in (line.split() for line in INPUTS.read_text().splitlines() if not line.startswith("#")):
        source, module = args.suite / name / "src" / f"{name}.ll", args.scratch / f"{name}.ll"
        run(args.tool, "--target=swpp", pipeline, "--emit=swpp", source, "-o", module)
        for given in ((args.suite / name / "test" / file).resolve() for file in inputs):
            ours, alone = official_costs(args, module, given), official_costs(args, source, given)
            execution.append(ours[0] / alone[0])
            total.append(ours[1] / alone[1])
            print(f"{name:18} {given.name:12} execution {execution[-1]:.3f}  total {total[-1]:.3f}")
    return execution, total


def aload(args: Namespace) -> tuple[bool, str]:
    """Execution cost of the SWPP benchmarks after load2aload alone."""
    execution, _ = costs(args, "--passes=load2aload")
    mean, worst = geomean(execution), max(execution)
    return (
        mean <= 0.75 and worst <= 1.02,
        f"execution cost {mean:.3f} (goal 0.75, best peer 0.916), worst row {worst:.3f} (goal 1.02)",
    )


def swpp(args: Namespace) -> tuple[bool, str]:
    """Execution and total cost of the SWPP benchmarks after -O2."""
    execution, total = map(geomean, costs(args, "-O2"))
    return (
        execution <= 0.28 and total <= 0.08,
        f"execution cost {execution:.3f} (goal 0.28, best peer 0.498), total {total:.3f} (goal 0.08, best peer 0.140)",
    )
