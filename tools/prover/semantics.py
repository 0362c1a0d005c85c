"""What each operation means, in SMT-LIB: its bits, when it is poison, and when it is undefined.

This follows LLVM's language reference, and `selftest.py` compares it with `ir::eval`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from smt import Formula, Sort, all_of, any_of, bit, extract, is_set, negation, number, resize

BITWISE = {"and": "bvand", "or": "bvor", "xor": "bvxor"}
WRAPPING = {"add": "bvadd", "sub": "bvsub", "mul": "bvmul"}
SHIFTS = {"shl": "bvshl", "lshr": "bvlshr", "ashr": "bvashr"}
EXTREMES = {"umin": "bvule", "umax": "bvuge", "smin": "bvsle", "smax": "bvsge"}
ROUNDED = {"fadd": "fp.add", "fsub": "fp.sub", "fmul": "fp.mul", "fdiv": "fp.div", "sqrt": "fp.sqrt"}


@dataclass(frozen=True)
class Value:
    sort: Sort
    bits: str
    poison: str = "false"


def as_float(value: Value) -> str:
    return f"({to_float(value.sort)} {value.bits})"


def to_float(sort: Sort) -> str:
    return f"(_ to_fp {sort.exponent} {sort.width - sort.exponent})"


def float_bits(result: str, sort: Sort) -> str:
    """One NaN stands for all that an operation may give."""
    return f"(ite (fp.isNaN {result}) {number(-1, sort.width)} (fp.to_ieee_bv {result}))"


def address(value: Value) -> str:
    return extract(value.bits, 0, value.sort.width) if value.sort.kind == "ptr" else value.bits


def bounds(pointer: Value) -> tuple[str, str]:
    """The first address of the pointer's object, and the one just after it. Both are 0 if it has none."""
    width = pointer.sort.width
    return extract(pointer.bits, width, width), extract(pointer.bits, 2 * width, width)


def overflows(op: str, signed: bool, a: str, b: str, width: int) -> str:
    extra = width if op == "mul" else 1
    wide_a, wide_b = (resize(x, width, width + extra, signed) for x in (a, b))
    wrapped = resize(f"({WRAPPING[op]} {a} {b})", width, width + extra, signed)
    return f"(distinct ({WRAPPING[op]} {wide_a} {wide_b}) {wrapped})"


def holds(predicate: str, outcomes: list[str]) -> str:
    """A predicate has a bit for each outcome: equal, greater, less, and for floats unordered."""
    return any_of(*(all_of(is_set(predicate, index), outcome) for index, outcome in enumerate(outcomes)))


