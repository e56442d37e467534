"""Random loop nests in C and Rust, each on one line, with a driver that calls them in many ways.

A statement mixes its inputs in a way that shows any change of order. Most subscripts of the written
array follow one pattern, so that many nests can be reordered and the rest only just cannot.
"""

from abc import ABC, abstractmethod
from random import Random

# n, m and the length of a row. Some rows are too short, so that they reach into the next.
SHAPES = [(0, 3, 9), (1, 1, 9), (2, 0, 9), (3, 2, 9), (9, 7, 13), (7, 11, 16), (12, 12, 16), (10, 9, 4), (6, 6, 1), (9, 9, 10)]


class Language(ABC):
    suffix: str

    def __init__(self, random: Random) -> None:
        self.random = random
        self.is_float = random.random() < 0.7
        self.pattern = "I"

    @abstractmethod
    def loop(self, counter: str, start: str, end: str, body: str) -> str: ...

    @abstractmethod
    def named(self, value: str, body: str) -> str:
        """The body, in which `end` has that value."""

    @abstractmethod
    def wrap(self, name: str, body: str) -> str: ...

    @abstractmethod
    def driver(self, count: int) -> str: ...

    @abstractmethod
    def weighted(self, terms: list[str]) -> str: ...

    @abstractmethod
    def loaded(self, array: str, index: int) -> str:
        """A number below 8 that is read from an element of the array."""

    def any_loaded(self) -> str:
        """A bound or an offset in memory, which the nest's stores may or may not reach."""
        return self.loaded(self.random.choice("abbbbc"), self.random.choice([0, 1, 3, 8]))

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def subscript(self, counters: str, pattern: str) -> str:
        """In a pattern, I stands for the counter of the loop to cut, and J for the innermost."""
        inner = counters[-1] if counters[-1] != "i" else self.random.choice(["0", "i", "1"])
        parts = [part.replace("I", "i").replace("J", inner).replace("K", self.random.choice(counters)) for part in pattern]
        parts = [f"({part} + {self.random.choice([1, 1, 2])})" if self.chance(0.1) else part for part in parts]
        return " * w + ".join(parts) + (f" + {self.any_loaded()}" if self.chance(0.02) else "")

    def any_pattern(self) -> str:
        return self.random.choice(["I", "I", "J", "IJ", "IJ", "JI", "JI", "KI", "KK", "K"])

    def place(self, counters: str, array: str) -> str:
        pattern = self.pattern if array == "a" and self.chance(0.8) else self.any_pattern()
        if array == "r":
            return f"r[{self.random.choice(counters)}][{self.subscript(counters, 'K')}]"
        return f"{array}[{self.subscript(counters, 'I' if array == 'c' and self.chance(0.8) else pattern)}]"

    def statement(self, counters: str) -> str:
        def operand() -> str:
            kind = self.random.choices(["a", "b", "c", "r", "s", "u", "total"], [8, 10, 1, 1, 4, 2, 0.3])[0]
            return kind if kind in ("s", "u", "total") else self.place(counters, kind)

        is_outer = counters[-1] == "i"
        kind = self.random.choices(["a", "c", "s", "u", "total"], [6, 1, 5, 2, 2 if is_outer else 0.2])[0]
        target = self.place(counters, kind) if kind in "ac" else kind
        terms = [target if self.chance(0.7) else operand(), *(operand() for _ in range(self.random.randint(1, 2)))]
        text = f"{target} = {self.weighted(terms)};"
        return f"if ({operand()} > {operand()}) {{ {text} }}" if self.chance(0.08) else text

    def statements(self, counters: str, least: int, most: int) -> str:
        return " ".join(self.statement(counters) for _ in range(self.random.randint(least, most)))

    def inner(self, counters: str) -> str:
        counter = "k" if counters[-1] == "j" else "j"
        around = counters[-1]
        bounds = [("0", "m"), ("1", "m"), ("0", "5"), ("0", around), ("0", f"{around} + 1"), (f"{around} + 1", "n"), (around, f"{around} + m")]
        start, end = self.random.choices(bounds, [10, 2, 1, 3, 1, 2, 1])[0]
        body = self.statements(counters + counter, 1, 2)
        if counter == "j" and self.chance(0.15):
            body += self.inner(counters + counter) + self.statements(counters + counter, 0, 1)
        if self.chance(0.2):
            # A bound that is read in every iteration of the loop, or once before it.
            start, end = "0", f"{self.any_loaded()} + 1"
            text = self.loop(counter, start, end, body) if self.chance(0.2) else self.named(end, self.loop(counter, start, "end", body))
        else:
            text = self.loop(counter, start, end, body)
        return f"if ({self.random.choice(['w > 9', 'i > 2', 'i != 4', 's > u'])}) {{ {text} }}" if self.chance(0.06) else text

    def nest(self, name: str) -> str:
        self.pattern, counters = self.any_pattern(), "ti" if self.chance(0.15) else "i"
        body = f"s = {self.place(counters, 'b')}; " * self.chance(0.93) + "u = s; " * self.chance(0.93)
        body += self.statements(counters, 0, 1)
        inner_loops = self.random.choices([0, 1, 2], [1, 8, 2])[0]
        for _ in range(inner_loops):
            body += self.inner(counters) + self.statements(counters, 0, 1)
        body += self.statements(counters, 1, 1 if inner_loops else 3)
        text = self.loop("i", self.random.choice(["0", "0", "1", counters[0].replace("i", "0")]), "n", body)
        return self.wrap(name, self.loop("t", "0", "m", text) if counters[0] == "t" else text)


