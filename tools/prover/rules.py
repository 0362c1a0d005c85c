"""The compiled rules, as `swpp-opt --export-rules` writes them, and the types at which each is proved."""

import itertools
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from smt import Sort

# The types that every rule starts with: conditions, predicates, and numbers that nothing else types.
FIXED_SORTS = (Sort("int", 1), Sort("int", 8), Sort("int", 32))
# An 8-bit format and `half`. They also stand in for `f32` and `f64`: the wider has over twice the precision.
FLOAT_SORTS = {32: Sort("float", 8, exponent=4), 64: Sort("float", 16, exponent=5)}


@dataclass(eq=False)
class Term:
    head: str
    literal: str
    type: int
    slot: int | None
    is_number: bool
    flags: list[str]
    kept: list[str]
    possible: list[str]
    args: list["Term"]

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()


@dataclass
class Clause:
    slot: int | None
    term: Term


@dataclass
class Bound:
    classes: list[str]
    width: int


@dataclass
class Form:
    """One of the patterns that a rule with `any_of` or an optional operation stands for."""

    types: list[Bound]
    names: list[str]
    pattern: Term
    clauses: list[Clause]
    result: Term


@dataclass
class Rule:
    place: str
    text: str
    forms: list[Form]


def read_term(data: dict[str, Any]) -> Term:
    return Term(**{**data, "args": [read_term(arg) for arg in data["args"]]})


def substituted(term: Term, slot: int | None, replacement: Term) -> Term:
    if term.slot == slot:
        return replacement
    return replace(term, args=[substituted(arg, slot, replacement) for arg in term.args])


def steps(form: Form) -> list[Form]:
    """The forms that together prove `form`.

    A clause `via(t, simpler)` cuts a proof in two: that `simpler` refines `t`, and that the rule is right with `simpler`
    in the place of `t`, whatever the constants in `simpler` are.
    """
    position = next((index for index, clause in enumerate(form.clauses) if clause.term.head == "via"), None)
    if position is None:
        return [form]
    name, simpler = form.clauses[position].term.args
    named = next((term for term in form.pattern.walk() if term.slot == name.slot and term.args), None)
    others = form.clauses[:position] + form.clauses[position + 1 :]
    # Such a step is sound only if nothing else relies on `t`, or on the flags within it.
    users = [form.result, *(clause.term for clause in others)]
    uses = [arg for user in users for term in user.walk() if term.head != "one_use" for arg in [*term.args, user]]
    inner = {term.slot for term in named.walk() if term.args and term.slot is not None} if named else set()
    if (
        not named
        or any(term.kept for term in named.walk())
        or any(term.slot in inner for term in [*uses, *simpler.walk()])
    ):
        return [replace(form, clauses=others)]
    lemma = replace(form, pattern=named, clauses=form.clauses[:position], result=simpler)
    freed = {term.slot for term in simpler.walk()} - {None}
    rest = [clause for clause in others if clause.slot not in freed]
    return [lemma, *steps(replace(form, pattern=substituted(form.pattern, name.slot, simpler), clauses=rest))]


def load(tool: Path, file: Path | None) -> list[Rule]:
    """The rules in `file`, or the built-in ones."""
    command = [str(tool), "--export-rules", *(["--rules", str(file)] if file else [])]
    exported = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if exported.returncode != 0:
        raise SystemExit(2)
    rules: dict[tuple[str, str], Rule] = {}
    for line in exported.stdout.splitlines():
        data = json.loads(line)
        rule = rules.setdefault((data["place"], data["text"]), Rule(data["place"], data["text"], []))
        # Leaving out `add?(x, C)` is the case C = 0 of the form that has it.
        if not data["special_case"]:
            form = Form(
                types=[Bound(**bound) for bound in data["types"]],
                names=data["names"],
                pattern=read_term(data["pattern"]),
                clauses=[Clause(clause["slot"], read_term(clause["term"])) for clause in data["clauses"]],
                result=read_term(data["result"]),
            )
            rule.forms += steps(form)
    return list(rules.values())


def sorts_within(bound: Bound, widths: list[int]) -> list[Sort]:
    sorts: list[Sort] = []
    if "int" in bound.classes:
        sorts += [Sort("int", width) for width in ([bound.width] if bound.width else widths)]
    if "ptr" in bound.classes:
        # Where integers do too, nothing but a pointer's provenance is left to matter.
        sorts += [Sort("ptr", width) for width in (widths[-1:] if sorts else widths) if width > 1]
    if "float" in bound.classes:
        formats = [FLOAT_SORTS[bound.width]] if bound.width else list(FLOAT_SORTS.values())
        sorts += formats[:1] if sorts else formats
    return sorts


def is_valid(term: Term, sorts: tuple[Sort, ...]) -> bool:
    """Whether an operation of a pattern can be matched at these types."""
    width = sorts[term.type].width
    source = sorts[term.args[0].type].width if term.args else 0
    match term.head:
        case "zext" | "sext" | "fpext":
            return source < width
        case "trunc" | "fptrunc":
            return source > width
        case "bitcast":
            return source == width
        case "ptradd":
            return sorts[term.args[1].type].width == width
        case "bswap":
            return width % 16 == 0
        case "scmp" | "ucmp":
            return width > 1
        case "int":
            return -(1 << width - 1) <= int(term.literal) < 1 << width
    return True


def aspects(sorts: tuple[Sort, ...]) -> set[object]:
    """What a choice of types exercises: each type's sort, and how each two compare in width."""
    free = list(enumerate(sorts))[len(FIXED_SORTS) :]
    orders = {(i, j, a.width < b.width, a.width == b.width) for (i, a), (j, b) in itertools.combinations(free, 2)}
    return {*free, *orders}


def widest(sorts: tuple[Sort, ...]) -> int:
    return max((sort.width for sort in sorts[len(FIXED_SORTS) :]), default=1)


def instances(form: Form, widths: list[int], every: bool) -> list[tuple[Sort, ...]]:
    """The choices of types to prove, the narrowest first: `every` one, or enough to exercise every aspect."""
    choices = itertools.product(*(sorts_within(bound, widths) for bound in form.types))
    terms = list(form.pattern.walk())
    valid = [sorts for sorts in (FIXED_SORTS + choice for choice in choices) if all(is_valid(t, sorts) for t in terms)]
    valid.sort(key=widest)
    if every:
        return valid
    chosen: list[tuple[Sort, ...]] = []
    left = {sorts: aspects(sorts) for sorts in valid}
    covered: set[object] = set()
    # Each width is covered among the narrowest types that have it, where the solver is most likely to finish.
    for _, group in itertools.groupby(valid, key=widest):
        candidates = list(group)
        while True:
            best = max(reversed(candidates), key=lambda sorts: len(left[sorts] - covered))
            if chosen and left[best] <= covered:
                break
            chosen.append(best)
            covered |= left[best]
    return chosen