@dataclass
class Operation:
    """One instruction. `flags` says for each flag whether the instruction has it."""

    formula: Formula
    name: str
    sort: Sort
    args: list[Value]
    flags: Mapping[str, str]
    poison: list[str] = field(default_factory=list)
    undefined: str = "false"

    def evaluate(self) -> Value:
        self.poison = [arg.poison for arg in self.args]
        result = Value(self.sort, self.formula.share(self.compute()))
        floats = [result] if self.name == "select" else [result, *self.args]
        for value in (value for value in floats if value.sort.kind == "float"):
            self.promise("nnan", f"(fp.isNaN {as_float(value)})")
            self.promise("ninf", f"(fp.isInfinite {as_float(value)})")
        return Value(self.sort, result.bits, self.formula.share(any_of(*self.poison)))

    def promise(self, flag: str, broken: str) -> None:
        self.poison.append(all_of(self.flags.get(flag, "false"), broken))

    def compute(self) -> str:
        first = self.args[0]
        match self.name:
            case "select":
                condition, if_true, if_false = self.args
                chosen = is_set(condition.bits)
                self.poison = [condition.poison, f"(ite {chosen} {if_true.poison} {if_false.poison})"]
                return f"(ite {chosen} {if_true.bits} {if_false.bits})"
            case "freeze":
                self.poison = []
                return f"(ite {first.poison} {self.formula.unknown(self.sort.size)} {first.bits})"
            case "bitcast":
                return resize(first.bits, first.sort.width, self.sort.width)
            case "icmp":
                return self.compare_integers()
            case "fcmp":
                a, b = as_float(self.args[1]), as_float(self.args[2])
                unordered = f"(or (fp.isNaN {a}) (fp.isNaN {b}))"
                return bit(holds(first.bits, [f"(fp.eq {a} {b})", f"(fp.gt {a} {b})", f"(fp.lt {a} {b})", unordered]))
        if "ptr" in (first.sort.kind, self.sort.kind):
            return self.on_pointers()
        if "float" in (first.sort.kind, self.sort.kind):
            return self.on_floats()
        if self.name in ("trunc", "zext", "sext"):
            return self.cast()
        return self.arithmetic() or self.intrinsic()

    def compare_integers(self) -> str:
        predicate = self.args[0].bits
        a, b = address(self.args[1]), address(self.args[2])
        top = self.args[1].sort.width - 1
        signs_differ = f"(distinct {is_set(a, top)} {is_set(b, top)})"
        self.promise("samesign", signs_differ)
        less = self.formula.share(f"(xor (bvult {a} {b}) (and {is_set(predicate, 3)} {signs_differ}))")
        return bit(
            f"(ite (= {a} {b}) {is_set(predicate, 0)} (ite {less} {is_set(predicate, 2)} {is_set(predicate, 1)}))"
        )

    def cast(self) -> str:
        """As in a rule's result, the types say whether bits are added or dropped."""
        a, source, width = self.args[0].bits, self.args[0].sort.width, self.sort.width
        result = resize(a, source, width, self.name == "sext")
        if self.name == "trunc" and width < source:
            self.promise("nuw", f"(distinct {a} {resize(result, width, source)})")
            self.promise("nsw", f"(distinct {a} {resize(result, width, source, signed=True)})")
        if self.name == "zext" and width > source:
            self.promise("nneg", is_set(a, source - 1))
        return result

    def arithmetic(self) -> str | None:
        name, width = self.name, self.sort.width
        a, b = self.args[0].bits, self.args[-1].bits
        zero = number(0, width)
        if name in BITWISE:
            self.promise("disjoint", f"(distinct (bvand {a} {b}) {zero})")
            return f"({BITWISE[name]} {a} {b})"
        if name in WRAPPING:
            self.promise("nuw", overflows(name, False, a, b, width))
            self.promise("nsw", overflows(name, True, a, b, width))
            return f"({WRAPPING[name]} {a} {b})"
        if name in SHIFTS:
            result = f"({SHIFTS[name]} {a} {b})"
            self.poison.append(f"(bvuge {b} {number(width, width)})")
            self.promise("nuw", f"(distinct {a} (bvlshr {result} {b}))")
            self.promise("nsw", f"(distinct {a} (bvashr {result} {b}))")
            self.promise("exact", f"(distinct {a} (bvshl {result} {b}))")
            return result
        if name in ("udiv", "sdiv", "urem", "srem"):
            self.undefined = any_of(self.args[1].poison, f"(= {b} {zero})")
            if name[0] == "s":
                may_be_least = any_of(self.args[0].poison, f"(= {a} {number(1 << width - 1, width)})")
                self.undefined = any_of(self.undefined, all_of(may_be_least, f"(= {b} {number(-1, width)})"))
            self.promise("exact", f"(distinct (bv{name[0]}rem {a} {b}) {zero})")
            return f"(bv{name} {a} {b})"
        return None

    def intrinsic(self) -> str:
        name, width = self.name, self.args[0].sort.width
        a, b = self.args[0].bits, self.args[-1].bits
        zero, least = number(0, width), number(1 << width - 1, width)
        signed = name[0] == "s"
        match name.split("_"):
            case [extreme] if extreme in EXTREMES:
                return f"(ite ({EXTREMES[name]} {a} {b}) {a} {b})"
            case ["abs"]:
                self.poison.append(all_of(is_set(b), f"(= {a} {least})"))
                return f"(ite (bvslt {a} {zero}) (bvneg {a}) {a})"
            case ["scmp" | "ucmp"]:
                below, equal, above = (number(outcome, self.sort.width) for outcome in (-1, 0, 1))
                return f"(ite (bv{name[0]}lt {a} {b}) {below} (ite (= {a} {b}) {equal} {above}))"
            case ["bswap" | "bitreverse"]:
                unit = 8 if name == "bswap" and width % 8 == 0 else 1
                parts = [extract(a, low, unit) for low in range(0, width, unit)]
                return f"(concat {' '.join(parts)})" if len(parts) > 1 else a
            case ["ctpop"]:
                narrow = width.bit_length()
                ones = " ".join(resize(extract(a, index, 1), 1, narrow) for index in range(width))
                return resize(f"(bvadd {number(0, narrow)} {ones})", narrow, width)
            case ["ctlz" | "cttz"]:
                self.poison.append(all_of(is_set(b), f"(= {a} {zero})"))
                result = number(width, width)
                for count in reversed(range(width)):
                    position = count if name == "cttz" else width - 1 - count
                    result = f"(ite {is_set(a, position)} {number(count, width)} {result})"
                return result
            case ["fshl" | "fshr"]:
                amount = resize(f"(bvurem {b} {number(width, width)})", width, 2 * width)
                joined = f"(concat {a} {self.args[1].bits})"
                if name == "fshl":
                    return extract(f"(bvshl {joined} {amount})", width, width)
                return extract(f"(bvlshr {joined} {amount})", 0, width)
            case [op, "sat"]:
                limit = number(-1 if op == "uadd" else 0, width)
                if signed:
                    limit = f"(ite (bvslt {a} {zero}) {least} (bvnot {least}))"
                return f"(ite {overflows(op[1:], signed, a, b, width)} {limit} ({WRAPPING[op[1:]]} {a} {b}))"
            case [op, "checked", "value", "of"]:
                return f"({WRAPPING[op[1:]]} {a} {b})"
            case [op, "checked", "overflow", "of"]:
                return bit(overflows(op[1:], signed, a, b, width))
        raise NotImplementedError(name)

    def on_pointers(self) -> str:
        first, width = self.args[0], self.sort.width
        if self.name == "ptrtoint":
            return resize(address(first), first.sort.width, width)
        if self.name == "inttoptr":
            # It may point into any object.
            return f"(concat {number(-1, width)} {number(0, width)} {resize(first.bits, first.sort.width, width)})"
        base = address(first)
        index, scale = (resize(arg.bits, arg.sort.width, width, signed=True) for arg in self.args[1:])
        offset = self.formula.share(f"(bvmul {index} {scale})")
        result = self.formula.share(f"(bvadd {base} {offset})")
        wraps = any_of(
            overflows("mul", True, index, scale, width),
            f"(distinct (bvult {result} {base}) {is_set(offset, width - 1)})",
        )
        low, high = bounds(first)
        inside = all_of(*(f"(and (bvule {low} {end}) (bvule {end} {high}))" for end in (base, result)))
        self.promise("nuw", any_of(overflows("mul", False, index, scale, width), f"(bvult {result} {base})"))
        self.promise("nusw", wraps)
        self.promise("inbounds", any_of(wraps, all_of(f"(distinct {offset} {number(0, width)})", negation(inside))))
        return f"(concat {high} {low} {result})"

    def on_floats(self) -> str:
        first, width = self.args[0], self.sort.width
        sign = number(1 << width - 1, width)
        match self.name:
            case "fneg":
                return f"(bvxor {first.bits} {sign})"
            case "fabs":
                return f"(bvand {first.bits} (bvnot {sign}))"
            case "copysign":
                return f"(bvor (bvand {first.bits} (bvnot {sign})) (bvand {self.args[1].bits} {sign}))"
            case "fptoui" | "fptosi":
                return self.float_to_integer()
            case "uitofp" | "sitofp":
                self.promise("nneg", is_set(first.bits, first.sort.width - 1))
                # One more bit lets a signed conversion serve for both, and for `i1`.
                wider = resize(first.bits, first.sort.width, first.sort.width + 1, self.name == "sitofp")
                result = f"({to_float(self.sort)} RNE {wider})"
            case "fpext" | "fptrunc":
                result = f"({to_float(self.sort)} RNE {as_float(first)})"
            case _:
                result = f"({ROUNDED[self.name]} RNE {' '.join(as_float(arg) for arg in self.args)})"
        return float_bits(self.formula.share(result), self.sort)

    def float_to_integer(self) -> str:
        source, width = as_float(self.args[0]), self.sort.width
        # Every finite number of the format fits in this many bits.
        room = max(width, 1 << self.args[0].sort.exponent - 1) + 2
        whole = self.formula.share(f"((_ fp.to_sbv {room}) RTZ {source})")
        result = extract(whole, 0, width)
        is_lost = f"(distinct {whole} {resize(result, width, room, self.name == 'fptosi')})"
        self.poison += [f"(fp.isNaN {source})", f"(fp.isInfinite {source})", is_lost]
        return result
