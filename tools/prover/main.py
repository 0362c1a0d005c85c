"""Proves that each peephole rule refines what it replaces. docs/peepholes.md says what that covers.

With no arguments it tests itself, and then proves the built-in rules. It needs z3.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import rules
import selftest
from proof import Settings, Verdict, prove
from smt import Solver

ROOT = Path(__file__).resolve().parents[2]
# How many rules share one run of the solver.
BATCH = 16


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/prove", description=__doc__)
    parser.add_argument("filter", nargs="*", help="prove only the rules whose place or text contains one of these")
    parser.add_argument("--rules", type=Path, metavar="FILE", help="prove these rules instead of the built-in ones")
    parser.add_argument("--tool", type=Path, metavar="PATH", help="a swpp-opt that is already built")
    parser.add_argument("--solver", default="z3", metavar="PATH", help="the z3 to run")
    parser.add_argument("--widths", default="1,5,8,16,32,64", metavar="LIST", help="default: %(default)s")
    parser.add_argument("--every-instance", action="store_true", help="try all combinations of a rule's widths")
    parser.add_argument("--effort", type=int, default=600_000, metavar="N", help="solver steps for one wide query")
    parser.add_argument("--self-test", action="store_true", help="only test the prover, and show its counterexamples")
    parser.add_argument("-j", type=int, default=os.cpu_count(), metavar="N", help="how many solvers to run at once")
    return parser.parse_args()


def build_tool() -> Path:
    subprocess.run(["cargo", "build", "--quiet", "--features", "cli", "--bin", "swpp-opt"], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug" / "swpp-opt"


def prove_batch(program: str, settings: Settings, batch: list[rules.Rule]) -> list[Verdict]:
    with Solver(program) as solver:
        return [prove(solver, rule, settings) for rule in batch]


def prove_all(args: argparse.Namespace, settings: Settings, chosen: list[rules.Rule]) -> bool:
    batches = [chosen[start : start + BATCH] for start in range(0, len(chosen), BATCH)]
    proved = in_part = 0
    with ProcessPoolExecutor(args.j) as pool:
        for batch, verdicts in zip(
            batches, pool.map(partial(prove_batch, args.solver, settings), batches), strict=True
        ):
            for rule, verdict in zip(batch, verdicts, strict=True):
                proved += verdict.is_proved
                in_part += verdict.is_proved and verdict.remark != ""
                if verdict.remark:
                    print(f"{rule.place}: {rule.text}\n    {verdict.remark}", flush=True)
    if in_part:
        print(f"{in_part} of the proofs stop short of the widest type; a greater --effort takes them further")
    print(f"{proved} of {len(chosen)} rules proved")
    return proved == len(chosen)


def main() -> int:
    args = options()
    if not shutil.which(args.solver):
        sys.exit(f"cannot find `{args.solver}`: install z3, or name it with --solver")
    tool = args.tool or build_tool()
    settings = Settings(sorted(int(width) for width in args.widths.split(",")), args.every_instance, args.effort)
    if args.self_test or not (args.filter or args.rules):
        with Solver(args.solver) as solver:
            agrees = selftest.check_encoding(solver, tool)
            refutes = selftest.check_refutations(
                solver, tool, Settings([1, 5, 8, 64], False, args.effort), args.self_test
            )
        if args.self_test or not (agrees and refutes):
            return 0 if agrees and refutes else 1
    loaded = rules.load(tool, args.rules)
    chosen = [rule for rule in loaded if any(word in f"{rule.place}: {rule.text}" for word in args.filter or [""])]
    if not chosen:
        sys.exit("there is no such rule")
    return 0 if prove_all(args, settings, chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