class C(Language):
    suffix = ".c"

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.element = random.choice(["float", "double"]) if self.is_float else random.choice(["unsigned", "unsigned long long"])
        self.index = "int"

    def nest(self, name: str) -> str:
        self.index = self.random.choices(["int", "long", "unsigned", "unsigned long"], [5, 2, 1, 2])[0]
        return super().nest(name)

    def loop(self, counter: str, start: str, end: str, body: str) -> str:
        if self.chance(0.12) and not self.index.startswith("unsigned"):
            return f"for ({self.index} {counter} = {end} - 1; {counter} >= {start}; {counter}--) {{ {body} }} "
        step = 2 if self.chance(0.07) else 1
        return f"for ({self.index} {counter} = {start}; {counter} < {end}; {counter} += {step}) {{ {body} }} "

    def named(self, value: str, body: str) -> str:
        return f"{{ {self.index} end = {value}; {body} }} "

    def loaded(self, array: str, index: int) -> str:
        return f"(*(unsigned char *)&{array}[{index}] & 7)"

    def carving(self) -> str:
        """Makes the three arrays parts of one workspace. They often lie close, since the sums differ little."""
        terms = ["n0 * n0", "m0 * n0", "m0 * m0", "n0 * w0", "n0", "m0", "1"]

        def offset() -> str:
            return " + ".join(f"{self.random.choice([0, 1, 1, 1, 2])}u * {term}" for term in terms)

        return " ".join(f"{array} = a + (int)({offset()});" for array in "bca")

    def weighted(self, terms: list[str]) -> str:
        weights = ["0.55f", "0.3f", "0.13f"] if self.is_float else ["3u", "5u", "7u"]
        return " + ".join(f"{term} * {weight}" for term, weight in zip(terms, weights, strict=False))

    def wrap(self, name: str, body: str) -> str:
        real, result = self.element, self.weighted(["total", "s", "u"][: self.random.randint(1, 3)])
        # Rows may run backwards, if the index has a sign.
        sizes = f"{self.index} n = n0, m = m0, w = {'w0 < 0 ? -w0 : w0' if self.index.startswith('u') else 'w0'};"
        sizes += "w = 16;" * self.chance(0.2)
        sizes += self.carving() if self.chance(0.15) else ""
        parameters = f"{real} *a, {real} *b, {real} *c, {real} **r, int n0, int m0, int w0"
        return f"{real} {name}({parameters}) {{ {sizes} {real} s = 1, u = 2, total = 3; {body} return {result}; }}"

    def driver(self, count: int) -> str:
        shapes = ", ".join(f"{{{n}, {m}, {w}}}" for n, m, w in [*SHAPES, (8, 8, -12), (8, 8, -3), (5, 7, 0)])
        return f"""
int printf(const char *, ...), fflush(void *);
typedef {self.element} real;
enum {{ ROOM = 1400 }};
static real memory[4 * ROOM];
static real (*const volatile nests[])(real *, real *, real *, real **, int, int, int) = {{{", ".join(f"k{index}" for index in range(count))}}};
static const int shapes[][3] = {{{shapes}}};
/* Where b, c and one of the rows lie, from a. */
static const int layouts[][3] = {{{{ROOM, 2 * ROOM, 3 * ROOM}}, {{0, 2 * ROOM, 3 * ROOM}}, {{8, 2 * ROOM, 3 * ROOM}}, {{ROOM, -5, 3 * ROOM}},
  {{ROOM, 2 * ROOM, 4}}, {{-8, ROOM + 2, 3 * ROOM}}, {{130, 2 * ROOM, 3 * ROOM}}}};
static unsigned long long mix(unsigned long long hash, const real *from, int count) {{
  for (unsigned word, at = 0; at < count * sizeof(real); at += 4) __builtin_memcpy(&word, (const char *)from + at, 4), hash = (hash ^ word) * 1099511628211u;
  return hash;
}}
int main(void) {{
  static real fresh[4 * ROOM];
  for (unsigned at = 0, seed = 1; at < 4 * ROOM; at++) fresh[at] = (seed = seed * 1664525 + 1013904223) >> 20;
  for (int nest = 0; nest < {count}; nest++) {{
    unsigned long long hash = 0;
    for (int shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
      for (int layout = 0; layout < (shapes[shape][0] > 8 ? 7 : 1); layout++) {{
        __builtin_memcpy(memory, fresh, sizeof memory);
        real *a = memory + ROOM / 2, *rows[40];
        for (int row = 0; row < 40; row++) rows[row] = a + (row == 5 ? layouts[layout][2] : 3 * ROOM + 3 * row);
        real result = nests[nest](a, a + layouts[layout][0], a + layouts[layout][1], rows, shapes[shape][0], shapes[shape][1], shapes[shape][2]);
        hash = mix(mix(hash, &result, 1), memory, 3 * ROOM);
      }}
    printf("%llx\\n", hash), fflush(0);
  }}
}}
"""


