"""Tests the prover: its encoding must agree with `ir::eval`, and it must refute each rule of `wrong.rules`."""

import random
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import rules
from proof import Settings, prove
from semantics import Operation, Value, as_float
from smt import Formula, Solver, Sort, all_of, any_of, negation, number

SAMPLES = 8
BOOL, BYTE, HALF, SINGLE = Sort("int", 1), Sort("int", 8), Sort("float", 16, 5), Sort("float", 32, 8)
INTEGERS = [BOOL, Sort("int", 5), BYTE, Sort("int", 64)]
INT_PREDICATES = {"eq": 1, "ugt": 2, "uge": 3, "ult": 4, "ule": 5, "ne": 6, "sgt": 10, "sge": 11, "slt": 12, "sle": 13}
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()
BINARY = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], ("", "nuw", "nsw")),
    **dict.fromkeys(["udiv", "sdiv", "lshr", "ashr"], ("", "exact")),
    **dict.fromkeys(["urem", "srem", "and", "xor"], ("",)),
    "or": ("", "disjoint"),
}


@dataclass
class Shape:
    """An operation at some types, and an instruction for it, in which `{0}` is the first operand with its type."""

    name: str
    sort: Sort
    operands: list[Sort]
    instruction: str
    flag: str = ""
    predicate: list[int] = field(default_factory=list)


def spell(sort: Sort) -> str:
    return {HALF: "half", SINGLE: "float"}.get(sort, str(sort))


def call(name: str, sort: Sort, operands: list[Sort], suffix: str = "") -> Shape:
    args = ", ".join(f"{{{index}}}" for index in range(len(operands)))
    callee = f"@llvm.{name.replace('_', '.')}.{sort}{suffix}"
    return Shape(name, sort, operands, f"call {spell(sort)} {callee}({args})")


def cast(name: str, flag: str, source: Sort, sort: Sort) -> Shape:
    return Shape(name, sort, [source], f"{name} {flag} {{0}} to {spell(sort)}", flag)


def integer_shapes(sort: Sort) -> Iterator[Shape]:
    pair = [sort, sort]
    for name, flags in BINARY.items():
        yield from (Shape(name, sort, pair, f"{name} {flag} {{0}}, {{bare}}", flag) for flag in flags)
    for word, code in INT_PREDICATES.items():
        yield from (Shape("icmp", BOOL, pair, f"icmp {f} {word} {{0}}, {{bare}}", f, [code]) for f in ("", "samesign"))
    for name in ("umin", "umax", "smin", "smax", "uadd_sat", "usub_sat", "sadd_sat", "ssub_sat"):
        yield call(name, sort, pair)
    yield from (call(name, sort, [sort, BOOL]) for name in ("abs", "ctlz", "cttz"))
    yield from (call(name, sort, [sort]) for name in ["ctpop", "bitreverse"] + ["bswap"] * (sort.width == 64))
    yield from (call(name, sort, [sort] * 3) for name in ("fshl", "fshr"))
    yield from (call(name, BYTE, pair, f".{sort}") for name in ("scmp", "ucmp"))
    yield Shape("select", sort, [BOOL, sort, sort], "select {0}, {1}, {2}")
    for op in ("uadd", "usub", "umul", "sadd", "ssub", "smul"):
        both = f"{{{{ {sort}, i1 }}}}"
        checked = f"call {both} @llvm.{op}.with.overflow.{sort}({{0}}, {{1}})\n  %r = extractvalue {both} %a"
        yield Shape(f"{op}_checked_value_of", sort, pair, f"{checked}, 0")
        yield Shape(f"{op}_checked_overflow_of", BOOL, pair, f"{checked}, 1")
    for wide in (wide for wide in INTEGERS if wide.width > sort.width):
        yield from (cast("trunc", flag, wide, sort) for flag in ("", "nuw", "nsw"))
        yield from (cast(name, flag, sort, wide) for name, flag in (("zext", ""), ("zext", "nneg"), ("sext", "")))
    yield from (cast(name, flag, sort, HALF) for name, flag in (("sitofp", ""), ("uitofp", ""), ("uitofp", "nneg")))
    yield from (cast(name, "", HALF, sort) for name in ("fptosi", "fptoui"))


