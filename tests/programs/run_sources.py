"""Random loops in C, C++ and Rust that can be split into runs, each on one line, with drivers.

The drivers pass lengths around a block's, moduli and borders that are degenerate, buffers that overlap
each other or the loop's state, and data that ends at an unreadable page.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from random import Random


class Language(ABC):
    suffix: str
    elements: tuple[str, ...]

    def __init__(self, random: Random) -> None:
        self.random, self.element = random, random.choice(self.elements)

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    @abstractmethod
    def loop(self, name: str) -> str: ...

    def program(self, loops: list[str]) -> str:
        head, driver = Path(__file__).with_name(f"runs_driver{self.suffix}").read_text().split("// LOOPS\n")
        names = ", ".join(f"k{index}" for index in range(len(loops)))
        return self.around(head, "\n".join(loops), driver.replace("NAMES", names))

    def around(self, head: str, loops: str, driver: str) -> str:
        return f"{head}{loops}\n{driver}"


class C(Language):
    suffix = ".c"
    elements = ("uint8_t", "uint8_t", "uint16_t", "uint32_t", "float", "double")

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.is_float = self.element in ("float", "double")
        self.steps: list[str] = []

    def around(self, head: str, loops: str, driver: str) -> str:
        return f"#define T {self.element}\n{super().around(head, loops, driver)}"

    def ring(self) -> str:
        position, size = self.pick("r", "r", "s->at", "s->small"), self.pick("m", "m", "(s->size + 1u)", "40")
        step = self.pick(
            "if (++P == M) P = 0;",
            "if (++P >= M) P = 0;",
            "P = (P + 1) % M;",
            "P = (P + 2) & (M - 1);",
            "P += 3; if (P >= M) P -= M;",
            "P = P ? P - 1 : M - 1;",
            "P = least(P + 1, M);",
            "if (++P == M) { P = 0; note(i); }",
            "P++;",
        )
        self.steps.append(step.replace("P", position).replace("M", size))
        return self.pick(position, position, f"{position} & 3")

    def index(self) -> str:
        if self.random.random() < 0.2:
            return self.ring()
        return self.pick(
            "i",
            "most((int)i - p, 0)",
            "least((int)i + p, q)",
            "least(most((int)i + p, 0), q)",
            "((int)i < p ? 0 : (int)i > q ? q : (int)i)",
            "(i + w) % m",
            "(3 * i + w) % m",
            "((int)i + p) % (int)m",
            "(i + w) & (m - 1)",
            "i / m",
            f"(i + w) {self.pick('& 3', '& 15', '% 3', '% 6', '& 63', '% 100')}",
            "(uint8_t)(i + w)",
            "(uint16_t)(w - i)",
            "(unsigned)(i + p + 9) + (i + p + 9 < m ? 0 : 5u)",
            "i % (s->size + 1u)",
        )

    def test(self) -> str:
        counted = ["(int)i < p", "(int)i >= q", "(int)i != p", "i + w < m", "(int)i > p && (int)i < q", "(i + w) % m == 0"]
        return self.pick(*counted, f"b[i] {self.pick('== 7', '> 250', '< 2')}", "a[i] + 250 < b[i]")

    def statement(self) -> str:
        source = self.pick(*[f"b[{self.index()}]"] * 5, "s->key[s->at & 3]", "*walk")
        if source == "*walk":
            self.steps.append("walk += stride;")
        if self.is_float and self.random.random() < 0.4:
            source = f"{'sqrtf' if self.element == 'float' else 'sqrt'}({self.pick(source, 'b[i]')} - {self.pick('0', '2', 'p')})"
        work = self.pick(*["a[i] = a[i] / 2 + X;"] * 4, "total += X > 9;", f"a[{self.index()}] = X;").replace("X", source)
        if self.is_float and self.random.random() < 0.2:
            work = f"if ({self.test()}) a[i] = 1000 / (b[i] + 1);"
        return self.pick(
            *[work] * 6,
            f"if ({self.test()}) {work}",
            f"if ({self.test()}) {work} else a[i] = 3;",
            f"{work} if ({self.test()}) note(i);",
            f"if ({self.test()}) return ~i; {work}",
            f"switch (i + p) {{ case 70: return 1; case 90: case 200: return total; }} {work}",
        )

    def search(self) -> str:
        """It stops at the last element before an unreadable page, at the latest."""
        array, at = self.pick("up", "up", "up", "down"), self.pick("i", "i", "i", "k++")
        element = f"up[{at}]" if array == "up" else "*(down - i)"
        stop = self.pick("X > 250", "X == 255", "X + p > 250 + p", "X == 255 || X == 7 || X == 9", "X > 250 || X != b[i]", "X > b[i] + 200.5f || X == 255")
        body = self.pick(
            f"if ({stop}) break;",
            f"if ({stop}) break; a[i] = X;",
            f"a[i] = X; if ({stop}) return i + 1;",
            f"if ({stop}) {{ note(i); if (X == 255) break; }}",
            "if (X > 250) { if (++total > 1 || X == 255) break; }",
        )
        return f"size_t i = 0, k = 0; for (; {self.pick('i < far', 'i < far', '', 'i < n')}; i++) {{ T x = {element}; {body.replace('X', 'x')} }} total += i;"

    def loop(self, name: str) -> str:
        self.steps = []
        counter = self.pick("int", "unsigned", "size_t")
        body = " ".join(self.statement() for _ in range(self.random.choice([1, 1, 1, 2])))
        header = self.pick(*[f"for ({counter} i = 0; i < ({counter})n; i++)"] * 4, "for (int i = n; i-- > 0;)", f"for ({counter} i = 0; i <= n; i += 2)")
        code = f"{header} {{ {body} {' '.join(step for step in dict.fromkeys(self.steps) if self.is_used(step, body))} }}"
        if self.random.random() < 0.2:
            code = self.search()
        if self.random.random() < 0.15:
            code = f"for (int twice = 0; twice < s->repeats; twice++) {{ {code} }}"
        return f"KERNEL({name}) {{ unsigned total = 0, r = s->at; const T *walk = b; {code} return total + r * 999; }}"

    def is_used(self, step: str, body: str) -> bool:
        """A position is moved by its first step alone, so that it stays in the arrays."""
        return step == next(each for each in self.steps if ("walk" in each) == ("walk" in step)) and ("walk" not in step or "walk" in body)


class Cpp(Language):
    suffix = ".cpp"
    elements = ("uint8_t", "uint32_t", "float")

    def around(self, head: str, loops: str, driver: str) -> str:
        return f"#define T {self.element}\n{super().around(head, loops, driver)}"

    def loop(self, name: str) -> str:
        value = self.pick("in[i]", "in[i] + 1", "in.at(i + p)", "in[(i + p) % in.size()]", "in[std::min(i + p, in.size() - 1)]", "T(out.size())", "out[i]")
        push = self.pick("out.push_back(X);", "out.push_back(X);", "out.emplace_back(X); other.push_back(3);", "out.push_back(X); out.push_back(1);",
                         "if (i < p) out.push_back(X);", "if (in[i] == 7) out.push_back(X);", "out.push_back(X); if (i == p) throw 1;", "queue.push_back(X);")
        code = self.pick(
            *[f"for (size_t i = 0; i < n; i++) {{ {push.replace('X', value)} }}"] * 6,
            f"for (T &each : queue) {self.pick('each += 1', 'total += each > 9', 'if (each == 7) break; else total++')};",
            "total = std::find(in.begin(), in.begin() + n, T(7)) - in.begin();",
            "total = std::find_if(in.rend() - n, in.rend(), [](T x) { return x > 250; }) - in.rbegin();",
            "for (size_t i = 0; i < n; i++) total += queue.at(i) > 9;",
        )
        return f"KERNEL({name}) {{ size_t total = 0; {code} return total; }}"


class Rust(Language):
    suffix = ".rs"
    elements = ("u8", "u16", "u32")

    def around(self, head: str, loops: str, driver: str) -> str:
        return f"{loops}\ntype T = {self.element};\n{head}{driver}"

    def loop(self, name: str) -> str:
        index = self.pick("i", "i", "i + p", "i % m", "(i + p) & m", "i.saturating_sub(p)", "(i + p).min(m)", "i.clamp(3, m + 3)", "i % 3", "(i + p) & 7")
        value = self.pick(f"b[{index}]", f"b[{index}]", f"queue[{index}]", "(out.len() as T)")
        work = self.pick(*["a[i] ^= X;"] * 3, "out.push(X);", "out.push(X);", "queue.push_back(X);", "total += X as usize;", "if i < p { a[i] = X; }", "if b[i] == 7 { out.push(X); }")
        counter = self.pick("0..n", "0..n", "p..=n", "(p..n).step_by(2)", "(0..=n).rev()", "(0..=n).step_by(3)")
        size, test = self.pick("2", "3", "4", "m + 1"), self.pick("x == 7", "x > 250", "x.wrapping_sub(p as T) < 2")
        code = self.pick(
            *[f"for i in {counter} {{ {self.with_value(work, value)} }}"] * 8,
            f"for (x, y) in a.iter_mut().zip(b[..n].chunks({size})) {{ *x ^= y[0] ^ y[{self.pick('1', 'y.len() - 1')}]; }}",
            f"for y in a[..n].chunks_mut({size}) {{ y[0] ^= y[1]; }}",
            f"total = b[..n].iter().{self.pick('position', 'rposition')}(|&x| {test}).unwrap_or(999);",
            f"total = b[p..n].iter().{self.pick('all(|&x| !(', 'any(|&x| (')}{test})) as usize;",
            "total = a.iter().zip(b).take(n).take_while(|(x, y)| x != y).count();",
            "for (x, y) in a[..n].iter_mut().zip(b[..m + 1].iter().cycle()) { *x ^= *y; }",
        )
        parameters = "a: &mut [T], b: &[T], out: &mut Vec<T>, queue: &mut VecDeque<T>, [n, p, m]: [usize; 3]"
        return f"#[inline(never)] fn {name}({parameters}) -> usize {{ let mut total = 0; {code} total }}"

    def with_value(self, work: str, value: str) -> str:
        before, _, guarded = work.partition("{ ")
        return f"{before}{{ let x = {value}; {guarded.replace('X', 'x')}" if guarded else f"let x = {value}; {work.replace('X', 'x')}"
