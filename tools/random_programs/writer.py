"""Writes a C or C++ program that has no undefined behaviour.

Every function is `unsigned f(unsigned *p, unsigned *q, unsigned x)`, where `p` and `q` each point to 16 elements, and
calls only earlier ones. It touches no array but these and its own, so `restrict` holds if the caller passes two that
are apart. `LEAVE` is a `longjmp` in C and a `throw` in C++.
"""

import random
from dataclasses import dataclass

FUNCTIONS = 24
# About the most statements that one call may run.
COST_BUDGET = 4000

COMMON = """#include <stdio.h>
#include <stdlib.h>
struct Row { unsigned cells[16]; };
union Pun { unsigned word; float real; unsigned short halves[2]; unsigned char bytes[4]; };
static unsigned trail;
static void note(unsigned value) { trail = trail * 31 + value; }
static void *volatile pool;
"""

C_PRELUDE = f"""#include <setjmp.h>
{COMMON}
static jmp_buf *handler;
#define LEAVE(kind) longjmp(*handler, 1 + (kind) % 3)
#define PUT(type, place, value) (*(place) = (type)(value))
#define GET(place) (*(place))
"""

CPP_PRELUDE = f"""{COMMON}
inline void *operator new(unsigned long, void *place) noexcept {{ return place; }}
struct Base {{ unsigned code; }};
struct Derived : Base {{}};
struct Witness {{ unsigned *place; ~Witness() {{ note(*place); }} }};
[[noreturn]] static void LEAVE(unsigned kind) {{
  if (kind % 3 == 0) throw kind;
  if (kind % 3 == 1) throw Base{{kind}};
  throw Derived{{{{kind}}}};
}}
#define restrict __restrict
#define PUT(type, place, value) (new (place) type((type)(value)))
#define GET(place) (*__builtin_launder(place))
"""

HINTS = ["static", "static inline", "static __attribute__((noinline))", "__attribute__((noinline))"]
# Pairs of types of one size, whose tags say that they are apart.
TYPE_PAIRS = [("int", "float"), ("float", "int"), ("long", "double"), ("long", "long long")]


@dataclass
class Function:
    name: str
    is_restrict: bool
    cost: int


