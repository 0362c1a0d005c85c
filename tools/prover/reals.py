"""Rules that `reassoc` or `arcp` allow. They change how results are rounded, so they are proved of the real numbers."""

from collections import Counter
from fractions import Fraction

from rules import Form, Term
from smt import Solver

OPERATORS = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/", "fneg": "-"}


def is_algebraic(form: Form) -> bool:
    """Whether every operation of the pattern requires a flag that allows algebra, and the rule is nothing else."""
    operations = [term for term in form.pattern.walk() if term.args]
    built = [term for term in form.result.walk() if term.args]
    only_divides = len(operations) == 1 and form.pattern.head == "fdiv" and "arcp" in form.pattern.flags
    may_reorder = only_divides or all("reassoc" in term.flags for term in operations)
    invents_flags = any(flag not in form.pattern.flags for term in built for flag in term.flags)
    # Two uses of a value that depends on `undef` may differ, which the reals cannot say.
    uses = Counter(term.slot for term in form.result.walk() if term.head == "value")
    is_sound = may_reorder and not invents_flags and all(count == 1 for count in uses.values())
    return is_sound and all(term.head in OPERATORS for term in operations + built)


def is_identity(solver: Solver, form: Form) -> bool:
    """Whether the result equals the pattern wherever the pattern divides by no zero. Conditions are not relied on."""
    definitions = {clause.slot: clause.term for clause in form.clauses if clause.slot is not None}
    definitions |= {term.slot: term for term in form.pattern.walk() if term.slot is not None and term.args}
    unknowns: set[str] = set()

    def real(term: Term) -> str:
        if term.head in OPERATORS:
            return f"({OPERATORS[term.head]} {' '.join(map(real, term.args))})"
        if term.head == "float" and "inf" not in term.literal:
            value = Fraction(term.literal)
            return f"(/ (- 0.0 {max(0, -value.numerator)}.0 (- {max(0, value.numerator)}.0)) {value.denominator}.0)"
        if not term.args and term.slot in definitions:
            return real(definitions[term.slot])
        # Anything else may be any number.
        name = f"r{term.slot}" if term.head in ("value", "constant") else f"o{id(term)}"
        unknowns.add(name)
        return name

    claims = [f"(distinct {real(term.args[1])} 0.0)" for term in form.pattern.walk() if term.head == "fdiv"]
    claims.append(f"(distinct {real(form.pattern)} {real(form.result)})")
    declarations = "".join(f"(declare-const {name} Real)" for name in sorted(unknowns))
    question = f"{declarations}(assert (and true {' '.join(claims)}))(check-sat-using qfnra-nlsat)"
    return solver.ask(f"(push){question}(pop)") == "unsat"
