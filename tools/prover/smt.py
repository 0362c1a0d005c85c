"""SMT-LIB text, and a z3 process to send it to."""

import re
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Sort:
    """A scalar type. A pointer is three numbers of its width: the bounds of its object, and its address."""

    kind: str
    width: int
    exponent: int = 0

    @property
    def size(self) -> int:
        return 3 * self.width if self.kind == "ptr" else self.width

    def __str__(self) -> str:
        return {"int": "i", "ptr": "ptr", "float": "f"}[self.kind] + str(self.width)


def number(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})"


def any_of(*tests: str) -> str:
    left = [test for test in dict.fromkeys(tests) if test != "false"]
    if "true" in left:
        return "true"
    return "false" if not left else left[0] if len(left) == 1 else f"(or {' '.join(left)})"


def all_of(*tests: str) -> str:
    left = [test for test in dict.fromkeys(tests) if test != "true"]
    if "false" in left:
        return "false"
    return "true" if not left else left[0] if len(left) == 1 else f"(and {' '.join(left)})"


def negation(test: str) -> str:
    return {"true": "false", "false": "true"}.get(test, f"(not {test})")


def bit(test: str) -> str:
    return f"(ite {test} #b1 #b0)"


def is_set(bits: str, position: int = 0) -> str:
    return f"(= ((_ extract {position} {position}) {bits}) #b1)"


def extract(bits: str, low: int, width: int) -> str:
    return f"((_ extract {low + width - 1} {low}) {bits})"


def resize(bits: str, source: int, width: int, signed: bool = False) -> str:
    if width <= source:
        return extract(bits, 0, width)
    return f"((_ {'sign' if signed else 'zero'}_extend {width - source}) {bits})"


class Formula:
    """Unknowns, and names for shared subexpressions."""

    def __init__(self) -> None:
        self.unknowns: dict[str, str] = {}
        self.names: dict[str, str] = {}

    def unknown(self, size: int | None) -> str:
        """A new bit-vector, or a new truth value if it has no size."""
        name = f"u{len(self.unknowns)}"
        self.unknowns[name] = "Bool" if size is None else f"(_ BitVec {size})"
        return name

    def share(self, expression: str) -> str:
        if len(expression) < 16:
            return expression
        return self.names.setdefault(expression, f"t{len(self.names)}")

    def declarations(self) -> str:
        return "".join(f"(declare-const {name} {sort})" for name, sort in self.unknowns.items())

    def closed(self, expression: str) -> str:
        """`expression` with the definitions of the shared names around it."""
        bindings = "".join(f"(let (({name} {meaning})) " for meaning, name in self.names.items())
        return bindings + expression + ")" * len(self.names)


class Solver:
    def __init__(self, program: str) -> None:
        self.process = subprocess.Popen([program, "-in"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.unsatisfiable: set[str] = set()

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate("(exit)\n")

    def ask(self, commands: str) -> str:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f'{commands}\n(echo "end")\n')
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline().strip().strip('"')) != "end":
            if not line and self.process.poll() is not None:
                raise RuntimeError("the solver has stopped")
            lines.append(line)
        return " ".join(lines)

    def find(self, formula: Formula, goal: str, effort: int) -> dict[str, str] | str:
        """Values for the unknowns that make `goal` true, or else `unsat` or `unknown`.

        `effort` counts the solver's steps, so that the answer does not depend on the machine or its load.
        """
        text = formula.closed(goal)
        question = f"{formula.declarations()}(assert {text})"
        if question in self.unsatisfiable:
            return "unsat"
        tactic = "qffpbv" if "fp." in text else "qfbv"
        answer = self.ask(
            f"(push){question}(set-option :rlimit {effort})(check-sat-using {tactic})(set-option :rlimit 0)"
        )
        if answer == "unsat":
            self.unsatisfiable.add(question)
        model = {}
        if answer == "sat" and formula.unknowns:
            values = self.ask(f"(get-value ({' '.join(formula.unknowns)}))")
            model = dict(re.findall(r"\((u\d+) ([^()\s]+)\)", values))
        self.ask("(pop)")
        if answer not in ("sat", "unsat", "unknown") and not re.search("resource limit|canceled", answer):
            raise RuntimeError(f"the solver says: {answer}")
        return model if answer == "sat" else "unsat" if answer == "unsat" else "unknown"