class Rust(Language):
    suffix = ".rs"

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.element = random.choice(["f32", "f64"]) if self.is_float else "u32"

    def loop(self, counter: str, start: str, end: str, body: str) -> str:
        counted = f"({start}..{end}).rev()" if self.chance(0.1) else f"{start}..{end}"
        return f"for {counter} in {counted} {{ {body} }} "

    def named(self, value: str, body: str) -> str:
        return f"{{ let end = {value}; {body} }} "

    def loaded(self, array: str, index: int) -> str:
        return f"({array}[{index}]{'.to_bits()' * self.is_float} as usize & 7)"

    def weighted(self, terms: list[str]) -> str:
        weights = ["0.55", "0.3", "0.13"] if self.is_float else ["3", "5", "7"]
        return " + ".join(f"{term} * {weight}" for term, weight in zip(terms, weights, strict=False))

    def wrap(self, name: str, body: str) -> str:
        real, result = self.element, self.weighted(["total", "s", "u"][: self.random.randint(1, 3)])
        parameters = f"a: &mut [{real}], b: &[{real}], c: &mut [{real}], r: &[Vec<{real}>], n: usize, m: usize, w: usize"
        scalars = f"let [mut s, mut u, mut total] = [1, 2, 3].map(|each| each as {real});"
        return f"#[inline(never)] fn {name}({parameters}) -> {real} {{ {scalars} {body} {result} }}"

    def driver(self, count: int) -> str:
        return f"""
type Real = {self.element};
type Nest = fn(&mut [Real], &[Real], &mut [Real], &[Vec<Real>], usize, usize, usize) -> Real;
fn data(count: usize, seed: u32) -> Vec<Real> {{
    (0..count as u32).map(|at| ((at + seed).wrapping_mul(2654435761) >> 20) as Real).collect()
}}
fn mix(hash: u64, word: u64) -> u64 {{ (hash ^ word).wrapping_mul(1099511628211) }}
fn main() {{
    std::panic::set_hook(Box::new(|_| {{}}));
    let nests: [Nest; {count}] = std::hint::black_box([{", ".join(f"k{index}" for index in range(count))}]);
    for nest in nests {{
        let mut hash = 0;
        for (n, m, w) in {SHAPES!r} {{
            // The lengths of a, b, c and one of the rows. Short ones end the nest in a panic.
            let lengths = [[600, 600, 600, 40], [70, 600, 600, 40], [600, 70, 600, 40], [8, 600, 600, 40], [600, 8, 8, 40], [600, 600, 600, 6], [n * w, n * w, n, n]];
            for [a, b, c, row] in lengths.into_iter().take(if n > 8 {{ 7 }} else {{ 1 }}) {{
                let (mut a, b, mut c) = (data(a, 1), data(b, 700), data(c, 1400));
                let rows = Vec::from_iter((0..40).map(|at| data(if at == 5 {{ row }} else {{ 40 }}, 50 * at)));
                match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| nest(&mut a, &b, &mut c, &rows, n, m, w))) {{
                    Ok(result) => a.push(result),
                    Err(panic) => hash = panic.downcast_ref::<String>().unwrap().bytes().map(u64::from).fold(hash, mix),
                }}
                hash = a.iter().chain(&c).map(|&each| f64::from(each).to_bits()).fold(hash, |hash, bits| mix(hash, bits).rotate_left(29));
            }}
        }}
        println!("{{hash:x}}");
    }}
}}
"""
