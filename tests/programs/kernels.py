"""Generates C loops that are defined for every input that `DRIVER` gives them."""

from dataclasses import dataclass
from random import Random

PRELUDE = """
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef int32_t i32; typedef int64_t i64;

/* Small fields live among the arrays, where stores can reach them. */
struct cells { u8 bytes[4]; u32 total; };
#define CELL(at) ((u8 *)s)[at] /* as a member, strict aliasing would keep it from other types */
#define LIMIT CELL(0)
#define CURSOR CELL(1)
#define SHIFT CELL(2)
#define LENGTH CELL(3)
struct pointers { void *data, *spare; };
jmp_buf back;
u64 failed_at;
__attribute__((noinline, noreturn)) void fail(u64 index) { failed_at = index; longjmp(back, 1); }
#define PARAMETERS void *va, void *vb, void *vc, struct cells *s, struct pointers *p, void **alias, \\
    i64 first, i64 count, i64 rows, i64 length, i64 offset, i64 stride, i64 wild
"""

DRIVER = """
u64 arena[2048], start[2048], state;
static u64 next(u64 below) { state = state * 6364136223846793005u + 1442695040888963407u; return (state >> 33) % below; }
#define ONE_OF(...) ((i64[]){__VA_ARGS__})[next(sizeof((i64[]){__VA_ARGS__}) / 8)]
static void *place(int near, int far) { return (u32 *)(arena + 1024) + (next(2) ? (i64)next(2 * near) - near : far); }

int main(void) {
  for (int i = 0; i < 2048; i++) start[i] = next(1u << 31) * 0x9e3779b97f4a7c15u;
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    static u64 hash, run;
    for (state = SEED, hash = run = 0; run < 96; run++) {
      memcpy(arena, start, sizeof arena);
      int near = ONE_OF(2, 6, 40);
      void *a = place(near, 0), *b = place(near, 300), *c = place(near, -300);
      struct cells *s = place(near, 1500);
      i64 count = ONE_OF(0, 1, 2, 3, 4, 5, 8, 17, 33), offset = ONE_OF(0, 0, 1, -1, 2, 7);
      i64 length = ONE_OF(0, count - 1, count, count, count + 1, count + offset, 2 * count, 200, 200, 255) & 255;
      *s = (struct cells){{count, ONE_OF(0, 3, 250), next(8), length}, 5};
      static struct pointers p, other;
      p = (struct pointers){place(near, 600), place(near, -600)};
      void **alias = next(3) ? &other.data : &p.data;
      i64 first = ONE_OF(0, 0, 0, 1, 5, -2, -20), rows = ONE_OF(0, 1, 2, 3), stride = ONE_OF(1, 1, 2, 3, 0, -1);
      i64 wild = ONE_OF(0, 1, 1, 2, -1, 1ll << 30, 1ll << 31, 1ll << 62, INT64_MIN, INT64_MAX);
      if (!setjmp(back)) hash += kernels[k](a, b, c, s, &p, alias, first, count, rows, length, offset, stride, wild);
      else hash += failed_at ^ 0x5555;
      for (int i = 0; i < 2048; i++) hash = (hash ^ hash >> 29) * 1099511628211u + arena[i];
    }
    printf("%016llx\\n", (unsigned long long)hash);
    fflush(stdout);
  }
}
"""


@dataclass
class Counter:
    """A loop over `i`. `position` is how far `i` is from its first value, and stays small."""

    type: str
    opening: str
    closing: str
    position: str
    last: str


def counter(random: Random) -> Counter:
    type_ = random.choice(["u8", "u16", "u32", "u64", "u64", "i32", "i32", "i64"])
    step = random.choice([1, 1, 1, 1, 2, 3])
    # Only a unit step may start where the counter wraps around.
    anywhere = f"{type_} from = first, to = from + count, i = from;"
    low = f"{type_} from = first & 7, to = from + count, i = from;"
    forms = [
        (f"{anywhere} for (; i < to; i++) {{", "}"),
        (f"{anywhere} for (; i != to; i++) {{", "}"),
        (f"{anywhere} do {{", "} while (++i < to && i != 0);"),
        (f"{low} for (; i < to; i += {step}) {{", "}"),
        (f"{low} for (; i <= to; i += {step}) {{", "}"),
        (f"{low} do {{", f"}} while ((i += {step}) < to);"),
        (f"{low} for (i = to; i-- > from;) {{", "}"),
        (f"{low} for (i = to + 3; i > from + 3; i -= {step}) {{", "}"),
        (f"{type_} from = 0, to = count, i = 0; for (; i < to; i++) {{", "}"),
        (f"{type_} from = 0, to = count, i = 0; for (; i < to; i++) {{", "}"),
        (f"{type_} from = 0, to = count, i = 0; for (; i < LIMIT; i++) {{", "}"),
    ]
    opening, closing = random.choice(forms)
    return Counter(type_, opening, closing, f"(i64)({type_})(i - from)", f"({type_})(to - 1)")