def float_shapes() -> Iterator[Shape]:
    for flag in ("", "nnan", "ninf"):
        for name in ("fadd", "fsub", "fmul", "fdiv"):
            yield Shape(name, HALF, [HALF, HALF], f"{name} {flag} {{0}}, {{bare}}", flag)
        yield Shape("fneg", HALF, [HALF], f"fneg {flag} {{0}}", flag)
    for code, word in enumerate(FLOAT_PREDICATES):
        yield Shape("fcmp", BOOL, [HALF, HALF], f"fcmp {word} {{0}}, {{bare}}", predicate=[code])
    yield from (call("fabs", HALF, [HALF]), call("sqrt", HALF, [HALF]), call("copysign", HALF, [HALF, HALF]))
    yield cast("fpext", "", HALF, SINGLE)


def sample(generator: random.Random, sort: Sort, may_be_poison: bool) -> int | None:
    """Some bits, often at a boundary; none for poison."""
    if may_be_poison and generator.randrange(20) == 0:
        return None
    half = 1 << sort.width - 1
    edges = [0, 0x8000, 1, 0x3C00, 0xBC00, 0x7BFF, 0x7C00, 0xFC00, 0x7E00, 0x57F8, 0xD800]
    if sort.kind == "int":
        edges = [0, 1, 2, 3, -1, -2, half, half - 1, half + 1, sort.width, sort.width - 1]
    return generator.choice([*edges, *(generator.getrandbits(sort.width) for _ in range(4))]) % (2 * half)


def function(index: int, shape: Shape, inputs: list[int | None]) -> str:
    """A function that returns the bits of one operation on constants."""
    bare = [
        "poison" if bits is None else f"0xH{bits:04X}" if sort == HALF else str(bits)
        for sort, bits in zip(shape.operands, inputs, strict=True)
    ]
    typed = [f"{spell(sort)} {text}" for sort, text in zip(shape.operands, bare, strict=True)]
    instruction = shape.instruction.format(*typed, bare=bare[-1])
    bits = f"i{shape.sort.width}"
    return (
        f"define {bits} @f{index}() {{\n  {'%a' if '%a' in instruction else '%r'} = {instruction}\n"
        f"  %bits = bitcast {spell(shape.sort)} %r to {bits}\n  ret {bits} %bits\n}}\n"
    )


def is_undefined(shape: Shape, inputs: list[int | None]) -> bool:
    """Whether this is a division that stops the interpreter, and that the simplifier may make anything of."""
    if shape.name not in ("udiv", "sdiv", "urem", "srem"):
        return False
    half = 1 << shape.sort.width - 1
    return not inputs[1] or shape.name[0] == "s" and inputs[0] in (half, None) and inputs[1] == 2 * half - 1


def agreement(shape: Shape, inputs: list[int | None], result: int | None) -> str:
    """A closed formula that is true if the encoding gives these bits, or poison for none."""
    formula = Formula()
    args = [Value(BYTE, number(code, 8)) for code in shape.predicate]
    for sort, bits in zip(shape.operands, inputs, strict=True):
        args.append(Value(sort, number(bits or 0, sort.width), "true" if bits is None else "false"))
    operation = Operation(formula, shape.name, shape.sort, args, {shape.flag: "true"})
    value = operation.evaluate()
    if is_undefined(shape, inputs):
        return formula.closed(operation.undefined)
    if result is None:
        return formula.closed(all_of(negation(operation.undefined), value.poison))
    wanted = Value(shape.sort, number(result, shape.sort.width))
    same = f"(= {value.bits} {wanted.bits})"
    if shape.sort.kind == "float":
        same = any_of(same, f"(and (fp.isNaN {as_float(value)}) (fp.isNaN {as_float(wanted)}))")
    return formula.closed(all_of(negation(operation.undefined), negation(value.poison), same))


def run(tool: Path, option: str, module: str) -> str:
    return subprocess.run([str(tool), option, "-"], input=module, stdout=subprocess.PIPE, text=True, check=True).stdout


