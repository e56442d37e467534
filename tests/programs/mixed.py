"""Loops from one grammar in C, C++ and Rust, which need several rewrites at once.

Arrays overlap each other and the cells that hold a bound and a cursor. An index is checked unless it is sure to
stay in the arena. A failed check jumps, throws or panics, past guards whose destructors record the work so far.
"""

from pathlib import Path
from random import Random

ELEMENTS = ["u8", "u8", "u16", "u32", "u32", "f32", "f64"]
COUNTERS = ["u8", "u16", "u32", "usize", "usize"]


class C:
    suffix = ".c"

    def __init__(self, random: Random) -> None:
        self.random, self.element = random, random.choice(ELEMENTS)
        self.is_float = self.element[0] == "f"

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() > 1 - share

    def cast(self, value: str, type_: str) -> str:
        return f"({type_})({value})"

    def let(self, name: str, type_: str, value: str) -> str:
        return f"{type_} {name} = {value};"

    def read(self, array: str, index: str, is_checked: bool) -> str:
        return f"{array}[checked({index}, {array}_length)]" if is_checked else f"{array}[{index}]"

    def write(self, array: str, index: str, is_checked: bool, value: str) -> str:
        return f"{{ T value = {value}; {self.read(array, index, is_checked)} = value; }}"

    def catching(self, body: str) -> str:
        return body

    def wrap(self, name: str, body: str) -> str:
        return f"KERNEL({name}) {{ T sum = 1, x = 2; {body} return sum + x; }}"

    def program(self, functions: list[str]) -> str:
        driver = Path(__file__).with_name("mixed_driver" + self.suffix.replace(".cpp", ".c")).read_text()
        names = ", ".join(f"k{index}" for index in range(len(functions)))
        return driver.replace("ELEMENT", self.element).replace("NAMES", names).replace("// LOOPS", "\n".join(functions))

    def element_of(self, counters: list[str], arrays: str) -> tuple[str, str, bool]:
        """The counters are positions from 0, and the last is the innermost."""
        at, other = counters[-1], self.pick(*counters)
        safe = [
            at,
            at,
            at,
            at,
            f"{other} * w + {at}",
            f"{at} * w + {other}",
            other,
            f"{at} + 1",
            f"{at} + p",
            "p",
            f"2 * {at}",
        ]
        safe += [f"({at} + p) % m", f"least({at} + p, m)", f"{at} * stride", f"({at} + p) & 7", "small(cursor)"]
        wild = [
            f"{at} - 1",
            f"n - {at}",
            f"{at} - p",
            f"{at} + wild",
            f"{at} * wild",
            self.cast(self.cast(f"{at} + wild", "u8"), "usize"),
        ]
        is_wild = self.chance(0.12)
        return self.pick(*arrays), self.pick(*(wild if is_wild else safe)), is_wild or self.chance(self.checks)

    def value(self, counters: list[str]) -> str:
        def term() -> str:
            if self.chance(0.3):
                return self.pick("x", "sum", self.cast(counters[-1], "T"), self.read("b", "0", False))
            return self.read(*self.element_of(counters, "bbba"))

        if self.is_float and self.chance(0.1):
            return f"root({term()} - 9.0)"
        return f"{term()} * 0.5 + {term()} * 0.25" if self.is_float else f"{term()} * 3 {self.pick('+', '^')} {term()}"

    def test(self, counters: list[str]) -> str:
        at, limit = counters[-1], self.cast(self.pick("7", "100"), "T")
        on_data = f"{self.read('b', at, self.chance(self.checks))} {self.pick('==', '<')} {limit}"
        return self.pick(f"{at} == 0", f"{at} + 1 == n", f"{at} < p", f"{at} > 1", f"{at} + 2 < n", on_data, on_data)

    def statement(self, counters: list[str], depth: int) -> str:
        kind = self.random.choices(range(9), [9, 4, 3 * (depth < 1), 1, 1, 1, 1, 1, 0.5])[0]
        if kind == 0:
            return self.write(*self.element_of(counters, "a"), self.value(counters))
        if kind == 1:
            return f"{self.pick('sum = sum +', 'sum = sum +', 'x =')} ({self.value(counters)});"
        if kind == 2:
            otherwise = f" else {{ {self.statement(counters, 1)} }}" if self.chance(0.3) else ""
            return f"if ({self.test(counters)}) {{ {self.statement(counters, 1)} }}{otherwise}"
        if kind == 3:
            return f"{{ {self.let('at', 'usize', 'advance(cursor)')} {self.write('a', 'at', self.chance(self.checks), self.value(counters))} }}"
        if kind == 4:
            return f"if ({self.test(counters)}) {{ break; }}"
        if kind == 5:
            return f"if ({self.test(counters)}) {{ may_fail({counters[-1]}); }}"
        if kind == 6:
            return f"{{ GUARD(sum); {self.statement(counters, 1)} }}"
        return (
            f"if ({self.test(counters)}) {{ return sum; }}"
            if kind == 7
            else self.write("limit", "0", False, self.value(counters))
        )

    def loop(self, outer: list[str], inner_loops: int) -> str:
        type_, name = self.pick(*COUNTERS), "ijk"[len(outer)]
        counters, step = [*outer, f"{name}_at"], self.pick("1", "1", "1", "1", "2", "3")
        body = [self.statement(counters, 0) for _ in range(self.random.randint(not inner_loops, 2 - bool(inner_loops)))]
        if inner_loops:
            body += [self.catching(self.loop(counters, inner_loops - 1)), self.statement(counters, 0)]
        end = self.cast(self.pick("n", "n", "n", "n", "small(limit)", "small(limit)", "20", *outer), type_)
        start, test, position, advance = "0", f"{name} < {end}", name, f"{name} += {step};"
        if self.chance(0.15):
            # It starts where it soon wraps around.
            start, position, advance = (
                self.cast("wild", type_),
                self.cast(f"{name} - {self.cast('wild', type_)}", type_),
                f"{name} += 1;",
            )
            test = f"{name} != {self.cast('wild + n', type_)}"
        elif self.chance(0.1):
            start, test, position, advance = end, f"{name} > 0", f"{name} - 1", f"{name} -= 1;"
        text = f"{self.let(counters[-1], 'usize', self.cast(position, 'usize'))} {' '.join(body)} {advance}"
        return f"{{ {self.let(name, type_, start)} while ({test}) {{ {text} }} }}"

    def function(self, name: str) -> str:
        self.checks = self.random.choice([0, 0, 0.5, 1])
        guard = "GUARD(sum); " * self.chance(0.25)
        loop = self.loop([], self.random.choices([0, 1, 2], [12, 6, 0.4])[0])
        # The cursor may lie in an array, where it would show the payload of a NaN.
        return self.wrap(name, guard + (loop.replace(" - 9.0)", " + 9.0)") if "advance(" in loop else loop))


class Cpp(C):
    suffix = ".cpp"

    def catching(self, body: str) -> str:
        return f"try {{ {body} }} catch (usize at) {{ x += at % 8; }}" if self.chance(0.3) else body


class Rust(C):
    suffix = ".rs"

    def cast(self, value: str, type_: str) -> str:
        return f"(({value}) as {type_})"

    def let(self, name: str, type_: str, value: str) -> str:
        return f"let mut {name}: {type_} = {value};"

    def read(self, array: str, index: str, is_checked: bool) -> str:
        return f"{array}[{index}].get()" if is_checked else f"beyond({array}, {index}).get()"

    def write(self, array: str, index: str, is_checked: bool, value: str) -> str:
        return f"{{ let value: T = {value}; {self.read(array, index, is_checked).removesuffix('get()')}set(value); }}"

    def wrap(self, name: str, body: str) -> str:
        parameters = "a: Array, b: Array, limit: Array, cursor: Array, [n, w, p, m, stride, wild]: [usize; 6]"
        body = body.replace("GUARD(sum);", "let _guard = Guard(&raw const sum);")
        return f"#[inline(never)] fn {name}({parameters}) -> T {{ let (mut sum, mut x) = (1 as T, 2 as T); {body} sum + x }}"
