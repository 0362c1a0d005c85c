"""Proves one rule: every form of it, from the narrowest types to the widest that the solver can finish."""

from dataclasses import dataclass

import reals
from refinement import Obligation
from rules import FIXED_SORTS, Rule, instances, widest
from smt import Solver, all_of

# A rule counts as proved only if the solver finishes its narrowest types and all up to this width. For those it may
# work this much harder.
REQUIRED_WIDTH = 5
REQUIRED_EFFORT = 20
# Products and quotients can often be finished at 8 bits, but at no more.
BYTE_EFFORT = 6


@dataclass
class Settings:
    widths: list[int]
    every_instance: bool
    effort: int


@dataclass
class Verdict:
    is_proved: bool
    is_refuted: bool = False
    remark: str = ""


def refute(solver: Solver, obligation: Obligation, effort: int) -> dict[str, str] | str:
    """A counterexample, `unsat` or `unknown`. What is too hard as a whole is tried case by case."""
    cases = obligation.cases()
    answer = solver.find(obligation.formula, obligation.counterexample, effort // 4 if cases else effort)
    if answer != "unknown":
        return answer
    for case in cases:
        answer = solver.find(obligation.formula, all_of(case, obligation.counterexample), effort // 4)
        if answer != "unsat":
            break
    return answer


def prove(solver: Solver, rule: Rule, settings: Settings) -> Verdict:
    unfinished: int | None = None
    can_apply = False
    for form in rule.forms:
        if reals.is_algebraic(form):
            if not reals.is_identity(solver, form):
                return Verdict(False, is_refuted=True, remark="WRONG: it is no identity of the real numbers")
            can_apply = True
            continue
        for index, sorts in enumerate(instances(form, settings.widths, settings.every_instance)):
            width = widest(sorts)
            is_required = index == 0 or width <= REQUIRED_WIDTH
            if not is_required and unfinished is not None and width >= unfinished:
                break
            obligation = Obligation(form, sorts)
            effort = settings.effort * (REQUIRED_EFFORT if is_required else BYTE_EFFORT if width <= 8 else 1)
            answer = refute(solver, obligation, effort)
            if isinstance(answer, dict):
                types = ", ".join(map(str, sorts[len(FIXED_SORTS) :])) or "i1"
                return Verdict(False, is_refuted=True, remark=f"WRONG at {types}: {obligation.describe(answer)}")
            if answer == "unknown" and is_required:
                return Verdict(False, remark=f"NOT PROVED: the solver cannot finish {width} bits")
            if answer == "unknown":
                unfinished = width
            if not can_apply:
                condition = obligation.condition
                can_apply = condition == "true" or solver.find(obligation.formula, condition, effort) != "unsat"
    if not can_apply:
        return Verdict(False, remark="NOT PROVED: its condition holds at none of the widths")
    if unfinished is None:
        return Verdict(True)
    return Verdict(True, remark=f"proved below {unfinished} bits; the solver cannot finish {unfinished}")