def interpreted(tool: Path, module: str, shapes: dict[int, Shape]) -> dict[int, int | None]:
    """The bits that the interpreter returns from each of these functions; none for poison."""
    # The interpreter freezes poison to zeros, so only poison differs from itself.
    calls = "".join(
        f"  %bits{index} = call i{shape.sort.width} @f{index}()\n"
        f"  %wide{index} = {'bitcast' if shape.sort.width == 64 else 'zext'} i{shape.sort.width} %bits{index} to i64\n"
        f"  %same{index} = icmp eq i64 %wide{index}, %wide{index}\n"
        f"  %defined{index} = freeze i1 %same{index}\n"
        f"  %format{index} = select i1 %defined{index}, ptr @number, ptr @poison\n"
        f"  %frozen{index} = freeze i64 %wide{index}\n"
        f"  call i32 (ptr, ...) @printf(ptr %format{index}, i64 %frozen{index})\n"
        for index, shape in shapes.items()
    )
    main = (
        '@number = constant [6 x i8] c"%llu\\0A\\00"\n'
        '@poison = constant [8 x i8] c"poison\\0A\\00"\n'
        "declare i32 @printf(ptr, ...)\n"
        f"define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    )
    printed = run(tool, "--run", module + main).split()
    return {index: None if word == "poison" else int(word) for index, word in zip(shapes, printed, strict=True)}


def folded(tool: Path, module: str) -> list[int | None]:
    """The bits that `simplify` makes each function return; none where it gives no number."""
    output = (
        run(tool, "--passes=simplify", module).replace("ret i1 true", "ret i1 1").replace("ret i1 false", "ret i1 0")
    )
    returns = re.findall(r"ret i(\d+) (-?\d+)?", output)
    return [int(digits) % (1 << int(width)) if digits else None for width, digits in returns]


def check_encoding(solver: Solver, tool: Path) -> bool:
    """The interpreter must give just what the encoding does. The folder may also give a number for poison."""
    generator = random.Random(0)
    shapes = [shape for sort in INTEGERS for shape in integer_shapes(sort)] + list(float_shapes())
    cases = []
    for shape in shapes * SAMPLES:
        # An intrinsic's last operand may have to be a number.
        last = len(shape.operands) - 1 if shape.name in ("abs", "ctlz", "cttz") else None
        inputs = [sample(generator, sort, index != last) for index, sort in enumerate(shape.operands)]
        cases.append((shape, inputs))
    declarations = {
        f"declare {match[1].replace('{{', '{').replace('}}', '}')}({', '.join(map(spell, shape.operands))})\n"
        for shape in shapes
        if (match := re.match(r"call (.* @[\w.]+)\(", shape.instruction))
    }
    module = "".join(sorted(declarations)) + "".join(function(index, *case) for index, case in enumerate(cases))
    runnable = {index: shape for index, (shape, inputs) in enumerate(cases) if not is_undefined(shape, inputs)}
    results = interpreted(tool, module, runnable)
    wrong = 0
    for index, ((shape, inputs), constant) in enumerate(zip(cases, folded(tool, module), strict=True)):
        result = results.get(index)
        if solver.ask(f"(simplify {agreement(shape, inputs, result)})") != "true":
            fault = f"The encoding does not give {'poison' if result is None else result}"
        elif result is not None and constant != result:
            fault = f"The folder does not give {result}"
        else:
            continue
        print(f"{fault} for\n{function(0, shape, inputs)}")
        wrong += 1
    print(f"The encoding agrees with ir::eval on {len(cases) - wrong} of {len(cases)} operations")
    return wrong == 0


def check_refutations(solver: Solver, tool: Path, settings: Settings, is_verbose: bool) -> bool:
    planted = rules.load(tool, Path(__file__).with_name("wrong.rules"))
    refuted = 0
    for rule in planted:
        verdict = prove(solver, rule, settings)
        refuted += verdict.is_refuted
        if is_verbose or not verdict.is_refuted:
            print(f"{rule.text}\n    {verdict.remark or 'NOT REFUTED'}")
    print(f"{refuted} of {len(planted)} planted wrong rules refuted")
    return refuted == len(planted)