class Writer:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.is_cpp = seed % 2 == 1
        self.items: list[str] = []
        self.functions: list[Function] = []
        # Of the function that is being written.
        self.is_restrict = False
        self.cost = 0
        self.counters: list[str] = []

    def program(self) -> str:
        for _ in range(FUNCTIONS):
            self.function()
        entries = [self.catcher(function) for function in self.functions]
        lines = ["static unsigned first[20], second[16];", "int main(void) {", "pool = malloc(512);"]
        lines.append("for (unsigned i = 0; i < 16; i++) first[i] = i * 2654435761u, second[i] = i % 3;")
        for entry in entries:
            other = "second" if entry.is_restrict else self.dice.choice(["second", "first", "first + 1"])
            lines += [
                "for (volatile unsigned x = 0; x < 12; x = x + 1) {",
                f"note({entry.name}(first, {other}, x));",
                "for (int i = 0; i < 16; i++) note(first[i] ^ 3 * second[i]);",
                "}",
                f'printf("{entry.name} %u\\n", trail);',
            ]
        return "\n".join([CPP_PRELUDE if self.is_cpp else C_PRELUDE, *self.items, *lines, "}"])

    def define(self, hint: str, is_restrict: bool, body: str) -> str:
        name = f"f{len(self.items)}"
        pointer = "unsigned *restrict" if is_restrict else "unsigned *"
        self.items.append(f"{hint} unsigned {name}({pointer} p, {pointer} q, unsigned x) {{\n{body}\n}}")
        return name

    def function(self) -> None:
        self.is_restrict = self.dice.random() < 0.5
        self.cost = 0
        body = self.block(self.dice.randint(1, 4), 1)
        own = "struct Row own = {{1, 2, x}};\n" if "own" in body else ""
        name = self.define(self.dice.choice(HINTS), self.is_restrict, f"unsigned sum = x;\n{own}{body}\nreturn sum;")
        function = Function(name, self.is_restrict, self.cost)
        self.functions.append(self.catcher(function) if self.dice.random() < 0.2 else function)

    def catcher(self, callee: Function) -> Function:
        """A function that calls `callee` and stops whatever leaves it."""
        target = self.dice.choice(["p", "p", "scratch.cells"])
        start = "struct Row kept, scratch;\nfor (int i = 0; i < 16; i++) kept.cells[i] = p[i];"
        call = f"scratch = kept;\nunsigned result = {callee.name}({target}, q, x);"
        rescue = "return kept.cells[x & 15] + kept.cells[0] + p[0];"
        if self.is_cpp:
            body = f"{start}\ntry {{\n{call}\nreturn result;\n}} catch (...) {{ {rescue} }}"
        else:
            body = f"""{start}
jmp_buf here, *outer = handler;
volatile unsigned progress = 0;
if (setjmp(here)) {{ handler = outer; note(progress); {rescue} }}
handler = &here;
progress = x;
{call}
handler = outer;
return result;"""
        return Function(self.define(HINTS[2], False, body), callee.is_restrict, callee.cost + 16)

    def index(self) -> str:
        choices = ["0", "0", "1", "x & 1", "x & 15", "sum & 3"]
        for counter in self.counters:
            choices += [counter, counter, f"{counter} + 1"]
        return self.dice.choice(choices)

    def place(self) -> str:
        return f"{self.dice.choice(['p', 'p', 'p', 'q', 'q', 'own.cells'])}[{self.index()}]"

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.dice.random() < 0.4:
            return self.dice.choice([self.place(), self.place(), "x", "sum", "0u", "7u", *self.counters])
        return f"({self.value(depth - 1)} {self.dice.choice('++-*^&')} {self.value(depth - 1)})"

    def condition(self) -> str:
        return f"({self.value(1)} & {self.dice.choice([1, 3, 7])}) == {self.dice.randint(0, 1)}"

    def block(self, count: int, trips: int) -> str:
        """`count` statements, each of which runs up to `trips` times."""
        return "\n".join(self.statement(trips) for _ in range(count))

    def statement(self, trips: int) -> str:
        self.cost += trips
        kinds = [self.assignment] * 4 + [self.pun, self.leave, self.call, self.call, self.reuse, self.ping_pong]
        if len(self.counters) < 2 and self.cost < COST_BUDGET:
            kinds += [self.loop, self.loop, self.loop, self.branch]
            if self.is_cpp:
                kinds += [self.handlers, self.cleanup]
        return self.dice.choice(kinds)(trips)

    def assignment(self, _trips: int) -> str:
        if self.dice.random() < 0.3:
            return f"sum = sum * 5 + {self.value()};"
        return f"{self.place()} {self.dice.choice(['=', '=', '+=', '^='])} {self.value()};"

    def branch(self, trips: int) -> str:
        self.cost += COST_BUDGET // 16
        return f"if ({self.condition()}) {{\n{self.block(1, trips)}\n}} else {{\n{self.block(1, trips)}\n}}"

    def loop(self, trips: int) -> str:
        counter = "ij"[len(self.counters)]
        limit = self.dice.choice(["x % 16", "x % 16", "15", "3"])
        self.counters.append(counter)
        body = self.block(self.dice.randint(1, 3), 15 * trips)
        self.counters.pop()
        return f"for (unsigned {counter} = 0; {counter} < {limit}; {counter}++) {{\n{body}\n}}"

    def leave(self, _trips: int) -> str:
        """Leaves from within a call, which sees none of the arrays."""
        name = f"check{len(self.items)}"
        test = f"if (value % 8 == {self.dice.randint(0, 7)}) LEAVE(value / 8 + kind);"
        self.items.append(f"{self.dice.choice(HINTS)} void {name}(unsigned value, unsigned kind) {{ {test} }}")
        return f"{name}({self.dice.choice([self.value(1), *self.counters])}, x);"

    def pun(self, _trips: int) -> str:
        write = self.dice.choice(["u.halves[x & 1] = ", "u.bytes[sum & 3] = ", "u.real = 255 & "])
        read = self.dice.choice(["u.word", "u.halves[1]", "u.bytes[x & 3]"])
        return f"{{ union Pun u; u.word = {self.value()}; {write}{self.value()}; {self.place()} += {read}; }}"

    def callee(self, trips: int) -> Function | None:
        cheap = [function for function in self.functions if self.cost + trips * function.cost < COST_BUDGET]
        if not cheap:
            return None
        function = self.dice.choice(cheap)
        self.cost += trips * function.cost
        return function

    def pointers_for(self, callee: Function) -> tuple[str, str]:
        pairs = [("p", "own.cells"), ("own.cells", "q")]
        if self.is_restrict or not callee.is_restrict:
            pairs += [("p", "q"), ("q", "p")] * 2
        if not callee.is_restrict:
            pairs.append(("p", "p"))
        return self.dice.choice(pairs)

    def call(self, trips: int) -> str:
        callee = self.callee(trips)
        if callee is None:
            return self.assignment(trips)
        first, second = self.pointers_for(callee)
        return f"sum += {callee.name}({first}, {second}, {self.value(1)});"

    def ping_pong(self, trips: int) -> str:
        """Calls a `restrict` function in a loop's test, with two arrays that change places."""
        stop = self.dice.choice(["q[0] != 0", "q[0] & 1", "q[0] > 3"])
        store = self.dice.choice(["p[x & 1]", "p[x / 8 & 1]", "p[q[1] & 1]"])
        body = f"if ({stop}) return 0;\np[0] = 0;\n{store} = x % 8 >= {self.dice.randint(1, 5)} ? 5 : 0;\nreturn 1;"
        step = Function(self.define("static inline", True, body), True, 4)
        self.cost += 8 * trips * step.cost
        first, second = self.pointers_for(step)
        return f"""{{ unsigned *to = {first}, *from = {second}, round = 0;
from[0] = 0;
while ({step.name}(to, from, round) && round < 7) {{ unsigned *old = to; to = from, from = old, round++; }}
sum += round; }}"""

    def reuse(self, trips: int) -> str:
        """Calls a function that is given one block as two types. It reads each element as what was last stored."""
        first, second = self.dice.choice(TYPE_PAIRS)
        filler = self.dice.choice(["0", "i", "n"])
        steps = [
            f"PUT({first}, a + i, i + 1); PUT({second}, b + i, {filler});",
            f"PUT({first}, a + i, n); sum += (unsigned)GET(a + i); PUT({second}, b + i, {filler});",
            f"PUT({first}, a + i, i); unsigned old = GET(a + i); PUT({second}, b + i, 9); if (n & 1) sum += old;",
            f"PUT({second}, b + i, 2); {second} old = GET(b + i); PUT({first}, a + i, 3); PUT({second}, b + i, old);",
        ]
        name = f"reuse{len(self.items)}"
        self.items.append(f"""{self.dice.choice(HINTS)} unsigned {name}({first} *a, {second} *b, int n) {{
unsigned sum = 0;
for (int i = 0; i < n; i++) {{ {self.dice.choice(steps)} }}
for (int i = 0; i < n; i++) sum = sum * 3 + (unsigned)GET(b + i);
return sum;
}}""")
        self.cost += 64 * trips
        return f"sum += {name}(({first} *)pool, ({second} *)pool, {self.dice.choice(['1', 'x % 64', '40'])});"

    def handlers(self, trips: int) -> str:
        self.cost += COST_BUDGET // 16
        body = f"{self.block(1, trips)}\n{self.leave(trips)}"
        clauses = ["(unsigned code) { sum += code;", "(Derived &e) { sum ^= e.code;", "(Base &e) { sum -= e.code;"]
        chosen = sorted(self.dice.sample(range(len(clauses)), self.dice.randint(1, 2)))
        endings = ["", "", " throw;"]
        handlers = [f"catch {clauses[n]} {self.assignment(trips)}{self.dice.choice(endings)} }}" for n in chosen]
        return f"try {{\n{body}\n}} {' '.join(handlers)}"

    def cleanup(self, trips: int) -> str:
        self.cost += COST_BUDGET // 16
        return f"{{ Witness witness{{&{self.place()}}};\n{self.block(2, trips)}\n}}"
