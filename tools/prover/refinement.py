"""The formula whose solutions are the counterexamples to one form of a rule, at one choice of types.

The result must refine the pattern: it is undefined only where the pattern is, poison only where the pattern is poison
or undefined, and otherwise equal.

A value that depends on `undef` is a set, from which each use picks anew. The result may pick anything, so each of its
uses of a variable reads a copy of its own. The pattern need only be able to keep up, so it is tried with every way to
pick from those copies, and a counterexample must defeat them all. No quantifier is needed.
"""

import itertools
import struct
from collections import Counter
from collections.abc import Callable, Iterator

from rules import Form, Term
from semantics import SHIFTS, Operation, Value, address, as_float, bounds, float_bits, to_float
from smt import Formula, Sort, all_of, any_of, bit, extract, is_set, negation, number

# The ways for the pattern to pick that are tried. With fewer than all, a right rule may fail, but no wrong one passes.
PICK_BUDGET = 64
# These allow later rewrites, so a result may have them only if the instruction that it replaces had them.
PERMISSIONS = ("reassoc", "arcp", "contract", "afn")
# Whatever these answer, the rule must be right.
PROFITABILITY = ("one_use", "is_constant", "is_vector", "is_legal", "folds", "narrows", "widens")
# An intrinsic's call may have attributes that make it poison.
CALLS = (
    "min",
    "max",
    "abs",
    "cmp",
    "bswap",
    "bitreverse",
    "ctpop",
    "ctlz",
    "cttz",
    "fsh",
    "_sat",
    "_of",
    "sqrt",
    "sign",
)

Pick = Callable[[Term], Value]


