"""Running and timing the optimiser, LLVM and the programs that they produce."""

import math
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


class Failed(Exception):
    """A command failed or a result is wrong."""


def check_each(root: Path, files: list[Path], check: Callable[[Path], None], noun: str) -> tuple[bool, str]:
    """Checks each file under `root`, and prints why any fails. Gives whether all hold, and the figure."""
    failures = 0
    for file in files:
        try:
            check(file)
        except Failed as why:
            failures += 1
            print(file.relative_to(root), why)
    return bool(files) and failures == 0, f"{len(files) - failures} of {len(files)} {noun} hold (goal all)"


@dataclass
class Run:
    stdout: str
    seconds: float


def run(*command: object, limit: float = 900) -> Run:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        timer = threading.Timer(limit, child.kill)
        timer.start()
        child.wait()
        seconds = time.perf_counter() - start
        timer.cancel()
        out.seek(0)
        err.seek(0)
        if child.returncode:
            why = (
                f"no answer in {limit} s"
                if seconds >= limit
                else " ".join(err.read(300).decode(errors="replace").split())
            )
            raise Failed(f"{Path(words[0]).name} exited {child.returncode}: {why}")
        return Run(out.read().decode(errors="replace"), seconds)


def fastest(commands: list[list[object]], rounds: int, limit: float = 900) -> list[Run]:
    """Each command's best run. They take turns, so that drift in the machine's speed meets all alike."""
    turns = [[run(*command, limit=limit) for command in commands] for _ in range(rounds)]
    return [min(runs, key=lambda r: r.seconds) for runs in zip(*turns)]


def megabytes(command: list[object]) -> float:
    """Peak memory, by GNU time: a direct child of this process would count this process's too."""
    with tempfile.NamedTemporaryFile("r") as report:
        run("time", "-f%M", "-o", report.name, *command)
        return int(report.read()) / 1024


def reprint(module: Path, passes: str = "verify") -> str:
    """The module as LLVM spells it, which also proves that LLVM accepts it."""
    return run("opt-22", "-S", f"-passes={passes}", module, "-o", "-").stdout


def executable(module: Path, level: str = "-O2") -> Path:
    """Compiles with LLVM's back end alone: its middle end never sees the module."""
    objects, program = module.with_suffix(".o"), module.with_suffix(".exe")
    run("llc-22", level, "-relocation-model=pic", "-filetype=obj", module, "-o", objects)
    run("clang++-22", objects, "-lm", "-o", program)
    return program


def outputs(module: Path) -> Iterator[str]:
    """What a small program prints. A stray access shows at -O0; a flag wrongly kept, only once LLVM trusts it."""
    for level in ("-O0", "-O2"):
        run("clang-22", "-w", level, module, "-lm", "-o", module.with_suffix(".exe"))
        yield run(module.with_suffix(".exe"), limit=10).stdout


def geomean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))