class Body:
    """The statements of one loop."""

    def __init__(self, random: Random, loop: Counter, nested: bool) -> None:
        self.random, self.loop = random, loop
        self.row = "row * count + " if nested else ""
        self.checks = random.random() < 0.45
        self.statements: list[str] = []

    def plain_index(self) -> str:
        at = self.loop.position
        usual = [at, at, f"{at} + 1", f"{at} + offset", f"count - {at}", f"{self.row}{at}", f"2 * {at}"]
        odd = ["offset", "0", f"{at} * stride", "(u8)i", "(u8)(i * 7)", "CURSOR", f"((u8 *)vc)[{at}] >> 2"]
        if "LIMIT" in self.loop.opening:
            # The compiler then reuses the load of the exit test in the next iteration.
            usual += [f"LIMIT + {at}", f"LIMIT - {at}", f"2 * LIMIT + {at}"]
        return self.random.choice(usual if self.random.random() < 0.7 else odd)

    def checked_index(self) -> str:
        random = self.random
        type_ = random.choice(["u64", "u64", "u32", "u8"])
        value = random.choice(
            ["i", "i", "(u64)i + offset", "(u64)i + wild", "(u64)i * wild", "(u64)i * stride + offset"]
            + ["count - 1 - (u64)i", f"{self.row}(u64)i", "2 * (u64)i + 1", "CURSOR"]
        )
        name, limit = f"at{len(self.statements)}", random.choice(["length", "length", "LENGTH"])
        test = random.choice([f"{name} >= (u64){limit}", f"(i64){name} < 0 || (i64){name} >= {limit}"])
        self.statements.append(f"{type_} {name} = {value}; if ({test}) fail({name});")
        return name

    def element(self) -> str:
        index = self.checked_index() if self.checks and self.random.random() < 0.6 else self.plain_index()
        return f"{self.random.choice(['a', 'a', 'b', 'c', '((T *)p->data)'])}[{index}]"

    def value(self) -> str:
        random = self.random
        scalars = ["*b", "*c", "s->total", "SHIFT", "(u32)i", "(u32)sum"]
        terms = [self.element() if random.random() < 0.5 else random.choice(scalars) for _ in range(2)]
        return f"((u32){terms[0]} * 3 {random.choice('+^')} {terms[1]})"

    def edge(self) -> str:
        last = self.loop.last
        return self.random.choice(
            ["i == from", f"i == {last}", f"i != {last}", f"i < {last}", "i < 2", "i == 3", "i > from", "i + 2 >= to"]
        )

    def add_statement(self) -> None:
        kind = self.random.choices(range(9), [8, 2, 1, 2, 4, 1, 1, 1, 1])[0]
        if kind == 0:
            text = f"{self.element()} {self.random.choice(['=', '+='])} {self.value()};"
        elif kind == 1:
            text = f"{self.random.choice(['s->total', '*c'])} += {self.value()};"
        elif kind == 2:
            text = f"{{ T v = {self.value()}; u8 at = CURSOR++; a[at] = v; }}"
        elif kind == 3:
            text = f"sum = sum * 5 + {self.value()};"
        elif kind == 4:
            text = f"if ({self.edge()}) {self.element()} ^= {self.value()}; else sum += 3;"
        elif kind == 5:
            text = f"if ({self.value()} & 4) {self.element()} = 7;"
        elif kind == 6:
            text = f"if (({self.value()} & 31) == 0) break;"
        elif kind == 7:
            text = "*alias = p->spare;"
        else:
            text = f"if ({self.edge()}) continue;"
        self.statements.append(text)


def kernel(random: Random, name: str, one_type: bool) -> str:
    """With `one_type`, arrays are of types that may alias the fields under strict aliasing."""
    loop, nested = counter(random), random.random() < 0.3
    body = Body(random, loop, nested)
    for _ in range(random.randint(1, 3)):
        body.add_statement()
    element = random.choice(["u8", "u32"] if one_type else ["u8", "u16", "u32"])
    other = "T" if one_type else random.choice(["T", "u8", "u32"])
    statements = "\n    ".join(body.statements)
    text = f"{{ {loop.opening}\n    {statements}\n  {loop.closing} sum += i; }}"
    if nested:
        text = f"for (i64 row = 0; row < rows; row++) {text}"
    return (
        f"__attribute__((noinline)) u64 {name}(PARAMETERS) {{\n"
        f"  typedef {element} T; T *a = va, *c = vc; {other} *b = vb; u64 sum = 0;\n  {text}\n  return sum;\n}}\n"
    )


def program(kernels: list[str]) -> str:
    """The kernels are named `k0`, `k1` and so on. It prints one hash for each."""
    names = ", ".join(f"k{index}" for index in range(len(kernels)))
    return f"{PRELUDE}{''.join(kernels)}u64 (*volatile kernels[])(PARAMETERS) = {{{names}}};\n{DRIVER}"