class Obligation:
    def __init__(self, form: Form, sorts: tuple[Sort, ...]) -> None:
        self.form = form
        self.sorts = sorts
        self.formula = Formula()
        self.assumptions: list[str] = []
        self.constants: dict[int, Value] = {}
        self.copies: dict[int, list[Value]] = {}
        self.named = {term.slot: term for term in form.pattern.walk() if term.slot is not None and term.args}
        users = [form.result, *(clause.term for clause in form.clauses)]
        parts = (part for user in users for part in user.walk() if part.head not in (*PROFITABILITY, "width"))
        self.reused = {term.slot for term in [form.result, *(arg for part in parts for arg in part.args)]} - {None}
        self.flags: dict[Term, dict[str, str]] = {}
        self.extra_poison: dict[Term, str] = {}
        self.kept: dict[str, str] = {}
        self.questions: list[tuple[Term, Value]] = []
        self.uses: Counter[int] = Counter()
        self.result_faults: list[str] = []

        self.declare(form.pattern, is_reused=False)
        self.assume_clauses()
        self.result = self.build(form.result, "true")
        self.condition = all_of(*self.assumptions)
        failures = [negation(self.is_refined(pick)) for pick in self.picks()]
        for question, answer in self.questions:
            self.assume_answer(question, answer)
        self.counterexample = all_of(*self.assumptions, *failures)

    def declare(self, term: Term, is_reused: bool) -> None:
        """Makes the unknowns of the pattern. A flag that only adds poison which nothing inherits is left out."""
        is_reused = is_reused or term.slot in self.reused
        self.flags[term] = {flag: "true" for flag in term.flags}
        for flag in term.possible if is_reused else term.kept:
            if flag not in term.flags:
                self.flags[term][flag] = self.formula.unknown(None)
        for flag in term.kept:
            self.kept[flag] = all_of(self.kept.get(flag, "true"), self.flags[term][flag])
        if is_reused and term.head not in ("icmp", "fcmp") and any(part in term.head for part in CALLS):
            self.extra_poison[term] = self.formula.unknown(None)
        for arg in term.args:
            self.declare(arg, is_reused)
        if term.head in ("icmp", "fcmp") and term.args[0].head == "constant":
            codes = range(16) if term.head == "fcmp" else (1, 2, 3, 4, 5, 6, 10, 11, 12, 13)
            predicate = self.compute(term.args[0]).bits
            self.assumptions.append(any_of(*(f"(= {predicate} {number(code, 8)})" for code in codes)))

    def assume_clauses(self) -> None:
        for clause in self.form.clauses:
            term = clause.term
            value = self.compute(term)
            self.assumptions.append(negation(value.poison))
            if clause.slot is None:
                self.assumptions.append(is_set(value.bits))
            else:
                self.constants[clause.slot] = Value(value.sort, value.bits)
            for flag in term.kept:
                broken = self.apply(term, [self.compute(arg) for arg in term.args], {flag: "true"})[0].poison
                self.kept[flag] = all_of(self.kept.get(flag, "false"), negation(broken))

    def apply(self, term: Term, args: list[Value], flags: dict[str, str], name: str = "") -> tuple[Value, str]:
        """An operation's value, and when it is undefined."""
        operation = Operation(self.formula, name or term.head, self.sorts[term.type], args, flags)
        value = operation.evaluate()
        return value, operation.undefined

    def compute(self, term: Term) -> Value:
        """A constant expression. Where it has no value it is poison, and the rule does not apply."""
        sort = self.sorts[term.type]
        match term.head:
            case "constant":
                assert term.slot is not None
                if term.slot not in self.constants:
                    self.constants[term.slot] = Value(sort, self.formula.unknown(sort.size))
                return self.constants[term.slot]
            case "int" | "width":
                value = int(term.literal) if term.head == "int" else self.sorts[term.args[0].type].width
                fits = -(1 << sort.width - 1) <= value < 1 << sort.width
                return Value(sort, number(value, sort.width), "false" if fits else "true")
            case "int_min" | "int_max":
                return Value(sort, number((1 << sort.width - 1) - (term.head == "int_max"), sort.width))
            case "float":
                double = f"((_ to_fp 11 53) #x{struct.pack('>d', float(term.literal)).hex()})"
                return Value(sort, self.formula.share(float_bits(f"({to_float(sort)} RNE {double})", sort)))
            case "null":
                return Value(sort, number(0, sort.size))
            case "poison":
                return Value(sort, number(0, sort.size), "true")
            case "is_condition":
                return Value(sort, "#b1" if self.sorts[term.args[0].type] == Sort("int", 1) else "#b0")
            case "is_normal_power_of_two":
                subject = self.compute(term.args[0])
                digits = subject.sort.width - subject.sort.exponent - 1
                is_power = f"(= {extract(subject.bits, 0, digits)} {number(0, digits)})"
                return Value(sort, bit(all_of(f"(fp.isNormal {as_float(subject)})", is_power)), subject.poison)
            case "fits" if term.args[0].is_number:
                return Value(sort, bit(negation(self.compute(term.args[0]).poison)))
            case "decide" | "implied" | "maybe_ones" | "known_ones" | "known" | "fits":
                return self.ask(term)
            case "never_poison" | "poison_only_with" | "null_is_invalid":
                return self.ask(term)
            case "via":
                return Value(sort, "#b1")
            case head if head in PROFITABILITY:
                return Value(sort, self.formula.unknown(1))
        args = [self.compute(arg) for arg in term.args]
        result, undefined = self.apply(term, args, dict.fromkeys(term.flags, "true"))
        return Value(sort, result.bits, any_of(result.poison, undefined))

    def ask(self, question: Term) -> Value:
        """An analysis's answer is unknown, but for what `assume_answer` says of it."""
        sort = self.sorts[question.type]
        may_fail = question.head in ("decide", "implied")
        answer = Value(sort, self.formula.unknown(sort.size), self.formula.unknown(None) if may_fail else "false")
        self.questions.append((question, answer))
        return answer

    def assume_answer(self, question: Term, answer: Value) -> None:
        """An answer is true of every copy, unless that is poison."""
        yes = is_set(answer.bits)
        slots = sorted({leaf.slot or 0 for leaf in self.variables(question)})
        for indices in itertools.product(*(range(max(1, self.uses[slot])) for slot in slots)):
            world = dict(zip(slots, indices, strict=True))
            args = [self.match(arg, self.picking(world), []) for arg in question.args]
            first, last = args[0], args[-1]
            match question.head:
                case "maybe_ones":
                    claim = any_of(first.poison, f"(= (bvor {first.bits} {answer.bits}) {answer.bits})")
                case "known_ones":
                    claim = any_of(first.poison, f"(= (bvand {first.bits} {answer.bits}) {answer.bits})")
                case "decide":
                    claim = any_of(answer.poison, first.poison, f"(= {first.bits} {answer.bits})")
                case "known":
                    claim = any_of(negation(yes), first.poison, is_set(first.bits))
                case "implied":
                    differs = f"(distinct {first.bits} {args[1].bits})"
                    claim = any_of(answer.poison, first.poison, last.poison, differs, f"(= {last.bits} {answer.bits})")
                case "fits":
                    operands = [self.match(arg, self.picking(world), []) for arg in question.args[0].args]
                    claim = any_of(negation(yes), negation(first.poison), *(operand.poison for operand in operands))
                case "never_poison":
                    only = self.match(question.args[0], self.picking({}), [])
                    claim = any_of(negation(yes), all_of(negation(first.poison), f"(= {first.bits} {only.bits})"))
                case "poison_only_with":
                    claim = any_of(negation(yes), negation(first.poison), last.poison)
                case _:
                    low, high = bounds(first)
                    zero = number(0, first.sort.width)
                    claim = any_of(negation(yes), f"(distinct {low} {zero})", f"(= {high} {zero})")
            self.assumptions.append(claim)

    def variables(self, term: Term) -> Iterator[Term]:
        """Each use of a variable, also through the operations that have names."""
        for part in term.walk():
            if part.head == "value":
                yield from self.variables(self.named[part.slot]) if part.slot in self.named else [part]

    def copy(self, variable: Term, index: int) -> Value:
        copies = self.copies.setdefault(variable.slot or 0, [])
        while len(copies) <= index:
            sort = self.sorts[variable.type]
            copies.append(Value(sort, self.formula.unknown(sort.size), self.formula.unknown(None)))
        return copies[index]

    def picking(self, world: dict[int, int]) -> Pick:
        return lambda variable: self.copy(variable, world.get(variable.slot or 0, 0))

    def pick_anew(self, leaf: Term) -> Value:
        if leaf.head == "undef":
            return Value(self.sorts[leaf.type], self.formula.unknown(self.sorts[leaf.type].size))
        self.uses[leaf.slot or 0] += 1
        return self.copy(leaf, self.uses[leaf.slot or 0] - 1)

    def match(self, term: Term, pick: Pick, undefined: list[str]) -> Value:
        """A part of the pattern, or the argument of a question. Adds to `undefined` when it is so."""
        if term.head == "value" and term.slot in self.named:
            return self.match(self.named[term.slot], pick, undefined)
        if term.head in ("value", "undef"):
            return pick(term)
        if term.is_number or not term.args:
            return self.compute(term)
        operands, name = term.args, term.head
        if name in ("value_of", "overflow_of"):
            operands, name = term.args[0].args, f"{term.args[0].head}_{name}"
        args = [self.match(arg, pick, undefined) for arg in operands]
        value, is_undefined = self.apply(term, args, self.flags.get(term, dict.fromkeys(term.flags, "true")), name)
        undefined.append(is_undefined)
        return Value(value.sort, value.bits, any_of(value.poison, self.extra_poison.get(term, "false")))

    def build(self, term: Term, reached: str) -> Value:
        """A part of the result, which is built where `reached` holds."""
        if term.head in ("value", "undef"):
            return self.match(term, self.pick_anew, [])
        if term.is_number:
            value = self.compute(term)
            self.assumptions.append(negation(all_of(reached, value.poison)))
            return value
        if not term.args:
            return self.compute(term)
        if term.head == "select" and term.args[0].is_number:
            return self.build_one_arm(term, reached)
        flags = {flag: self.kept.get(flag, "false") for flag in term.kept} | dict.fromkeys(term.flags, "true")
        value, undefined = self.apply(term, [self.build(arg, reached) for arg in term.args], flags)
        given = self.flags[self.form.pattern]
        permissions = PERMISSIONS if value.sort.kind == "float" else ()
        invented = (all_of(flags.get(flag, "false"), negation(given.get(flag, "false"))) for flag in permissions)
        self.result_faults.append(all_of(reached, any_of(undefined, *invented)))
        if value.sort.kind == "float" and "nsz" in flags:
            flips = all_of(flags["nsz"], f"(fp.isZero {as_float(value)})", self.formula.unknown(None))
            sign = number(1 << value.sort.width - 1, value.sort.width)
            return Value(value.sort, f"(ite {flips} (bvxor {value.bits} {sign}) {value.bits})", value.poison)
        return value

    def build_one_arm(self, select: Term, reached: str) -> Value:
        """A constant condition leaves only one arm, so the two may read the same copies."""
        condition = self.build(select.args[0], reached)
        before = self.uses.copy()
        if_true = self.build(select.args[1], all_of(reached, is_set(condition.bits)))
        after, self.uses = self.uses, before
        if_false = self.build(select.args[2], all_of(reached, negation(is_set(condition.bits))))
        self.uses |= after
        return self.apply(select, [condition, if_true, if_false], {})[0]

    def picks(self) -> Iterator[Pick]:
        """The ways for the pattern's uses of variables and of `undef` to pick their values."""
        leaves = [leaf for leaf in self.form.pattern.walk() if leaf.head == "undef"]
        variables = list(dict.fromkeys(self.variables(self.form.pattern)))
        options: list[list[Value]] = []
        for leaf in leaves:
            sort = self.sorts[leaf.type]
            near = [self.result, *(self.copy(variable, 0) for variable in variables)]
            bits = [number(0, sort.size), number(-1, sort.size), *(value.bits for value in near if value.sort == sort)]
            options.append([Value(sort, choice) for choice in bits])
        for variable in variables:
            options.append([self.copy(variable, index) for index in range(max(1, self.uses[variable.slot or 0]))])
        for choice in itertools.islice(itertools.product(*options), PICK_BUDGET):
            yield dict(zip(leaves + variables, choice, strict=True)).__getitem__

    def is_refined(self, pick: Pick) -> str:
        undefined: list[str] = []
        old, new = self.match(self.form.pattern, pick, undefined), self.result
        same = f"(= {old.bits} {new.bits})"
        if old.sort.kind == "ptr":
            has_no_object = all_of(*(f"(= {end} {number(0, old.sort.width)})" for end in bounds(old)))
            same = any_of(same, all_of(has_no_object, f"(= {address(old)} {address(new)})"))
        if old.sort.kind == "float":
            nans, zeros = (
                f"(and ({test} {as_float(old)}) ({test} {as_float(new)}))" for test in ("fp.isNaN", "fp.isZero")
            )
            same = any_of(same, nans, all_of(self.flags[self.form.pattern].get("nsz", "false"), zeros))
        agrees = any_of(old.poison, all_of(negation(new.poison), same))
        return any_of(*undefined, all_of(negation(any_of(*self.result_faults)), agrees))

    def cases(self) -> list[str]:
        """Cases that cover everything, in each of which a shift amount or a power of two is a number; or none."""
        shifts = [term.args[1] for term in self.form.pattern.walk() if term.head in SHIFTS]
        counted = [term.args[0] for clause in self.form.clauses for term in clause.term.walk() if term.head == "ctpop"]
        for subject in (term for term in counted + shifts if not term.args and term.slot is not None):
            value = self.match(subject, self.picking({}), [])
            width = value.sort.width
            numbers = (1 << index if subject in counted else index for index in range(width))
            cases = [f"(= {value.bits} {number(each, width)})" for each in numbers]
            return [*cases, negation(any_of(*cases))]
        return []

    def describe(self, model: dict[str, str]) -> str:
        """A counterexample, in the rule's own names."""

        def show(value: Value) -> str:
            if model.get(value.poison) == "true":
                return "poison"
            bits = int("0" + model[value.bits][1:], 0) % (1 << value.sort.width)
            return f"{value.sort} {bits if value.sort.kind == 'int' else hex(bits)}"

        parts = []
        for slot, name in enumerate(self.form.names):
            values = self.copies.get(slot, [self.constants[slot]] if slot in self.constants else [])
            shown = list(dict.fromkeys(show(value) for value in values if value.bits in model))
            if shown:
                parts.append(f"{name} = {' or '.join(shown)}{' (by undef)' if len(shown) > 1 else ''}")
        for term, flags in self.flags.items():
            parts += [f"{term.head} has {flag}" for flag, unknown in flags.items() if model.get(unknown) == "true"]
        return ", ".join(parts) or "any input"
